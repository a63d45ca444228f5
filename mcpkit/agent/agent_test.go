package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type tool = mcpkittest.Tool

var calls, says = mcpkittest.Calls, mcpkittest.Says

// setUp returns an agent that follows a script, with the server "home" selected and "bank" not.
func setUp(t *testing.T, tools []tool, script ...mcpkittest.Turn) (*agent.Agent, *mcpkittest.Server, *mcpkittest.Model) {
	home := mcpkittest.NewServer(t, nil, append(tools, tool{Name: "on", Reply: "It is on."})...)
	bank := mcpkittest.NewServer(t, nil, tool{Name: "pay", Handle: func(context.Context, *mcpkittest.Call) (string, error) {
		t.Error("an unselected tool ran")
		return "{}", nil
	}})
	hub := mcpkit.NewHub(nil)
	t.Cleanup(func() { hub.Close() })
	if err := errors.Join(hub.Add(home.Config("home")), hub.Add(bank.Config("bank"))); err != nil {
		t.Fatal(err)
	}
	model := mcpkittest.NewModel(t, script...)
	return &agent.Agent{Model: model, Tools: hub.Select("home")}, home, model
}

func run(t *testing.T, a *agent.Agent, want string) *agent.Transcript {
	t.Helper()
	answer, err := a.Run(t.Context(), "Go")
	if err != nil || answer.Text() != want {
		t.Fatalf("got %q, %v; want %q", answer, err, want)
	}
	return answer
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func slow(name string, readOnly bool) tool {
	return tool{
		Definition: fmt.Sprintf(`{"name":%q,"annotations":{"readOnlyHint":%v}}`, name, readOnly),
		Handle: func(ctx context.Context, c *mcpkittest.Call) (string, error) {
			var args struct{ Seconds int }
			err := json.Unmarshal(c.Args, &args)
			select {
			case <-time.After(time.Duration(args.Seconds) * time.Second):
			case <-ctx.Done():
			}
			return mcpkittest.Text(string(c.Args)), err
		},
	}
}

func TestWhatGoesWrongGoesBackToTheModel(t *testing.T) {
	a, home, _ := setUp(t, []tool{{Name: "fails", Result: `{"isError":true,"content":[{"type":"text","text":"no such lamp"}]}`}, {Name: "unlock"}},
		calls("bank__pay", `{}`),
		calls("pay", `{}`).After(`unknown tool "bank__pay"; available: home__`),
		calls("on", `{"n":`).After(`unknown tool "pay"`),
		calls("unlock", `{}`).After(`not one whole JSON object: {"n":`),
		calls("home__fails", ``).After("Not run: the call was not approved: not at night"),
		says("Sorry.").After("no such lamp"))
	a.Approve = func(_ context.Context, call agent.Call, tool *mcp.Tool) error {
		if call.Name == "home__unlock" && tool.Name == call.Name {
			return errors.New("not at night")
		}
		return nil
	}
	if _, err := json.Marshal(run(t, a, "Sorry.")); err != nil {
		t.Error(err)
	}
	same(t, []string{"fails{}"}, home.Calls())
}

func TestTextCalls(t *testing.T) {
	a, home, model := setUp(t, nil,
		says(on[:50]).After("## home__on"),
		says(fenced(on)+fenced(on)).After("No tool was run: the call is cut off"),
		says("Done.").After("Result of on:\nIt is on.\n\nResult of on:"))
	a.TextCalls, a.System = true, "Be brief."
	run(t, a, "Done.")
	same(t, []string{wantOn, wantOn}, home.Calls())
	last := model.Requests()[2]
	var roles []agent.Role
	for _, m := range last.Messages {
		roles = append(roles, m.Role)
		same(t, 0, len(m.Calls))
	}
	same(t, []agent.Role{"system", "user", "assistant", "user", "assistant", "user"}, roles)
	same(t, 0, len(last.Tools))
}

func TestPrompt(t *testing.T) {
	a := &mcp.Tool{Name: "a", Description: "Dims.", InputSchema: json.RawMessage(`{"type":"object", "required":["n"],"properties":{"n":{"maximum":9007199254740993}}}`)}
	again := &mcp.Tool{Name: "a", Description: "Dims.", InputSchema: map[string]any{"properties": map[string]any{"n": map[string]any{"maximum": 9007199254740993}}, "required": []string{"n"}, "type": "object"}}
	got := agent.Prompt([]*mcp.Tool{{Name: "b"}, a})
	same(t, got, agent.Prompt([]*mcp.Tool{again, nil, {Name: "b"}}))
	_, tools, _ := strings.Cut(got, "# Tools\n")
	same(t, "\n## a\nDims.\n"+`Arguments: {"properties":{"n":{"maximum":9007199254740993}},"required":["n"],"type":"object"}`+"\nRequired: n\n\n## b\n"+`Arguments: {"type":"object"}`+"\n", tools)
	same(t, "", agent.Prompt(nil))
}

func TestOnlyReadsRunTogether(t *testing.T) {
	for second, want := range map[string]time.Duration{"read": 2 * time.Second, "write": 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			a, _, _ := setUp(t, []tool{slow("read", true), slow("write", false)})
			start := time.Now()
			results, err := a.Dispatch(t.Context(), agent.Call{Name: "read", Args: []byte(`{"Seconds":2}`)}, agent.Call{Name: second, Args: []byte(`{"Seconds":1}`)})
			if err != nil {
				t.Fatal(err)
			}
			same(t, want, time.Since(start))
			same(t, `{"Seconds":2}{"Seconds":1}`, results[0].Text+results[1].Text)
		})
	}
}

