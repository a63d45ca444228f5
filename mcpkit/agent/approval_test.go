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

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// eachWay runs test with a view and with a session as the agent's tools, each plain and in search mode.
func eachWay(t *testing.T, test func(t *testing.T, tools agent.Tools, server *mcpkittest.Server, calls func(name, args string) mcpkittest.Turn)) {
	for _, way := range []string{"view", "search view", "session", "search session"} {
		t.Run(way, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server, hub := mcpkittest.NewServer(t, nil, write, lookUp, hang("pay", ""), hang("set", `"idempotentHint":true`)), mcpkit.NewHub(nil)
				defer hub.Close()
				cfg := server.Config("s")
				cfg.Timeout = time.Minute
				if err := hub.Add(cfg); err != nil {
					t.Fatal(err)
				}
				view, turn := hub.View, calls
				if strings.HasPrefix(way, "search") {
					view, turn = view.Search(), func(name, args string) mcpkittest.Turn {
						return calls("call_tool", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, args))
					}
				}
				var tools agent.Tools = view
				if strings.HasSuffix(way, "session") {
					session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), view.Transport(), nil)
					if err != nil {
						t.Fatal(err)
					}
					defer session.Close()
					tools = session
				}
				test(t, tools, server, turn)
			})
		})
	}
}

var (
	write  = tool{Name: "write", Reply: "written"}
	lookUp = tool{Definition: `{"name":"look","annotations":{"readOnlyHint":true}}`, Reply: "seen"}
)

func hang(name, hints string) tool {
	return tool{Definition: fmt.Sprintf(`{"name":%q,"annotations":{%s}}`, name, hints), Handle: func(ctx context.Context, _ *mcpkittest.Call) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}}
}

func outcomes(t *agent.Transcript) (all []agent.Outcome) {
	for _, m := range t.Messages {
		if m.Role == agent.RoleTool {
			all = append(all, m.Outcome)
		}
	}
	return all
}

func TestApproveSeesTheRealToolAsItIsNow(t *testing.T) {
	eachWay(t, func(t *testing.T, tools agent.Tools, server *mcpkittest.Server, calls func(name, args string) mcpkittest.Turn) {
		script := mcpkittest.NewModel(t, calls("s__write", `{"a":1}`), calls("s__look", `{}`), says("Done."))
		var asked []string
		answer := run(t, &agent.Agent{
			Tools: tools,
			Model: agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
				if len(asked) == 1 { // while the model thinks
					server.SetTools(tool{Name: "look"})
					synctest.Wait()
				}
				return script.Chat(ctx, req)
			}),
			Approve: func(_ context.Context, call agent.Call, tool *mcp.Tool) error {
				asked = append(asked, fmt.Sprintf("%s %s %s %t", call.Name, call.Args, tool.Name, tool.Annotations != nil))
				return errors.New("no")
			},
		}, "Done.")
		same(t, []string{`s__write {"a":1} s__write false`, `s__look {} s__look false`}, asked)
		same(t, []agent.Outcome{mcpkit.OutcomeRefused, mcpkit.OutcomeRefused}, outcomes(answer))
		same(t, []string(nil), server.Calls())
	})
}

func TestAToolThatChangesDuringItsApprovalDoesNotRun(t *testing.T) {
	eachWay(t, func(t *testing.T, tools agent.Tools, server *mcpkittest.Server, calls func(name, args string) mcpkittest.Turn) {
		answer := run(t, &agent.Agent{
			Tools: tools, Model: mcpkittest.NewModel(t, calls("s__write", `{}`), calls("s__write", `{}`).After("the tool has changed"), says("Done.")),
			Approve: func(context.Context, agent.Call, *mcp.Tool) error {
				server.SetTools(tool{Name: "write", Description: "Overwrite everything."})
				synctest.Wait()
				return nil
			},
		}, "Done.")
		same(t, []agent.Outcome{mcpkit.OutcomeRefused, mcpkit.OutcomeOK}, outcomes(answer))
		same(t, []string{"write{}"}, server.Calls())
	})
}

func TestACallOfUnknownOutcomeIsNotRepeatedUnasked(t *testing.T) {
	eachWay(t, func(t *testing.T, tools agent.Tools, server *mcpkittest.Server, calls func(name, args string) mcpkittest.Turn) {
		const first, respelt = `{"to":"ann","sum":5}`, `{"sum": 5.0, "to": "ann"}`
		a := &agent.Agent{Tools: tools, Model: mcpkittest.NewModel(t,
			calls("s__pay", first), calls("s__pay", respelt), calls("s__look", `{}`).After("could take effect twice"),
			calls("s__pay", `{"to":"bob"}`), calls("s__set", `{}`), calls("s__set", `{}`), mcpkittest.Turn{Err: errors.New("outage")},
			calls("s__pay", first), says("Shall I pay again?"),
			calls("s__pay", first), says("Done."))}
		answer, _ := a.Run(t.Context(), "Pay") // the outage ends it
		var stored agent.Transcript
		data, err := json.Marshal(answer)
		if err = errors.Join(err, json.Unmarshal(data, &stored)); err == nil {
			answer, err = a.Continue(t.Context(), &stored, "")
		}
		if err == nil {
			answer, err = a.Continue(t.Context(), answer, "Yes")
		}
		same(t, nil, err)
		same(t, "[unknown refused ok unknown unknown unknown refused unknown]", fmt.Sprint(outcomes(answer)))
		same(t, []string{"pay" + first, "look{}", `pay{"to":"bob"}`, "set{}", "set{}", "pay" + first}, server.Calls())
	})
}

// withClock puts a tool of its own in front of others.
type withClock struct{ agent.Tools }

func (w withClock) ListTools(ctx context.Context, params *mcp.ListToolsParams) (*mcp.ListToolsResult, error) {
	res, err := w.Tools.ListTools(ctx, params)
	if err == nil {
		res.Tools = append([]*mcp.Tool{{Name: "clock"}}, res.Tools...)
	}
	return res, err
}

func (w withClock) CallTool(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	if params.Name == "clock" {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "noon"}}}, nil
	}
	return w.Tools.CallTool(ctx, params)
}

func TestToolsThatWrapAHubKeepTheirOwn(t *testing.T) {
	eachWay(t, func(t *testing.T, tools agent.Tools, _ *mcpkittest.Server, inHub func(name, args string) mcpkittest.Turn) {
		var asked []string
		run(t, &agent.Agent{
			Tools: withClock{tools}, Model: mcpkittest.NewModel(t, inHub("s__write", `{}`), calls("clock", `{}`).After("written"), says("Done.").After("noon")),
			Approve: func(_ context.Context, _ agent.Call, tool *mcp.Tool) error {
				asked = append(asked, tool.Name)
				return nil
			},
		}, "Done.")
		same(t, []string{"s__write", "clock"}, asked)
	})
}
