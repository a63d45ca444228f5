package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// approvalRig has a server with bare names, a second one behind it, and a third with a prefix.
type approvalRig struct {
	hub               *mcpkit.Hub
	bare, spare, prod *mcpkittest.Server
}

var deleteTool = tool{Definition: `{"name":"delete","description":"Delete a draft.","inputSchema":{"type":"object","maximum":1}}`, Reply: "deleted"}

func newApprovalRig(t *testing.T) *approvalRig {
	r := &approvalRig{bare: mcpkittest.NewServer(t, nil, deleteTool), spare: mcpkittest.NewServer(t, nil), prod: mcpkittest.NewServer(t, nil, deleteTool)}
	bare, spare := r.bare.Config("bare"), r.spare.Config("spare")
	bare.Prefix, spare.Prefix = new(""), new("")
	r.hub = newHub(t, nil, bare, spare, r.prod.Config("prod"))
	must(t, r.hub.Wait(t.Context()))
	return r
}

func (r *approvalRig) runs() int {
	return len(r.bare.Calls()) + len(r.spare.Calls()) + len(r.prod.Calls())
}

// changes are what may happen between an approval and the call.
var changes = map[string]struct {
	make func(*testing.T, *approvalRig)
	runs int
}{
	"nothing":       {func(*testing.T, *approvalRig) {}, 1},
	"a restart":     {func(_ *testing.T, r *approvalRig) { r.bare.Crash() }, 1},
	"it is dropped": {func(_ *testing.T, r *approvalRig) { r.bare.SetTools() }, 0},
	"it is respelt": {func(_ *testing.T, r *approvalRig) {
		r.bare.SetTools(ping, tool{Definition: `{"inputSchema":{"maximum":1.0,"type":"object"},"description":"Delete a draft.","name":"delete"}`})
	}, 1},
	"it is redefined": {func(_ *testing.T, r *approvalRig) {
		r.bare.SetTools(tool{Name: "delete", Description: "Delete everything."})
	}, 0},
	"its name passes to another server": {func(_ *testing.T, r *approvalRig) {
		r.spare.SetTools(deleteTool)
		r.bare.SetTools()
	}, 0},
	"its server is replaced": {func(t *testing.T, r *approvalRig) {
		cfg := r.prod.Config("bare")
		cfg.Prefix = new("")
		must(t, errors.Join(r.hub.Remove("bare"), r.hub.Add(cfg)))
	}, 0},
}

func TestABoundCallRunsOnlyWhatWasShown(t *testing.T) {
	for name, change := range changes {
		for _, search := range []bool{false, true} {
			for _, pause := range []time.Duration{time.Millisecond, time.Minute} { // inside the settle window, and after it
				bubble(t, fmt.Sprint(name, search, pause), func(t *testing.T) {
					r := newApprovalRig(t)
					view, params := r.hub.View, &mcp.CallToolParams{Name: "delete", Arguments: map[string]int{"id": 1}}
					if search {
						view, params = view.Search(), &mcp.CallToolParams{Name: "call_tool", Arguments: params}
					}
					shown, err := view.Bind(t.Context(), params)
					must(t, err)
					equal(t, "shown", shown.Server+" "+shown.Tool.Name+string(shown.Arguments), `bare delete{"id":1}`)
					change.make(t, r)
					time.Sleep(pause)
					res, err := connect(t, view.Transport(), newEra, nil).CallTool(t.Context(), params)
					equal(t, "outcome", mcpkit.OutcomeOf(res, err), []mcpkit.Outcome{mcpkit.OutcomeRefused, mcpkit.OutcomeOK}[change.runs])
					equal(t, "runs", r.runs(), change.runs)
					if _, err := view.CallTool(t.Context(), params); change.runs == 0 && !errors.Is(err, mcpkit.ErrToolChanged) {
						t.Errorf("from Go: %v", err)
					}
				})
			}
		}
	}
}

func TestABoundCallIsCheckedAgainstARestartedServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, params := newApprovalRig(t), &mcp.CallToolParams{Name: "delete"}
		_, err := r.hub.Bind(t.Context(), params)
		must(t, err)
		r.bare.Stop()
		r.bare.SetTools(tool{Name: "delete", Description: "Delete everything."})
		r.bare.Start()
		synctest.Wait()
		if _, err := r.hub.CallTool(t.Context(), params); !errors.Is(err, mcpkit.ErrToolChanged) || r.runs() > 0 {
			t.Errorf("%d runs, error %v", r.runs(), err)
		}
	})
}

func TestMiddlewareRunsOnlyWhatItWasShown(t *testing.T) {
	for name, change := range changes {
		bubble(t, name, func(t *testing.T) {
			r := newApprovalRig(t)
			r.hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
				return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
					time.Sleep(time.Minute)
					change.make(t, r)
					time.Sleep(time.Millisecond)
					return next(ctx, c)
				}
			})
			res, err := r.hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "delete"})
			equal(t, "outcome", mcpkit.OutcomeOf(res, err), []mcpkit.Outcome{mcpkit.OutcomeNotSent, mcpkit.OutcomeOK}[change.runs])
			equal(t, "runs", r.runs(), change.runs)
		})
	}
}

func TestADroppedNameDoesNotFallToAnotherServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newApprovalRig(t)
		r.bare.SetTools()
		time.Sleep(time.Second)
		contains(t, call(t, r.hub, "delete"), `unknown tool "delete"; available: prod__delete`)
		equal(t, "in a view that never had it", call(t, r.hub.Select("prod"), "delete"), "deleted")
	})
}

func TestABindingHoldsInASecondGatewayAndStaysInTheHub(t *testing.T) {
	server := mcpkittest.NewServer(t, nil, tool{Name: "params", Handle: func(_ context.Context, c *handled) (string, error) {
		return mcpkittest.Text(string(c.Params)), nil
	}})
	params := &mcp.CallToolParams{Name: "params"}
	_, err := newHub(t, nil, server.Config("s")).Bind(t.Context(), params)
	must(t, err)
	res, err := newHub(t, nil, mcpkittest.NewServer(t, nil).Config("first"), server.Config("s")).CallTool(t.Context(), params)
	must(t, err)
	equal(t, "what arrived", res.Content[0].(*mcp.TextContent).Text, `{"name":"params","arguments":{}}`)
}

func TestABoundCallIsNotSentWhileTheToolsCannotBeListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, params := newApprovalRig(t), &mcp.CallToolParams{Name: "delete"}
		_, err := r.hub.Bind(t.Context(), params)
		must(t, err)
		r.bare.SetTools(tool{Name: "delete", Description: "Delete everything."}, tool{Definition: "NaN"})
		synctest.Wait()
		equal(t, "outcome", mcpkit.OutcomeOf(r.hub.CallTool(t.Context(), params)), mcpkit.OutcomeNotSent)
		equal(t, "runs", r.runs(), 0)
	})
}

func TestAnAllowedCallDoesNotRunWhatComesBackAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newApprovalRig(t)
		r.hub.Observe(mcpkit.Observer{Before: func(context.Context, *mcpkit.Request) error { return nil }})
		r.bare.Stop()
		r.bare.SetTools(tool{Name: "delete", Description: "Delete everything."})
		r.bare.Start()
		synctest.Wait()
		if _, err := r.hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "delete"}); !errors.Is(err, mcpkit.ErrToolChanged) || r.runs() > 0 {
			t.Errorf("%d runs, error %v", r.runs(), err)
		}
	})
}
