package downstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

const maxClientCalls = 1024 // in flight

// A client is one MCP client of a view: a connection, an HTTP session, or a
// single request of the era without sessions.
type client struct {
	endpoint *Endpoint
	view     View
	ctx      context.Context // ends when the client is gone
	end      context.CancelFunc

	onInitialize func(sessionID string) // called with mu held, if set
	sse          *conn                  // of a legacy SSE client

	// Set once, when the client starts to listen for changes.
	join     sync.Once
	session  *mcp.ServerSession
	joinedAt int64

	mu            sync.Mutex
	initialized   bool
	capabilities  rawjson.Object // of an older client: those that the hub can relay
	logLevel      string
	calls         map[string]context.CancelCauseFunc // on the fast path, by request id
	subscriptions map[string][]subscription
	pending       map[Notice]bool // nil while nothing is being announced
}

type clientKey struct{}

// newClient returns a client, which the SDK's handlers find in its context.
func (e *Endpoint) newClient(ctx context.Context, v View) *client {
	c := &client{endpoint: e, view: v}
	c.ctx, c.end = task.Either(context.WithValue(ctx, clientKey{}, c), e.cfg.Context)
	return c
}

// A request is a client's request, by whichever path it came.
type request struct {
	method string
	params rawjson.Object
	notify func(ctx context.Context, method string, params json.RawMessage)
	ask    func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
}

// serve answers a valid request in the client's era. The SDK's path and the
// fast path both end here. Its error is always a *jsonrpc.Error.
func (c *client) serve(ctx context.Context, r request) (rawjson.Object, error) {
	peer := c.peer(r)
	result, err := c.view.Serve(ctx, &rpc.Request{Method: r.method, Params: r.params, Peer: peer})
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, e
	}
	switch {
	case errors.Is(err, rpc.ErrUnknownTool) || errors.Is(err, rpc.ErrUnknownServer):
		return nil, protocol.InvalidParams("%v", err)
	case err != nil && r.method == protocol.CallTool:
		result = rpc.ErrorResult(err)
	case err != nil:
		return nil, protocol.Errorf(jsonrpc.CodeInternalError, "%v", err)
	}
	if !peer.New {
		if content := result.Get("structuredContent"); content != nil && rawjson.Kind(content) != '{' {
			result = result.Without("structuredContent") // its schema was not listed either
			if len(rawjson.Items(result.Get("content"))) == 0 {
				result = result.Set("content", rpc.TextContent(string(content)))
			}
		}
		return result, nil
	}
	if result.Get("resultType") == nil {
		result = result.Set("resultType", json.RawMessage(`"complete"`))
		if cacheable := r.method != protocol.CallTool && r.method != protocol.GetPrompt && r.method != protocol.Complete; cacheable && result.Get("ttlMs") == nil {
			result = result.Set("ttlMs", json.RawMessage("0")).Set("cacheScope", json.RawMessage(`"private"`))
		}
	}
	return result.Set("_meta", result.Object("_meta").Set(mcp.MetaKeyServerInfo, c.endpoint.info).JSON()), nil
}

// peer describes the client to the server that a request goes to.
func (c *client) peer(r request) *rpc.Peer {
	peer := &rpc.Peer{ID: c, Notify: r.notify}
	if meta := r.params.Object("_meta"); protocol.IsNew(meta.String(mcp.MetaKeyProtocolVersion)) {
		peer.New, peer.Capabilities, peer.LogLevel = true, meta.Object(mcp.MetaKeyClientCapabilities), meta.String(mcp.MetaKeyLogLevel)
		return peer
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	peer.Capabilities, peer.LogLevel, peer.Ask = c.capabilities, c.logLevel, r.ask
	return peer
}

var (
	errCancelled        = fmt.Errorf("the client cancelled the request: %w", context.Canceled)
	errClientOverloaded = protocol.Errorf(jsonrpc.CodeInternalError, "not sent: overloaded: this client has %d requests in flight", maxClientCalls)
)

// begin enters a request in the table of calls in flight.
func (c *client) begin(ctx context.Context, id json.RawMessage) (_ context.Context, done func(), _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := idKey(id)
	if c.calls[key] != nil {
		return nil, nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "duplicate in-flight request ID %s", id)
	}
	if len(c.calls) >= maxClientCalls {
		return nil, nil, errClientOverloaded
	}
	if c.calls == nil {
		c.calls = map[string]context.CancelCauseFunc{}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	c.calls[key] = cancel
	return ctx, func() {
		cancel(nil)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, key)
	}, nil
}

// cancel acts on the params of a client's notifications/cancelled.
func (c *client) cancel(params json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.calls[idKey(rawjson.Split(params).Get("requestId"))]; cancel != nil {
		cancel(errCancelled)
	}
}

// idKey is the same for all spellings of an id.
func idKey(id json.RawMessage) string {
	if rawjson.Kind(id) == '"' {
		return `"` + rawjson.String(id)
	}
	if n, err := strconv.ParseFloat(string(id), 64); err == nil && bytes.ContainsAny(id, ".eE") {
		return strconv.FormatInt(int64(n), 10) // as the SDK reads it
	}
	return string(id)
}
