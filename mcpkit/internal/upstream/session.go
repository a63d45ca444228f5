package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	maxShare    = 1024         // requests of one client in flight at one server
	maxInFlight = 2 * maxShare // requests of all clients
	smallShare  = 16           // only clients with fewer get the last quarter
	maxBacklog  = 8 << 20      // bytes of notifications that wait for one slow caller
	sendTimeout = 5 * time.Second
	// firstID keeps clear of the ids of the server's own requests, whose answers it may log where it writes.
	firstID = 1_000_000
	// lingerTime is how long a cancelled call still counts as in flight, because
	// its handler may yet send something that is not meant for anyone else.
	lingerTime = 5 * time.Second
)

// A transport moves messages. It hands what it receives to [session.receive].
type transport interface {
	// send sends a message that expects no response.
	send(ctx context.Context, m wire.Message) error
	// start sends a request. Whatever becomes of it, x is finished, unless ctx ends.
	start(ctx context.Context, m wire.Message, x *exchange)
	close()
}

// A session is one connection to a server.
type session struct {
	server    *Supervisor
	transport transport
	kind      string
	ctx       context.Context // ends when the connection does
	end       context.CancelCauseFunc
	tasks     task.Group

	postURL        atomic.Pointer[string] // where redirects last took a POST
	lastWasRequest atomic.Bool            // of the messages that were sent

	// Set by the handshake.
	version      string
	capabilities rawjson.Object
	instructions string

	stale   [numLists]chan struct{} // signalled when a list should be read again
	reading [numLists]chan struct{} // held while it is read, so that readings apply in order
	// How many changes of its tools the server has announced, and how many have been read.
	announced, caughtUp atomic.Int64
	listening           atomic.Bool // a stream that announces list changes is open

	mu          sync.Mutex
	lastID      int64
	pending     map[int64]*exchange
	shares      map[any]int            // how many of those each account has
	questions   map[*openQuestion]bool // the server's requests that are owed a response
	lostAnswers int                    // that named no request, and are not accounted for
	lostCause   error
	logLevel    string // the last one set on an older server
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// roundTrip sends one request and relays what comes with it until it is answered.
func (s *session) roundTrip(ctx context.Context, req *rpc.Request) (json.RawMessage, error) {
	if ctx.Err() != nil {
		return nil, failure{rpc.NotSent, context.Cause(ctx)}
	}
	x := &exchange{ctx: ctx, req: req, wake: make(chan struct{}, 1)}
	if err := s.register(x); err != nil {
		return nil, err
	}
	m := s.encode(x)
	s.lastWasRequest.Store(true)
	s.transport.start(ctx, m, x)
	for {
		select {
		case <-x.wake:
		case <-ctx.Done():
			if !x.finished() {
				s.abandon(x, m.ID, context.Cause(ctx))
				return nil, failure{rpc.Unknown, context.Cause(ctx)}
			}
		}
		queue, claim, done := x.take()
		for _, m := range queue {
			req.Peer.Notify(ctx, m.Method, m.Params)
		}
		if claim.Release(); done {
			s.unregister(x)
			return x.result, x.err
		}
	}
}

// call makes a request of the hub's own.
func (s *session) call(ctx context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return s.roundTrip(ctx, &rpc.Request{Method: method, Params: params})
}

func (s *session) register(x *exchange) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return sessionLost(context.Cause(s.ctx))
	}
	if x.req.Peer != nil {
		account := x.req.Account()
		if s.shares[account] >= maxShare {
			return failure{rpc.NotSent, fmt.Errorf("overloaded: this client has %d requests in flight there", maxShare)}
		}
		if free := maxInFlight - len(s.pending); free <= 0 || free <= maxInFlight/4 && s.shares[account] >= smallShare {
			return failure{rpc.NotSent, fmt.Errorf("overloaded: %d requests are in flight there", len(s.pending))}
		}
		s.shares[account]++
	}
	s.lastID++
	x.id = s.lastID
	s.pending[x.id] = x
	return nil
}

func (s *session) unregister(x *exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[x.id] == nil {
		return
	}
	if delete(s.pending, x.id); x.req.Peer == nil {
		return
	}
	account := x.req.Account()
	if s.shares[account]--; s.shares[account] == 0 {
		delete(s.shares, account)
	}
	if x.suspect && s.lostAnswers > 0 {
		s.failSuspects()
	}
	s.withdrawQuestions()
}

// find returns the exchange for a response's id or a progress token.
func (s *session) find(id json.RawMessage) *exchange {
	n, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(id), `"`), ".0"), 10, 64) // some servers echo it as a string or a float
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending[n]
}

// abandon tells the server that nobody waits for x any more.
func (s *session) abandon(x *exchange, id json.RawMessage, reason error) {
	x.finish(reason)
	_, unsent, _ := x.take()
	unsent.Release()
	// What lingers must not keep the request's bytes, which are no longer counted.
	ghost := &exchange{id: x.id, ctx: x.ctx, done: true, req: &rpc.Request{Method: x.req.Method, User: x.req.User}}
	if peer := x.req.Peer; peer != nil {
		ghost.req.Peer = &rpc.Peer{ID: peer.ID, Origin: peer.Origin}
	}
	s.mu.Lock()
	if s.pending[x.id] != nil {
		s.pending[x.id] = ghost
	}
	if x.suspect && s.lostAnswers > 0 { // the lost answer may have been its own
		s.lostAnswers--
	}
	s.withdrawQuestions()
	s.mu.Unlock()
	handshake := x.req.Method == protocol.Initialize || x.req.Method == protocol.Discover
	if handshake || s.kind == HTTP && protocol.IsNew(s.version) { // there, closing the stream says it
		s.unregister(ghost)
		return
	}
	s.tasks.Go(func() {
		defer s.unregister(ghost)
		params := rawjson.Object{{Key: "requestId", Value: id}, {Key: "reason", Value: rawjson.Quote(reason.Error())}}
		_ = s.send(ghost.ctx, wire.Message{Method: protocol.Cancelled, Members: params}) // cancellation is best effort
		sleep(s.ctx, lingerTime)
	})
}

// send sends a message that expects no response, with the values of from.
func (s *session) send(from context.Context, m wire.Message) error {
	ctx, cancel := context.WithTimeout(task.WithValues(s.ctx, from), sendTimeout)
	defer cancel()
	s.lastWasRequest.Store(false)
	return s.transport.send(ctx, m)
}

// lose ends a session whose responses all come over the one connection that just broke.
func (s *session) lose(cause error) {
	s.end(cause)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, x := range s.pending {
		x.finish(failure{rpc.Unknown, context.Cause(s.ctx)})
	}
}

func (s *session) close(cause error) {
	s.end(cause)
	if s.transport != nil {
		s.transport.close()
	}
	s.tasks.Wait()
}

// sleep waits for d, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration) bool {
	t := time.NewTimer(d)
	defer t.Stop()
	select {
	case <-t.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
