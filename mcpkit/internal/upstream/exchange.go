package upstream

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// An exchange is one request in flight. The connection's reader queues what
// arrives for it, and the caller's goroutine passes that on, so that a slow
// caller holds up nobody else and gets all its progress before its result.
type exchange struct {
	id     int64
	req    *rpc.Request
	header http.Header
	wake   chan struct{}

	mu      sync.Mutex
	queue   []wire.Message
	backlog int
	done    bool
	result  json.RawMessage
	err     error
}

func (x *exchange) push(m wire.Message) (queued bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.done || x.backlog > maxBacklog {
		return false
	}
	x.queue, x.backlog = append(x.queue, m), x.backlog+len(m.Params)+128
	signal(x.wake)
	return true
}

func (x *exchange) finish(result json.RawMessage, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.done {
		x.done, x.result, x.err = true, result, err
		signal(x.wake)
	}
}

func (x *exchange) fail(category, cause error) { x.finish(nil, failure{category, cause}) }

func (x *exchange) take() (queue []wire.Message, done bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	queue, x.queue, x.backlog = x.queue, nil, 0
	return queue, x.done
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
