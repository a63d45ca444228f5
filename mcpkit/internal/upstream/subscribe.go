package upstream

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const maxSubscriptions = 512 // resources on one server

// Subscriptions holds what clients have subscribed to, by the server's name. It
// outlives connections and supervisors: each new session of a name renews that
// name's. The zero value is ready to use.
type Subscriptions struct {
	mu       sync.Mutex
	byServer map[string]map[string]*subscription // then by URI
}

// A subscription is shared by the clients that want one resource's updates.
type subscription struct {
	server, uri string
	wanted      context.Context // ends with its last user
	end         context.CancelFunc

	users int                     // guarded by Subscriptions.mu
	on    atomic.Pointer[session] // where it has been made, or is being made
}

func (t *Subscriptions) join(server, uri string) (*subscription, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sub := t.byServer[server][uri]
	if sub == nil {
		if len(t.byServer[server]) == maxSubscriptions {
			return nil, fmt.Errorf("server %q already has %d subscriptions", server, maxSubscriptions)
		}
		if t.byServer == nil {
			t.byServer = map[string]map[string]*subscription{}
		}
		if t.byServer[server] == nil {
			t.byServer[server] = map[string]*subscription{}
		}
		sub = &subscription{server: server, uri: uri}
		sub.wanted, sub.end = context.WithCancel(context.Background())
		t.byServer[server][uri] = sub
	}
	sub.users++
	return sub, nil
}

func (t *Subscriptions) leave(sub *subscription) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if sub.users--; sub.users > 0 {
		return
	}
	sub.end()
	if delete(t.byServer[sub.server], sub.uri); len(t.byServer[sub.server]) == 0 {
		delete(t.byServer, sub.server)
	}
}

func (t *Subscriptions) has(server, uri string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byServer[server][uri] != nil
}

// renew makes a server's subscriptions on its new session, in the background.
func (t *Subscriptions) renew(sess *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, sub := range t.byServer[sess.server.cfg.Name] {
		sess.tasks.Go(func() { _ = sub.makeOn(sess) }) // the resource may be gone
	}
}

// makeOn subscribes once for each session. After a failure the next user tries again.
func (sub *subscription) makeOn(sess *session) error {
	if !sess.capabilities.Object("resources").Bool("subscribe") {
		return protocol.Errorf(jsonrpc.CodeMethodNotFound, "server %q does not support subscriptions", sub.server)
	}
	if sess.ctx.Err() != nil { // its successor may have renewed the rest already
		return failure{rpc.NotSent, context.Cause(sess.ctx)}
	}
	if sub.on.Swap(sess) == sess {
		return nil
	}
	err := sess.subscribe(sub.wanted, sub.uri)
	if err != nil {
		sub.on.CompareAndSwap(sess, nil)
	}
	return err
}

// Subscribe asks for updates of a resource until release is called.
func (s *Supervisor) Subscribe(ctx context.Context, uri string) (release func(), err error) {
	sess, err := s.session(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	sub, err := s.subscriptions.join(s.cfg.Name, uri)
	if err != nil {
		return nil, rpc.Fail(rpc.NotSent, err)
	}
	if err := sub.makeOn(sess); err != nil {
		s.subscriptions.leave(sub)
		return nil, s.explain(err)
	}
	return func() { s.subscriptions.leave(sub) }, nil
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
		if !s.server.subscriptions.has(s.server.cfg.Name, uri) { // or it is wanted again
			_ = request(protocol.Unsubscribe) // at worst, updates come that nobody wants
		}
	})
	return nil
}
