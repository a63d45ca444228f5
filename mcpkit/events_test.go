package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestALateReaderHearsOfRecentAlerts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil).Config("a"), mcpkittest.NewServer(t, nil).Config("b"))
		heard := func(v *mcpkit.View) (text string) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			for e := range v.Events(ctx) {
				text += fmt.Sprint(e.Data)
			}
			return text
		}
		must(t, hub.Wait(t.Context()))
		hub.Alert("a", errors.New("first"))
		hub.Alert("b", errors.New("other"))
		time.Sleep(5 * time.Minute)
		hub.Alert("a", errors.New("second"))
		for range 2000 {
			hub.Publish("", "noise", nil)
		}
		equal(t, "the hub's", heard(hub.View), "{b other}{a second}")
		equal(t, "a view's", heard(hub.Select("b")), "{b other}")
		time.Sleep(6 * time.Minute)
		equal(t, "later", heard(hub.View), "{a second}")
	})
}
