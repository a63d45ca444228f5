package mcpkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

// Errors that a call's error may wrap. A server's own refusal is a *jsonrpc.Error.
var (
	// ErrUnknownServer means that a view selects a server that is not there.
	ErrUnknownServer = rpc.ErrUnknownServer
	// ErrUnknownTool means that the name is not that of exactly one tool in the view.
	ErrUnknownTool = rpc.ErrUnknownTool
	// ErrNotSent means that the call did not run, and can be made again.
	ErrNotSent = upstream.ErrNotSent
	// ErrOutcomeUnknown means that the call may have run. It equals the errors
	// of that name in packages homeassistant and gametcp.
	ErrOutcomeUnknown = upstream.ErrOutcomeUnknown
)

const maxCalls = 4096 // in flight in one hub

// CallTool calls a tool by its exposed name, or by a bare name that is unique
// in the view. It has the signature of [mcp.ClientSession.CallTool].
func (v *View) CallTool(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	data, err := json.Marshal(params)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.CallTool: %w: %w", ErrNotSent, err)
	}
	res, err := v.call(ctx, rawjson.Split(data), nil)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.CallTool: %w", err)
	}
	return res.Decode()
}

// call is the one way to a tool. client is nil for callers that are not MCP
// clients; they may use bare names.
func (v *View) call(ctx context.Context, params rawjson.Object, client *rpc.Peer) (*Result, error) {
	name, args := params.String("name"), params.Get("arguments")
	switch rawjson.Kind(args) {
	case 0, 'n':
		args = json.RawMessage("{}")
	case '{':
	default:
		return nil, protocol.InvalidParams("the arguments of %.128q are not an object", name)
	}
	if v.search {
		return v.callSearchTool(ctx, name, params, rawjson.Split(args), client)
	}
	tool, err := v.resolve(ctx, name, client == nil)
	if err != nil {
		v.hub.log.Warn("tool call refused", "name", fmt.Sprintf("%.128s", name), "error", fmt.Sprintf("%.200s", err))
		return nil, err
	}
	if client == nil {
		client = &rpc.Peer{ID: new(int), Notify: func(context.Context, string, json.RawMessage) {}}
	}
	return v.hub.run(ctx, &Call{
		Server: tool.Source, Tool: tool, Arguments: args, tool: tool,
		request: rpc.Request{Method: protocol.CallTool, Params: params, Tool: tool.JSON, Peer: client},
	})
}

func (h *Hub) run(ctx context.Context, c *Call) (res *Result, err error) {
	start := time.Now()
	defer func() {
		h.inFlight.Add(-1)
		if p := recover(); p != nil {
			h.log.Error("middleware panicked", "panic", p, "stack", string(debug.Stack()))
			res, err = nil, fmt.Errorf("middleware panicked, %w: %v", ErrOutcomeUnknown, p)
		} else if res == nil && err == nil {
			err = fmt.Errorf("middleware returned no result, %w", ErrOutcomeUnknown)
		}
		h.record(ctx, c, res, err, time.Since(start))
	}()
	if h.inFlight.Add(1) > maxCalls {
		return nil, fmt.Errorf("%w: overloaded: %d calls are in flight", ErrNotSent, maxCalls)
	}
	return (*h.chain.Load())(ctx, c)
}

// forward ends the chain of middleware.
func (h *Hub) forward(ctx context.Context, c *Call) (*Result, error) {
	s := h.servers.Load().byName[c.tool.Source]
	if s == nil || s.up == nil || !s.cfg.allows(c.tool.Original) {
		return nil, fmt.Errorf("%w: %s was removed", ErrNotSent, c.tool.Name)
	}
	req := c.request
	if sent := req.Params.Get("arguments"); !bytes.Equal(sent, c.Arguments) {
		if _, err := rawjson.Parse(c.Arguments); err != nil {
			return nil, fmt.Errorf("%w: arguments from middleware: %w", ErrNotSent, err)
		}
	}
	// Set also drops repeated keys, so the server reads what the middleware read.
	req.Params = req.Params.Set("name", rawjson.Quote(c.tool.Original)).Set("arguments", c.Arguments)
	members, err := s.up.Do(ctx, &req)
	s.lastCall.Store(new(time.Now()))
	if err != nil {
		return nil, err
	}
	return &Result{members}, nil
}

// CallStatus sums up how a call ended: "ok", "error", "unknown" if it may or
// may not have run, or "input_required" if the client is to continue it.
func CallStatus(res *Result, err error) string {
	switch {
	case errors.Is(err, ErrOutcomeUnknown):
		return "unknown"
	case err != nil || res == nil || res.IsError():
		return "error"
	case res.members.String("resultType") == "input_required":
		return "input_required"
	}
	return "ok"
}
