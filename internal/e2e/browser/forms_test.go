package browser_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

// The browser's own WebMCP is the measure of the extension's.
func TestForms(t *testing.T) {
	const page = `
		<form toolname="order" tooldescription="Order" toolautosubmit>
			<input name="dish" required minlength="1" pattern="[a-z]+"><input name="count" type="number"><input name="extra" type="checkbox">
			<input name="size" type="radio" value="s"><input name="size" type="radio" value="l">
			<select name="side"><option>rice<option>salad</select><input type="hidden" name="key" value="kept">
		</form>
		<form toolname="confirm" tooldescription="Confirm"><input name="note"><button id="ok">OK</button></form>
		<form toolname="leave" tooldescription="Leave" toolautosubmit action="/"><input name="to"></form>
		<script>for (const form of [...document.forms].slice(0, 2)) form.onsubmit = e => {
			e.preventDefault()
			e.respondWith(Promise.resolve(e.agentInvoked + " " + new URLSearchParams(new FormData(form))))
		}</script>`
	inBothBrowsers(t, func(t *testing.T, r *rig) {
		tab := r.open(r.site + "/?html=" + url.QueryEscape(page))
		r.awaitTools(r.site, "confirm", "leave", "order")
		r.call("order", `{"dish":"soup","count":2,"extra":true,"size":"l","side":"salad"}`, false, "true dish=soup&count=2&extra=on&size=l&side=salad&key=kept")
		r.call("order", `{}`, true, "not sent: invalid arguments")
		r.call("order", `{"dish":"soup","side":"chips"}`, true, "not sent: invalid arguments")
		r.call("order", `{"dish":"123"}`, true, "")

		// Without toolautosubmit, the user submits.
		answer := make(chan string, 1)
		go func() {
			defer close(answer)
			if res, err := r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: webmcp.ToolName(r.site, "confirm"), Arguments: map[string]any{"note": "yes"}}); err == nil {
				answer <- res.Content[0].(*mcp.TextContent).Text
			}
		}()
		tab.Await(`document.forms[1].note.value`, "yes")
		tab.Eval(`document.forms[1].note.value = "edited"; ok.click()`)
		if got := <-answer; !strings.Contains(got, "note=edited") {
			t.Errorf("a form that the user submits: %q", got)
		}

		tab.Eval(`document.forms[1].remove(); add({name: "route"}, () => history.pushState(0, "", "#next"))`)
		r.awaitTools(r.site, "leave", "order", "route")
		r.call("route", `{}`, false, "#next")
		r.call("leave", `{"to":"hall"}`, false, "The page navigated, and is now loading "+r.site+"/?to=hall")
		tab.Await("location.search", "?to=hall")
	})
}

func TestAPagesOwnPolyfill(t *testing.T) {
	t.Parallel()
	r := start(t, false)
	tab := r.open(r.site + "/?html=" + url.QueryEscape(`<form toolname="first"></form><script src="/webmcp-polyfill.js"></script>`))
	r.awaitTools(r.site, "first")
	r.call("first", `{}`, false, "run by the page's polyfill")
	tab.Eval(`document.body.insertAdjacentHTML("beforeend", '<form toolname="second"></form>')`)
	r.awaitTools(r.site, "first", "second")
	tab.Close()

	r.open(r.site + "/?html=" + url.QueryEscape(`<script src="/lib/index.iife.js"></script><form toolname="leave" tooldescription="Leave" toolautosubmit action="/?"></form>`))
	r.awaitTools(r.site, "leave")
	r.call("leave", `{}`, false, "The page navigated")
}

func TestAListThatIsLostIsSentAgain(t *testing.T) {
	t.Parallel()
	r := start(t, false, `{
		const listen = chrome.runtime.onConnect.addListener.bind(chrome.runtime.onConnect), lost = [];
		chrome.runtime.onConnect.addListener = (accept) => listen((port) => port.name === "page" && lost.length < 2 ? lost.push(port) : accept(port));
	}`)
	r.open(r.site + "/?six")
	r.awaitTools(r.site, six...)
	r.call("tool1", `{"q":"heard"}`, false, "heard")
}
