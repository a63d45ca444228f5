package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// Defaults for the zero fields of an [Agent].
const (
	DefaultMaxSteps       = 20
	DefaultMaxResultBytes = 32 << 10
	DefaultMaxTools       = 128 // what OpenAI takes
	DefaultTimeout        = 30 * time.Minute
	DefaultCallTimeout    = 10 * time.Minute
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
	// Elicit, if set, answers the questions that a hub's server asks during a
	// call, one at a time. A session has a handler of its own.
	Elicit func(ctx context.Context, call Call, question *mcp.ElicitParams) (*mcp.ElicitResult, error)
	// BeforeTurn, if set, may edit each request, also one for a summary. Its two
	// slices are copies, so the transcript stays as it is. An error ends the run.
	BeforeTurn func(context.Context, *Request) error
	// Checkpoint, if set, is to store the transcript, which it must not keep or
	// modify. It is called when that has grown, and before each call, which runs only
	// if it returns nil. An error ends the run.
	Checkpoint func(context.Context, *Transcript) error
	// OnEvent, if set, is told of a run's progress, one event at a time.
	OnEvent func(Event)

	MaxSteps       int           // turns of the model in one run
	MaxTokens      int           // of input and output in one run, after which no turn begins; zero is no limit
	MaxResultBytes int           // of one result's text; the middle of a longer one is cut
	Timeout        time.Duration // of one run, without its waits for Approve and Elicit
	CallTimeout    time.Duration // of one call, likewise

	// ContextTokens is the size of the model's context. Near it, older turns are
	// summarised. Without it, they are when the provider refuses a request.
	ContextTokens int
	// With more than MaxTools tools, or more than MaxToolBytes of definitions if that is
	// set, the model is offered a tool that searches them, and those that it has found.
	MaxTools, MaxToolBytes int
}

// An Event is a step of a run. Exactly one field is set.
type Event struct {
	Text   string   `json:"text,omitempty"`   // more of the model's reply
	Call   *Call    `json:"call,omitempty"`   // a call, before its approval
	Result *Message `json:"result,omitempty"` // what came of a call
	Retry  string   `json:"retry,omitempty"`  // why the model is asked again
	Usage  *Usage   `json:"usage,omitempty"`  // of one request, if the provider reports it
}

// Run starts a conversation. The transcript is never nil, even with an error.
func (a *Agent) Run(ctx context.Context, prompt string) (*Transcript, error) {
	return a.Continue(ctx, nil, prompt)
}

// Continue is [Agent.Run] for an earlier conversation, which it does not modify.
// With an empty prompt the model goes on from where a run stopped or was suspended.
// A call that had begun and has no result is closed with the outcome "unknown".
func (a *Agent) Continue(ctx context.Context, earlier *Transcript, prompt string) (*Transcript, error) {
	return a.ContinueWithImages(ctx, earlier, prompt)
}

// ContinueWithImages is [Agent.Continue] for a prompt with pictures. earlier may be nil.
func (a *Agent) ContinueWithImages(ctx context.Context, earlier *Transcript, prompt string, images ...Image) (*Transcript, error) {
	r := a.newRun(earlier)
	resumes := prompt == "" && len(images) == 0
	r.t.Messages = closeOpenCalls(r.t.Messages, resumes)
	if !resumes {
		r.t.Messages = append(r.t.Messages, Message{Role: RoleUser, Text: prompt, Images: slices.Clone(images)})
	}
	if err := r.loop(ctx); err != nil {
		return r.t, fmt.Errorf("agent.Run: %w", err)
	}
	return r.t, nil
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
		seen[c.ID], c.Pending, c.Shown = true, false, ""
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
