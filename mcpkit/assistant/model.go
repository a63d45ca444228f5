package assistant

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/tokens"
)

const (
	// suspectFaults in a row make a turn's request a suspect, as one refusal does.
	suspectFaults = 10
	maxRefusals   = 2
	// maxShunned turns in a row that the provider takes only without the earlier ones show that the fault is in those.
	maxShunned = 2

	statusOverloaded = 529 // Anthropic's
)

// Chat asks the model, within the day's budget.
func (r *attempt) Chat(ctx context.Context, req *agent.Request) (agent.Message, error) {
	reply, err := r.meter(ctx, req)
	if r.modelErr = err; err != nil {
		return reply, err
	}
	r.turn.failures, r.turn.refusals = 0, 0
	if inTurn := req.Messages[0].Role == agent.RoleSystem; inTurn && strings.TrimSpace(reply.Text) == "" && reply.Calls == nil && !reply.Truncated {
		reply.Text, reply.Extra = r.lastWords(), nil // the agent would ask again
	}
	return reply, nil
}

// lastWords are what an empty reply means: some models say all they have to beside a call.
func (r *attempt) lastWords() string {
	for _, m := range slices.Backward(r.turn.Transcript.Messages) {
		if m.Role == agent.RoleAssistant && strings.TrimSpace(m.Text) != "" && m.Calls != nil && !r.opts.TextCalls {
			return m.Text
		}
	}
	return silence
}

func (r *attempt) meter(ctx context.Context, req *agent.Request) (agent.Message, error) {
	r.mu.Lock()
	spent := !r.budgetEnd(r.now()).IsZero()
	r.mu.Unlock()
	if spent {
		return agent.Message{}, errBudget
	}
	reply, err := r.model.Chat(ctx, req)
	used := reply.Usage.Input + reply.Usage.Output // a reply that a filter has stopped is billed too
	if used <= 0 && err != nil {
		return reply, err
	} else if used <= 0 {
		used = estimate(req, reply)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.Tokens += used
	r.spend(used)
	return reply, err
}

func estimate(req *agent.Request, reply agent.Message) int {
	tools, _ := json.Marshal(req.Tools) // what does not encode was not sent
	size, images := len(tools), 0
	for _, m := range append(slices.Clip(req.Messages), reply) {
		size, images = size+len(m.Text), images+len(m.Images)
		for _, c := range m.Calls {
			size += len(c.Name) + len(c.Args)
		}
	}
	return tokens.In(size, images)
}

// isRefused reports whether the provider will never take this turn, which must then not hold up the rest.
// A status does not tell: an empty account is a 400 too. So it is asked whether it takes anything.
func (r *attempt) isRefused(ctx context.Context) bool {
	t := r.turn
	if r.modelErr == nil {
		return false
	}
	if t.failures++; !isSuspect(r.modelErr, t.failures) {
		return false
	}
	if _, err := r.meter(ctx, &agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Text: "Reply with OK."}}}); err != nil {
		return false
	}
	if t.refusals++; t.refusals >= maxRefusals && r.base > 0 {
		t.alone = true
		return false
	}
	return t.refusals >= maxRefusals
}

// isSuspect reports whether a request that has failed so many times in a row may itself be the cause.
func isSuspect(err error, failures int) bool {
	if refusal, ok := errors.AsType[*agent.ModelError](err); ok {
		switch refusal.Status {
		case http.StatusTooManyRequests, http.StatusServiceUnavailable, statusOverloaded: // a small request slips through these
			return false
		case http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity: // 200 is a filtered reply, and 403 moderation
			return true
		}
	}
	return failures >= suspectFaults
}

// weighContext lets go of the earlier turns if the provider no longer takes them, since every later turn would be refused for them.
func (a *Assistant) weighContext(answered *turn) {
	if !answered.alone {
		a.shunned = 0
	} else if a.shunned++; a.shunned >= maxShunned {
		a.context, a.shunned = nil, 0
		a.alert("the provider refuses the earlier conversation, so the model goes on without it; the triggers stay")
	}
}
