package console_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fixture is the console of the servers home and mail, in a hub that also has vault.
type fixture struct {
	t     *testing.T
	url   string
	home  *mcpkittest.Server
	model *mcpkittest.Model
}

func start(t *testing.T, opts console.Options, script ...mcpkittest.Turn) *fixture {
	f := &fixture{t: t, model: mcpkittest.NewModel(t, script...)}
	f.home = mcpkittest.NewServer(t, nil,
		mcpkittest.Tool{Name: "on", Reply: "It is on."},
		mcpkittest.Tool{Name: "get", Reply: "It is off.", Definition: `{"name":"get","annotations":{"readOnlyHint":true}}`},
		mcpkittest.Tool{Name: "hang", Handle: func(ctx context.Context, _ *mcpkittest.Call) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}})
	other := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "open"})
	hub := mcpkit.NewHub(nil)
	t.Cleanup(func() { hub.Close() })
	if err := hub.Load(&mcpkit.Config{Servers: []mcpkit.ServerConfig{f.home.Config("home"), other.Config("mail"), other.Config("vault")}}); err != nil {
		t.Fatal(err)
	}
	if script != nil {
		opts.Agent.Model = f.model
	}
	web := httptest.NewServer(console.New(hub.Select("home", "mail"), &opts))
	t.Cleanup(web.Close)
	f.url = web.URL
	return f
}

func (f *fixture) send(path, body string, header ...string) *http.Response {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req, _ := http.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(body))
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		f.t.Fatal(err)
	}
	return resp
}

// expect checks an answer's status, and that its body has each part, or lacks one that starts with "!".
func (f *fixture) expect(path, body string, status int, parts ...string) {
	f.t.Helper()
	resp := f.send("/console/api/"+path, body)
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	if resp.StatusCode != status || slices.ContainsFunc(parts, func(part string) bool {
		part, absent := strings.CutPrefix(part, "!")
		return strings.Contains(string(text), part) == absent
	}) {
		f.t.Errorf("%s %.100s: %d %s\nwant %d %q", path, body, resp.StatusCode, text, status, parts)
	}
}

type run struct {
	t     *testing.T
	path  string
	lines *bufio.Scanner
	body  io.Closer
}

func (f *fixture) chat(body string) *run {
	resp := f.send("/console/api/runs", body)
	f.t.Cleanup(func() { resp.Body.Close() })
	r := &run{t: f.t, lines: bufio.NewScanner(resp.Body), body: resp.Body}
	var first struct{ Run string }
	if err := json.Unmarshal([]byte(r.until(`"run"`)), &first); err != nil {
		f.t.Fatal(err)
	}
	r.path = "runs/" + first.Run
	return r
}

func (r *run) until(part string) string {
	r.t.Helper()
	var last string
	for r.lines.Scan() {
		if last = r.lines.Text(); strings.Contains(last, part) {
			return last
		}
	}
	r.t.Fatalf("the run ended without %s, with %s", part, last)
	return ""
}

func TestNothingOutsideTheView(t *testing.T) {
	f := start(t, console.Options{}, mcpkittest.Calls("mail__open", `{}`), mcpkittest.Says("No.").After("mail__open"))
	f.expect("tools", "", 200, "home__on", "mail__open", "!vault")
	f.expect("state", "", 200, `"has_model":true`, `"home"`, "!vault")
	f.expect("call", `{"name":"vault__open"}`, 200, `"status":"error"`, "unknown tool")
	f.expect("runs", `{"prompt":"Hi","servers":["vault"]}`, 400, "unknown server")
	r := f.chat(`{"prompt":"Hi","servers":["home"]}`)
	r.until(`"is_error":true`)
	r.until(`"end"`)
	f.expect("call", `{"name":"home__on","arguments":{"id":9007199254740993}}`, 200, `"status":"ok"`, "It is on.")
	if got := f.home.Calls(); !slices.Equal(got, []string{`on{"id":9007199254740993}`}) {
		t.Errorf("calls: %q", got)
	}
	if n := len(f.model.Requests()[0].Tools); n != 3 {
		t.Errorf("the model got %d tools, want the 3 of home", n)
	}
}

