package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/chromium"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

// A rig is fullstack, a client of it, a paired browser and an allowed site.
type rig struct {
	t       *testing.T
	server  *testenv.Server
	args    []string
	client  *mcp.ClientSession
	changes atomic.Int32
	browser *chromium.Page
	popup   *chromium.Page // open as a tab; it can use the extension's APIs
	site    string
}

// inBothBrowsers runs a test with the browser's own WebMCP, and without.
func inBothBrowsers(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for name, native := range map[string]bool{"native": true, "plain": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, native))
		})
	}
}

// start makes a rig. Any prelude is a script that the extension's worker runs first.
func start(t *testing.T, native bool, prelude ...string) *rig {
	r, state := &rig{t: t, site: serveSite(t)}, t.TempDir()
	config := testenv.ConfigFile(t, map[string]any{"browser": map[string]any{"allowed_origins": []string{r.site}, "call_timeout": "5s"}})
	r.args = []string{"-state", state, "-config", config, "-addr", testenv.FreeAddr(t)}
	r.serve()
	worker := filepath.Join(state, "extension", "worker.js")
	if script, err := os.ReadFile(worker); err != nil || os.WriteFile(worker, append([]byte(strings.Join(prelude, "")), script...), 0o600) != nil {
		t.Fatalf("the worker's script: %v", err)
	}

	features := "disable-features"
	if native {
		features = "enable-features"
	}
	r.browser = chromium.Start(t, chromedp.Flag(features, "WebMCP"),
		chromedp.Flag("disable-extensions", false), chromedp.Flag("load-extension", filepath.Join(state, "extension")))
	var extension string
	testenv.Eventually(t, "the extension's worker", func() bool {
		targets, _ := chromedp.Targets(r.browser.Ctx)
		for _, info := range targets {
			if base, ok := strings.CutSuffix(info.URL, "/worker.js"); ok {
				extension = base
			}
		}
		return extension != ""
	})
	r.popup = r.browser.Open(extension + "/popup.html")
	r.popup.AwaitText("#state", "Not paired")
	var stored struct{ Token string }
	data, err := os.ReadFile(filepath.Join(state, "bridge.json"))
	if err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatalf("the token file: %v", err)
	}
	r.popup.Type("#token", stored.Token+"\r")
	r.popup.AwaitText("#state", "Connected")

	probe := r.open(r.site)
	probe.Await(`document.modelContext.registerTool.toString().includes("[native code]")`, fmt.Sprint(native))
	probe.Close()
	return r
}

func (r *rig) serve() {
	r.server = testenv.Fullstack(r.t, nil, r.args...)
	r.client = r.server.Connect(r.t, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { r.changes.Add(1) },
	})
}

// serveSite serves pages that load site.js, after the markup in their "html" parameter.
func serveSite(t *testing.T) string {
	mux := http.NewServeMux()
	mux.Handle("/site.js", http.FileServer(http.Dir("testdata")))
	mux.Handle("/webmcp-polyfill.js", http.FileServer(http.Dir("testdata")))
	mux.Handle("/lib/", http.StripPrefix("/lib/", http.FileServer(http.Dir(testenv.Installed(t, "node/node_modules/@mcp-b/webmcp-polyfill/dist")))))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><title>Site</title><body>%s<script type="module" src="/site.js"></script>`, r.FormValue("html"))
	})
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site.URL
}

func (r *rig) open(url string) *chromium.Page {
	tab := r.browser.Open(url)
	r.front(tab)
	return tab
}

func (r *rig) front(tab *chromium.Page) {
	if _, err := chromedp.Call(tab.Ctx, page.BringToFront, struct{}{}); err != nil {
		r.t.Fatal(err)
	}
}

// tools returns a site's listed tools by their own names.
func (r *rig) tools(site string) (names []string) {
	for tool, err := range r.client.Tools(r.t.Context(), nil) {
		if err != nil {
			r.t.Fatal(err)
		}
		if _, name, _ := strings.Cut(tool.Name, "__"); tool.Name == webmcp.ToolName(site, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *rig) awaitTools(site string, want ...string) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprint("the tools ", want), func() bool { return slices.Equal(r.tools(site), want) })
}

var six = []string{"tool1", "tool2", "tool3", "tool4", "tool5", "tool6"}

// expect counts the notifications of an event, for longer than a dropped tool lingers.
func (r *rig) expect(want int32, event string, do func()) {
	r.t.Helper()
	r.changes.Store(0)
	do()
	testenv.Eventually(r.t, event, func() bool { return r.changes.Load() >= want })
	time.Sleep(webmcp.LingerTime + time.Second)
	if got := r.changes.Load(); got != want {
		r.t.Errorf("%s: %d list_changed, want %d", event, got, want)
	}
}

// call checks that a call of the site's tool fails or not, with want in its text.
func (r *rig) call(tool, args string, fails bool, want string) {
	r.t.Helper()
	text, res := testenv.Call(r.t, r.client, webmcp.ToolName(r.site, tool), json.RawMessage(args))
	if res.IsError != fails || !strings.Contains(text, want) {
		r.t.Errorf("%s %s: error %t, %.300q; want error %t, %q", tool, args, res.IsError, text, fails, want)
	}
}

// badges is an expression for the popup: the text of each badge that has one.
const badges = `chrome.tabs.query({}).then(tabs => Promise.all(tabs.map(t => chrome.action.getBadgeText({tabId: t.id})))).then(b => b.filter(Boolean).join())`