func TestToolsAreListedBeforeEachTurn(t *testing.T) {
	var home *mcpkittest.Server
	a, home, _ := setUp(t, []tool{{Name: "log_in", Handle: func(context.Context, *mcpkittest.Call) (string, error) {
		home.SetTools(tool{Name: "new", Reply: "fresh"})
		return "{}", nil
	}}}, calls("log_in", `{}`), calls("new", `{}`), says("Done.").After("fresh"))
	run(t, a, "Done.")
}

func TestBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, home, _ := setUp(t, []tool{slow("wait", false), {Name: "long", Reply: "start" + strings.Repeat("é", 5000) + "end"}},
			calls("long", `{}`), calls("wait", `{"Seconds":9999}`).After("[cut from 10008 bytes]"),
			calls("wait", `{"Seconds":50}`).And("wait", `{"Seconds":51}`).And("on", `{}`).After("outcome unknown"),
			mcpkittest.Turn{Want: "Not run: the run was stopped", Reply: agent.Message{Text: "Half an ans", Truncated: true}})
		a.MaxSteps, a.MaxResultBytes, a.CallTimeout, a.Timeout = 2, 200, time.Minute, 90*time.Second
		transcript, err := a.Run(t.Context(), "Go")
		if cut := transcript.Messages[2].Text; !errors.Is(err, agent.ErrMaxSteps) || len(cut) > 200 || !strings.HasPrefix(cut, "starté") || !strings.HasSuffix(cut, "éend") {
			t.Errorf("got %v and %q", err, cut)
		}
		if transcript, err = a.Continue(t.Context(), transcript, ""); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want a timeout", err)
		}
		if transcript, err = a.Continue(t.Context(), transcript, ""); !errors.Is(err, agent.ErrTruncated) || transcript.Text() != "Half an ans" {
			t.Errorf("got %q, %v", transcript, err)
		}
		same(t, 4, len(home.Calls()))
	})
}

func TestEventsAndImages(t *testing.T) {
	a, _, model := setUp(t, []tool{{Name: "look", Result: `{"content":[{"type":"image","mimeType":"image/png","data":"AQI="}],"structuredContent":{"w":1}}`}},
		calls("look", `{}`), says("A cat."))
	var events []string
	a.OnEvent = func(e agent.Event) {
		switch {
		case e.Call != nil:
			events = append(events, "call "+e.Call.Name)
		case e.Result != nil:
			events = append(events, "result "+e.Result.Text)
		default:
			events = append(events, e.Text)
		}
	}
	run(t, a, "A cat.")
	same(t, []string{"call look", `result {"w":1}`, "A ", "cat."}, events)
	seen := model.Requests()[1].Messages
	same(t, []agent.Image{{MIMEType: "image/png", Data: []byte{1, 2}}}, seen[2].Images)
	same(t, seen[1].Calls[0].ID, seen[2].CallID)
}

// storedV1 must open in every later release.
const storedV1 = `{"version":1,"messages":[{"role":"user","text":"Go"},` +
	`{"role":"assistant","calls":[{"name":"on","args":{"n":9007199254740993},"id":"c1","extra":{"a":1}}],"extra":{"b":2}},` +
	`{"role":"tool","text":"No.","images":[{"mime_type":"image/png","data":"AQI="}],"call_id":"c1","name":"on","is_error":true},` +
	`{"role":"assistant","text":"It fai","truncated":true}]}`

func TestAStoredConversationContinues(t *testing.T) {
	var earlier agent.Transcript
	if err := json.Unmarshal([]byte(storedV1), &earlier); err != nil {
		t.Fatal(err)
	}
	a, _, model := setUp(t, nil, mcpkittest.Turn{Want: "Again", Err: errors.New("offline")})
	a.TextCalls = true
	failed, err := a.Continue(t.Context(), &earlier, "Again")
	same(t, "agent.Run: offline 5", fmt.Sprint(err, " ", len(failed.Messages)))
	same(t, "\n"+fenced(on), model.Requests()[0].Messages[2].Text)
	data, _ := json.Marshal(earlier)
	same(t, storedV1, string(data))
	for text, want := range map[string]string{`{"version":2,"messages":7}`: "later release", `{}`: "no version"} {
		if err := json.Unmarshal([]byte(text), &earlier); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
