package access

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// This file is for a caller that gets its approval before it makes the call, so that nothing waits inside the hub.

// Check says what the rules would do with a call, without making it. It returns an
// error if a rule denies the call, and otherwise whether a rule asks for approval.
func (g *Gate) Check(tool *registry.Tool, arguments json.RawMessage) (asks bool, _ error) {
	terms := g.policy.Load().termsOf(tool)
	if terms.deny.any(arguments) {
		return false, errDenied(tool)
	}
	return terms.ask.any(arguments), nil
}

func errDenied(tool *registry.Tool) error {
	return fmt.Errorf("%w: a rule denies this call of %s, so it was not sent", rpc.ErrForbidden, tool.Name)
}

// Ask puts a question of your own into the operator's queue, whatever the policy, and
// returns nil once it is approved. It uses the Name, Server, Caller, Arguments and
// Expires of call, and its ID if that is set. The question leaves the queue when ctx
// ends.
//
// Ask makes no call. If you then make one that a rule asks about, the operator is
// asked again.
func (g *Gate) Ask(ctx context.Context, call Approval) error {
	call.Kind = KindCall
	var timeout time.Duration
	if !call.Expires.IsZero() {
		if timeout = time.Until(call.Expires); timeout <= 0 {
			return errOf(expired)
		}
	}
	t := &ticket{Approval: call}
	if err := g.queue.add(t, timeout); err != nil {
		return err
	}
	select {
	case <-t.ended:
	case <-ctx.Done():
		g.queue.end(t, abandoned)
	}
	return errOf(t.verdict)
}
