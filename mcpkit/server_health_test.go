package mcpkit_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func TestAMonitorReportsALastingFaultOnceAndItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		if err := hub.Mount("home", mcpkit.ToolsetFunc(func(*mcp.Server) {})); err != nil {
			t.Fatal(err)
		}
		var down atomic.Bool
		hub.Monitor("home", func() (string, error) {
			if down.Load() {
				return "", errors.New("502")
			}
			return "live", nil
		})
		events, heard := hub.Events(t.Context()), make(chan []string)
		go func() {
			var all []string
			for e := range events {
				if data, ok := e.Data.(mcpkit.AlertEvent); ok {
					all = append(all, e.Type+" "+data.Message)
				}
			}
			heard <- all
		}()
		time.Sleep(time.Second)
		stay := func(isDown bool, d time.Duration, want string) {
			t.Helper()
			down.Store(isDown)
			time.Sleep(d)
			if st := hub.Status()[0]; fmt.Sprint(st.State, " ", st.Health, st.Fault) != want {
				t.Errorf("got %+v, want %s", st, want)
			}
		}
		stay(true, 2*time.Second, "ready 502") // too short for an alert
		stay(false, time.Minute, "ready live")
		stay(true, time.Minute, "ready 502")
		stay(false, time.Minute, "ready live")
		hub.Alert("home", errors.New("its own"))
		stay(true, time.Minute, "ready 502")
		hub.Close()
		if got := <-heard; !slices.Equal(got, []string{"system_alert 502", "system_recovered live", "system_alert its own"}) {
			t.Errorf("got %q", got)
		}
	})
}
