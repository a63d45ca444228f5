package mcpkit

import (
	"context"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

var listMethods = map[string]upstream.List{
	protocol.ListPrompts: upstream.Prompts, protocol.ListResources: upstream.Resources, protocol.ListTemplates: upstream.Templates,
}

func (v *View) serve(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	switch req.Method {
	case protocol.CallTool:
		res, err := v.call(ctx, req.Params, req.Peer)
		if err != nil {
			return nil, err
		}
		return res.members, nil
	case protocol.GetPrompt:
		return v.getPrompt(ctx, req)
	case protocol.ReadResource:
		return v.readResource(ctx, req)
	case protocol.Complete:
		return v.complete(ctx, req)
	}
	if req.Params.String("cursor") != "" {
		return nil, protocol.InvalidParams("unknown cursor: the hub's lists have one page")
	}
	if l, ok := listMethods[req.Method]; ok {
		return v.listCatalog(ctx, l)
	}
	snap, err := v.current(ctx)
	if err != nil {
		return nil, err
	}
	return rawjson.Object{{Key: "tools", Value: v.encode(snap, req.Peer.New)}}, nil
}
