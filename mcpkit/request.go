package mcpkit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

const (
	maxRequests = 4096 // in flight in one hub, other than lists
	// roomWait is how long what the hub makes itself waits for room in the budget.
	roomWait = 5 * time.Second
)

// A passage is one request on its way through the hub.
type passage struct {
	Request   // as far as it is resolved
	view      *View
	envelope  *rpc.Request
	observers []Observer
	vetted    bool            // one of them was asked
	logged    json.RawMessage // a call's arguments, as middleware left them

	mu       sync.Mutex // middleware may call next from any goroutine, and more than once
	sending  int        // attempts under way
	sent     Outcome    // of those that have ended
	reported Outcome
}

// A step resolves a request, has it allowed, and answers it.
type step func(context.Context, *passage) (rawjson.Object, error)

// serve answers a request by its method.
func (v *View) serve(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	return v.pass(ctx, req, byMethod)
}

func byMethod(ctx context.Context, p *passage) (rawjson.Object, error) {
	switch p.Method {
	case protocol.CallTool:
		return p.call(ctx)
	case protocol.GetPrompt:
		return p.getPrompt(ctx)
	case protocol.ReadResource:
		return p.readResource(ctx)
	case protocol.Complete:
		return p.complete(ctx)
	case protocol.ListPrompts:
		return p.listCatalog(ctx, upstream.Prompts)
	case protocol.ListResources:
		return p.listCatalog(ctx, upstream.Resources)
	case protocol.ListTemplates:
		return p.listCatalog(ctx, upstream.Templates)
	case protocol.ListTools:
		return p.listTools(ctx)
	}
	return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "method not found")
}

// pass is the one door of the hub: every way in ends here. It admits a request,
// has answer deal with it, and decides and records the outcome, which the
// result or the error then carries.
func (v *View) pass(ctx context.Context, req *rpc.Request, answer step) (rawjson.Object, error) {
	h := v.hub
	p := &passage{view: v, envelope: req, observers: *h.observers.Load(), Request: Request{
		ID: h.newID(), Method: req.Method, Caller: auth.TokenInfoFromContext(ctx), Start: time.Now(),
		Name: cmp.Or(req.Params.String("name"), req.Params.String("uri")), Arguments: req.Params.Get("arguments"), Meta: req.Params.Get("_meta"),
	}}
	req.User, req.Arguments = rpc.UserOf(ctx), p.Arguments
	if req.HasBegun() {
		p.sent = OutcomeInputRequired
	}
	ctx = p.begin(ctx)
	result, err := p.admit(ctx, answer)

	p.mu.Lock()
	if p.sending > 0 { // middleware has not waited for it
		p.sent = OutcomeUnknown
	}
	p.reported, result, err = rpc.Conclude(p.sent, result, err)
	outcome := p.reported
	p.mu.Unlock()
	p.record(ctx, outcome, result, err)
	return result, err
}

// admit runs answer if the request is within the hub's bounds. Those of its
// session, and of a body that is still to be read, are its transport's to check.
func (p *passage) admit(ctx context.Context, answer step) (rawjson.Object, error) {
	h, req := p.view.hub, p.envelope
	err := req.Refusal
	if err == nil {
		err = p.view.check()
	}
	if errors.Is(err, rpc.ErrClosed) && !errors.Is(err, ErrNotSent) {
		return nil, rpc.Fail(rpc.NotSent, err)
	} else if err != nil {
		return nil, err
	}
	if err := req.Claim.Grow(ctx, 0, 0); err != nil { // what is short is read whether it fits or not
		return nil, rpc.NoRoom(err)
	}
	if !strings.HasSuffix(req.Method, "/list") {
		defer h.inFlight.Add(-1)
		if h.inFlight.Add(1) > maxRequests {
			return nil, rpc.Fail(rpc.NotSent, fmt.Errorf("overloaded: %d requests are in flight", maxRequests))
		}
	}
	return answer(ctx, p)
}

// send sends the request, in the form of req, to a server, and notes what came of it.
func (p *passage) send(ctx context.Context, s *server, req *rpc.Request) (result rawjson.Object, err error) {
	p.mu.Lock()
	if rpc.DidNotRun(p.reported) {
		p.mu.Unlock()
		return nil, rpc.Fail(rpc.Refused, errors.New("the caller has been told that the request did not run"))
	}
	p.sending++
	p.mu.Unlock()
	result, err = s.up.Do(ctx, req)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sending--; req.AllRounds && p.sent == OutcomeInputRequired {
		p.sent = ""
	}
	p.sent = rpc.Worst(p.sent, rpc.OfAnswer(result, err))
	return result, err
}

// own returns a result of the hub's own making, once the budget covers it.
func (p *passage) own(ctx context.Context, result rawjson.Object) (rawjson.Object, error) {
	claim := p.view.hub.budget.ForResult()
	if err := claim.Grow(ctx, result.Size(), roomWait); err != nil {
		return nil, rpc.NoRoom(err)
	}
	p.envelope.Claim.Take(claim)
	return result, nil
}

// newID returns one that is unique across restarts too.
func (h *Hub) newID() string {
	var id [32]byte
	return string(strconv.AppendInt(append(append(id[:0], h.instance...), '-'), h.requests.Add(1), 10))
}
