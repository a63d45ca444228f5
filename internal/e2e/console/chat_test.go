package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func TestChat(t *testing.T) {
	model := testenv.NewParrot(t,
		"Dim the lamp", `turn_on_lamp1{"brightness":180}`, "confirmed: light.living_room (Living Room Lamp) is on", "The living room lamp is on, at **180** of 255.",
		"Now start the game", `system_launch_program{}`)
	files := t.TempDir()
	servers := object{"files": npmServer(t, "filesystem", files)}
	config := testenv.ConfigFile(t, object{"mcpServers": servers})
	server := testenv.Fullstack(t, append(model.Env, "MCPKIT_TOKEN=secret"), "-config", config)
	p := open(t, server.URL)

	p.Type("#token", "wrong\r")
	p.AwaitText("#login-error", "refused")
	p.Type("#token", "secret\r")
	p.AwaitText(`[data-server=files]`, "ready")
	p.Shoot("empty")

	p.Click(`[data-server=home] input`)
	p.AwaitText("#tags", "home")
	p.Type("#prompt", "Dim the lamp to 180\r")
	p.AwaitText("#log .call", `"brightness": 180`)
	if got, want := model.Offered.Load(), "ha_control ha_find ha_get ha_history ha_wait turn_off_lamp1 turn_on_lamp1"; got != want {
		t.Errorf("the model was offered %q, want %q", got, want)
	}
	if p.AwaitText("#log .call", "Needs your approval"); strings.Contains(server.Output(), "turn_on_lamp1") {
		t.Error("the call ran before it was approved")
	}
	p.press(".approve")
	p.AwaitText("#log .call", "confirmed: light.living_room")
	p.AwaitText("#log .reply", "on, at 180 of 255")
	p.AwaitText("#feed-list li.call", "home · ok · ")

	// A server whose folder has gone exits as it starts.
	servers["notes"] = npmServer(t, "filesystem", "/no/such/folder")
	rewrite(t, config, object{"mcpServers": servers})
	p.AwaitText(`[data-server=notes]`, "failed")
	p.AwaitText(`[data-server=notes] .last-error`, "exit")
	p.AwaitText("#feed-list", "Alert from notes")

	p.Click(`[data-server=game] input`)
	p.say("Now start the game")
	p.AwaitText("#log .call", "Needs your approval")
	p.Shoot("console")
	p.Click("#theme")
	p.Shoot("dark")
	p.press(".decline")
	p.AwaitText("#log .reply", "the user declined it")

	const markup = `<img src=x onerror="faults.push('markup')">`
	p.say(markup)
	p.AwaitText("#log .reply", "says: "+markup)
	p.say("wait")
	p.AwaitText("#log .reply", "says: wait") // before the answer has ended
	p.Press(kb.Escape)
	p.AwaitText("#log .note", "Stopped.")

	p.fitsAPhone("chat")
	server.Stop(10 * time.Second)
	p.AwaitText("#banner", "out of reach")
}

