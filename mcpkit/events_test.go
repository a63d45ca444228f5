package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // pools are emptied in two steps
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestEventsHoldLittleMemory(t *testing.T) {
	big := func(i int) string { return fmt.Sprint(i, strings.Repeat("é", 1<<17)) }
	for name, step := range map[string]func(*mcpkit.Hub, *mcpkittest.Server, int){
		"definitions that change and are called": func(hub *mcpkit.Hub, s *mcpkittest.Server, i int) {
			s.SetTools(tool{Name: "a", Description: big(i)})
			time.Sleep(time.Second)
			_, _ = hub.CallTool(context.Background(), &mcp.CallToolParams{Name: "a"})
		},
		"long alerts": func(hub *mcpkit.Hub, _ *mcpkittest.Server, i int) { hub.Alert(fmt.Sprint(i), errors.New(big(i))) },
		"many alerts": func(hub *mcpkit.Hub, _ *mcpkittest.Server, i int) {
			for j := range 50 {
				hub.Alert(fmt.Sprint(i, j), errors.New(strings.Repeat("x", 4000)))
			}
		},
		"published data": func(hub *mcpkit.Hub, _ *mcpkittest.Server, i int) { hub.Publish("", "frame", []string{big(i)}) },
	} {
		bubble(t, name, func(t *testing.T) {
			server := mcpkittest.NewServer(t, nil)
			hub := newHub(t, nil, server.Config("s"))
			step(hub, server, 0)
			start := liveHeap()
			for i := range 48 {
				step(hub, server, i+1)
			}
			if grown := liveHeap() - start; grown > 7<<20 {
				t.Errorf("the heap grew by %d MiB", grown>>20)
			}
		})
	}
}

func TestLargeEventsPushOutTheOldest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil)
		events := hub.Events(t.Context())
		for i := range 6 {
			hub.Publish("", fmt.Sprint(i), strings.Repeat("x", 1<<20))
		}
		hub.Alert("s", errors.New("x"+strings.Repeat("é", 1<<20)))
		var got []string
		for e := range events {
			got = append(got, e.Type)
			if alert, ok := e.Data.(mcpkit.AlertEvent); ok {
				equal(t, "the alert is cut between characters", alert.Message == "x"+strings.Repeat("é", 2047)+"…", true)
				break
			}
		}
		equal(t, "events", fmt.Sprint(got), "[3 4 5 system_alert]")
	})
}
