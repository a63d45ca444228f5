package upstream

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

const maxSubscriptions = 512 // resources on one server

// A subscription is shared by the clients that want one resource's updates, and
// is made again on each new session.
type subscription struct {
	users int
	ctx   context.Context
	end   context.CancelFunc
}

// Subscribe asks for updates of a resource until release is called.
func (s *Supervisor) Subscribe(ctx context.Context, uri string) (release func(), err error) {
	sess, err := s.session(ctx)
	if err != nil {
		return nil, redacted{s.Redact(err.Error()), err}
	}
	if !sess.capabilities.Object("resources").Bool("subscribe") {
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "server %q does not support subscriptions", s.cfg.Name)
	}
	s.mu.Lock()
	sub := s.subscriptions[uri]
	if sub == nil && len(s.subscriptions) < maxSubscriptions {
		sub = new(subscription)
		sub.ctx, sub.end = context.WithCancel(s.ctx)
		s.subscriptions[uri] = sub
	}
	if sub == nil {
		s.mu.Unlock()
		return nil, fmt.Errorf("server %q already has %d subscriptions", s.cfg.Name, maxSubscriptions)
	}
	sub.users++
	first := sub.users == 1
	s.mu.Unlock()
	release = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if sub.users--; sub.users == 0 {
			sub.end()
			delete(s.subscriptions, uri)
		}
	}
	if first {
		if err := sess.subscribe(sub.ctx, uri); err != nil {
			release()
			return nil, redacted{s.Redact(err.Error()), err}
		}
	}
	return release, nil
}

// subscribe holds a subscription on this session until wanted ends.
func (s *session) subscribe(wanted context.Context, uri string) error {
	request := func(method string) error {
		ctx, cancel := context.WithTimeout(s.ctx, sendTimeout)
		defer cancel()
		_, err := s.call(ctx, method, rawjson.Object{{Key: "uri", Value: rawjson.Quote(uri)}})
		return err
	}
	isNew := protocol.IsNew(s.version)
	if !isNew {
		if err := request(protocol.Subscribe); err != nil {
			return err
		}
	}
	s.tasks.Go(func() {
		ctx, cancel := context.WithCancel(wanted)
		defer cancel()
		defer context.AfterFunc(s.ctx, cancel)()
		if isNew {
			s.listen(ctx, rawjson.Object{{Key: "resourceSubscriptions", Value: fmt.Appendf(nil, "[%s]", rawjson.Quote(uri))}})
			return
		}
		<-ctx.Done()
		s.server.mu.Lock()
		renewed := s.server.subscriptions[uri] != nil
		s.server.mu.Unlock()
		if !renewed {
			_ = request(protocol.Unsubscribe) // at worst, updates come that nobody wants
		}
	})
	return nil
}