func TestApprovals(t *testing.T) {
	f := start(t, console.Options{},
		mcpkittest.Calls("home__get", `{}`),
		mcpkittest.Calls("home__on", `{"n":1}`).After("It is off."),
		mcpkittest.Calls("home__on", `{"n":2}`).After("declined"),
		mcpkittest.Says("Done.").After("It is on."),
		mcpkittest.Says("Welcome.").After("Thanks"))
	r := f.chat(`{"prompt":"Light","servers":["home"],"trust_read_only":true}`)
	r.until(`"ask":{"number":1,"call":{"name":"home__on"`)
	f.expect(r.path+"/answer", `{"question":1,"approved":false}`, 204)
	r.until(`"ask":{"number":2`)
	f.expect(r.path+"/answer", `{"question":1,"approved":true}`, 404)
	f.expect(r.path+"/answer", `{"question":2,"approved":true}`, 204)
	var last struct {
		End struct{ Transcript json.RawMessage }
	}
	if err := json.Unmarshal([]byte(r.until(`"end"`)), &last); err != nil {
		t.Fatal(err)
	}
	if got := f.home.Calls(); !slices.Equal(got, []string{`get{}`, `on{"n":2}`}) {
		t.Errorf("calls: %q", got)
	}

	f.chat(`{"prompt":"Thanks","transcript":` + string(last.End.Transcript) + `}`).until(`"end"`)
	if req := f.model.Requests()[4]; len(req.Messages) != 9 || len(req.Tools) != 0 {
		t.Errorf("with no server picked, the next turn had %d messages and %d tools", len(req.Messages), len(req.Tools))
	}
}

func TestAnUnansweredCallDoesNotRun(t *testing.T) {
	f := start(t, console.Options{ApprovalTimeout: time.Millisecond}, mcpkittest.Calls("home__get", `{}`), mcpkittest.Says("Sorry.").After("did not answer"))
	f.chat(`{"prompt":"Look","servers":["home"]}`).until(`"end"`)
	if got := f.home.Calls(); len(got) > 0 {
		t.Errorf("calls: %q", got)
	}
}

func TestStop(t *testing.T) {
	f := start(t, console.Options{}, mcpkittest.Calls("home__hang", `{}`))
	r := f.chat(`{"prompt":"Wait","servers":["home"]}`)
	r.until(`"ask"`)
	f.expect(r.path+"/answer", `{"question":1,"approved":true}`, 204)
	for len(f.home.Calls()) == 0 {
		time.Sleep(time.Millisecond)
	}
	f.expect(r.path+"/stop", `{}`, 204)
	if end := r.until(`"end"`); !strings.Contains(end, `"stopped":true`) || !strings.Contains(end, "outcome unknown") {
		t.Errorf("the run ended with %s", end)
	}
}

func TestRunsAreBoundedAndEndWithTheirPage(t *testing.T) {
	ended := make(chan struct{}, 8)
	f := start(t, console.Options{Agent: agent.Agent{Model: agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		req.OnText("Well")
		<-ctx.Done()
		ended <- struct{}{}
		return agent.Message{}, ctx.Err()
	})}})
	var r *run
	for range 8 {
		r = f.chat(`{"prompt":"Hi"}`)
		r.until("Well")
	}
	f.expect("runs", `{"prompt":"Hi"}`, 429, "8 chats are running")
	r.body.Close()
	<-ended
}

func TestRefusals(t *testing.T) {
	f := start(t, console.Options{})
	f.expect("runs", `{"prompt":"Hi"}`, 409, "no model")
	f.expect("call", `{"name":`, 400, "reading the request")
	f.expect("runs/none/stop", `{}`, 404)
	resp := f.send("/console/api/call", `{"name":"home__on"}`, "Origin", "https://elsewhere.example")
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusForbidden || len(f.home.Calls()) > 0 {
		t.Errorf("a call from another site: %s", resp.Status)
	}
}

func TestAFormRunsOnlyTheToolThatItShows(t *testing.T) {
	f := start(t, console.Options{})
	const form = `{"name":"home__on","server":"home","definition":{"inputSchema":{"type":"object"},"description":"","name":"home__on"}}`
	f.expect("call", form, 200, `"outcome":"ok"`)
	f.expect("call", strings.Replace(form, `"home"`, `"mail"`, 1), 200, `"outcome":"refused"`)
	f.expect("call", strings.Replace(form, `""`, `"as it was"`, 1), 200, `"outcome":"refused"`, "open it again")
	if calls := f.home.Calls(); len(calls) != 1 {
		t.Errorf("calls: %q", calls)
	}
}

// Decoded, it would take many times its size, and its integers would be rounded.
func TestStructuredContentPassesAsItIs(t *testing.T) {
	f := start(t, console.Options{})
	const content = `"structuredContent":{"z":9007199254740993,"a":1.50}`
	f.expect("tools", "", 200)
	f.home.SetTools(mcpkittest.Tool{Name: "on", Result: `{"content":[],` + content + `}`})
	f.expect("call", `{"name":"home__on"}`, 200, content)
}

