package agent_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/chromium"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// openConsole fails the test if the page throws.
func openConsole(t *testing.T, url string) *chromium.Page {
	page := chromium.Start(t)
	page.Do(chromedp.EmulateViewport(1280, 760), chromedp.Navigate(url))
	page.Eval(`window.faults = []; for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
		addEventListener(type, e => faults.push(String(e.message ?? e.reason ?? e.violatedDirective)))`)
	t.Cleanup(func() {
		if faults := page.Eval("faults"); faults != "[]" {
			t.Errorf("the page had faults: %s", faults)
		}
	})
	return page
}

func npmServer(t *testing.T, name string, args ...string) object {
	return object{"command": testenv.Program(t, "node"), "args": append([]string{testenv.Installed(t, "node/node_modules/.bin/mcp-server-"+name)}, args...)}
}

func TestConsoleChat(t *testing.T) {
	model := newParrot(t,
		"Dim the lamp", `turn_on_lamp1{"brightness":180}`, "confirmed: light.living_room (Living Room Lamp) is on", "The living room lamp is on, at **180** of 255.",
		"Now start the game", `system_launch_program{}`)
	files := t.TempDir()
	servers := object{"files": npmServer(t, "filesystem", files)}
	config := testenv.ConfigFile(t, object{"mcpServers": servers})
	server := testenv.Fullstack(t, append(model.env, "MCPKIT_TOKEN=secret"), "-config", config)
	page := openConsole(t, server.URL)

	page.Type("#token", "wrong\r")
	page.AwaitText("#login-error", "refused")
	page.Type("#token", "secret\r")
	page.AwaitText(`[data-server=files]`, "ready")
	page.Shoot("empty")

	page.Click(`[data-server=home] input`)
	page.AwaitText("#tags", "home")
	page.Type("#prompt", "Dim the lamp to 180\r")
	page.AwaitText("#log .call", `"brightness": 180`)
	if got, want := model.offered.Load(), "ha_control ha_find ha_get ha_history ha_wait turn_off_lamp1 turn_on_lamp1"; got != want {
		t.Errorf("the model was offered %q, want %q", got, want)
	}
	if page.AwaitText("#log .call", "Needs your approval"); strings.Contains(server.Output(), "turn_on_lamp1") {
		t.Error("the call ran before it was approved")
	}
	page.Click(".approve")
	page.AwaitText("#log .call", "confirmed: light.living_room")
	page.AwaitText("#log .reply", "on, at 180 of 255")
	page.AwaitText("#feed-list li.call", "home · ok · ")

	// A server whose folder has gone exits as it starts.
	servers["notes"] = npmServer(t, "filesystem", "/no/such/folder")
	data, _ := json.Marshal(object{"mcpServers": servers})
	if err := os.WriteFile(config, data, 0o600); err != nil {
		t.Fatal(err)
	}
	page.AwaitText(`[data-server=notes]`, "failed")
	page.AwaitText(`[data-server=notes] .last-error`, "exit")
	page.AwaitText("#feed-list", "Alert from notes")

	page.Click(`[data-server=game] input`)
	page.Type("#prompt", "Now start the game\r")
	page.AwaitText("#log .call", "Needs your approval")
	page.Shoot("console")
	page.Click("#theme")
	page.Shoot("dark")
	page.Click(".decline")
	page.AwaitText("#log .reply", "the user declined it")

	const markup = `<img src=x onerror="faults.push('markup')">`
	page.Await(`document.getElementById("send").hidden`, "false")
	page.Type("#prompt", markup+"\r")
	page.AwaitText("#log .reply", "says: "+markup)
	page.Await(`document.getElementById("send").hidden`, "false")
	page.Type("#prompt", "wait\r")
	page.AwaitText("#log .reply", "says: wait") // before the answer has ended
	page.Press(kb.Escape)
	page.AwaitText("#log .note", "Stopped.")

	page.Do(chromedp.EmulateViewport(380, 700))
	page.Await("document.documentElement.scrollWidth", "380")
	page.Shoot("narrow")
	server.Stop(10 * time.Second)
	page.AwaitText("#banner", "out of reach")
}

func TestConsoleTools(t *testing.T) {
	screen := filepath.Join(t.TempDir(), "screen.png")
	picture := image.NewGray(image.Rect(0, 0, 320, 200))
	show := func() {
		var data bytes.Buffer
		if err := errors.Join(png.Encode(&data, picture), atomicfile.Replace(screen, data.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	show()
	config := testenv.ConfigFile(t, object{"mcpServers": object{"everything": npmServer(t, "everything")}})
	server := testenv.Fullstack(t, nil, "-config", config, "-screen", screen, "-analyzer", "none", "-log-payloads", "-vision-interval", "1s")
	page := openConsole(t, server.URL)
	page.AwaitText("#no-model", "OPENAI_MODEL")
	page.AwaitText(`[data-server=everything]`, "ready")
	page.Shoot("no-model")
	open := func(search, name string) {
		t.Helper()
		page.Eval("document.activeElement.blur()")
		page.Press("/" + search)
		page.AwaitText("#tool-list button:first-of-type", name)
		page.Press(kb.Enter)
		page.AwaitText("#tool h2", name)
	}

	open("everything get-sum", "everything__get-sum")
	page.Type(`[data-argument=a]`, "9007199254740993")
	page.Type(`[data-argument=b]`, "two\r")
	page.Await(`document.querySelector("[data-argument=b]").validationMessage`, "Enter a number, such as 0.5.")
	page.Type(`[data-argument=b]`, "\b\b\b2\r")
	page.AwaitText("#tool .outcome", "The sum of")
	testenv.Eventually(t, "the exact number in the log", func() bool { return strings.Contains(server.Output(), `:9007199254740993,`) })

	open("everything__echo", "everything__echo")
	page.Type(`[data-argument=message]`, "<b>bold</b>")
	page.Click("#tool button.primary")
	page.AwaitText("#tool .outcome", "<b>bold</b>")

	open("look_screen", "look_screen")
	page.Click("#tool button.primary")
	page.Await(`document.querySelector("#tool .outcome img")?.naturalWidth`, "320")

	open("turn_on_lamp1", "turn_on_lamp1")
	page.Type(`[data-argument=brightness]`, "999\r")
	page.AwaitText("#tool .outcome", "Failed")
	page.Type(`[data-argument=brightness]`, "\b\r")
	page.Click("#tool .outcome summary")
	page.AwaitText("#tool .outcome", `"simulated": true`)
	page.Shoot("tools")

	page.Type("#search", " nothing has these words")
	page.AwaitText("#tool-list", "No tool matches")

	testenv.Eventually(t, "the first check", func() bool {
		var status struct{ Checks int }
		server.GetJSON(t, "/proactive_vision/status", &status)
		return status.Checks > 0
	})
	draw.Draw(picture, image.Rect(40, 40, 240, 140), image.White, image.Point{}, draw.Src)
	show()
	page.AwaitText("#feed-list", "On the screen")
}
