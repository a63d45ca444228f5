package mcpkit

import (
	"context"
	"encoding/json"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// A servedView is a [View] as package downstream sees it.
type servedView struct{ *View }

func (v servedView) Key() string  { return v.key }
func (v servedView) Check() error { return v.check() }

func (v servedView) Serve(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	return v.serve(ctx, req)
}

func (v servedView) Subscribe(ctx context.Context, req *rpc.Request) (name string, release func(), err error) {
	_, err = v.pass(ctx, req, func(ctx context.Context, p *passage) (_ rawjson.Object, err error) {
		release, err = p.subscribe(ctx)
		name = p.Server
		return nil, err
	})
	return name, release, err
}

func (v servedView) Definition(name string) json.RawMessage {
	if tool := v.hub.registry.Lookup(name); tool != nil && !v.search && v.shows(tool) {
		return tool.JSON
	}
	return nil
}

// announce tells the listening clients of a change, if it concerns their view.
// joinedAt is when one began to listen, by the hub's clock.
func (h *Hub) announce(n downstream.Notice, concerns func(v *View, joinedAt int64) bool) {
	h.endpoint.Announce(n, func(v downstream.View, joinedAt int64) bool { return concerns(v.(servedView).View, joinedAt) })
}
