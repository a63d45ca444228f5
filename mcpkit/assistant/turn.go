package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// maxKeptResult is how much of a tool's result outlasts its turn.
const maxKeptResult = 8 << 10

// A turn has begun and not ended. Its messages join the conversation at its end,
// so that one which is set aside leaves no open call in the way of the others.
type turn struct {
	ID         int64            `json:"id"`
	Start      time.Time        `json:"start"`
	Causes     []Cause          `json:"causes"`
	Depth      int              `json:"depth,omitempty"`
	Tokens     int              `json:"tokens,omitempty"`
	Transcript agent.Transcript `json:"transcript"`
	// Set has the id of each trigger that the turn has set, by a digest of the call.
	Set      map[string]string `json:"set,omitempty"`
	Question *question         `json:"question,omitempty"`

	verdict            *verdict // on the question. It is not stored: after a crash the person is asked again
	failures, refusals int      // of the model
	alone              bool     // it was refused with the earlier turns, and is tried without them
}

func (t *turn) key() string       { return numbered(openKind, t.ID) }
func (t *turn) isPersons() bool   { return t.Causes[0].Kind == byPerson }
func (t *turn) isSuspended() bool { return t.Question != nil && t.verdict == nil }

// begin makes a turn of causes. It is stored, and they leave the store's inbox, in one step.
func (a *Assistant) begin(now time.Time, causes ...*cause) *turn {
	t := &turn{ID: a.serial(), Start: now}
	for _, c := range causes {
		t.Causes, t.Depth = append(t.Causes, c.Cause), max(t.Depth, c.Depth)
	}
	a.dropCauses(func(c *cause) bool { return slices.Contains(causes, c) })
	a.open = append(a.open, t)
	a.journal.put(t.key(), t)
	a.opts.Logger.Info("the assistant's turn begins", "turn", t.ID, "cause", t.Causes[0].Kind, "causes", len(t.Causes))
	return t
}

// An attempt is one stretch of a turn: to its end, or to where it has to wait.
// It is the agent's model and tools meanwhile.
type attempt struct {
	*Assistant
	turn    *turn
	base    int // how many of the transcript's messages are earlier turns'
	verdict *verdict
	// modelErr is that of the model's last request.
	modelErr error
	admitted sync.Map // an admission for each call, by callKey
}

// take runs a turn as far as it goes, and reports whether it then waits for an approval.
func (a *Assistant) take(ctx context.Context, t *turn) (suspended bool) {
	a.mu.Lock()
	earlier := a.context
	if t.alone {
		earlier = nil
	}
	r := &attempt{Assistant: a, turn: t, base: len(earlier), verdict: t.verdict}
	t.Question, t.verdict = nil, nil
	if len(t.Transcript.Messages) <= 1 { // the model has not answered yet, and time may have passed
		t.Transcript.Messages = []agent.Message{{Role: agent.RoleUser, Text: a.prompt(t)}}
	}
	transcript := &agent.Transcript{Messages: slices.Concat(earlier, t.Transcript.Messages)}
	a.current = t
	a.changed()
	a.mu.Unlock()

	var err error
	if transcript.Text() == "" { // or a crash came between the answer and the turn's end
		transcript, err = (&agent.Agent{
			Model: r, Tools: r, System: a.system(), Approve: r.approve, Checkpoint: r.checkpoint,
			ContextTokens: a.opts.ContextTokens, TextCalls: a.opts.TextCalls,
		}).Continue(ctx, transcript, "")
	}
	return r.settle(ctx, transcript, err)
}

func (r *attempt) checkpoint(_ context.Context, transcript *agent.Transcript) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(transcript)
	return r.journal.flush()
}

func (r *attempt) note(transcript *agent.Transcript) {
	if earlier := transcript.Messages[:r.base]; r.base > 0 && lastSummary(earlier) != lastSummary(r.context) {
		r.context = slices.Clone(earlier)
		r.journal.put(contextKey, agent.Transcript{Messages: r.context})
	}
	own := slices.Clone(transcript.Messages[r.base:])
	for i := range own {
		m := &own[i]
		if m.Calls, m.Whole = slices.Clone(m.Calls), ""; m.Images != nil { // no picture of a screen or a room stays on disk
			m.Text, m.Images = m.Text+"\n[The image was not kept.]", nil
		}
	}
	r.turn.Transcript.Messages = own
	r.journal.put(r.turn.key(), r.turn)
}

