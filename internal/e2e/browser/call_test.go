package browser_test

import (
	"context"
	"errors"
	"net/url"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

func TestDemoPage(t *testing.T) {
	inBothBrowsers(t, func(_ *testing.T, r *rig) {
		r.site = r.server.URL
		tab := r.open(r.site + "/demo/")
		r.awaitTools(r.site, "add_item", "clear_done", "complete_item", "list_items", "remove_item", "set_title")
		r.call("add_item", `{"text":"Buy <b>milk</b>"}`, false, `"id":1`)
		tab.AwaitText("#items", "Buy <b>milk</b>")
		r.call("add_item", `{}`, true, "not sent: invalid arguments")
		r.call("complete_item", `{"id":2}`, true, "There is no item 2.")
		r.call("complete_item", `{"id":1}`, false, `"done":true`)
		tab.Await(`document.querySelectorAll("#items :checked").length`, "1")
		r.call("clear_done", `{}`, false, "Removed 1; 0 left.")
	})
}

func TestCalls(t *testing.T) {
	inBothBrowsers(t, func(t *testing.T, r *rig) {
		tab := r.open(r.site)
		tab.Eval(`Promise.all([
			add({name: "hang"}, (_, {signal}) => new Promise(() => { window.state = "running"; signal.onabort = () => window.state = "aborted" })),
			add({name: "huge"}, () => "x".repeat(9 << 20)),
			add({name: "nothing"}, () => {}),
			add({name: "throws"}, () => { throw new Error("out of stock") }),
			add({name: "who"}, () => "first"),
		])`)
		r.awaitTools(r.site, "hang", "huge", "nothing", "throws", "who")
		r.call("huge", `{}`, true, "the tool ran, but its answer exceeds")
		r.call("nothing", `{"any":"object"}`, false, "no value")
		r.call("throws", `{}`, true, "")
		r.call("hang", `{}`, true, "did not answer in 5s, outcome unknown")
		tab.Await("window.state", "aborted")

		hang := func(ctx context.Context) chan error {
			done := make(chan error, 1)
			go func() {
				res, err := r.client.CallTool(ctx, &mcp.CallToolParams{Name: webmcp.ToolName(r.site, "hang")})
				if err == nil {
					err = errors.New(res.Content[0].(*mcp.TextContent).Text)
				}
				done <- err
			}()
			tab.Await("window.state", "running")
			return done
		}
		ctx, cancel := context.WithCancel(t.Context())
		done := hang(ctx)
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call: %v", err)
		}
		if tab.Eval("sleep(2000).then(() => window.state)") != "aborted" { // sooner than the timeout
			t.Error("the cancellation did not reach the page")
		}

		second := r.open(r.site)
		second.Eval(`add({name: "who"}, () => "second")`)
		who := func(want string) {
			testenv.Eventually(t, "the "+want+" tab's turn", func() bool {
				text, _ := testenv.Call(t, r.client, webmcp.ToolName(r.site, "who"), nil)
				return text == want
			})
		}
		who("second")
		r.call("nothing", `{}`, false, "no value") // only the first has it
		r.front(tab)
		tab.Click("html")
		who("first")

		tab.Eval(`drop("nothing"); setTimeout(() => add({name: "nothing"}, () => "back"), 1000); sleep(100)`)
		r.call("nothing", `{}`, false, "back")
		tab.Eval(`drop("nothing")`)
		r.call("nothing", `{}`, true, "not sent")

		done = hang(t.Context())
		tab.Close()
		if err := <-done; err.Error() != "the tab closed or left the page during the call, outcome unknown" {
			t.Errorf("a call to a tab that closed: %v", err)
		}
	})
}

func TestWaysToRegister(t *testing.T) {
	const form = `<form toolname="book" tooldescription="Book a table" toolautosubmit><input name="guests" required></form>
		<script>document.forms[0].onsubmit = e => { e.preventDefault(); e.respondWith(Promise.resolve("booked for " + e.target.guests.value)) }</script>`
	inBothBrowsers(t, func(_ *testing.T, r *rig) {
		for _, polyfill := range []string{
			`<script src="/lib/index.iife.js"></script>`,
			`<script type="module">import {initializeWebMCPPolyfill as install} from "/lib/index.js"; install()</script>`,
		} {
			tab := r.open(r.site + "/?six&html=" + url.QueryEscape(polyfill+form))
			r.awaitTools(r.site, append([]string{"book"}, six...)...)
			r.call("tool1", `{"q":"hello"}`, false, `{"q":"hello"}`)
			r.call("book", `{"guests":"2"}`, false, "booked for 2")
			tab.Close()
			r.awaitTools(r.site)
		}

		tab := r.open(r.site)
		tab.Eval(`Object.defineProperty(document, "modelContext", {value: {
			getTools: async () => [{name: "own"}],
			executeTool: async (tool, json) => "got " + json,
		}}); 0`)
		r.awaitTools(r.site, "own")
		r.call("own", `{"a":1}`, false, `got {"a":1}`)

		register := `postMessage({type: "register_tools", tools: [{name: "search", description: "搜索", parameters: {}}, {name: "open", parameters: {}}]`
		tab.Eval(`addEventListener("message", ({data}) => data.type === "call_tool" && postMessage({type: "call_tool_result", id: data.id, result: [data.toolName, data.args]}));` + register + `})`)
		r.awaitTools(r.site, "open", "own", "search")
		r.call("search", `{"q":1}`, false, `["search",{"q":1}]`)
		time.Sleep(time.Second)
		r.expect(0, "the same message, reordered", func() { tab.Eval(register + `.reverse()})`) })
	})
}
