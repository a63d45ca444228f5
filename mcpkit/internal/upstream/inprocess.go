package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// sdkCopies is how many copies the SDK keeps of a request that it handles, or sends to a client.
const sdkCopies = 3

type sessionKey struct{}

func openInProcess(s *session) error {
	near, far := net.Pipe()
	// The server's session ends with the pipe, which cancels its handlers.
	ctx := context.WithValue(s.server.ctx, sessionKey{}, s)
	if _, err := s.server.cfg.Server.Connect(ctx, &mcp.IOTransport{Reader: far, Writer: far, MaxLineLength: wire.MaxMessage}, nil); err != nil {
		return err
	}
	startPipe(s, near)
	return nil
}

// claimCopies counts what an in-process server will make of a request.
func (s *session) claimCopies(ctx context.Context, req *rpc.Request) error {
	if s.kind != InProcess {
		return nil
	}
	copies := s.server.cfg.Budget.ForResult()
	if err := copies.Grow(ctx, sdkCopies*req.Params.Size(), ownWait); err != nil {
		return rpc.NoRoom(err)
	}
	req.Claim.Take(copies)
	return nil
}

// Bridge returns the middleware that an in-process server needs. It carries
// across the pipe what JSON cannot: the request's context and caller one way,
// and a handler's typed error or panic the other.
func Bridge(onPanic func(any)) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (res mcp.Result, err error) {
			if s, ok := ctx.Value(sessionKey{}).(*session); ok && req.GetID().IsValid() {
				x := s.find(fmt.Append(nil, req.GetID().Raw()))
				if x == nil { // it must not run as if it had no caller
					return nil, errors.New("the request was abandoned")
				}
				if x.req.Peer != nil {
					ctx = task.WithValues(ctx, x.ctx)
					setCaller(req, auth.TokenInfoFromContext(ctx))
				}
			}
			defer func() {
				if p := recover(); p != nil {
					onPanic(p)
					err = fmt.Errorf("the handler panicked, %w: %v", rpc.ErrOutcomeUnknown, p)
				}
				res, err = markOutcome(method, res, err)
			}()
			return next(ctx, method, req)
		}
	}
}

// setCaller puts the caller where a handler behind the SDK's own HTTP server finds it.
func setCaller(req mcp.Request, caller *auth.TokenInfo) {
	if caller == nil {
		return
	}
	extra := &mcp.RequestExtra{TokenInfo: caller}
	switch req := req.(type) {
	case *mcp.CallToolRequest:
		req.Extra = extra
	case *mcp.GetPromptRequest:
		req.Extra = extra
	case *mcp.ReadResourceRequest:
		req.Extra = extra
	case *mcp.CompleteRequest:
		req.Extra = extra
	}
}

// markOutcome passes on a handler's [rpc.ErrOutcomeUnknown]. Another call's "not
// sent" is not passed on: that may be about the second of two things that it did.
func markOutcome(method string, res mcp.Result, err error) (mcp.Result, error) {
	result, _ := res.(*mcp.CallToolResult)
	var outcome rpc.Outcome
	switch {
	case errors.Is(err, rpc.ErrOutcomeUnknown) && method == protocol.CallTool:
		return protocol.ErrorResult(err), nil
	case errors.Is(err, rpc.ErrOutcomeUnknown):
		return nil, rpc.ProtocolError(err)
	case result == nil:
		return res, err
	case errors.Is(result.GetError(), rpc.ErrOutcomeUnknown):
		outcome = rpc.Unknown
	case protocol.IsHearsay(result) && rpc.DidNotRun(rpc.OfResult(result, nil)):
		outcome = rpc.Error
	default:
		return res, err
	}
	marked := *result
	protocol.Mark(&marked, string(outcome))
	return &marked, err
}
