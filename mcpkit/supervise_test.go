package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

var ping = tool{Name: "ping", Reply: "pong"}

func TestSlowServersHoldUpNobodyForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		delayed := func(name string, d time.Duration) mcpkit.ServerConfig {
			return mcpkittest.NewServer(t, &quirks{StartDelay: d}, ping).Config(name)
		}
		start := time.Now()
		hub := newHub(t, nil, delayed("hung", time.Hour), delayed("late", 20*time.Second), delayed("a", 4*time.Second), delayed("b", 4*time.Second), delayed("quick", 0))
		equal(t, "call", call(t, hub, "quick__ping"), "pong")
		equal(t, "view", listed(t, connect(t, hub.Select("quick").Transport(), oldEra, nil)), "quick__ping")
		equal(t, "wait for a ready server", time.Since(start), 0)
		equal(t, "call to a starting server", call(t, hub, "a__ping"), "pong")
		client := connect(t, hub.Transport(), oldEra, nil) // its greeting waits for their instructions
		equal(t, "tools", listed(t, client), "a__ping b__ping quick__ping")
		equal(t, "wait for the first list", time.Since(start), 5*time.Second)
		time.Sleep(20 * time.Second)
		client.hears(t, "a late server", 1)
		equal(t, "state", hub.Status()[0].State, mcpkit.StateConnecting)
	})
}

func TestHandshakeQuirks(t *testing.T) {
	for name, c := range map[string]struct {
		opts quirks
		era  string
		lost time.Duration
	}{
		"junk":             {quirks{Junk: "Starting…\n{\"level\":\"info\",\"id\":1}\n[1,2]\n\xff\n"}, oldEra, 0},
		"junk on the line": {quirks{Junk: "Loading..."}, oldEra, 0},
		"ignores discover": {quirks{IgnoreDiscover: true}, oldEra, 3 * time.Second},
		"dies of discover": {quirks{ExitOnDiscover: true}, oldEra, 0},
		"slow and new":     {quirks{NewEra: true, StartDelay: 4 * time.Second}, newEra, 4 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			hub := newHub(t, nil, mcpkittest.NewServer(t, &c.opts, ping).Config("s"))
			equal(t, name, call(t, hub, "ping"), "pong")
			if st := hub.Status()[0]; time.Since(start) > c.lost || st.Protocol != c.era || st.LastError != "" {
				t.Errorf("%s: took %v, status %+v", name, time.Since(start), st)
			}
		})
	}
}

func TestOutage(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		server := mcpkittest.NewServer(t, opts, ping, blocking("work", nil))
		hub := newHub(t, nil, server.Config("s"))
		client := connect(t, hub.Transport(), era, nil)
		events := hub.Events(t.Context())
		alerts := make(chan any, 10)
		go func() {
			for e := range events {
				if e.Type == mcpkit.EventAlert {
					alerts <- e.Data
				}
			}
		}()

		time.AfterFunc(time.Second, server.Stop)
		contains(t, call(t, client, "s__work"), "tool error", "outcome unknown")
		_, err := hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "ping"})
		if !errors.Is(err, mcpkit.ErrNotSent) || errors.Is(err, mcpkit.ErrOutcomeUnknown) {
			t.Errorf("a call while it is down: %v", err)
		}
		time.Sleep(20 * time.Second)
		equal(t, "tools in the grace period", listed(t, client), "s__ping s__work")
		contains(t, hub.Status()[0], "State:failed", "the server is stopped")
		equal(t, "alerts", len(alerts), 1)
		contains(t, <-alerts, "failed 3 times")

		server.Start()
		start := time.Now()
		equal(t, "call", call(t, client, "s__ping"), "pong")
		if waited := time.Since(start); waited > time.Second {
			t.Errorf("it took %v to be callable", waited)
		}
		equal(t, "calls that arrived", fmt.Sprint(server.Calls()), "[work{} ping{}]")
		client.hears(t, "an outage within the grace period", 0)

		server.Stop()
		time.Sleep(mcpkit.DefaultGracePeriod)
		client.hears(t, "the end of the grace period", 1)
		contains(t, call(t, client, "s__ping"), "unknown tool", `server "s" is not connected`)
		server.Start()
		time.Sleep(30 * time.Second)
		client.hears(t, "its return", 1)
	})
}

func TestRetriesBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mcpkittest.NewServer(t, nil, ping)
		hub := newHub(t, nil, server.Config("s"))
		for range 600 {
			time.Sleep(100 * time.Millisecond)
			server.Crash()
		}
		if n := hub.Status()[0].Restarts; n < 5 || n > 12 {
			t.Errorf("%d restarts in a minute of crashing", n)
		}
	})
}

func TestTimeoutAndCancellationReachTheServer(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		server := mcpkittest.NewServer(t, opts, blocking("work", nil))
		cfg := server.Config("s")
		cfg.Timeout = time.Minute
		client := connect(t, newHub(t, nil, cfg).Transport(), era, nil)
		contains(t, call(t, client, "s__work"), "outcome unknown", "no answer in 1m0s")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "s__work"})
		contains(t, err, "deadline exceeded")
		synctest.Wait()
		equal(t, "cancellations", server.Count("notifications/cancelled"), 2)
	})
}

func TestOverloadIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil, blocking("work", release)).Config("busy"), mcpkittest.NewServer(t, nil, ping).Config("idle"))
		listed(t, hub)
		var wg sync.WaitGroup
		for range 1024 {
			wg.Go(func() { equal(t, "an admitted call", call(t, hub, "busy__work"), "released") })
		}
		synctest.Wait()
		contains(t, call(t, hub, "busy__work"), "not sent: overloaded")
		equal(t, "another server", call(t, hub, "idle__ping"), "pong")
		close(release)
		wg.Wait()
	})
}

func TestBareNamesGoToTheFirstDeclared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := mcpkittest.NewServer(t, &quirks{StartDelay: time.Second}, tool{Name: "who", Reply: "first"})
		a, b := first.Config("a"), mcpkittest.NewServer(t, nil, tool{Name: "who", Reply: "second"}).Config("b")
		a.Prefix, b.Prefix = new(""), new("")
		hub := newHub(t, nil, a, b)
		time.Sleep(500 * time.Millisecond)
		equal(t, "during the start", call(t, hub, "who"), "first")
		contains(t, hub.Status()[1].Warnings, `its name belongs to "a"`)
		first.Stop()
		time.Sleep(time.Minute)
		contains(t, call(t, hub, "who"), "unknown tool")
	})
}

func TestABareNameIsNotUniqueBecauseItsRivalIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quick := mcpkittest.NewServer(t, nil, ping)
		hub := newHub(t, nil, quick.Config("a"), mcpkittest.NewServer(t, &quirks{StartDelay: time.Second}, ping).Config("b"))
		time.Sleep(500 * time.Millisecond)
		contains(t, call(t, hub, "ping"), "use one of a__ping, b__ping")
		equal(t, "calls", len(quick.Calls()), 0)
	})
}

func TestCloseEndsCallsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil, blocking("work", nil)).Config("s"))
		time.AfterFunc(time.Second, func() { hub.Close() })
		contains(t, call(t, hub, "work"), "outcome unknown")
		contains(t, call(t, hub, "work"), "the hub is closed")
		contains(t, hub.Add(mcpkit.ServerConfig{Name: "x", Command: "x"}), "the hub is closed")
	})
}
