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

// Check says what the rules would do with a call: an error if one denies it, or else whether one asks.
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

// Ask puts a call into the queue, whatever the policy, and returns nil once the
// operator has approved it. It takes the ID, if that is set, and the name, server,
// caller, arguments and expiry from call. The call leaves the queue when ctx ends.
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
