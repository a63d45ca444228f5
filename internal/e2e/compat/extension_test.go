package compat_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/chromium"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

// What the release's popup was given.
const (
	pairedToken   = "DVA473WJQNQ6TINHGYWBQLXK27"
	pairedAddress = "127.0.0.1:32991"
	allowedSite   = "http://127.0.0.1:34637"
)

// serveSite serves a page with one tool. It announces it again and again, since
// a page's first message to the worker is sometimes lost on a busy machine.
func serveSite(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script>
			document.modelContext.registerTool({name: "greet", description: "Greet", execute: () => "Hello"});
			setInterval(() => document.modelContext.dispatchEvent(new Event("toolchange")), 500);
		</script>`)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

// browse starts a browser with the extension in dir, and opens its popup.
func browse(t *testing.T, profile, dir string) (browser, popup *chromium.Page) {
	browser = chromium.Start(t, chromedp.UserDataDir(profile), chromedp.Flag("disable-extensions", false), chromedp.Flag("load-extension", dir))
	testenv.Eventually(t, "the extension's worker", func() bool {
		targets, _ := chromedp.Targets(browser.Ctx)
		for _, info := range targets {
			if strings.HasPrefix(info.URL, extensionURL(dir)) {
				return true
			}
		}
		return false
	})
	return browser, browser.Open(extensionURL(dir) + "popup.html")
}

// extensionURL follows from the folder alone. The storage belongs to that id.
func extensionURL(dir string) string {
	sum, id := sha256.Sum256([]byte(dir)), ""
	for _, b := range sum[:16] {
		id += string([]byte{'a' + b>>4, 'a' + b&15})
	}
	return "chrome-extension://" + id + "/"
}

func TestTheExtensionKeepsItsSettings(t *testing.T) {
	s := testenv.Fullstack(t, []string{"MCPKIT_BRIDGE_TOKEN=" + pairedToken})
	client, allowed, other := s.Connect(t, nil), serveSite(t), serveSite(t)
	data, err := os.ReadFile(filepath.Join(release, "extension-storage.json"))
	check(t, err)
	storage := strings.NewReplacer(pairedAddress, strings.TrimPrefix(s.URL, "http://"), allowedSite, allowed).Replace(string(data))

	// A stand-in for the old extension fills the storage, and the new one replaces it.
	profile, dir := t.TempDir(), t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{
		"manifest.json": {Data: []byte(`{"manifest_version": 3, "name": "go-mcpkit WebMCP bridge", "version": "0.1",
			"permissions": ["storage"], "background": {"service_worker": "old.js"}}`)},
		"old.js": {}, "popup.html": {},
	}))
	browser, popup := browse(t, profile, dir)
	popup.Eval("chrome.storage.local.set(" + storage + ").then(() => true)")
	check(t, chromedp.Cancel(browser.Ctx))
	check(t, webmcp.WriteExtension(dir, other+"/webmcp")) // no bridge is there: only the stored address leads to one

	browser, popup = browse(t, profile, dir)
	popup.AwaitText("#state", "Connected")
	browser.Open(other)
	popup.AwaitText(fmt.Sprintf("[data-origin=%q] button", other), "Allow")
	browser.Open(allowed)
	greet := webmcp.ToolName(allowed, "greet")
	testenv.Eventually(t, greet, func() bool { return slices.Contains(toolNames(t, client), greet) })
	if text, _ := testenv.Call(t, client, greet, nil); !strings.Contains(text, "Hello") {
		t.Errorf("the allowed site answered %q", text)
	}
	if slices.Contains(toolNames(t, client), webmcp.ToolName(other, "greet")) {
		t.Error("a site that was never allowed is listed")
	}
}
