package mcpkit_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/registry"
)

func TestOnlyRealChangesAreAnnounced(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		opts.StartDelay = time.Second
		a, b := tool{Name: "a"}, tool{Name: "b"}
		server := mcpkittest.NewServer(t, opts, a, b)
		hub := newHub(t, nil, server.Config("s"), mcpkittest.NewServer(t, nil, a).Config("other"))
		client := connect(t, hub.Transport(), era, nil)
		untouched := []*session{
			connect(t, hub.Select("other").Transport(), era, nil),
			connect(t, hub.Match("*__b").Transport(), era, nil),
			connect(t, hub.Search().Transport(), era, nil),
		}
		equal(t, "tools", listed(t, client), "other__a s__a s__b")
		client.hears(t, "servers that the first list waited for", 0)

		for range 100 {
			server.SetTools(a, b)
			server.SetTools(b, a)
		}
		client.hears(t, "identical and reordered lists", 0)
		server.Crash()
		client.hears(t, "a crash and restart", 0)
		connect(t, hub.Transport(), era, nil)
		client.hears(t, "another client", 0)
		server.SetTools(b)
		time.Sleep(20 * time.Millisecond)
		server.SetTools(a, b)
		client.hears(t, "a change and its undoing", 0)

		for _, field := range []string{`"description":"x"`, `"title":"x"`, `"annotations":{"readOnlyHint":true}`, `"outputSchema":{"type":"object"}`, `"x-unknown":1`} {
			server.SetTools(tool{Definition: `{"name":"a",` + field + `}`}, b)
			time.Sleep(300 * time.Millisecond)
			equal(t, "notifications within 300 ms for "+field, client.changes.Swap(0), 1)
			client.hears(t, "the same change", 0)
		}
		for _, c := range untouched {
			c.hears(t, "changes outside the view", 0)
		}
	})
}

func TestAClientOfAnEmptyHubHearsOfItsFirstServer(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		hub := newHub(t, nil)
		client := connect(t, hub.Transport(), era, nil)
		synctest.Wait()
		must(t, hub.Add(mcpkittest.NewServer(t, opts, tool{Name: "a"}).Config("s")))
		client.hears(t, "a new server", 1)
		must(t, hub.Remove("s"))
		equal(t, "tools", listed(t, client), "")
		client.hears(t, "its removal", 1)
	})
}

func TestStormsAreRelistedAtABoundedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looping := mcpkittest.NewServer(t, &quirks{NotifyOnList: true}, tool{Name: "a"})
		stormy := mcpkittest.NewServer(t, nil)
		hub := newHub(t, nil, looping.Config("looping"), stormy.Config("stormy"))
		for i := range 1000 {
			stormy.SetTools(tool{Name: fmt.Sprint("t", i)})
			time.Sleep(10 * time.Millisecond)
		}
		if a, b := looping.Count("tools/list"), stormy.Count("tools/list"); a > 45 || b > 45 {
			t.Errorf("listed %d and %d times in 10 s, want at most 4 a second", a, b)
		}
		time.Sleep(time.Second)
		equal(t, "tools", listed(t, hub), "looping__a stormy__t999")
	})
}

func TestPagesAndShapes(t *testing.T) {
	for _, c := range []struct {
		opts       quirks
		want, note string
		state      mcpkit.State
	}{
		{quirks{PageSize: 1}, "s__a s__b s__c", "Warnings:[]", mcpkit.StateReady},
		{quirks{PageSize: 1, RepeatCursor: true}, "s__a s__b", "cursor that repeats", mcpkit.StateReady},
		{quirks{ListShape: mcpkittest.ListNoResult}, "s__a s__b s__c", "Warnings:[]", mcpkit.StateReady},
		{quirks{ListShape: mcpkittest.ListBareResult}, "s__a s__b s__c", "Warnings:[]", mcpkit.StateReady},
		{quirks{ListShape: mcpkittest.ListBare}, "s__a s__b s__c", "Warnings:[]", mcpkit.StateReady},
		{quirks{ListShape: mcpkittest.ListUnreadable}, "", "LastError:tools/list: unreadable list", mcpkit.StateFailed},
	} {
		synctest.Test(t, func(t *testing.T) {
			hub := newHub(t, nil, mcpkittest.NewServer(t, &c.opts, tool{Name: "a"}, tool{Name: "b"}, tool{Name: "c"}).Config("s"))
			equal(t, fmt.Sprintf("tools with %+v", c.opts), listed(t, hub), c.want)
			contains(t, hub.Status()[0], c.note)
			equal(t, "state", hub.Status()[0].State, c.state)
		})
	}
}

func TestSettleWindowsAreNotStacked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := registry.New(nil)
		defer inner.Close()
		hub := newHub(t, nil)
		must(t, hub.Mount("browser", inner))
		tab, err := inner.Add("tab", &registry.SourceOptions{Prefix: "site"})
		must(t, err)
		tab.Set([]*mcp.Tool{{Name: "a"}})
		time.Sleep(2*registry.SettleTime - time.Millisecond)
		equal(t, "tools", listed(t, hub), "site__a")
	})
}

func TestToolsThatACallAddsAreThereAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var remote *mcpkittest.Server
		remote = mcpkittest.NewServer(t, nil, tool{Name: "log_in", Handle: func(context.Context, *handled) (string, error) {
			remote.SetTools(ping)
			return mcpkittest.Text("ok"), nil
		}})
		hub := newHub(t, nil, remote.Config("s"))
		must(t, hub.Mount("game", mcpkit.ToolsetFunc(func(s *mcp.Server) {
			addTool(s, "launch", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				addTool(s, "jump", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return text("jumped"), nil })
				return text("ok"), nil
			})
		})))
		call(t, hub, "launch")
		equal(t, "the next call", call(t, hub, "jump"), "jumped")
		call(t, hub, "log_in")
		equal(t, "the next list", listed(t, hub), "jump launch s__ping")
	})
}

func TestMount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil)
		var server *mcp.Server
		panics := func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { panic("oops") }
		must(t, hub.Mount("device", mcpkit.ToolsetFunc(func(s *mcp.Server) { server = s; addTool(s, "first", panics) })))
		equal(t, "tools on return", hub.Status()[0].ToolCount, 1)
		contains(t, call(t, hub, "first"), "tool error", "panicked, outcome unknown: oops")

		client := connect(t, hub.Transport(), oldEra, nil)
		addTool(server, "second", panics)
		client.hears(t, "a toolset's later tool", 1)
		equal(t, "tools", listed(t, client), "first second")

		contains(t, hub.Mount("device", mcpkit.ToolsetFunc(func(*mcp.Server) {})), `already a server named "device"`)
		contains(t, hub.Mount("bad", mcpkit.ToolsetFunc(func(s *mcp.Server) { s.AddTool(&mcp.Tool{Name: "x"}, nil) })), "missing input schema")
	})
}
