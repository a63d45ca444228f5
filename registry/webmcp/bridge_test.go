package webmcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	token = "secret"
	site  = "https://shop.example"
)

type fixture struct {
	t       *testing.T
	bridge  *webmcp.Bridge
	browser *webmcptest.Browser
	client  *mcp.ClientSession
	changed chan struct{}
}

func inBubble(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		bridge, err := webmcp.NewBridge(token, &webmcp.Options{AllowedOrigins: []string{"HTTPS://Shop.Example:443/"}})
		check(err)
		defer bridge.Close()
		server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
		bridge.AddTools(server)
		f := &fixture{t: t, bridge: bridge}
		f.client, f.changed = connect(t.Context(), server)
		defer f.client.Close()
		f.browser = f.newBrowser()
		test(f)
	})
}

func (f *fixture) newBrowser() *webmcptest.Browser {
	browser, err := webmcptest.Connect(f.t.Context(), f.bridge, token)
	check(err)
	f.t.Cleanup(func() { browser.Close() })
	return browser
}

func (f *fixture) open(tools ...webmcptest.Tool) *webmcptest.Tab {
	tab := f.browser.Open(site)
	check(tab.Register(tools...))
	time.Sleep(time.Second)
	return tab
}

// expect checks the notifications since the last check, once all has settled.
func (f *fixture) expect(want int, event string) {
	f.t.Helper()
	time.Sleep(2 * webmcp.LingerTime)
	got := len(f.changed)
	for range got {
		<-f.changed
	}
	if got != want {
		f.t.Errorf("%s: %d notifications, want %d", event, got, want)
	}
}

func (f *fixture) list() []*mcp.Tool {
	list, err := f.client.ListTools(f.t.Context(), nil)
	check(err)
	return list.Tools
}

// call returns the text of the site's tool, after "error: " if it failed.
func (f *fixture) call(ctx context.Context, tool, args string) string {
	res, err := f.client.CallTool(ctx, &mcp.CallToolParams{Name: webmcp.ToolName(site, tool), Arguments: json.RawMessage(args)})
	if err != nil {
		return "refused: " + err.Error()
	}
	if text := res.Content[0].(*mcp.TextContent).Text; !res.IsError {
		return text
	}
	return "error: " + res.Content[0].(*mcp.TextContent).Text
}

func (f *fixture) wantCall(tool, args, want string) {
	f.t.Helper()
	if got := f.call(f.t.Context(), tool, args); !strings.HasPrefix(got, want) {
		f.t.Errorf("%s %.100s = %.200q, want %q", tool, args, got, want)
	}
}

func says(name string, reply any) webmcptest.Tool {
	return webmcptest.Tool{Name: name, Execute: func(context.Context, json.RawMessage) (any, error) { return reply, nil }}
}

func numbered(n int) (tools []webmcptest.Tool) {
	for i := range n {
		tools = append(tools, says(fmt.Sprint("tool", i), i))
	}
	return tools
}

func TestNotifications(t *testing.T) {
	inBubble(t, func(f *fixture) {
		six := numbered(6)
		tab := f.open(six...)
		f.expect(1, "six tools")
		for range 100 {
			slices.Reverse(six)
			check(tab.Register(six...))
		}
		f.expect(0, "repeats")
		for range 100 {
			check(tab.Register())
			time.Sleep(webmcp.LingerTime - time.Millisecond)
			check(tab.Register(six...))
		}
		f.expect(0, "remove-and-add cycles")
		check(tab.Close())
		tab = f.open(six...)
		f.expect(0, "a reload")
		second := f.open(six...)
		check(tab.Close())
		f.expect(0, "a second tab, and the first closing")
		six[0].InputSchema = json.RawMessage(`{"properties":{"limit":{}}}`)
		check(second.Register(six...))
		f.expect(1, "a parameter")
		check(f.browser.Close())
		f.browser = f.newBrowser()
		tab = f.open(six...)
		f.expect(0, "a reconnect")
		check(tab.Close())
		f.expect(1, "the last tab closing")
		if tools := f.list(); len(tools) > 0 {
			t.Errorf("%d tools are left", len(tools))
		}
	})
}

