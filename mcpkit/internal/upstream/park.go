package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// A new-era client cannot be sent a request. When an older server asks it for
// input, the call is parked: it stays in flight, the client gets an
// input_required result, and its retry delivers the answer. The server's
// timeout and its limit on calls in flight bound what is parked.

const keepEnded = time.Minute

var errNotParked = errors.New("requestState is not that of a waiting call: it has expired, or its server was replaced")

func (s *session) mustPark(req *rpc.Request) bool {
	c := req.Peer
	if !c.New || req.Target() == "" {
		return false
	}
	canAnswer := c.Capabilities.Get(elicitation) != nil || c.Capabilities.Get(sampling) != nil
	if protocol.IsNew(s.version) { // the hub has to answer some of the questions, or to follow a task that asks
		return s.server.cfg.Roots != nil || canAnswer && c.Task == nil && s.makesTasks()
	}
	return canAnswer
}

type parking struct {
	prefix string // of its requestState values: the hub's own, since the server may be a hub too

	mu      sync.Mutex
	flights map[string]*flight // by requestState
}

// A flight is a call that may outlive the client's request.
type flight struct {
	request   *rpc.Request // as it was sent; its claim is the flight's own
	cancel    context.CancelCauseFunc
	questions chan *question
	done      chan struct{}
	result    rawjson.Object
	err       error
	collected chan struct{} // closed when the client has the result, or has had its time to fetch it
	asking    atomic.Int32
	collect   sync.Once
	open      *question // the one that the client was last given

	mu     sync.Mutex
	notify func(method string, params json.RawMessage) // of the request that is waiting, if any
}

type question struct {
	request json.RawMessage
	answer  chan json.RawMessage
}

func (p *parking) start(ctx context.Context, s *session, req *rpc.Request) (rawjson.Object, error) {
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	client, inner := *req.Peer, *req
	f := &flight{request: &inner, cancel: cancel, questions: make(chan *question), done: make(chan struct{}), collected: make(chan struct{})}
	client.Ask, client.Notify, inner.Peer, inner.Claim = f.ask, f.pass, &client, s.server.cfg.Budget.ForResult()
	inner.Claim.Take(req.Claim)
	return p.wait(ctx, f, req, func() {
		started := s.server.tasks.Go(func() {
			defer cancel(nil)
			f.result, f.err = s.do(running, &inner)
			close(f.done)
			p.expire(s.server, f)
		})
		if !started {
			f.err = failure{rpc.NotSent, errClosed}
			close(f.done)
		}
	})
}

// resume continues a parked call, if req is the retry of one.
func (p *parking) resume(ctx context.Context, req *rpc.Request) (_ rawjson.Object, resumed bool, _ error) {
	state := req.Params.String("requestState")
	if !strings.HasPrefix(state, p.prefix) {
		return nil, false, nil
	}
	p.mu.Lock()
	f := p.flights[state]
	valid := f != nil && f.continuedBy(req)
	if valid {
		delete(p.flights, state)
	}
	p.mu.Unlock()
	if f == nil {
		return nil, true, failure{rpc.Unknown, errNotParked}
	}
	if !valid {
		return nil, true, rpc.ErrForeignState
	}
	answer := req.Params.Object("inputResponses").Get("input")
	if answer == nil && f.running() {
		return p.park(f), true, nil
	}
	result, err := p.wait(ctx, f, req, func() { f.open.answer <- answer })
	return result, true, err
}

// wait lets the flight proceed on behalf of req, until it ends or has a question.
func (p *parking) wait(ctx context.Context, f *flight, req *rpc.Request, proceed func()) (rawjson.Object, error) {
	f.attach(func(method string, params json.RawMessage) {
		if method == protocol.Progress { // each round has a token of its own
			token := req.Params.Object("_meta").Get("progressToken")
			if token == nil {
				return
			}
			params = rawjson.Split(params).Set("progressToken", token).JSON()
		}
		req.Peer.Notify(ctx, method, params)
	})
	defer f.attach(nil)
	proceed()
	select {
	case f.open = <-f.questions:
		return p.park(f), nil
	case <-ctx.Done():
		f.cancel(context.Cause(ctx))
		<-f.done
	case <-f.done:
		select {
		case f.open = <-f.questions: // of another call, which it was carrying
			return p.park(f), nil
		default:
		}
	}
	req.Claim.Take(f.request.Claim)
	f.collect.Do(func() { close(f.collected) })
	req.AllRounds = true
	return f.result, f.err
}

// continuedBy reports whether req is the same caller's retry of the same request.
func (f *flight) continuedBy(req *rpc.Request) bool {
	first := f.request
	return first.Method == req.Method && first.Target() == req.Target() && first.User == req.User &&
		schema.Equal(first.Arguments, req.Arguments)
}

func (p *parking) park(f *flight) rawjson.Object {
	state := p.prefix + rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flights[state] = f
	return rawjson.Object{
		{Key: "resultType", Value: rawjson.Quote(inputRequired)},
		{Key: "inputRequests", Value: fmt.Appendf(nil, `{"input":%s}`, f.open.request)},
		{Key: "requestState", Value: rawjson.Quote(state)},
	}
}

// expire keeps a call that ended while parked for a while, so that a retry learns how.
func (p *parking) expire(s *Supervisor, f *flight) {
	for kept := true; kept && s.ctx.Err() == nil; {
		kept = f.asking.Load() > 0 // it carries a question of another call, which is still running
		select {
		case <-f.collected:
			return
		case <-time.After(keepEnded):
		case <-s.ctx.Done():
		}
	}
	f.collect.Do(func() { close(f.collected) })
	f.request.Claim.Release()
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.flights, func(_ string, other *flight) bool { return other == f })
}

func (f *flight) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	f.asking.Add(1)
	defer f.asking.Add(-1)
	request := rawjson.Object{{Key: "method", Value: rawjson.Quote(method)}}.Set("params", params)
	q := &question{request.JSON(), make(chan json.RawMessage, 1)}
	select {
	case f.questions <- q:
	case <-f.collected:
		return nil, errors.New("the call that was to carry the question has ended")
	case <-ctx.Done():
	}
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (f *flight) running() bool {
	select {
	case <-f.done:
		return false
	default:
		return true
	}
}

func (f *flight) attach(notify func(string, json.RawMessage)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notify = notify
}

func (f *flight) pass(_ context.Context, method string, params json.RawMessage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.notify != nil {
		f.notify(method, params)
	}
}
