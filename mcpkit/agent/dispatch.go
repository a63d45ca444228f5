package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const maxCalls = 32 // in one turn

// Dispatch runs calls and returns one tool message for each, in their order. It
// needs no model. A call that fails, is refused, or names a tool that is not
// listed gives a message with IsError set.
//
// Calls run one after another, or together if all their tools are read-only.
func (a *Agent) Dispatch(ctx context.Context, calls ...Call) ([]Message, error) {
	offer, err := a.listTools(ctx)
	if err != nil {
		return nil, fmt.Errorf("agent.Dispatch: %w", err)
	}
	return a.dispatch(ctx, offer, storable(calls), new(doubts)), nil
}

func (a *Agent) dispatch(ctx context.Context, o offer, calls []Call, unsure *doubts) []Message {
	together := !slices.ContainsFunc(calls, func(c Call) bool {
		tool, _ := o.find(c.Name)
		return tool != nil && !isReadOnly(tool)
	})
	results, targets := make([]Message, len(calls)), make([]*target, len(calls))
	ended, running := make(chan int, len(calls)), 0
	report := func() {
		for ; running > 0; running-- {
			i := <-ended
			result := results[i]
			if result.Outcome == rpc.Unknown {
				*unsure = append(*unsure, targets[i])
			}
			a.emit(Event{Result: &result})
		}
	}
	for i, call := range calls {
		a.emit(Event{Call: &call})
		t, err := a.admit(ctx, o, call, i, *unsure)
		if err == nil && !isReadOnly(t.tool) { // perhaps no longer
			together = false
			report()
		}
		targets[i] = t
		running++
		go func() {
			var m Message
			if err != nil {
				m = notRun(rpc.OfAnswer(nil, err), err)
			} else {
				m = a.call(ctx, t.params)
			}
			m.Role, m.CallID, m.Name, m.Text = RoleTool, call.ID, call.Name, cut(m.Text, cmp.Or(a.MaxResultBytes, DefaultMaxResultBytes))
			results[i] = m
			ended <- i
		}()
		if !together {
			report()
		}
	}
	report()
	return results
}

func notRun(outcome Outcome, why error) Message {
	if outcome != rpc.NotSent {
		outcome = rpc.Refused
	}
	return Message{Text: fmt.Sprint("Not run: ", why), IsError: true, Outcome: outcome}
}

// admit returns the target of the nth call of a turn, or why it is not to be run.
func (a *Agent) admit(ctx context.Context, o offer, call Call, n int, unsure doubts) (*target, error) {
	if n >= maxCalls {
		return nil, fmt.Errorf("at most %d calls are run in one turn", maxCalls)
	}
	t, err := a.resolve(ctx, o, call)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		return nil, err
	case unsure.forbid(t):
		return nil, errRepeat
	case a.Approve != nil:
		call.Name, call.Args = t.tool.Name, t.args
		if err := a.Approve(ctx, call, t.tool); err != nil && ctx.Err() == nil {
			return nil, fmt.Errorf("the call was not approved: %w", err)
		}
	}
	if ctx.Err() != nil {
		return nil, errors.New("the run was stopped")
	}
	return t, nil
}

func (a *Agent) call(ctx context.Context, params *mcp.CallToolParams) (m Message) {
	defer func() {
		if p := recover(); p != nil {
			m = Message{Text: fmt.Sprint("The call panicked, outcome unknown: ", p), IsError: true, Outcome: rpc.Unknown}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.CallTimeout, DefaultCallTimeout))
	defer cancel()
	res, err := a.Tools.CallTool(rpc.WithRawContent(ctx, true), params)
	outcome := rpc.OfResult(res, err)
	switch {
	case err == nil:
		m = readable(res)
	case rpc.DidNotRun(outcome):
		return notRun(outcome, err)
	case outcome == rpc.Unknown && ctx.Err() != nil:
		m = Message{Text: fmt.Sprintf("The call was cut short (%v), outcome unknown: it may have run.", context.Cause(ctx)), IsError: true}
	case outcome == rpc.Unknown && !errors.Is(err, rpc.ErrOutcomeUnknown):
		m = Message{Text: rpc.Fail(outcome, err).Error(), IsError: true}
	default:
		m = Message{Text: err.Error(), IsError: true}
	}
	m.Outcome = outcome
	return m
}
