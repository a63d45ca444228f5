package mcpkit

import (
	"context"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
)

// subscribe asks the server of a resource for its updates, until release is called.
// They go on with any later server of the same name.
func (v *View) subscribe(ctx context.Context, uri string) (name string, release func(), err error) {
	err = v.withResource(ctx, uri, func(s *server) (err error) {
		name = s.cfg.Name
		release, err = s.up.Subscribe(ctx, uri)
		return err
	})
	return name, release, err
}

func (s *server) onResourceUpdated(uri string) {
	s.hub.announce(downstream.Notice{Method: protocol.ResourceUpdated, Server: s.cfg.Name, URI: uri}, func(*View, int64) bool { return true })
}
