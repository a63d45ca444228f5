package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// retryPrefix starts the message with which the loop asks for a call to be written again.
const retryPrefix = "No tool was run: "

var errRepeat = errors.New("the same call has just ended with its outcome unknown, so it could take effect twice; " +
	"check with a tool that only reads, or tell the user and let them decide")

// doubts are the calls whose outcome is unknown, since a person last spoke.
type doubts []*target

// forbid reports whether t repeats one of them, and could do harm by that.
func (d doubts) forbid(t *target) bool {
	if isReadOnly(t.tool) || t.tool.Annotations != nil && t.tool.Annotations.IdempotentHint {
		return false
	}
	return slices.ContainsFunc(d, func(earlier *target) bool {
		return earlier.tool.Name == t.tool.Name && schema.Equal(earlier.args, t.args)
	})
}

// recallDoubts finds those of a run that is taken up again.
func (a *Agent) recallDoubts(ctx context.Context, o offer, history []Message) (d doubts) {
	unknown := map[string]bool{} // by id, of the results since the last reply
	for _, m := range slices.Backward(history) {
		switch m.Role {
		case RoleUser:
			if isRequest(m) {
				return d
			}
		case RoleTool:
			unknown[m.CallID] = m.Outcome == rpc.Unknown
		case RoleAssistant:
			for _, call := range m.Calls {
				if !unknown[call.ID] {
					continue
				}
				t, err := a.resolve(ctx, o, call)
				if err != nil { // its tool may come back
					t = &target{tool: &mcp.Tool{Name: call.Name}, args: call.Args}
				}
				d = append(d, t)
			}
			clear(unknown)
		}
	}
	return d
}
