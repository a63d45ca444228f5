package registry_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func connect(t *testing.T, server *mcp.Server, version string, changed func()) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed() },
	})
	session, err := client.Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func TestAddTools(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		inBubble(t, func(f *fixture) {
			t := f.t
			server := mcp.NewServer(&mcp.Implementation{Name: "own"}, nil)
			f.AddTools(server)
			var notified atomic.Int32
			session := connect(t, server, version, func() { notified.Add(1) }) // joins while it is empty
			tab, _ := f.Add("tab", &registry.SourceOptions{Prefix: "mail", Call: func(_ context.Context, tool string, args json.RawMessage) (*mcp.CallToolResult, error) {
				if tool == "open" {
					panic("oops")
				}
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: tool + string(args)}}}, nil
			}})
			refused := &mcp.Tool{Name: "refused", InputSchema: json.RawMessage(`{"type":"string"}`)}
			for range 10 {
				tab.Set(append(tools("search", "open"), refused))
				time.Sleep(time.Second)
			}
			list, err := session.ListTools(t.Context(), nil)
			if err != nil || len(list.Tools) != 2 || notified.Load() != 1 {
				t.Fatalf("%s: list %v, error %v, %d notifications; want 2 tools and 1", version, list, err, notified.Load())
			}
			for name, want := range map[string]string{"mail__search": `search{"n":9007199254740993}`, "mail__open": "panicked"} {
				res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(`{"n":9007199254740993}`)})
				if err != nil || !strings.Contains(res.Content[0].(*mcp.TextContent).Text, want) {
					t.Errorf("%s: got %v, %v; want %q", name, res, err, want)
				}
			}
		})
	}
}

func TestNoClientReadsHalfAChange(t *testing.T) {
	r := registry.New(nil)
	defer r.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "own"}, nil)
	r.AddTools(server)
	session := connect(t, server, "", func() {})
	s, _ := r.Add("s", nil)
	var many []string
	for i := range 40 {
		many = append(many, fmt.Sprint("t", i))
	}
	var done atomic.Bool
	go func() {
		defer done.Store(true)
		for i := range 40 {
			s.Set(tools(many[:i%2*len(many)]...))
			s.Flush()
		}
	}()
	for !done.Load() {
		if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools)%len(many) != 0 {
			t.Errorf("read %d of %d tools: %v", len(list.Tools), len(many), err)
		}
	}
}
