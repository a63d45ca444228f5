package downstream

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// paramsHeader carries a request's params past the SDK, which would round their
// numbers and drop unknown fields. Headers are the only thing that it hands on
// from a transport to a handler. The hub sets it; a client's own is discarded.
const paramsHeader = "Mcpkit-Params"

// setUpSDK makes the one SDK server that all clients talk to. Its middleware
// answers from each client's view.
func (e *Endpoint) setUpSDK() {
	e.sdk = mcp.NewServer(e.cfg.Implementation, &mcp.ServerOptions{
		// All of them, since a server that needs one may be added at any time.
		Capabilities: &mcp.ServerCapabilities{
			Tools:       &mcp.ToolCapabilities{ListChanged: true},
			Prompts:     &mcp.PromptCapabilities{ListChanged: true},
			Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Completions: &mcp.CompletionCapabilities{},
			Logging:     &mcp.LoggingCapabilities{},
		},
		SubscribeHandler: func(ctx context.Context, req *mcp.SubscribeRequest) error {
			return clientOf(ctx).subscribe(ctx, req.Params.URI)
		},
		UnsubscribeHandler: func(ctx context.Context, req *mcp.UnsubscribeRequest) error {
			clientOf(ctx).unsubscribe(req.Params.URI)
			return nil
		},
	})
	e.sdk.AddReceivingMiddleware(e.receive)
	e.sdk.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		e.sender = next // the only way to send raw params
		return next
	})
}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

func (e *Endpoint) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		c, session := clientOf(ctx), req.GetSession().(*mcp.ServerSession)
		switch method {
		case protocol.Initialize:
			res, err := next(ctx, method, req)
			if err == nil {
				declared := paramsOf(req).Object("capabilities")
				c.mu.Lock()
				c.initialized = true
				c.capabilities = rawjson.Object{}.Set("sampling", declared.Get("sampling")).Set("elicitation", declared.Get("elicitation"))
				if c.onInitialize != nil {
					c.onInitialize(session.ID())
				}
				c.mu.Unlock()
				e.listen(c, session)
			}
			return res, err
		case protocol.Listen:
			e.listen(c, session)
		case protocol.SetLevel:
			c.mu.Lock()
			c.logLevel = paramsOf(req).String("level")
			c.mu.Unlock()
		case protocol.CallTool, protocol.GetPrompt, protocol.ReadResource, protocol.Complete,
			protocol.ListTools, protocol.ListPrompts, protocol.ListResources, protocol.ListTemplates:
			return e.serve(ctx, c, session, method, paramsOf(req))
		}
		return next(ctx, method, req)
	}
}

func (e *Endpoint) serve(ctx context.Context, c *client, session *mcp.ServerSession, method string, params rawjson.Object) (mcp.Result, error) {
	ctx, cancel := task.Either(ctx, c.ctx)
	defer cancel()
	result, err := c.serve(ctx, request{
		method: method, params: params,
		notify: func(ctx context.Context, method string, params json.RawMessage) {
			_, _ = e.send(ctx, session, method, params) // the result will fail to arrive too
		},
		ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			answer, err := e.send(ctx, session, method, params)
			if err != nil {
				return nil, err
			}
			return json.Marshal(answer)
		},
	})
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == jsonrpc.CodeMethodNotFound {
		return nil, verbatim{answer}
	}
	if err != nil {
		return nil, err
	}
	return &rawResult{data: result.JSON()}, nil
}

func (e *Endpoint) send(ctx context.Context, session *mcp.ServerSession, method string, params json.RawMessage) (mcp.Result, error) {
	if params == nil {
		params = json.RawMessage("{}")
	}
	return e.sender(ctx, method, &mcp.ServerRequest[*rawParams]{Session: session, Params: &rawParams{data: params}})
}

func paramsOf(req mcp.Request) rawjson.Object {
	if extra := req.GetExtra(); extra != nil && extra.Header.Get(paramsHeader) != "" {
		return rawjson.Split([]byte(extra.Header.Get(paramsHeader)))
	}
	data, _ := json.Marshal(req.GetParams()) // part of a batch, and just decoded from JSON
	return rawjson.Split(data)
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
