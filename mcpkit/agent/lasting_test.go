package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// reopen stores a transcript, and reads it as another process would.
func reopen(t *testing.T, transcript *agent.Transcript) (again *agent.Transcript) {
	t.Helper()
	data, err := json.Marshal(transcript)
	same(t, nil, errors.Join(err, json.Unmarshal(data, &again)))
	return again
}

func TestACrashAtAnyCheckpointRepeatsNoCall(t *testing.T) {
	a, home, _ := setUp(t, nil, calls("on", `{"n":1}`).And("on", `{"n":2}`), says("Done."))
	type crash struct {
		stored *agent.Transcript
		ran    []string // by the next checkpoint
	}
	var crashes []crash
	a.Checkpoint = func(_ context.Context, transcript *agent.Transcript) error {
		if n := len(crashes); n > 0 {
			crashes[n-1].ran = home.Calls()
		}
		crashes = append(crashes, crash{reopen(t, transcript), home.Calls()})
		return nil
	}
	run(t, a, "Done.")
	var seen []string
	for _, c := range crashes[1 : len(crashes)-1] {
		a, home, _ := setUp(t, nil)
		a.Model = mcpkittest.NewRuleModel(t, calls("on", `{"n":1}`).After("during the call, outcome unknown"), says("Done."))
		transcript, err := a.Continue(t.Context(), c.stored, "")
		same(t, nil, err)
		checkPairs(t, transcript.Messages)
		seen = append(seen, fmt.Sprint(c.ran, home.Calls(), " ", transcript.Messages[2].Outcome, " ", transcript.Messages[3].Outcome))
	}
	same(t, []string{
		`[] [on{"n":1} on{"n":2}] ok ok`,
		`[on{"n":1}] [] unknown refused`,
		`[on{"n":1}] [on{"n":2}] ok ok`,
		`[on{"n":1} on{"n":2}] [on{"n":1}] ok unknown`, // the model asks for the call that is known to have ended
		`[on{"n":1} on{"n":2}] [] ok ok`,
	}, seen)
}

func TestACallThatCannotBeRecordedDoesNotRun(t *testing.T) {
	a, home, _ := setUp(t, nil, calls("on", "{}").And("on", "{}"))
	full, asked := errors.New("the disk is full"), 0
	a.Approve = func(context.Context, agent.Call, *mcp.Tool) error { asked++; return nil }
	a.Checkpoint = func(_ context.Context, transcript *agent.Transcript) error {
		if last := transcript.Messages[len(transcript.Messages)-1]; len(last.Calls) > 0 && !last.Calls[0].Pending {
			return full
		}
		return nil
	}
	transcript, err := a.Run(t.Context(), "Go")
	same(t, "true 1 0 refused", fmt.Sprint(errors.Is(err, full), " ", asked, " ", len(home.Calls()), " ", transcript.Messages[2].Outcome))
}

func TestASuspendedRunIsResumedElsewhere(t *testing.T) {
	pay := tool{Name: "pay", Reply: "Paid."}
	a, home, _ := setUp(t, []tool{pay}, calls("on", "{}").And("pay", `{"n":1}`).And("on", `{"n":2}`))
	a.Approve = func(_ context.Context, call agent.Call, _ *mcp.Tool) error {
		return map[string]error{"home__pay": agent.ErrSuspended}[call.Name]
	}
	suspended, err := a.Run(t.Context(), "Go")
	same(t, "true [on{}]", fmt.Sprint(errors.Is(err, agent.ErrSuspended), home.Calls()))

	changed := pay
	changed.Description = "Pays twice."
	for _, c := range []struct {
		pay                tool
		prompt, told, runs string
	}{
		{pay, "", "Paid.", `[pay{"n":1} on{"n":2}]`},
		{changed, "", "the tool has changed while", `[on{"n":2}]`},
		{pay, "Leave it.", "Not run: the run ended before the call began", `[]`},
	} {
		a, home, model := setUp(t, []tool{c.pay}, says("Done.").After(c.told))
		stored := reopen(t, suspended)
		_, err := a.Continue(t.Context(), stored, c.prompt)
		same(t, "<nil> "+c.runs, fmt.Sprint(err, " ", home.Calls()))
		same(t, reopen(t, suspended), stored)
		checkPairs(t, model.Requests()[0].Messages)
	}
}

