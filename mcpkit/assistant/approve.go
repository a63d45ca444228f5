package assistant

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// maxDepth is how many triggers in a row may each set the next with no person, even if Allow names the tool.
const maxDepth = 5

// A question is the call that a suspended turn waits on.
type question struct {
	CallID   string          `json:"call_id"`
	Approval access.Approval `json:"approval"`
}

type verdict struct {
	callID  string
	refusal error // nil if it was approved
}

// An admission is what was settled about a call before it is sent.
type admission struct{ acts, approved bool }

func callKey(tool string, args json.RawMessage) string { return tool + " " + string(args) }

// approve lets a call run, refuses it, or suspends the turn until a person has decided.
func (r *attempt) approve(ctx context.Context, call agent.Call, tool *mcp.Tool) error {
	acts := tool.Annotations == nil || !tool.Annotations.ReadOnlyHint
	server, asks, err := r.needsPerson(ctx, call, acts)
	if v := r.verdict; v != nil && v.callID == call.ID {
		r.verdict = nil // it is good for one call
		if err = errors.Join(err, v.refusal); err == nil {
			r.admitted.Store(callKey(call.Name, call.Args), admission{acts, true})
		}
		return err
	}
	switch {
	case err != nil:
		return err
	case !asks:
		r.admitted.Store(callKey(call.Name, call.Args), admission{acts: acts})
		return nil
	case r.opts.Gate == nil:
		return fmt.Errorf("%s is not among the allowed tools, and there is nobody to ask", call.Name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.open, func(t *turn) bool {
		return t.Question != nil && t.Question.Approval.Name == call.Name && schema.Equal(t.Question.Approval.Arguments, call.Args)
	}) {
		return errors.New("the same call, of an earlier turn, waits for its approval already")
	}
	r.turn.Question = &question{call.ID, access.Approval{
		ID: rand.Text(), Name: call.Name, Server: server, Caller: name, Arguments: call.Args, Expires: r.now().Add(r.opts.ApprovalTimeout),
	}}
	return agent.ErrSuspended
}

// needsPerson applies the assistant's rule, and the gate's: those would hold the call inside the hub, and every other turn with it.
func (r *attempt) needsPerson(ctx context.Context, call agent.Call, acts bool) (server string, asks bool, _ error) {
	asks = acts && !r.opts.allows(call.Name)
	if ownTool(call.Name) != nil {
		return name, acts && !r.turn.isPersons() && (asks || r.turn.Depth >= maxDepth), nil
	}
	if r.opts.Gate == nil {
		return "", asks, nil
	}
	tools, err := r.view.Tools(ctx)
	i := slices.IndexFunc(tools, func(t *registry.Tool) bool { return t.Name == call.Name })
	if i < 0 {
		return "", false, errors.Join(errors.New("the tool is no longer listed"), err)
	}
	ruled, err := r.opts.Gate.Check(tools[i], call.Args)
	return tools[i].Source, asks || ruled, err
}

// ask keeps a suspended turn's question in the queue until it is decided, or the loop ends.
func (a *Assistant) ask(ctx context.Context, t *turn) {
	q, refusal := t.Question, errors.New("there is nobody to ask")
	if a.opts.Gate != nil {
		refusal = a.opts.Gate.Ask(ctx, q.Approval)
	}
	if ctx.Err() != nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	t.verdict = &verdict{q.CallID, refusal}
	a.nudge()
}

// warnOfUnusedAllow names what may be why a person is asked. At the start it would be too early, since tools come and go.
func (a *Assistant) warnOfUnusedAllow(ctx context.Context) {
	if len(a.opts.Allow) == 0 {
		return
	}
	tools, err := a.view.Tools(ctx)
	if err != nil {
		return
	}
	for _, pattern := range a.opts.Allow {
		if !slices.ContainsFunc(tools, func(t *registry.Tool) bool { return globMatches(pattern, t.Name) }) &&
			!slices.ContainsFunc(ownTools, func(t tool) bool { return globMatches(pattern, t.name) }) {
			a.opts.Logger.Warn("the assistant's allow has a glob that matches none of its tools", "glob", pattern)
		}
	}
}