// doubleClick presses twice at one place, and lets the page change in between.
func (p page) doubleClick(selector string, between func()) {
	p.t.Helper()
	p.settled(selector)
	var box struct{ X, Y, Width, Height float64 }
	if err := json.Unmarshal([]byte(p.Eval(element(selector)+".getBoundingClientRect().toJSON()")), &box); err != nil {
		p.t.Fatal(err)
	}
	x, y := box.X+box.Width/2, box.Y+box.Height/2
	p.Do(chromedp.MouseClickXY(x, y))
	between()
	p.Await(fmt.Sprintf("document.elementFromPoint(%v, %v).localName", x, y), "button") // or the test would prove nothing
	p.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func chatWith(t *testing.T, model agent.Model, tools ...mcpkittest.Tool) (page, *mcpkittest.Server) {
	url, server := serve(t, &console.Options{Agent: agent.Agent{Model: model}}, tools...)
	p := open(t, url)
	p.Click(`[data-server=s] input`)
	return p, server
}

func TestADoubleClickDoesOneThing(t *testing.T) {
	p, server := chatWith(t, mcpkittest.NewModel(t, mcpkittest.Calls("s__toggle", `{"n":1}`), mcpkittest.Calls("s__toggle", `{"n":2}`), mcpkittest.Says("Done.")),
		mcpkittest.Tool{Name: "toggle", Reply: "Toggled."})
	p.Type("#prompt", strings.Repeat("Fill the window. ", 100))
	p.Do(chromedp.EmulateViewport(1280, 500))
	p.doubleClick("#send", func() { p.settled("#stop") })
	p.doubleClick(".approve", func() {
		p.AwaitText("#log .call[data-state=waiting]", `"n": 2`)
		p.settled(".approve")
	})
	p.show("tools")
	p.Await("document.title", "(1) go-mcpkit")
	p.AwaitText(`nav [href="#chat"] .count`, "1")
	p.Type(`nav [href="#chat"]`, "\r")
	p.Await("document.activeElement.id", "prompt")
	p.press(".decline")
	p.AwaitText("#log .reply", "Done.")
	p.Await("document.title", "go-mcpkit")

	p.openTool("toggle", "s__toggle")
	p.doubleClick("#tool .primary", func() {
		p.AwaitText("#tool .outcome", "Toggled.")
		p.settled("#tool .primary")
	})
	p.Await(element("#tool .primary")+".ariaDisabled", "null")
	wantCalls(t, server, `toggle{"n":1}`, `toggle{}`)
}

func TestAChangeOfThePicksHoldsDuringARun(t *testing.T) {
	next := make(chan mcpkittest.Turn)
	p, server := chatWith(t, agent.ModelFunc(func(ctx context.Context, _ *agent.Request) (agent.Message, error) {
		select {
		case turn := <-next:
			return turn.Reply, nil
		case <-ctx.Done():
			return agent.Message{}, ctx.Err()
		}
	}), mcpkittest.Tool{Name: "get", Reply: "Got.", Definition: `{"name":"get","annotations":{"readOnlyHint":true}}`})
	change := func(selector string, n int) {
		p.Click(selector)
		p.Await(`performance.getEntriesByType("resource").filter(e => e.name.endsWith("/leave")).length`, fmt.Sprint(n))
	}
	p.Eval("performance.setResourceTimingBufferSize(10000)")
	p.Click("#trust")
	p.say("Read.")
	next <- mcpkittest.Calls("s__get", `{"n":1}`)
	p.AwaitText("#log .call", "Got.")
	change("#trust", 1)
	next <- mcpkittest.Calls("s__get", `{"n":2}`)
	p.AwaitText("#log .call", "Needs your approval")
	change(`[data-server=s] input`, 2)
	p.press(".approve")
	p.AwaitText("#log .call", "Not run")
	wantCalls(t, server, `get{"n":1}`)
}

func TestARunEndsIfAChangeOfThePicksIsRefused(t *testing.T) {
	model := mcpkittest.NewModel(t, mcpkittest.Calls("s__toggle", `{}`))
	url, server := serveWith(t, func(hub *mcpkit.Hub) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/", console.New(hub.View, &console.Options{Agent: agent.Agent{Model: model}}))
		mux.HandleFunc("/console/api/runs/{run}/leave", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"detail":"too many requests"}`, http.StatusTooManyRequests)
		})
		return mux
	}, mcpkittest.Tool{Name: "toggle"})
	p := open(t, url)
	p.Click(`[data-server=s] input`)
	p.say("Toggle.")
	p.settled(".approve")
	p.Click(`[data-server=s] input`)
	p.AwaitText("#log .notice", "The connection ended (too many requests)")
	p.AwaitText("#log .call", "Not run")
	wantCalls(t, server)
}

func TestWhatIsApprovedIsSeen(t *testing.T) {
	p, _ := chatWith(t, mcpkittest.NewModel(t, mcpkittest.Calls("s__write", `{"a":"x\u202e\udb40\udd01\u3164","b":"`+strings.Repeat("long ", 2000)+`"}`), mcpkittest.Says("No.")),
		mcpkittest.Tool{Name: "write"})
	p.say("Write.")
	p.AwaitText("#log .call[data-state=waiting]", `"x\u202e\udb40\udd01\u3164"`)
	p.Eval(element(".approve") + ".scrollIntoView(false)")
	p.Await(element("#log .call b")+".getBoundingClientRect().top >= "+element("#chat-scroll")+".offsetTop", "true")

	// A click on Stop that comes just too late lands on Send.
	p.Type("#prompt", "A draft")
	p.Eval(`new MutationObserver((_, observer) => {
		observer.disconnect();
		send.dispatchEvent(new MouseEvent("click", {detail: 1, bubbles: true, cancelable: true}));
	}).observe(send, {attributeFilter: ["hidden"]})`)
	p.press(".decline")
	p.settled("#send")
	p.Await(element("#prompt")+".value", "A draft")
}

func TestALongReplyIsNotDrawnPieceByPiece(t *testing.T) {
	const pieces = 2000
	p, _ := chatWith(t, agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		for i := range pieces {
			req.OnText(fmt.Sprintf("**%d** ", i+1))
		}
		<-ctx.Done()
		return agent.Message{}, ctx.Err()
	}))
	p.Eval(`window.draws = 0; new MutationObserver(() => draws++).observe(log, {childList: true, subtree: true})`)
	p.say("Count.")
	p.AwaitText(".reply b:last-child", fmt.Sprint(pieces)) // before the reply has ended
	p.Await(fmt.Sprint("draws < ", pieces/4), "true")
}

func TestAReplyIsRenderedAndStaysText(t *testing.T) {
	const reply = "## Lamps\n| Name | State |\n|---|--:|\n| `a\\|b` | **on** <b>x</b> |\n\n3. third\n   - *inner*\n4. snake_case_name __init__ _v_ f(**a, **b) **x *y* z** ***w***\n\n> [click](#approvals) ![i](http://127.0.0.1:9/i.png)\n```go\n# no heading\n```"
	p, _ := chatWith(t, mcpkittest.NewModel(t, mcpkittest.Says(reply)))
	p.say("Show.")
	p.Await(element(".reply")+"?.innerHTML", `<h4>Lamps</h4><div class="table" tabindex="0"><table><tr><th>Name</th><th>State</th></tr>`+
		`<tr><td><code>a|b</code></td><td><b>on</b> &lt;b&gt;x&lt;/b&gt;</td></tr></table></div>`+
		`<ol start="3"><li><p>third</p><ul><li><p><i>inner</i></p></li></ul></li><li><p>snake_case_name __init__ <i>v</i> f(**a, **b) <b>x <i>y</i> z</b> <b><i>w</i></b></p></li></ol>`+
		`<blockquote><p>[click](#approvals) ![i](http://127.0.0.1:9/i.png)</p></blockquote><pre># no heading</pre>`)
	p.fitsAPhone("markdown")
}

func TestAModelsTroubleIsToldInPlainWords(t *testing.T) {
	var requests atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > 1 {
			http.Error(w, `{"error":{"message":"Incorrect key."}}`, http.StatusUnauthorized)
			return
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, `{"error":{"message":"Slow down."}}`, http.StatusTooManyRequests)
	}))
	defer provider.Close()
	model, err := openai.NewClient("m", &openai.Options{BaseURL: provider.URL, APIKey: "the test's own"})
	if err != nil {
		t.Fatal(err)
	}
	p, _ := chatWith(t, model)
	p.say("Hello.")
	p.AwaitText("#log .note", "Slow down. (retry after 1s); the next try is in")
	p.AwaitText("#log .notice", "The model's provider refused the key.\nIn detail: the provider answered HTTP 401: Incorrect key.")
}
