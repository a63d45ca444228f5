// Package console_test uses the console in real browsers.
package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/chromium"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

type object = map[string]any

// A page is the console in Chromium.
type page struct {
	*chromium.Page
	t *testing.T
}

// open fails the test if the page throws, or breaks its own policy.
func open(t *testing.T, url string) page {
	p := page{chromium.Start(t), t}
	p.Do(chromedp.EmulateViewport(1280, 760), chromedp.Navigate(url))
	p.watch()
	t.Cleanup(p.wantNoFaults)
	return p
}

const watchForFaults = `window.faults = []; for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
	addEventListener(type, e => faults.push(String(e.message ?? e.reason ?? e.violatedDirective)))`

func (p page) watch() { p.Eval(watchForFaults) }

func (p page) wantNoFaults() {
	if faults := p.Eval("faults"); faults != "[]" {
		p.t.Errorf("the page had faults: %s", faults)
	}
}

func (p page) reload() {
	p.wantNoFaults()
	p.Do(chromedp.Reload())
	p.watch()
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// settled waits until a button takes the pointer.
func (p page) settled(selector string) {
	p.t.Helper()
	p.Await(element(selector+":not([data-settling])")+"?.checkVisibility()", "true")
}

func (p page) press(selector string) {
	p.t.Helper()
	p.settled(selector)
	p.Click(selector)
}

func (p page) show(view string) {
	p.t.Helper()
	p.Click(`nav [href="#` + view + `"]`)
	p.Await("document.body.dataset.view", view)
}

func (p page) say(prompt string) {
	p.t.Helper()
	p.Await(element("#send")+".hidden", "false")
	p.Type("#prompt", prompt+"\r")
}

// openTool searches with the keyboard, and opens the first match.
func (p page) openTool(search, name string) {
	p.t.Helper()
	p.Await(element(`#tool-list [data-name="`+name+`"]`)+" != null || "+element("#search")+`.value != ""`, "true")
	p.Eval("document.activeElement.blur()")
	p.Press("/" + search + "\r")
	p.Await(element("#tool h2")+"?.textContent", name)
	p.Await("document.activeElement.localName", "h2")
}

// fitsAPhone also takes a screenshot there.
func (p page) fitsAPhone(name string) {
	p.t.Helper()
	p.Shoot(name)
	p.Do(chromedp.EmulateViewport(380, 700))
	p.Await("document.documentElement.scrollWidth", "380")
	p.Shoot(name + "-phone")
	p.Do(chromedp.EmulateViewport(1280, 760))
}

// serve returns the console of a hub with the server "s", whose tools a test chooses.
func serve(t *testing.T, opts *console.Options, tools ...mcpkittest.Tool) (url string, _ *mcpkittest.Server) {
	return serveWith(t, func(hub *mcpkit.Hub) http.Handler { return console.New(hub.View, opts) }, tools...)
}

func serveWith(t *testing.T, handler func(*mcpkit.Hub) http.Handler, tools ...mcpkittest.Tool) (url string, _ *mcpkittest.Server) {
	server, hub := mcpkittest.NewServer(t, nil, tools...), mcpkit.NewHub(nil)
	if err := hub.Add(server.Config("s")); err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer(handler(hub))
	t.Cleanup(func() {
		hub.Close()
		web.Close()
	})
	return web.URL, server
}

func wantCalls(t *testing.T, server *mcpkittest.Server, want ...string) {
	t.Helper()
	if got := server.Calls(); strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("calls: %q, want %q", got, want)
	}
}

func npmServer(t *testing.T, name string, args ...string) object {
	return object{"command": testenv.Program(t, "node"), "args": append([]string{testenv.Installed(t, "node/node_modules/.bin/mcp-server-"+name)}, args...)}
}

func rewrite(t *testing.T, path string, v any) {
	data, _ := json.Marshal(v) // the tests give only plain values
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// call posts to /call, and returns the status, or 0 if there is none.
func call(server *testenv.Server, token, body string) int {
	req, _ := http.NewRequest(http.MethodPost, server.URL+"/call", strings.NewReader(body))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}
