package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// Defaults for the zero fields of an [Agent].
const (
	DefaultMaxSteps       = 20
	DefaultMaxResultBytes = 32 << 10
	DefaultTimeout        = 30 * time.Minute
	DefaultCallTimeout    = 10 * time.Minute
)

// Ways in which a run ends without a whole answer. Its transcript can be continued.
var (
	ErrMaxSteps  = errors.New("the model used all its steps without answering")
	ErrTruncated = errors.New("the answer was cut off at the model's token limit")
)

// An Agent is a model with tools. It holds no conversation, so one Agent can
// run many at once.
type Agent struct {
	Model Model
	// Tools are listed again before each turn of the model. Nil means none.
	Tools Tools
	// System is the system prompt. The instructions of the tools' servers follow it.
	System string
	// TextCalls is for models without native tool calls: the tools are described
	// in the system prompt, and calls are read from the reply's text.
	TextCalls bool

	// Approve, if set, is asked before each call, one at a time. An error stops
	// that call, and tells the model why. With the tools of a hub it is shown the
	// tool as it is at that moment, in search mode the real one, and the call is
	// refused if that tool or its server changes before it is sent.
	Approve func(ctx context.Context, call Call, tool *mcp.Tool) error
	// OnEvent, if set, is told of a run's progress, one event at a time.
	OnEvent func(Event)

	MaxSteps       int           // turns of the model in one run
	MaxResultBytes int           // of one result's text; the middle of a longer one is cut
	Timeout        time.Duration // of one run
	CallTimeout    time.Duration // of one call
}

// An Event is a step of a run. Exactly one field is set.
type Event struct {
	Text   string   `json:"text,omitempty"`   // more of the model's reply
	Call   *Call    `json:"call,omitempty"`   // a call, before its approval
	Result *Message `json:"result,omitempty"` // what came of a call
	Retry  string   `json:"retry,omitempty"`  // why the model is asked to write its call again
}

// Run starts a conversation. The transcript is never nil, even with an error.
func (a *Agent) Run(ctx context.Context, prompt string) (*Transcript, error) {
	return a.Continue(ctx, nil, prompt)
}

// Continue is [Agent.Run] for an earlier conversation, which it does not modify.
// With an empty prompt the model goes on from where a failed run stopped.
func (a *Agent) Continue(ctx context.Context, earlier *Transcript, prompt string) (*Transcript, error) {
	t := &Transcript{slices.Clone(cmp.Or(earlier, &Transcript{}).Messages)}
	if prompt != "" {
		t.Messages = append(t.Messages, Message{Role: RoleUser, Text: prompt})
	}
	if err := a.loop(ctx, t); err != nil {
		return t, fmt.Errorf("agent.Run: %w", err)
	}
	return t, nil
}

func (a *Agent) loop(ctx context.Context, t *Transcript) error {
	if a.Model == nil {
		return errors.New("the agent has no model")
	}
	if len(t.Messages) == 0 {
		return errors.New("the prompt is empty")
	}
	timeout := cmp.Or(a.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the run took over %v: %w", timeout, context.DeadlineExceeded))
	defer cancel()
	var unsure doubts
	for step := range cmp.Or(a.MaxSteps, DefaultMaxSteps) {
		offer, err := a.listTools(ctx)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if step == 0 {
			unsure = a.recallDoubts(ctx, offer, t.Messages)
		}
		reply, err := a.turn(ctx, t.Messages, offer)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if a.TextCalls && len(offer.tools) > 0 && len(reply.Calls) == 0 {
			if reply.Calls, err = parseCalls(reply.Text); err != nil {
				a.emit(Event{Retry: err.Error()})
				t.Messages = append(t.Messages, reply, Message{Role: RoleUser, Text: fmt.Sprintf(retryPrefix+"%v. Write the call again, as\n%s", err, callForm)})
				continue
			}
		}
		reply.Calls = storable(reply.Calls)
		t.Messages = append(t.Messages, reply)
		if len(reply.Calls) == 0 {
			if reply.Truncated {
				return ErrTruncated
			}
			return nil
		}
		t.Messages = append(t.Messages, a.dispatch(ctx, offer, reply.Calls, &unsure)...)
	}
	return cmp.Or(context.Cause(ctx), ErrMaxSteps)
}

func (a *Agent) turn(ctx context.Context, history []Message, o offer) (Message, error) {
	if ctx.Err() != nil {
		return Message{}, context.Cause(ctx)
	}
	req, system := &Request{Messages: slices.Clip(history), Tools: o.tools}, a.System
	if o.instructions != "" {
		system = strings.TrimSpace(system + "\n\nThe servers of your tools describe their use as follows.\n\n" + o.instructions)
	}
	if a.TextCalls {
		req.Messages, req.Tools = asText(history), nil
		system = strings.TrimSpace(system + "\n\n" + Prompt(o.tools))
	}
	if system != "" {
		req.Messages = slices.Concat([]Message{{Role: RoleSystem, Text: system}}, req.Messages)
	}
	streamed := false
	if a.OnEvent != nil {
		req.OnText = func(text string) {
			if text != "" {
				streamed = true
				a.emit(Event{Text: text})
			}
		}
	}
	reply, err := a.Model.Chat(ctx, req)
	if err == nil && !streamed && reply.Text != "" {
		a.emit(Event{Text: reply.Text})
	}
	reply.Role = RoleAssistant
	return reply, err
}

// storable gives each call an id of its own, and arguments that encode.
func storable(calls []Call) []Call {
	calls = slices.Clone(calls)
	seen := map[string]bool{"": true}
	for i := range calls {
		c := &calls[i]
		if seen[c.ID] {
			c.ID = rand.Text()[:9] // the only form that Mistral accepts
		}
		seen[c.ID] = true
		if len(c.Args) == 0 {
			c.Args = []byte("{}")
		} else if rawjson.Check(c.Args) != nil {
			c.Args = rawjson.Quote(string(c.Args))
		}
	}
	return calls
}

func (a *Agent) emit(e Event) {
	if a.OnEvent != nil {
		a.OnEvent(e)
	}
}
