package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

const (
	maxEmptyReplies = 2 // in a row, that are asked again
	maxRefits       = 8 // of one turn's request
)

// A run is the state of one call of [Agent.Continue] or [Agent.Dispatch].
type run struct {
	*Agent
	t      *Transcript
	clock  *clock
	unsure doubts
	used   Usage
	asking sync.Mutex // a person gets one question at a time
	limits
}

func (a *Agent) newRun(earlier *Transcript) *run {
	return &run{Agent: a, t: &Transcript{slices.Clone(cmp.Or(earlier, &Transcript{}).Messages)}, limits: limits{
		tokens: a.ContextTokens, tools: cmp.Or(a.MaxTools, DefaultMaxTools), resultBytes: cmp.Or(a.MaxResultBytes, DefaultMaxResultBytes), density: 1,
	}}
}

func (r *run) loop(ctx context.Context) error {
	if r.Model == nil {
		return errors.New("the agent has no model")
	}
	if len(r.t.Messages) == 0 {
		return errors.New("the prompt is empty")
	}
	timeout := cmp.Or(r.Timeout, DefaultTimeout)
	ctx, r.clock = withClock(ctx, timeout, fmt.Errorf("the run took over %v: %w", timeout, context.DeadlineExceeded))
	defer r.clock.stop()
	if err := r.steps(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (r *run) steps(ctx context.Context) error {
	if err := r.resume(ctx); err != nil {
		return err
	}
	empty := 0
	for step := range cmp.Or(r.MaxSteps, DefaultMaxSteps) {
		o, err := r.listTools(ctx)
		if err != nil {
			return err
		}
		if step == 0 {
			r.unsure = r.recallDoubts(ctx, o, r.t.Messages)
		}
		reply, err := r.turn(ctx, &o)
		if err != nil {
			return err
		}
		if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 && !reply.Truncated {
			if empty++; empty > maxEmptyReplies {
				r.t.Messages[len(r.t.Messages)-1].Usage.add(reply.Usage)
				return fmt.Errorf("the model gave %d empty replies in a row", empty)
			}
			// The reply is not kept, since providers would refuse it.
			if err := r.askAgain(ctx, "the reply was empty", "Answer, or call a tool.", reply.Usage); err != nil {
				return err
			}
			continue
		}
		empty = 0
		broken := r.readWrittenCalls(&reply, o)
		if r.t.Messages = append(r.t.Messages, reply); broken != nil {
			if err := r.askAgain(ctx, broken.Error(), r.howToCall(o), Usage{}); err != nil {
				return err
			}
			continue
		}
		if len(reply.Calls) == 0 {
			if err := r.checkpoint(ctx); err != nil || !reply.Truncated {
				return err
			}
			return ErrTruncated
		}
		if err := r.begin(ctx, o); err != nil {
			return err
		}
	}
	return ErrMaxSteps
}

func (r *run) howToCall(o offer) string {
	if o.mayNotCall {
		return "Answer with what you know."
	}
	if r.TextCalls {
		return "Write the call again, as\n" + callForm
	}
	return "To call a tool, make a tool call with no text around it. To show one, say that it is an example, and put it into a code fence."
}

func (r *run) askAgain(ctx context.Context, why, remedy string, usage Usage) error {
	r.emit(Event{Retry: why})
	r.t.Messages = append(r.t.Messages, Message{Role: RoleUser, Text: retryPrefix + why + ". " + remedy, Usage: usage})
	return r.checkpoint(ctx)
}

// turn gets the model's next message, and makes the request smaller for as long as that is what is wrong with it.
func (r *run) turn(ctx context.Context, o *offer) (Message, error) {
	var refusal error // the first that images were blamed for, perhaps wrongly
	for refits := 0; ; refits++ {
		req, err := r.fit(ctx, o)
		if err != nil {
			return Message{}, err
		}
		size, streamed := estimate(req), false
		if r.OnEvent != nil {
			req.OnRetry = func(why string) { r.emit(Event{Retry: why}) }
			req.OnText = func(text string) {
				if text != "" {
					streamed = true
					r.emit(Event{Text: text})
				}
			}
		}
		reply, err := r.chat(ctx, req)
		switch {
		case err == nil:
			if !streamed && reply.Text != "" {
				r.emit(Event{Text: reply.Text})
			}
			r.calibrate(size, reply.Usage)
			r.spend(reply.Usage)
			o.mayNotCall, o.wantsJSON = req.ToolChoice == "none", req.Schema != nil
			return reply, nil
		case streamed || refits == maxRefits:
		case refusesTools(err) && len(o.shown) > minTools:
			r.tools = max(len(o.shown)/2, minTools)
			continue
		case errors.Is(err, ErrContextFull):
			if r.overflowed(size) {
				continue
			}
		case !r.blind && hasImages(req.Messages) && mayRefuseImages(err):
			r.blind, refusal = true, err
			continue
		}
		return Message{}, cmp.Or(refusal, err)
	}
}

// chat sends one request, within the run's budget.
func (r *run) chat(ctx context.Context, req *Request) (Message, error) {
	if ctx.Err() != nil {
		return Message{}, context.Cause(ctx)
	}
	if spent := r.used.Input + r.used.Output; r.MaxTokens > 0 && spent >= r.MaxTokens {
		return Message{}, fmt.Errorf("%w: %d of %d", ErrMaxTokens, spent, r.MaxTokens)
	}
	if r.BeforeTurn != nil {
		if err := r.BeforeTurn(ctx, req); err != nil {
			return Message{}, err
		}
	}
	reply, err := r.Model.Chat(ctx, req)
	if reply.Role = RoleAssistant; err == nil && reply.Usage == (Usage{}) { // or the budget would never run out
		r.used.add(Usage{Input: estimate(req), Output: tokensOf(reply)})
	}
	return reply, err
}

func (r *run) spend(usage Usage) {
	if usage != (Usage{}) {
		r.used.add(usage)
		r.emit(Event{Usage: &usage})
	}
}

// checkpoint stores the transcript, also when the run has just been stopped.
func (r *run) checkpoint(ctx context.Context) error {
	if r.Checkpoint == nil {
		return nil
	}
	if err := r.Checkpoint(context.WithoutCancel(ctx), r.t); err != nil {
		return fmt.Errorf("the checkpoint failed: %w", err)
	}
	return nil
}