func TestReloadBesideATabThatDiffers(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.open(webmcptest.Tool{Name: "search", Description: "old"})
		current := webmcptest.Tool{Name: "search", Description: "new"}
		tab := f.open(current)
		f.expect(2, "two definitions")
		check(tab.Close())
		time.Sleep(time.Second)
		tab = f.open(current)
		f.expect(0, "a reload")
		check(tab.Close())
		f.expect(1, "closing")
		if got := f.list()[0].Description; got != "old" {
			t.Errorf("the description is %q", got)
		}
	})
}

func TestMostRecentlyUsedTabRunsTheCall(t *testing.T) {
	inBubble(t, func(f *fixture) {
		first := f.open(says("who", "first"), says("only", "first"))
		check(f.browser.Open("https://shop.example:8443").Register(says("who", "another site")))
		second := f.open(says("who", "second"))
		f.wantCall("who", `{}`, "second")
		f.wantCall("only", `{}`, "first")
		check(first.Register(says("who", "first")))
		f.wantCall("who", `{}`, "second") // a re-render is no use
		check(first.Use())
		f.wantCall("who", `{}`, "first")
		check(second.Use())
		check(second.Close())
		f.wantCall("who", `{}`, "first")
	})
}

func TestCallWhileAToolLingers(t *testing.T) {
	inBubble(t, func(f *fixture) {
		tab := f.open(says("buy", "old"))
		check(tab.Register())
		time.AfterFunc(time.Second, func() { check(tab.Register(says("buy", "new"))) })
		f.wantCall("buy", `{}`, "new")
		synctest.Wait()
		check(tab.Close())
		start := time.Now()
		f.wantCall("buy", `{}`, "error: not sent: no open tab of "+site)
		if waited := time.Since(start); waited != webmcp.LingerTime {
			t.Errorf("it waited %v", waited)
		}
	})
}

func TestCallsThatDoNotEnd(t *testing.T) {
	for name, tt := range map[string]struct {
		then func(*fixture, *webmcptest.Tab, context.CancelFunc)
		want string
	}{
		"hang":       {func(*fixture, *webmcptest.Tab, context.CancelFunc) {}, "error: the page did not answer in 1m0s, outcome unknown"},
		"cancel":     {func(_ *fixture, _ *webmcptest.Tab, cancel context.CancelFunc) { cancel() }, "refused: context canceled"},
		"tab closes": {func(_ *fixture, tab *webmcptest.Tab, _ context.CancelFunc) { check(tab.Close()) }, "error: the tab closed or left the page during the call, outcome unknown"},
		"crash":      {func(f *fixture, _ *webmcptest.Tab, _ context.CancelFunc) { check(f.browser.Close()) }, "error: the browser disconnected during the call, outcome unknown"},
		"Close":      {func(f *fixture, _ *webmcptest.Tab, _ context.CancelFunc) { check(f.bridge.Close()) }, "error: the browser disconnected during the call, outcome unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fixture) {
				ended := make(chan struct{}, 2)
				hang := webmcptest.Tool{Name: "hang", Execute: func(ctx context.Context, _ json.RawMessage) (any, error) {
					<-ctx.Done()
					ended <- struct{}{}
					return nil, nil
				}}
				f.open(hang) // must not get the call afterwards
				tab := f.open(hang)
				ctx, cancel := context.WithCancel(f.t.Context())
				defer cancel()
				time.AfterFunc(time.Second, func() { tt.then(f, tab, cancel) })
				if got := f.call(ctx, "hang", `{}`); got != tt.want {
					f.t.Errorf("got %q, want %q", got, tt.want)
				}
				if time.Sleep(time.Second); len(ended) != 1 {
					f.t.Errorf("%d runs were told to stop, want 1", len(ended))
				}
			})
		})
	}
}