func TestWaitingForAPersonIsNotTheRunsTime(t *testing.T) {
	for _, newEra := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			const question = `{"message":"Sure?","requestedSchema":{"type":"object"}}`
			server := mcpkittest.NewServer(t, &mcpkittest.ServerOptions{NewEra: newEra}, tool{Name: "wipe", Handle: func(ctx context.Context, c *mcpkittest.Call) (string, error) {
				if !newEra {
					answer, err := c.Ask(ctx, "elicitation/create", question)
					return mcpkittest.Text(answer), err
				} else if bytes.Contains(c.Params, []byte("inputResponses")) {
					return mcpkittest.Text(string(c.Params)), nil
				}
				return `{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":` + question + `}}}`, nil
			}})
			hub := mcpkit.NewHub(nil)
			defer hub.Close()
			same(t, nil, hub.Add(server.Config("s")))
			a := &agent.Agent{Tools: hub, CallTimeout: time.Minute, Model: mcpkittest.NewModel(t, calls("wipe", "{}"), says("Done.").After(`"action":"accept"`))}
			a.Approve = func(context.Context, agent.Call, *mcp.Tool) error { time.Sleep(31 * time.Minute); return nil }
			a.Elicit = func(_ context.Context, call agent.Call, q *mcp.ElicitParams) (*mcp.ElicitResult, error) {
				time.Sleep(5 * time.Minute)
				same(t, "wipe Sure?", call.Name+" "+q.Message)
				return &mcp.ElicitResult{Action: "accept"}, nil
			}
			run(t, a, "Done.")
		})
	}
}

func TestABudgetEndsARun(t *testing.T) {
	costly := calls("on", "{}")
	costly.Reply.Usage = agent.Usage{Input: 300, Output: 50}
	for want, turn := range map[int]mcpkittest.Turn{3: costly, 11: calls("on", "{}")} { // the second reports no usage, so that is estimated
		a, home, _ := setUp(t, nil)
		a.Model, a.MaxTokens = mcpkittest.NewRuleModel(t, turn), 1000
		transcript, err := a.Run(t.Context(), "Go")
		if checkPairs(t, transcript.Messages); !errors.Is(err, agent.ErrMaxTokens) || len(home.Calls()) > want || len(home.Calls()) < 3 {
			t.Errorf("got %v after %d calls", err, len(home.Calls()))
		}
	}
}

func TestRepliesThatAreNoAnswer(t *testing.T) {
	a, home, model := setUp(t, nil,
		says(" "), says("I will.\n<function=on>\n<parameter=n>\n1\n</parameter>\n</function>").After("the reply was empty"),
		says("Now: "+on).After("It is on."), says("Done.").After("may be only an example"),
		says(""), says(""), says(""))
	run(t, a, "Done.")
	same(t, []string{`on{"n":1}`}, home.Calls())
	same(t, "I will.", model.Requests()[2].Messages[2].Text)
	_, err := a.Run(t.Context(), "Go")
	has(t, err, "3 empty replies")
}

func TestAFloodOfCallsIsCutFirst(t *testing.T) {
	var flood mcpkittest.Turn
	for i := range 1000 {
		flood = flood.And(fmt.Sprint("unknown", i), "{}")
	}
	a, _, _ := setUp(t, nil, flood, says("Done.").After("the last 968 were dropped"))
	transcript := run(t, a, "Done.")
	checkPairs(t, transcript.Messages)
	same(t, 36, len(transcript.Messages))
}

func TestAReplyThatIsAskedAgainIsStored(t *testing.T) {
	a, _, _ := setUp(t, nil, says("<function=on>"))
	var stored *agent.Transcript
	a.MaxSteps, a.Checkpoint = 1, func(_ context.Context, transcript *agent.Transcript) error {
		stored = reopen(t, transcript)
		return nil
	}
	transcript, _ := a.Run(t.Context(), "Go")
	same(t, transcript, stored)
}

func TestALeakedCallHasTheNameThatTheProviderSent(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "files.read"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return nil, map[string]int{"lines": 3}, nil
	})
	near, far := mcp.NewInMemoryTransports()
	_, serveErr := server.Connect(t.Context(), far, nil)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "c"}, nil).Connect(t.Context(), near, nil)
	same(t, nil, errors.Join(serveErr, err))
	defer session.Close()
	leaked := says(`{"name":"` + toolname.Join("", "files.read") + `","arguments":{}}`)
	run(t, &agent.Agent{Tools: session, Model: mcpkittest.NewModel(t, leaked, says("Done.").After("lines"))}, "Done.")
}
