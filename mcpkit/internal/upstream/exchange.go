package upstream

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// An exchange is one request in flight. The connection's reader queues what
// arrives for it, and the caller's goroutine passes that on, so that a slow
// caller holds up nobody else and gets all its progress before its result.
type exchange struct {
	id     int64
	ctx    context.Context // the caller's
	req    *rpc.Request
	header http.Header
	wake   chan struct{}

	// Guarded by the session's mu.
	questions int  // how many of the server's were put to its client
	suspect   bool // it was in flight when an answer was lost

	mu      sync.Mutex
	queue   []wire.Message
	backlog int
	queued  *budget.Claim // covers the queue; nil while that is empty
	done    bool
	result  json.RawMessage
	err     error
}

// push queues a notification, unless the caller is too far behind or the hub has no room.
func (x *exchange) push(b *budget.Budget, m wire.Message) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.done || x.backlog > maxBacklog {
		return
	}
	if x.queued == nil {
		x.queued = b.ForRequest()
	}
	if size := len(m.Params) + 128; x.queued.Grow(x.ctx, size, 0) == nil {
		x.queue, x.backlog = append(x.queue, m), x.backlog+size
		signal(x.wake)
	}
}

// answer ends the exchange with a response, whose bytes pass from claim to the request's.
func (x *exchange) answer(result json.RawMessage, err error, claim *budget.Claim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.done {
		x.done, x.result, x.err = true, result, err
		x.req.Claim.Take(claim)
		signal(x.wake)
	}
}

func (x *exchange) finish(err error) { x.answer(nil, err, nil) }

// take empties the queue. The caller releases the claim once it has passed that on.
func (x *exchange) take() (queue []wire.Message, claim *budget.Claim, done bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	queue, claim = x.queue, x.queued
	x.queue, x.queued, x.backlog = nil, nil, 0
	return queue, claim, x.done
}

func (x *exchange) finished() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.done
}

func (x *exchange) answered() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.result != nil
}

// waits reports whether x is a client's request that has no answer yet.
func (x *exchange) waits() bool { return x.req.Peer != nil && !x.finished() }
