package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

// placeholder is on the server but never listed. The SDK declares the tools
// capability only while it has a tool, and a client that joins without that
// capability is never notified. Adding it again makes the SDK notify.
var placeholder = &mcp.Tool{Name: "go-mcpkit.placeholder", InputSchema: json.RawMessage(`{"type":"object"}`)}

// AddTools serves the registry's tools on server, beside the server's own, and
// keeps them current: each change is one notification, and no client reads half
// of one. A tool replaces one of the server's own that has the same name, so
// give a source that you do not control a prefix.
func (r *Registry) AddTools(server *mcp.Server) {
	m := &mirror{server: server, log: r.opts.Logger}
	server.AddReceivingMiddleware(m.receive)
	server.AddSendingMiddleware(m.send)
	r.publishing.Lock()
	defer r.publishing.Unlock()
	r.mirrors = append(r.mirrors, m)
	m.update(Change{Added: r.Tools()})
}

// A mirror keeps one server's tools equal to the registry's.
type mirror struct {
	server   *mcp.Server
	log      *slog.Logger
	listing  sync.RWMutex
	updating atomic.Bool
}

func (m *mirror) update(c Change) {
	m.listing.Lock()
	defer m.listing.Unlock()
	m.updating.Store(true)
	for _, t := range c.Removed {
		m.server.RemoveTools(t.Name)
	}
	for _, t := range slices.Concat(c.Added, c.Changed) {
		m.add(t)
	}
	m.updating.Store(false)
	m.server.AddTool(placeholder, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, protocol.InvalidParams("unknown tool %q", placeholder.Name)
	})
}

func (m *mirror) add(t *Tool) {
	defer func() {
		if reason := recover(); reason != nil { // how the SDK refuses a definition
			m.server.RemoveTools(t.Name)
			m.log.Warn("left out a tool", "tool", t.Name, "source", t.Source, "reason", reason)
		}
	}()
	m.server.AddTool(t.Decode(), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		res, err := t.call(ctx, req.Params.Arguments)
		if err != nil {
			res = protocol.ErrorResult(err)
		}
		return res, nil
	})
}

func (t *Tool) call(ctx context.Context, args json.RawMessage) (_ *mcp.CallToolResult, err error) {
	if t.owner.opts.Call == nil {
		return nil, fmt.Errorf("source %q has no way to run %s", t.Source, t.Name)
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s panicked, %w: %v", t.Name, protocol.ErrOutcomeUnknown, p)
		}
	}()
	return t.owner.opts.Call(ctx, t.Original, args)
}

func (m *mirror) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method != protocol.ListTools {
			return next(ctx, method, req)
		}
		m.listing.RLock()
		defer m.listing.RUnlock()
		res, err := next(ctx, method, req)
		if list, ok := res.(*mcp.ListToolsResult); ok && list != nil {
			list.Tools = slices.DeleteFunc(list.Tools, func(t *mcp.Tool) bool { return t == placeholder })
		}
		return res, err
	}
}

func (m *mirror) send(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		params, ok := req.GetParams().(*mcp.ToolListChangedParams)
		if !ok {
			return next(ctx, method, req)
		}
		if m.updating.Load() {
			return nil, nil // the update ends with a notification of its own
		}
		settled := &mcp.ToolListChangedParams{Meta: mcp.Meta{protocol.MetaSettled: true}}
		if params != nil {
			maps.Copy(settled.Meta, params.Meta)
		}
		return next(ctx, method, &mcp.ServerRequest[*mcp.ToolListChangedParams]{Session: req.GetSession().(*mcp.ServerSession), Params: settled})
	}
}
