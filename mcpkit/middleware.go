package mcpkit

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Call is a call whose name has been resolved, and which its view allows.
// Middleware may replace its Arguments and Meta; it cannot redirect it.
type Call struct {
	Server string
	Tool   *registry.Tool
	// Arguments is a JSON object.
	Arguments json.RawMessage
	// ID is unique to the call, and is also its [Request.ID].
	ID string
	// Caller is who [auth.RequireBearerToken] has admitted, or nil.
	Caller *auth.TokenInfo
	// Meta is the request's _meta: a JSON object, or nil.
	Meta json.RawMessage

	passage  *passage
	server   *server
	tool     *registry.Tool
	bound    bool
	resolved time.Time
}

// A CallFunc runs a call. Its error reaches MCP clients as a tool error, unless
// it is a *jsonrpc.Error.
type CallFunc func(context.Context, *Call) (*Result, error)

// Middleware wraps calls, to approve, audit, limit or answer them. However long
// it takes, next runs the server and definition that it was shown, or fails with
// [ErrToolChanged]. An error without a call of next is [OutcomeRefused].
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

// Use adds middleware for all later calls. The first to be added runs first. Each is built once.
func (h *Hub) Use(middleware ...Middleware) {
	h.extending.Lock()
	defer h.extending.Unlock()
	for _, m := range middleware {
		tail := new(link)
		h.lastLink.next.Store(new(m(tail.call)))
		h.lastLink = tail
	}
}

// A link leads to the next middleware, or to the server while there is none.
type link struct{ next atomic.Pointer[CallFunc] }

func (l *link) call(ctx context.Context, c *Call) (*Result, error) {
	if next := l.next.Load(); next != nil {
		return (*next)(ctx, c)
	}
	return forward(ctx, c)
}

// runMiddleware takes a fault in middleware for an unknown outcome: it may have acted in the server's place.
func (h *Hub) runMiddleware(ctx context.Context, c *Call) (result rawjson.Object, err error) {
	p := c.passage
	defer func() {
		if reason := recover(); reason != nil {
			h.logPanic("middleware", reason)
			result, err = nil, fmt.Errorf("middleware panicked, %w: %v", ErrOutcomeUnknown, reason)
		}
	}()
	if h.firstLink.next.Load() != nil {
		ctx = rpc.WithRequest(ctx, p.envelope)
	}
	res, err := h.firstLink.call(ctx, c)
	switch p.logged = c.Arguments; {
	case err != nil:
		return nil, err
	case res == nil:
		return nil, fmt.Errorf("%w, %w", errNoResult, ErrOutcomeUnknown)
	}
	return res.members, nil
}
