package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// A call is in the transcript before it runs: first as pending, then, from just
// before it is sent, as open, and at last with its result.

// resultsAfter returns how many of the messages after the ith are its results.
func resultsAfter(history []Message, i int) (n int) {
	for i+n+1 < len(history) && history[i+n+1].Role == RoleTool {
		n++
	}
	return n
}

// unanswered returns the indexes of the ith message's calls that have no result.
func unanswered(history []Message, i int) (open []int) {
	answers := map[string]int{}
	for _, m := range history[i+1:][:resultsAfter(history, i)] {
		answers[m.CallID]++
	}
	for n, call := range history[i].Calls {
		if answers[call.ID]--; answers[call.ID] < 0 {
			open = append(open, n)
		}
	}
	return open
}

// closeOpenCalls gives a result to every call that lacks one, as providers demand.
// If the run resumes, it leaves those at the end of which none has begun.
func closeOpenCalls(history []Message, resumes bool) []Message {
	for i := 0; i < len(history); i++ {
		if len(history[i].Calls) == 0 {
			continue
		}
		calls, open, end := history[i].Calls, unanswered(history, i), i+1+resultsAfter(history, i)
		if open == nil || resumes && end == len(history) && !slices.ContainsFunc(open, func(n int) bool { return !calls[n].Pending }) {
			continue
		}
		calls = slices.Clone(calls)
		var results []Message
		for _, n := range open {
			m := Message{Text: "The program ended during the call, outcome unknown: it may have run.", IsError: true, Outcome: rpc.Unknown}
			if calls[n].Pending {
				m = notRun(rpc.Refused, errors.New("the run ended before the call began"))
			}
			m.Role, m.CallID, m.Name = RoleTool, calls[n].ID, calls[n].Name
			results, calls[n].Pending, calls[n].Shown = append(results, m), false, ""
		}
		history[i].Calls, history = calls, slices.Insert(history, end, results...)
	}
	return history
}

// resume stores how the run begins, and takes up the calls of one that was suspended.
func (r *run) resume(ctx context.Context) error {
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	at := len(r.t.Messages) - 1
	for at > 0 && r.t.Messages[at].Role == RoleTool {
		at--
	}
	if unanswered(r.t.Messages, at) == nil {
		return nil
	}
	o, err := r.listTools(ctx)
	if err != nil {
		return err
	}
	r.choose(&o, r.window())
	r.unsure = r.recallDoubts(ctx, o, r.t.Messages)
	r.t.Messages[at].Calls = slices.Clone(r.t.Messages[at].Calls) // they are the earlier transcript's
	return r.dispatch(ctx, o, at)
}

// begin runs the calls of the last message.
func (r *run) begin(ctx context.Context, o offer) error {
	at := len(r.t.Messages) - 1
	reply := &r.t.Messages[at]
	dropped := max(len(reply.Calls)-maxCalls, 0)
	reply.Calls = storable(reply.Calls[:len(reply.Calls)-max(dropped-1, 0)]) // one of those stays, to be told why
	for i := range reply.Calls {
		reply.Calls[i].Pending = true
	}
	o.dropped = dropped
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	return r.dispatch(ctx, o, at)
}