// lastSummary returns the index of the message that carries a summary of all before it, or 0.
func lastSummary(messages []agent.Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Summary != "" {
			return i
		}
	}
	return 0
}

// settle ends the turn, or leaves it open for another attempt.
func (r *attempt) settle(ctx context.Context, transcript *agent.Transcript, err error) (suspended bool) {
	suspended = errors.Is(err, agent.ErrSuspended)
	waits := suspended || err != nil && (ctx.Err() != nil || errors.Is(err, errBudget))
	unfit := !waits && err != nil && (errors.Is(err, agent.ErrContextFull) || r.isRefused(ctx))
	ends := !waits && (err == nil || unfit || errors.Is(err, agent.ErrMaxSteps) || errors.Is(err, agent.ErrTruncated) ||
		r.modelErr == nil && errors.Is(err, context.DeadlineExceeded))

	r.mu.Lock()
	r.note(transcript)
	if r.current = nil; !suspended {
		r.turn.Question = nil
	}
	if ends {
		r.mu.Unlock()
		r.finish(errors.Unwrap(err), unfit)
		return false
	}
	defer r.mu.Unlock()
	if !waits {
		r.suffer(cmp.Or(r.modelErr, errors.Unwrap(err)))
	} else if suspended {
		r.outage = outage{}
	}
	_ = r.journal.flush() // the next attempt's checkpoint reports a failure
	r.changed()
	return suspended
}

// finish moves a turn into the past. An unfit one is kept from the model, which would refuse every request with it.
func (r *attempt) finish(failure error, unfit bool) {
	t := r.turn
	r.mu.Lock()
	done := r.describe(t)
	if done.Status = statusDone; failure != nil {
		done.Status, done.Error = statusFailed, failure.Error()
		r.alert("a turn ended without an answer: %w", failure)
	}
	r.open = slices.DeleteFunc(r.open, func(other *turn) bool { return other == t })
	r.past = append(r.past, pastTurn{Turn: done})
	r.guard.noteTurn(done, r.now())
	r.mu.Unlock()

	// Before the store knows of the end, so that a crash makes the assistant repeat itself rather than fall silent.
	if done.Text != "" {
		r.say(messageOf(done))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.journal.put(t.key(), nil)
	r.archive()
	if !unfit {
		r.weighContext(t)
		r.join(t.Transcript.Messages, failure)
	}
	if err := r.journal.flush(); err != nil {
		r.suffer(err)
	} else {
		r.outage = outage{}
	}
	r.opts.Logger.Info("the assistant's turn ends", "turn", t.ID, "status", done.Status, "calls", len(done.Calls), "tokens", done.Tokens)
	r.changed()
}

// join adds a turn's messages to the conversation, and lets go of those that a summary stands for.
func (a *Assistant) join(messages []agent.Message, failure error) {
	for _, m := range messages {
		if m.Role == agent.RoleTool {
			m.Text = shorten(m.Text, maxKeptResult)
		}
		a.context = append(a.context, m)
	}
	if last := messages[len(messages)-1]; last.Role != agent.RoleAssistant {
		a.context = append(a.context, agent.Message{Role: agent.RoleAssistant, Text: fmt.Sprintf("[This turn was stopped: %v.]", failure)})
	}
	// The request that came before a summary is sent along with it.
	for i := lastSummary(a.context) - 1; i > 0; i-- {
		if request := a.context[i]; request.Role == agent.RoleUser {
			request.Summary = ""
			a.context = slices.Concat([]agent.Message{request}, a.context[lastSummary(a.context):])
			break
		}
	}
	a.journal.put(contextKey, agent.Transcript{Messages: a.context})
	for _, other := range a.open { // a summary of theirs would hide this turn
		for i := range other.Transcript.Messages {
			if m := &other.Transcript.Messages[i]; m.Summary != "" {
				m.Summary = ""
				a.journal.put(other.key(), other)
			}
		}
	}
}
