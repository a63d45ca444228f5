package browser_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/chromedp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/chromium"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestNotificationCounts(t *testing.T) {
	inBothBrowsers(t, func(_ *testing.T, r *rig) {
		var first, second *chromium.Page
		r.expect(1, "a page registers six tools", func() { first = r.open(r.site + "/?six") })
		r.awaitTools(r.site, six...)
		r.expect(0, "100 identical or reordered registrations", func() {
			first.Eval(`(async () => { for (let i = 0; i < 100; i++) { (i % 2 ? six() : six().reverse()).forEach(t => add(t)); await sleep(5) } })()`)
		})
		r.expect(0, "100 quick remove-and-add cycles", func() {
			first.Eval(`(async () => { for (let i = 0; i < 100; i++) { six().forEach(t => drop(t.name)); await sleep(i % 10 ? 5 : 300); for (const t of six()) await add(t); await sleep(0) } })()`)
		})
		r.expect(0, "a reload", func() { first.Do(chromedp.Reload()) })
		r.expect(0, "a second tab", func() { second = r.open(r.site + "/?six") })
		r.popup.Await(badges, "6,6")
		r.expect(0, "one of the two closing", first.Close)
		r.expect(1, "one parameter changes", func() {
			second.Eval(`add({...six()[0], inputSchema: {type: "object", properties: {q: {type: "number"}}}})`)
		})
		r.call("tool1", `{"q":1}`, false, `{"q":1}`)
		r.expect(1, "the last tab closes", second.Close)
		r.awaitTools(r.site)
	})
}

func TestNavigation(t *testing.T) {
	inBothBrowsers(t, func(_ *testing.T, r *rig) {
		tab := r.open(r.site + "/?six")
		r.awaitTools(r.site, six...)
		tab.Eval(`add({name: "mark"}, () => window.mark); window.mark = "the same page"`)
		r.awaitTools(r.site, append([]string{"mark"}, six...)...)
		tab.Do(chromedp.Navigate(serveSite(r.t)))
		r.awaitTools(r.site)
		r.popup.Await(badges, "")

		tab.Eval(`history.back()`)
		r.awaitTools(r.site, append([]string{"mark"}, six...)...)
		r.call("mark", `{}`, false, "the same page") // so it came from the back/forward cache
		r.popup.Await(badges, "7")
	})
}

func TestRestarts(t *testing.T) {
	inBothBrowsers(t, func(t *testing.T, r *rig) {
		tab := r.open(r.site + "/?six")
		r.awaitTools(r.site, six...)

		r.client.Close()
		r.server.Stop(10 * time.Second)
		r.popup.AwaitText("#state", "Not connected")
		tab.Eval(`drop("tool6")`)
		r.popup.Await(badges, "5")
		r.serve()
		r.awaitTools(r.site, six[:5]...)
		r.call("tool1", `{"q":"again"}`, false, "again")

		if _, err := chromedp.Call(r.popup.Ctx, serviceworker.Enable, struct{}{}); err != nil {
			t.Fatal(err)
		}
		r.expect(0, "the worker is stopped", func() {
			if _, err := chromedp.Call(r.popup.Ctx, serviceworker.StopAllWorkers, struct{}{}); err != nil {
				t.Fatal(err)
			}
			testenv.Eventually(t, "a new worker", func() bool { return strings.Count(r.server.Output(), "browser connected") == 2 })
		})
		r.call("tool1", `{"q":"and again"}`, false, "and again")
	})
}

func TestStaysConnectedWhileIdle(t *testing.T) {
	t.Parallel()
	r := start(t, false)
	r.popup.Close()
	time.Sleep(45 * time.Second) // Chromium stops an idle worker after 30 s
	if log := r.server.Output(); strings.Contains(log, "browser disconnected") {
		t.Error("the connection was lost")
	}
}
