package downstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// setUpSDK makes the one SDK server that all clients talk to. Its middleware
// answers from each client's view.
func (e *Endpoint) setUpSDK() {
	e.sdk = mcp.NewServer(e.cfg.Implementation, &mcp.ServerOptions{
		// All of them, since a server that needs one may be added at any time.
		Capabilities: &mcp.ServerCapabilities{
			Tools:        &mcp.ToolCapabilities{ListChanged: true},
			Prompts:      &mcp.PromptCapabilities{ListChanged: true},
			Resources:    &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Completions:  &mcp.CompletionCapabilities{},
			Logging:      &mcp.LoggingCapabilities{},
			Extensions:   map[string]any{protocol.ExtensionApps: struct{}{}},
			Experimental: map[string]any{protocol.MetaOutcome: struct{}{}},
		},
		SubscribeHandler: func(ctx context.Context, req *mcp.SubscribeRequest) error {
			return clientOf(ctx).subscribe(ctx.Value(ticketKey{}).(*ticket).ctx, req.Params.URI)
		},
		UnsubscribeHandler: func(ctx context.Context, req *mcp.UnsubscribeRequest) error {
			clientOf(ctx).unsubscribe(req.Params.URI)
			return nil
		},
	})
	for _, method := range taskMethods { // or the SDK refuses them ahead of the middleware, which answers
		_ = mcp.AddReceivingCustomMethod(e.sdk, method, func(context.Context, *mcp.ServerSession, *rawParams) (*rawResult, error) {
			return nil, rpc.ProtocolError(errInvalid)
		}) // it fails only for a method of the SDK's own
	}
	e.sdk.AddReceivingMiddleware(e.receive)
	e.sdk.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		e.sender = next // the only way to send raw params
		return next
	})
}

// The keys under which the SDK's handlers find their client, and a subscription its ticket.
type (
	clientKey struct{}
	ticketKey struct{}
)

func withClient(ctx context.Context, c *client) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

func (e *Endpoint) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if !req.GetID().IsValid() {
			return next(ctx, method, req)
		}
		c, session := clientOf(ctx), req.GetSession().(*mcp.ServerSession)
		t := c.ticket(encodeID(req.GetID()))
		if t == nil || t.method != method {
			return nil, rpc.ProtocolError(errInvalid)
		}
		params, ok := t.take()
		if !ok {
			return nil, rpc.ProtocolError(errInvalid)
		}
		defer t.done()
		if isServed(method) || isTaskMethod(method) {
			return e.serve(ctx, t, session, params)
		}
		if method == protocol.Listen {
			e.listen(c, session)
		}
		res, err := next(context.WithValue(ctx, ticketKey{}, t), method, req)
		switch {
		case err != nil:
		case method == protocol.Initialize:
			c.initialize(session.ID(), params)
			e.listen(c, session)
			return c.greet(t.ctx, res)
		case method == protocol.Discover:
			return c.greet(t.ctx, res)
		case method == protocol.SetLevel:
			c.mu.Lock()
			c.logLevel = fmt.Sprintf("%.32s", params.String("level"))
			c.mu.Unlock()
		}
		return res, err
	}
}

// serve answers a ticket. The SDK's context, sdk, is what ties messages to the request's stream.
func (e *Endpoint) serve(sdk context.Context, t *ticket, session *mcp.ServerSession, params rawjson.Object) (mcp.Result, error) {
	defer context.AfterFunc(sdk, func() { t.cancel(context.Cause(sdk)) })()
	result, failed := t.client.serve(t, params, &rpc.Peer{
		Notify: func(_ context.Context, method string, params json.RawMessage) {
			_, _ = e.send(sdk, session, method, params) // the result will fail to arrive too
		},
		Ask: func(asking context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			ask := func(stream context.Context) (mcp.Result, error) {
				ctx, cancel := task.Either(context.WithoutCancel(stream), asking)
				defer cancel()
				return e.send(ctx, session, method, params)
			}
			answer, err := ask(sdk)
			if errors.Is(err, errStreamClosed) { // the question was about another of the client's calls
				answer, err = ask(context.Background())
			}
			if err != nil {
				return nil, err
			}
			return json.Marshal(answer)
		},
	})
	switch {
	case failed == nil:
		return &rawResult{data: t.forSDK(result)}, nil
	case failed.Code == jsonrpc.CodeMethodNotFound:
		return nil, verbatim{failed}
	}
	return nil, failed
}

// errStreamClosed matches the SDK's error for a message that it could not send.
var errStreamClosed = &jsonrpc.Error{Code: protocol.CodeRejected}

func (e *Endpoint) send(ctx context.Context, session *mcp.ServerSession, method string, params json.RawMessage) (mcp.Result, error) {
	if params == nil {
		params = json.RawMessage("{}")
	}
	return e.sender(ctx, method, &mcp.ServerRequest[*rawParams]{Session: session, Params: &rawParams{data: params}})
}

// verbatim keeps the SDK from replacing the message of a "method not found". Its data is still lost.
type verbatim struct{ err *jsonrpc.Error }

func (v verbatim) Error() string      { return v.err.Message }
func (v verbatim) As(target any) bool { return errors.As(v.err, target) }

type rawParams struct {
	mcp.ParamsBase
	data json.RawMessage
}

func (p *rawParams) MarshalJSON() ([]byte, error) { return p.data, nil }

type rawResult struct {
	mcp.ResultBase
	data json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.data, nil }