func TestAChangeOfTheLeaveHoldsAtOnce(t *testing.T) {
	f := start(t, console.Options{}, mcpkittest.Calls("home__on", `{}`), mcpkittest.Calls("home__get", `{}`), mcpkittest.Says("I cannot."))
	r := f.chat(`{"prompt":"Light","servers":["home"],"trust_read_only":true}`)
	r.until(`"ask":{"number":1`)
	f.expect(r.path+"/leave", `{"servers":["home"]}`, 204)
	f.expect(r.path+"/answer", `{"question":1,"approved":true}`, 204)
	r.until(`"ask":{"number":2,"call":{"name":"home__get"`)
	f.expect(r.path+"/leave", `{"servers":[]}`, 204)
	f.expect(r.path+"/answer", `{"question":2,"approved":true}`, 204)
	r.until(`"end"`)
	if got := f.home.Calls(); !slices.Equal(got, []string{`on{}`}) {
		t.Errorf("calls: %q", got)
	}
}

func TestARunThatBeganWithNoServerGainsOne(t *testing.T) {
	asked, picked := make(chan int, 2), make(chan struct{})
	script := mcpkittest.NewModel(t, mcpkittest.Calls("home__on", `{}`), mcpkittest.Says("Now I can."))
	f := start(t, console.Options{Agent: agent.Agent{Model: agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		asked <- len(req.Tools)
		<-picked
		return script.Chat(ctx, req)
	})}})
	r := f.chat(`{"prompt":"Light"}`)
	before := <-asked
	f.expect(r.path+"/leave", `{"servers":["home"]}`, 204)
	close(picked)
	r.until(`"end"`)
	if after := <-asked; before != 0 || after != 3 {
		t.Errorf("it had %d tools, and then %d", before, after)
	}
}

func TestAStoppedReplyStaysInTheConversation(t *testing.T) {
	f := start(t, console.Options{Agent: agent.Agent{Model: agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		req.OnText("Once upon ")
		req.OnText("a time")
		<-ctx.Done()
		return agent.Message{}, ctx.Err()
	})}})
	r := f.chat(`{"prompt":"Tell a story."}`)
	r.until("a time")
	f.expect(r.path+"/stop", `{}`, 204)
	if end := r.until(`"end"`); !strings.Contains(end, `"role":"assistant","text":"Once upon a time"`) {
		t.Errorf("the run ended with %s", end)
	}
}

func TestErrorsNameNoGoFunction(t *testing.T) {
	f := start(t, console.Options{Agent: agent.Agent{Model: agent.ModelFunc(func(context.Context, *agent.Request) (agent.Message, error) {
		return agent.Message{}, fmt.Errorf("my.Chat: reading: your.Read: %w", io.ErrClosedPipe)
	})}})
	f.expect("runs", `{"prompt":"Hello."}`, 200, "to an end: reading: io: read/write on closed pipe.")
	f.expect("call", `{"name":"home__none"}`, 200, `"error"`, "!mcpkit.")
}

func TestOnlyThePartsThatTheHostGivesAreServed(t *testing.T) {
	f := start(t, console.Options{Approvals: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "at "+r.URL.Path) })})
	f.expect("state", "", 200, `"parts":["approvals"]`)
	f.expect("approvals", "", 200, "at /approvals")
	f.expect("assistant/conversation", "", 404)
}

func TestPayloadsReachOnlyAConsoleOfTheWholeHub(t *testing.T) {
	for _, recorded := range []bool{true, false} {
		hub := mcpkit.NewHub(&mcpkit.Options{LogPayloads: recorded})
		defer hub.Close()
		if err := hub.Add(mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "read", Reply: "Dear diary"}).Config("s")); err != nil {
			t.Fatal(err)
		}
		if _, err := hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__read"}); err != nil {
			t.Fatal(err)
		}
		for i, h := range []http.Handler{console.New(hub.View, nil), console.New(hub.Select("s"), nil), http.StripPrefix("/console/api", hub.Handler())} {
			web := httptest.NewServer(h)
			resp := (&fixture{t: t, url: web.URL}).send("/console/api/events", "", "Last-Event-ID", "0")
			event := (&run{t: t, lines: bufio.NewScanner(resp.Body)}).until(`"type":"tool_call"`)
			if strings.Contains(event, "Dear diary") != (recorded && i == 0) {
				t.Errorf("recorded %v, handler %d: %s", recorded, i, event)
			}
			resp.Body.Close()
			web.Close()
		}
	}
}
