package downstream

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// A client is one MCP client of a view: a connection, an HTTP session, or a
// single request of the era without sessions.
type client struct {
	endpoint *Endpoint
	view     View
	ctx      context.Context // ends when the client is gone
	end      context.CancelFunc
	origin   any // see [rpc.Peer]

	onInitialize func(sessionID string) // called with mu held, if set
	sse          *conn                  // of a legacy SSE client

	// Set once, when the client starts to listen for changes.
	join     sync.Once
	session  *mcp.ServerSession
	joinedAt int64

	mu            sync.Mutex
	initialized   bool
	capabilities  rawjson.Object // of an older client: those that the hub can relay
	canBeAsked    bool
	logLevel      string
	tickets       map[string]*ticket // by idKey
	subscriptions map[string][]subscription
	pending       map[Notice]bool // nil while nothing is being announced
}

// newClient returns a client that ends with ctx at the latest. If it is to
// outlive one HTTP request, ctx must not have that request's values.
func (e *Endpoint) newClient(ctx context.Context, v View) *client {
	c := &client{endpoint: e, view: v, tickets: map[string]*ticket{}}
	c.ctx, c.end = task.Either(ctx, e.cfg.Context)
	c.origin = c
	return c
}

// serve answers a ticket in the client's era. The SDK's path and the fast path
// both end here, each with its ways to reach the client in peer.
func (c *client) serve(t *ticket, params rawjson.Object, peer *rpc.Peer) (rawjson.Object, *jsonrpc.Error) {
	c.describe(peer, params)
	peer.Gone = t.gone
	req := &rpc.Request{Method: t.method, Params: params, Peer: peer, Claim: t.claim}
	if t.method == protocol.CallTool && takesTask(req) {
		return c.callAsTask(t.ctx, req)
	}
	answer := c.view.Serve
	if isTaskMethod(t.method) {
		answer = c.serveTask
	}
	result, err := answer(t.ctx, req)
	return c.endpoint.finish(req, result, err)
}

// finish puts an answer into the form of its client's era.
func (e *Endpoint) finish(req *rpc.Request, result rawjson.Object, err error) (rawjson.Object, *jsonrpc.Error) {
	if err != nil {
		if _, coded := errors.AsType[*jsonrpc.Error](err); coded || req.Method != protocol.CallTool || errors.Is(err, rpc.ErrUnknownTool) || errors.Is(err, rpc.ErrUnknownServer) {
			return nil, rpc.ProtocolError(err)
		}
		result = rpc.ErrorResult(err)
	}
	if result == nil { // middleware's empty Result
		result = rawjson.Object{}
	}
	if !req.Peer.New {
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
		if cacheable := req.Method == protocol.ReadResource || strings.HasSuffix(req.Method, "/list"); cacheable && result.Get("ttlMs") == nil {
			result = result.Set("ttlMs", json.RawMessage("0")).Set("cacheScope", json.RawMessage(`"private"`))
		}
	}
	return result.Set("_meta", result.Object("_meta").Set(mcp.MetaKeyServerInfo, e.info).JSON()), nil
}

// describe fills in what the server that a request goes to must know of the client.
func (c *client) describe(peer *rpc.Peer, params rawjson.Object) {
	peer.ID, peer.Origin = c, c.origin
	if meta := params.Object("_meta"); protocol.IsNew(meta.String(mcp.MetaKeyProtocolVersion)) {
		peer.New, peer.Capabilities, peer.LogLevel = true, meta.Object(mcp.MetaKeyClientCapabilities), meta.String(mcp.MetaKeyLogLevel)
		peer.Ask = nil
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	peer.Capabilities, peer.LogLevel = c.capabilities, c.logLevel
}
