package mcpkit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func twoServers(t *testing.T, opts *mcpkit.Options) (*mcpkit.Hub, *mcpkittest.Server) {
	files := mcpkittest.NewServer(t, nil,
		tool{Name: "read_file", Description: "Read a file from disk.", Reply: "text"},
		tool{Name: "delete_file", Description: "Delete a file.", Reply: "deleted"},
		tool{Name: "search", Description: "Find files by name."})
	web := mcpkittest.NewServer(t, nil,
		tool{Name: "search", Description: "搜索网页和新闻"},
		tool{Definition: `{"name":"fetchURLTitle","inputSchema":{"type":"object","properties":{"message":{"type":"string"}}}}`,
			Handle: func(_ context.Context, c *handled) (string, error) { return mcpkittest.Text(string(c.Args)), nil }})
	return newHub(t, opts, files.Config("files"), web.Config("web")), files
}

func TestNames(t *testing.T) {
	hub, _ := twoServers(t, nil)
	tools, err := hub.Tools(t.Context())
	must(t, err)
	equal(t, "first tool", tools[0].Name+" of "+tools[0].Source, "files__delete_file of files")
	equal(t, "a unique bare name", call(t, hub, "read_file"), "text")
	equal(t, "a bare name that is unique in a view", call(t, hub.Select("web"), "search"), "")
	contains(t, call(t, hub, "search"), "use one of files__search, web__search")
	contains(t, call(t, hub, "reed_file"), `unknown tool "reed_file"; available: files__read_file, files__delete_file, `)
	contains(t, call(t, connect(t, hub.Transport(), oldEra, nil), "read_file"), "unknown tool")
}

func TestViewsHoldAtCallTime(t *testing.T) {
	hub, files := twoServers(t, nil)
	for want, v := range map[string]*mcpkit.View{
		"":                               hub.Select(),
		"web__fetchURLTitle web__search": hub.Select("web", "web"),
		"files__search web__search":      hub.Match("*__search"),
		"files__read_file files__search": hub.Select("files").Match("!*delete*"),
		"files__read_file":               hub.Match("*_file").Match("*read*", "web*"),
	} {
		client := connect(t, v.Transport(), newEra, nil)
		equal(t, "tools", listed(t, client), want)
		for _, got := range []string{
			call(t, client, "files__delete_file"), call(t, v, "delete_file"),
			call(t, v.Search(), "call_tool", `{"name":"files__delete_file"}`),
		} {
			if contains(t, got, "unknown tool"); strings.Count(got, "delete_file") > 1 {
				t.Errorf("the error reveals a hidden tool: %s", got)
			}
		}
		if found := call(t, v.Search(), "search_tools", `{"query":"delete"}`); found != `{"tools":[]}` {
			t.Errorf("search reveals a hidden tool: %s", found)
		}
	}
	// A server that reads keys in any case must not be told of another tool.
	connectRaw(t, hub.Match("*read*"), oldEra).do("tools/call", `"name":"files__delete_file","name":"files__read_file","NAME":"delete_file"`)
	equal(t, "calls that arrived", fmt.Sprint(files.Calls()), "[read_file{}]")

	for _, v := range []*mcpkit.View{hub.Select("nope"), hub.Select("web").Select("files")} {
		if _, err := v.ListTools(t.Context(), nil); !errors.Is(err, mcpkit.ErrUnknownServer) {
			t.Errorf("got %v, want an unknown server", err)
		}
	}
	contains(t, call(t, hub.Match("["), "x"), "syntax error in pattern")
}

func TestAServersOwnToolFilter(t *testing.T) {
	cfg := mcpkittest.NewServer(t, nil, tool{Name: "repo/read"}, tool{Name: "repo/delete"}, tool{Name: "other"}).Config("s")
	cfg.IncludeTools, cfg.ExcludeTools = []string{"repo*"}, []string{"*delete"}
	tools, err := newHub(t, nil, cfg).Tools(t.Context())
	if err != nil || len(tools) != 1 || tools[0].Original != "repo/read" {
		t.Errorf("got %v, %v", tools, err)
	}
}

func TestSearchMode(t *testing.T) {
	hub, _ := twoServers(t, nil)
	client := connect(t, hub.Search().Transport(), oldEra, nil)
	equal(t, "tools", listed(t, client), "call_tool search_tools")
	for query, want := range map[string]string{
		"deleting files": "files__delete_file", "readFile": "files__read_file", "the title of a url": "web__fetchURLTitle", "帮我查一下新闻": "web__search",
	} {
		res, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_tools", Arguments: map[string]any{"query": query, "limit": 1}})
		must(t, err)
		found := res.StructuredContent.(map[string]any)["tools"].([]any)
		if len(found) != 1 || found[0].(map[string]any)["name"] != want {
			t.Errorf("%q finds %v, want %s", query, found, want)
		}
	}
	equal(t, "call", call(t, client, "call_tool", `{"name":"web__fetchURLTitle","arguments":{"n":9007199254740993}}`), `{"n":9007199254740993}`)
	contains(t, call(t, client, "search_tools", `{"query":"x","limit":0}`), "tool error: limit must be")
	contains(t, call(t, client, "files__read_file"), "available: call_tool, search_tools")
}

func TestMiddleware(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, files := twoServers(t, nil)
		must(t, hub.Add(mcpkittest.NewServer(t, nil, blocking("work", nil)).Config("slow")))
		var audit []string
		hub.Use(mcpkit.OnSuccess(func(c *mcpkit.Call) { audit = append(audit, c.Server+"/"+c.Tool.Original) }))
		hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
			return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
				switch c.Tool.Name {
				case "files__delete_file":
					return nil, errors.New("not approved")
				case "files__search":
					return mcpkit.NewResult(text("cached"))
				case "web__search":
					panic("oops")
				}
				c.Arguments = []byte(`{"replaced":true}`)
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				return next(ctx, c)
			}
		})
		client := connect(t, hub.Transport(), newEra, nil)
		equal(t, "by a client", call(t, client, "files__delete_file"), "tool error: not approved")
		contains(t, call(t, hub, "delete_file"), "not approved")
		contains(t, call(t, hub.Search(), "call_tool", `{"name":"delete_file"}`), "not approved")
		equal(t, "answered", call(t, client, "files__search"), "cached")
		contains(t, call(t, client, "web__search"), "middleware panicked")
		contains(t, call(t, client, "slow__work"), "outcome unknown")
		call(t, hub, "read_file")
		equal(t, "calls that arrived", fmt.Sprint(files.Calls()), `[read_file{"replaced":true}]`)
		equal(t, "audit", fmt.Sprint(audit), "[files/search files/read_file]")
	})
}

func TestCallsAreLogged(t *testing.T) {
	for _, payloads := range []bool{false, true} {
		var log bytes.Buffer
		hub, _ := twoServers(t, &mcpkit.Options{Logger: slog.New(slog.NewTextHandler(&log, nil)), LogPayloads: payloads})
		call(t, hub, "delete_file", `{"path":"diary"}`)
		must(t, hub.Close())
		contains(t, &log, `msg="tool call" name=files__delete_file server=files status=ok latency_ms=`)
		equal(t, "arguments logged", strings.Contains(log.String(), "diary"), payloads)
		equal(t, "result logged", strings.Contains(log.String(), "deleted"), payloads)
	}
}
