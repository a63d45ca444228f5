package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const maxCalls = 32 // in one turn

// Dispatch runs calls and returns one tool message for each, in their order. It
// needs no model. A call that fails, is refused, or names a tool that is not
// listed gives a message with IsError set.
//
// Calls run one after another, or together if all their tools are read-only.
func (a *Agent) Dispatch(ctx context.Context, calls ...Call) ([]Message, error) {
	alone := *a
	alone.Checkpoint = nil // there is no conversation to store
	r := alone.newRun(&Transcript{[]Message{{Role: RoleAssistant, Calls: storable(calls)}}})
	o, err := a.listTools(ctx)
	if err == nil {
		err = r.dispatch(ctx, o, 0)
	}
	if err != nil {
		err = fmt.Errorf("agent.Dispatch: %w", err)
	}
	return r.t.Messages[1:], err
}

// A batch is the calls of one message on their way.
type batch struct {
	*run
	at      int // the message's index
	ended   chan ending
	running int
	err     error // why the run ends after it
}

type ending struct {
	result Message
	target *target // nil if it was not run
}

// dispatch gives a result to each of a message's calls that has none, unless the run is suspended on the way.
func (r *run) dispatch(ctx context.Context, o offer, at int) error {
	calls := r.t.Messages[at].Calls
	b := &batch{run: r, at: at, ended: make(chan ending, len(calls))}
	together := !slices.ContainsFunc(calls[:min(len(calls), maxCalls)], func(c Call) bool {
		tool := o.lookUp(c.Name)
		return tool != nil && !isReadOnly(tool)
	})
	for _, n := range unanswered(r.t.Messages, at) {
		call := calls[n]
		call.Pending, call.Shown = false, ""
		r.emit(Event{Call: &call})
		t, err := (*target)(nil), b.err // nobody is asked about a call that cannot be recorded
		if err == nil {
			t, err = r.admit(ctx, o, calls[n], n)
		}
		if t != nil && errors.Is(err, ErrSuspended) {
			calls[n].Shown = t.digest()
			b.collect(ctx)
			return cmp.Or(b.err, r.checkpoint(ctx), err)
		}
		if err == nil && !isReadOnly(t.tool) { // perhaps no longer
			together = false
			b.collect(ctx)
		}
		if calls[n] = call; err == nil && b.err == nil {
			b.err = r.checkpoint(ctx)
		}
		b.start(ctx, call, t, cmp.Or(err, b.err))
		if !together {
			b.collect(ctx)
		}
	}
	b.collect(ctx)
	return b.err
}

// start runs a call, unless there is a reason not to.
func (b *batch) start(ctx context.Context, call Call, t *target, refusal error) {
	end := func(m Message, t *target) {
		m.Role, m.CallID, m.Name = RoleTool, call.ID, call.Name
		if limit := cmp.Or(b.MaxResultBytes, DefaultMaxResultBytes); len(m.Text) > limit {
			m.Text, m.Whole = cut(m.Text, limit), cut(m.Text, max(limit, maxWhole))
		}
		b.ended <- ending{m, t}
	}
	switch b.running++; {
	case refusal != nil:
		end(notRun(rpc.OfAnswer(nil, refusal), refusal), nil)
	case t.builtIn != nil:
		end(t.builtIn(rawjson.Split(call.Args)), nil)
	default:
		go func() { end(b.call(ctx, call, t.params), t) }()
	}
}

// collect waits for the calls that are running, and records each result in the order of the calls.
func (b *batch) collect(ctx context.Context) {
	for ; b.running > 0; b.running-- {
		e := <-b.ended
		if e.result.Outcome == rpc.Unknown {
			b.unsure = append(b.unsure, e.target)
		}
		history, place := b.t.Messages, len(b.t.Messages)
		rank := func(m Message) int {
			return slices.IndexFunc(history[b.at].Calls, func(c Call) bool { return c.ID == m.CallID })
		}
		for place > b.at+1 && rank(history[place-1]) > rank(e.result) {
			place--
		}
		b.t.Messages = slices.Insert(history, place, e.result)
		b.err = cmp.Or(b.err, b.checkpoint(ctx))
		b.emit(Event{Result: &e.result})
	}
}

func notRun(outcome Outcome, why error) Message {
	if outcome != rpc.NotSent {
		outcome = rpc.Refused
	}
	return Message{Text: fmt.Sprint("Not run: ", why), IsError: true, Outcome: outcome}
}

// admit returns the target of the nth call of a turn, or why it is not to be run.
// With [ErrSuspended] it returns both.
func (r *run) admit(ctx context.Context, o offer, call Call, n int) (*target, error) {
	if n >= maxCalls && o.dropped > 0 {
		return nil, fmt.Errorf("at most %d calls are run in one turn, so the last %d were dropped", maxCalls, o.dropped)
	} else if n >= maxCalls {
		return nil, fmt.Errorf("at most %d calls are run in one turn", maxCalls)
	}
	t, err := r.resolve(ctx, o, call)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		return nil, err
	case t.builtIn != nil:
	case r.unsure.forbid(t):
		return nil, errRepeat
	case call.Shown != "" && call.Shown != t.digest():
		return nil, fmt.Errorf("%w while the call waited for its approval", rpc.ErrToolChanged)
	case r.Approve != nil:
		call.Name, call.Args, call.Pending, call.Shown = t.tool.Name, t.args, false, ""
		if err := r.askPerson(nil, func() error { return r.Approve(ctx, call, t.tool) }); errors.Is(err, ErrSuspended) {
			return t, err
		} else if err != nil && ctx.Err() == nil {
			return nil, fmt.Errorf("the call was not approved: %w", err)
		}
	}
	if ctx.Err() != nil {
		return nil, errors.New("the run was stopped")
	}
	return t, nil
}

// askPerson runs ask with the clocks of the run and of a call held.
func (r *run) askPerson(call *clock, ask func() error) error {
	defer r.clock.pause()()
	defer call.pause()()
	r.asking.Lock()
	defer r.asking.Unlock()
	return ask()
}

// asker puts a server's questions during a call to [Agent.Elicit].
func (r *run) asker(call Call, clock *clock) rpc.Asker {
	if r.Elicit == nil {
		return nil
	}
	return func(ctx context.Context, _ string, params json.RawMessage) (json.RawMessage, error) {
		question, answer := new(mcp.ElicitParams), (*mcp.ElicitResult)(nil)
		err := json.Unmarshal(params, question)
		if err == nil {
			err = r.askPerson(clock, func() (err error) {
				answer, err = r.Elicit(ctx, call, question)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(cmp.Or(answer, &mcp.ElicitResult{Action: "cancel"}))
	}
}

func (r *run) call(ctx context.Context, call Call, params *mcp.CallToolParams) (m Message) {
	defer func() {
		if p := recover(); p != nil {
			m = Message{Text: fmt.Sprint("The call panicked, outcome unknown: ", p), IsError: true, Outcome: rpc.Unknown}
		}
	}()
	ctx, clock := withClock(ctx, cmp.Or(r.CallTimeout, DefaultCallTimeout), context.DeadlineExceeded)
	defer clock.stop()
	res, err := r.Tools.CallTool(rpc.WithAsker(rpc.WithRawContent(ctx, true), r.asker(call, clock)), params)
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