func TestResults(t *testing.T) {
	inBubble(t, func(f *fixture) {
		const failure = `{"content":[{"type":"text","text":"sold out"}],"isError":true}`
		f.open(says("text", "plain"), says("nothing", nil), says("big", json.RawMessage(`{"id":9007199254740993}`)),
			says("mcp", json.RawMessage(failure)), says("native", failure), says("data", json.RawMessage(`{"content":["a"]}`)),
			webmcptest.Tool{Name: "throws", Execute: func(context.Context, json.RawMessage) (any, error) { return nil, errors.New("boom") }})
		for tool, want := range map[string]string{
			"text": "plain", "nothing": "The tool returned no value.", "big": `{"id":9007199254740993}`,
			"mcp": "error: sold out", "native": "error: sold out", "data": `{"content":["a"]}`, "throws": "error: boom",
		} {
			f.wantCall(tool, `{}`, want)
		}
	})
}

func TestArguments(t *testing.T) {
	const (
		sent    = "ran"
		invalid = "error: not sent: invalid arguments"
		tree    = `{"properties":{"n":{"type":"integer"},"child":{"$ref":"#"}}}`
	)
	for _, tt := range []struct{ schema, args, want string }{
		{`null`, `{"any":1}`, sent},
		{`{}`, `null`, sent},
		{`{"required":["q"]}`, `{}`, invalid},
		{`"{\"required\":[\"q\"]}"`, `{}`, invalid},
		{`{"properties":{"q":{"type":"string"}}}`, `{"q":1}`, invalid},
		{`{"additionalProperties":false}`, `{"q":1}`, invalid},
		{`{"properties":{"q":{"items":[{"type":"string"}]}}}`, `{"q":[1]}`, invalid},
		{`{"properties":{"q":{"pattern":"^(?=a)"}}}`, `{"q":"a"}`, sent},
		{`{"properties":{"q":{"multipleOf":0.1}}}`, `{"q":0.3}`, sent},
		{`{"properties":{"q":{"$ref":"https://elsewhere.example/schema"}}}`, `{"q":1}`, sent},
		{tree, `{"child":{"child":{"n":1}}}`, sent},
		{tree, `{"child":{"child":{"n":"1"}}}`, invalid},
		{`{"$ref":"#"}`, `{}`, "error: not sent: the tool's schema refers to itself"},
		{`{}`, `{"ids":[9007199254740992,1e300,0.1234567890123456789,-0]}`, sent},
		{`{}`, `{"ids":[{"id":9007199254740993}]}`, "error: not sent: the page would get another number than 9007199254740993"},
		{`{}`, `{"q":"` + strings.Repeat("x", 1<<20) + `"}`, "error: not sent: the arguments exceed"},
	} {
		inBubble(t, func(f *fixture) {
			tool := says("tool", sent)
			tool.InputSchema = json.RawMessage(tt.schema)
			f.open(tool)
			f.wantCall("tool", tt.args, tt.want)
		})
	}
}

func TestBadToolsAreLeftOut(t *testing.T) {
	inBubble(t, func(f *fixture) {
		tab := f.open(says("good", 1), says("good", 2), says("", 3),
			webmcptest.Tool{Name: "scalar", InputSchema: json.RawMessage(`{"type":"string"}`)},
			webmcptest.Tool{Name: "huge", Description: strings.Repeat("x", 64<<10)})
		if tools := f.list(); len(tools) != 1 || tools[0].Name != "shop_example__good" {
			t.Errorf("listed %d tools", len(tools))
		}
		check(tab.Register(numbered(1000)...))
		f.expect(3, "a list, its replacement and the end of its lingering")
		if n := len(f.list()); n != 256 {
			t.Errorf("listed %d of 1000 tools, want 256", n)
		}
	})
}
