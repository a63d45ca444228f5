package mcpkit

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Call is a call whose name has been resolved, and which its view allows.
type Call struct {
	Server string
	Tool   *registry.Tool
	// Arguments is a JSON object. Middleware may replace it; it cannot redirect the call.
	Arguments json.RawMessage

	request rpc.Request
	tool    *registry.Tool
}

// A CallFunc runs a call. Its error reaches MCP clients as a tool error, unless
// it is a *jsonrpc.Error.
type CallFunc func(context.Context, *Call) (*Result, error)

// Middleware wraps calls, to approve, audit, limit or answer them.
type Middleware func(next CallFunc) CallFunc

// OnSuccess returns middleware that calls f after each call that succeeded.
func OnSuccess(f func(*Call)) Middleware {
	return func(next CallFunc) CallFunc {
		return func(ctx context.Context, c *Call) (*Result, error) {
			res, err := next(ctx, c)
			if CallStatus(res, err) == "ok" {
				f(c)
			}
			return res, err
		}
	}
}

// Use adds middleware for all later calls. The first to be added runs first.
func (h *Hub) Use(middleware ...Middleware) {
	h.changing.Lock()
	defer h.changing.Unlock()
	h.middleware = append(h.middleware, middleware...)
	chain := CallFunc(h.forward)
	for _, m := range slices.Backward(h.middleware) {
		chain = m(chain)
	}
	h.chain.Store(&chain)
}
