package mcpkit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

var errCursor = protocol.InvalidParams("unknown cursor: the hub's lists have one page")

// Tools returns the view's tools with their servers, sorted by name. It first
// waits, for [Options.StartupWait] at most, for servers that were just added.
func (v *View) Tools(ctx context.Context) ([]*registry.Tool, error) {
	var snap *snapshot
	_, err := v.pass(ctx, &rpc.Request{Method: protocol.ListTools}, func(ctx context.Context, p *passage) (_ rawjson.Object, err error) {
		if err = p.allow(ctx); err == nil {
			snap, err = v.current(ctx)
		}
		return nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("mcpkit.Tools: %w", err)
	}
	return v.listed(snap), nil
}

// ListTools is [View.Tools] with the signature of [mcp.ClientSession.ListTools].
// All tools are on the first page. It leaves out those that only an MCP App's own page may call.
func (v *View) ListTools(ctx context.Context, params *mcp.ListToolsParams) (*mcp.ListToolsResult, error) {
	params = cmp.Or(params, new(mcp.ListToolsParams))
	if name, ok := strings.CutPrefix(params.Cursor, rpc.DescribeCursor); ok {
		tool, binding, err := v.bind(ctx, name, v.search)
		if err != nil {
			return nil, fmt.Errorf("mcpkit.Tools: %w", err)
		}
		return &mcp.ListToolsResult{Tools: []*mcp.Tool{tool.Decode()}, Meta: mcp.Meta{rpc.MetaBinding: binding}}, nil
	}
	tools, err := v.Tools(ctx)
	if err != nil {
		return nil, err
	}
	res := &mcp.ListToolsResult{Tools: make([]*mcp.Tool, 0, len(tools))}
	for _, t := range tools {
		if isFor(protocol.ForModel, t) {
			res.Tools = append(res.Tools, t.Decode())
		}
	}
	if params.Meta[rpc.MetaMode] != nil {
		res.Meta = mcp.Meta{rpc.MetaMode: v.mode(), rpc.MetaInstructions: v.instructions()}
	}
	return res, nil
}

func (v *View) mode() string {
	if v.search {
		return rpc.ModeSearch
	}
	return rpc.ModePlain
}

// listTools answers an MCP client.
func (p *passage) listTools(ctx context.Context) (rawjson.Object, error) {
	v, params := p.view, p.envelope.Params
	var tools json.RawMessage
	var meta rawjson.Object
	switch name, one := strings.CutPrefix(params.String("cursor"), rpc.DescribeCursor); {
	case one:
		tool, binding, err := p.describe(ctx, name, false)
		if err != nil {
			return nil, err
		}
		tools = rawjson.Array([]json.RawMessage{definition(tool, p.envelope.Peer.New)})
		meta = meta.Set(rpc.MetaBinding, rawjson.Quote(binding))
	case name != "":
		return nil, errCursor
	default:
		if err := p.allow(ctx); err != nil {
			return nil, err
		}
		snap, err := v.current(ctx)
		if err != nil {
			return nil, err
		}
		if tools = v.encode(snap, p.envelope.Peer); params.Object("_meta").Get(rpc.MetaMode) != nil {
			meta = meta.Set(rpc.MetaMode, rawjson.Quote(v.mode())).Set(rpc.MetaInstructions, rawjson.Quote(v.instructions()))
		}
	}
	return p.own(ctx, rawjson.Object{{Key: "tools", Value: tools}}.Set("_meta", meta.OrNil()))
}

func (p *passage) listCatalog(ctx context.Context, l upstream.List) (rawjson.Object, error) {
	if p.envelope.Params.String("cursor") != "" {
		return nil, errCursor
	}
	if err := p.allow(ctx); err != nil {
		return nil, err
	}
	result, err := p.view.listCatalog(ctx, l)
	if err != nil {
		return nil, err
	}
	return p.own(ctx, result)
}
