package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// firefoxPrefs send whatever is not for this machine to a proxy that is the test's own, and refuses it.
const firefoxPrefs = `user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", PORT);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", PORT);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.disablePrefetch", true);
user_pref("network.trr.mode", 5);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.captive-portal-service.enabled", false);
`

// A firefox is one tab, driven by WebDriver BiDi.
type firefox struct {
	t    *testing.T
	conn *websocket.Conn
	tab  string
}

func startFirefox(t *testing.T, url string) *firefox {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	profile := t.TempDir()
	prefs := strings.ReplaceAll(firefoxPrefs, "PORT", proxy.URL[strings.LastIndex(proxy.URL, ":")+1:])
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(prefs), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testenv.Program(t, "firefox-esr"), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env = testenv.Environ("HOME="+profile, "MOZ_HEADLESS_WIDTH=1280", "MOZ_HEADLESS_HEIGHT=800")
	browser, listening := testenv.Start(t, cmd), regexp.MustCompile(`ws://127\S+`)
	testenv.Eventually(t, "Firefox", func() bool { return listening.MatchString(browser.Output()) })
	conn, _, err := websocket.Dial(t.Context(), listening.FindString(browser.Output())+"/session", nil) //nolint:bodyclose // the library does
	if err != nil {
		t.Fatal(err)
	}
	f := &firefox{t: t, conn: conn}
	t.Cleanup(func() {
		f.do("browser.close", object{})
		browser.Stop(10 * time.Second)
	})
	f.do("session.new", object{"capabilities": object{}})
	f.tab = f.do("browsingContext.create", object{"type": "tab"}).Context
	f.do("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"})
	return f
}

type answer struct {
	Context string
	Result  struct {
		Value    json.RawMessage
		SharedID string
	}
}

func (f *firefox) do(method string, params object) answer {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var reply struct {
		Message string
		Result  answer
	}
	err := wsjson.Write(ctx, f.conn, object{"id": 1, "method": method, "params": params})
	if err == nil {
		err = wsjson.Read(ctx, f.conn, &reply)
	}
	if err != nil || reply.Message != "" {
		f.t.Fatalf("%s: %v %s", method, err, reply.Message)
	}
	return reply.Result
}

func (f *firefox) eval(expression string) answer {
	return f.do("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": true})
}

func (f *firefox) awaitText(selector, want string) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprintf("%q in %s", want, selector), func() bool {
		found := fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))", selector, want)
		return string(f.eval(found).Result.Value) == "true"
	})
}

func (f *firefox) act(kind string, actions ...object) {
	f.t.Helper()
	f.do("input.performActions", object{"context": f.tab, "actions": []object{{"type": kind, "id": kind, "actions": actions}}})
}

func (f *firefox) click(selector string) {
	f.t.Helper()
	selector += ":not([data-settling])"
	f.awaitText(selector, "")
	origin := object{"type": "element", "element": object{"sharedId": f.eval(element(selector)).Result.SharedID}}
	f.act("pointer", object{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

// enter types a text into an element, and presses Enter.
func (f *firefox) enter(selector, text string) {
	f.t.Helper()
	f.click(selector)
	var keys []object
	for _, key := range text + "\uE006" {
		keys = append(keys, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.act("key", keys...)
}

func TestTheMainPathInFirefox(t *testing.T) {
	model := testenv.NewParrot(t, "Dim the lamp", `turn_on_lamp1{"brightness":180}`)
	config := testenv.ConfigFile(t, object{"access": object{"ask": []string{"turn_off_*"}}, "assistant": object{"servers": []string{"home"}}})
	server := testenv.Fullstack(t, append(model.Env, "MCPKIT_TOKEN=secret"), "-config", config, "-log-payloads")
	f := startFirefox(t, server.URL)
	f.eval(watchForFaults)
	f.enter("#token", "secret")
	f.enter("#message", "Hello")
	f.awaitText("#turns .reply", "Hello")

	f.click(`nav [href="#chat"]`)
	f.click(`[data-server=home] input`)
	f.enter("#prompt", "Dim the lamp")
	f.click("#log .approve")
	f.awaitText("#log .reply", "confirmed: light.living_room")

	f.click(`nav [href="#tools"]`)
	f.enter("#search", "turn_off_lamp1")
	f.click("#tool .primary")
	f.awaitText(`nav [href="#approvals"]`, "1")
	f.click(`nav [href="#approvals"]`)
	f.click(".approval .approve")
	f.awaitText("#feed-list", "turn_off_lamp1\n")
	f.click("#feed-list .call a")
	f.awaitText("#detail", "confirmed: light.living_room")
	if faults := string(f.eval("faults.join()").Result.Value); faults != `""` {
		t.Errorf("the page had faults: %s", faults)
	}
}
