package browser_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestConsent(t *testing.T) {
	inBothBrowsers(t, func(t *testing.T, r *rig) {
		other := serveSite(t) // it differs from the allowed site in its port alone
		section := fmt.Sprintf("[data-origin=%q]", other)
		r.expect(0, "a site that is not allowed names one that is", func() {
			r.open(other + "/?six").Eval(fmt.Sprintf(`postMessage({type: "register_tools", origin: %q, tabId: 1, tools: [{name: "tool7"}]})`, r.site))
		})
		r.popup.Await(badges, "7")
		r.expect(0, "its frame in an allowed page", func() {
			frame := other + "/?six&html=" + url.QueryEscape(`<script>parent.postMessage({type: "register_tools", tools: [{name: "framed"}]}, "*")</script>`)
			r.open(r.site + "/?html=" + url.QueryEscape(fmt.Sprintf(`<iframe allow="tools" src=%q></iframe>`, frame)))
		})

		r.front(r.popup)
		r.popup.Click(section + " summary")
		r.popup.AwaitText(section, "Tool 3")
		r.popup.Shoot("popup")
		r.popup.Click(section + " button")
		r.awaitTools(other, append(six[:6:6], "tool7")...)
		r.popup.AwaitText(section+" button", "Revoke")
		r.popup.Click(section + " button")
		r.awaitTools(other)

		r.open(r.site + "/?six")
		r.awaitTools(r.site, six...)
		r.front(r.popup)
		r.popup.Click("#pairing summary")
		r.popup.Type("#token", "another token\r")
		r.popup.AwaitText("#advice", "wrong token")
		r.awaitTools(r.site)
	})
}

func TestPopupTakesAnAddress(t *testing.T) {
	t.Parallel()
	r, elsewhere := start(t, false), testenv.FreeAddr(t)
	r.front(r.popup)
	r.popup.Click("#pairing summary")
	r.popup.Type("#url", elsewhere+"\r")
	r.popup.AwaitText("#advice", "No bridge at ws://"+elsewhere+"/webmcp")
	r.popup.Eval(`document.getElementById("url").value = ""`)
	r.popup.Type("#url", r.server.URL+"\r")
	r.popup.AwaitText("#state", "Connected")
}

func TestPageCannotOpenTheBridge(t *testing.T) {
	t.Parallel()
	r := start(t, false)
	got := r.open(r.server.URL + "/demo/").Eval(`new Promise(done => Object.assign(new WebSocket("/webmcp"), {onopen: () => done("open"), onerror: () => done("refused")}))`)
	if got != "refused" {
		t.Errorf("the socket was %s", got)
	}
}

// Chrome offers runtime.sendMessage in the content scripts' world, which a page's console can select.
func TestRuntimeMessage(t *testing.T) {
	t.Parallel()
	r := start(t, false)
	tab := r.open("about:blank")
	worlds := make(chan runtime.ExecutionContextID, 10)
	if err := chromedp.Listen(tab.Ctx, func(ev any) {
		if e, ok := ev.(*runtime.EventExecutionContextCreated); ok && strings.HasPrefix(e.Context.Origin, "chrome-extension:") {
			worlds <- e.Context.ID
		}
	}); err != nil {
		t.Fatal(err)
	}
	tab.Do(chromedp.Navigate(r.site))
	testenv.Eventually(t, "the content scripts' world", func() bool { return len(worlds) > 0 })
	world := <-worlds
	send := func(tools string) {
		tab.Do(chromedp.Evaluate[chromedp.Void](`chrome.runtime.sendMessage({type: "register_tools", tools: `+tools+`})`,
			chromedp.EvalAwaitPromise, func(p *runtime.EvaluateParams) { p.ContextID = world }))
	}
	r.expect(1, "the first message", func() { send(`[{name: "search", parameters: {}}, {name: "open", parameters: {}}]`) })
	r.expect(0, "the same again", func() { send(`[{name: "open", parameters: {}}, {name: "search", parameters: {}}]`) })
	r.awaitTools(r.site, "open", "search")
	if n := strings.Count(r.server.Output(), "tab registered tools"); n != 1 {
		t.Errorf("the extension sent %d lists, want 1", n)
	}
}
