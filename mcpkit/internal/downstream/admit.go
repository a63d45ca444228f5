package downstream

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	maxClientRequests = 1024 // in flight
	maxIDLength       = 1024
)

var (
	errCancelled  = fmt.Errorf("the client cancelled the request: %w", context.Canceled)
	errNoSession  = rpc.Fail(rpc.Refused, errors.New("session not found"))
	errNotOwner   = rpc.Fail(rpc.Refused, errors.New("the session belongs to another user"))
	errOverloaded = rpc.Fail(rpc.NotSent, fmt.Errorf("overloaded: this client has %d requests in flight", maxClientRequests))
	errInvalid    = rpc.Fail(rpc.Refused, errors.New("the request was not valid, or was withdrawn before it began"))
)

// A ticket is a request that has been admitted. Every request of an MCP client
// gets one before it is given to the fast path or to the SDK, and both serve it
// from there. It is in its client's table until it has been both served and answered.
type ticket struct {
	client *client
	key    string          // in the client's table
	id     json.RawMessage // as the client wrote it
	alias  json.RawMessage // the id that the SDK is given, if the client's was taken
	method string
	claim  *budget.Claim
	ctx    context.Context // has the values of what brought the request; ends with the client
	cancel context.CancelCauseFunc
	gone   <-chan struct{} // see [rpc.Peer]

	// Guarded by client.mu.
	params            rawjson.Object
	taken             bool // a path has begun to serve it
	serving, answered bool
	result            rawjson.Object // one that is too large to hand to the SDK
}

// admit enters a request in the client's table. from is the context that
// brought it, and claim covers its bytes. Unless it fails, the ticket takes
// over what the claim has, and the caller must call [ticket.settle].
//
// A request with a stream of its own may repeat the id of another in flight, as
// clients do that share one session among their conversations.
func (c *client) admit(from context.Context, m wire.Message, params rawjson.Object, claim *budget.Claim, ownStream bool) (*ticket, error) {
	t := &ticket{client: c, key: idKey(m.ID), id: m.ID, method: m.Method, params: params}
	if ownStream {
		t.gone = from.Done()
	}
	c.mu.Lock()
	if ownStream && c.tickets[t.key] != nil {
		t.alias = rawjson.Quote(rand.Text())
		t.key = idKey(t.alias)
	}
	var err error
	switch {
	case len(m.ID) > maxIDLength:
		err = rpc.Fail(rpc.Refused, protocol.Errorf(jsonrpc.CodeInvalidRequest, "the request's ID is longer than %d bytes", maxIDLength))
	case c.tickets[t.key] != nil:
		err = rpc.Fail(rpc.Refused, protocol.Errorf(jsonrpc.CodeInvalidRequest, "duplicate in-flight request ID %s", m.ID))
	case len(c.tickets) >= maxClientRequests:
		err = errOverloaded
	case c.ctx.Err() != nil:
		err = rpc.Fail(rpc.NotSent, context.Cause(c.ctx))
	default:
		t.ctx, t.cancel = context.WithCancelCause(task.WithValues(c.ctx, from))
		t.claim = c.endpoint.cfg.Budget.ForRequest()
		t.claim.Take(claim)
		c.tickets[t.key] = t
	}
	c.mu.Unlock()
	if err != nil {
		return nil, Refuse(from, c.view, m.Method, params, err)
	}
	return t, nil
}

// Refuse has the hub record a request that was turned away, and returns why it was.
func Refuse(ctx context.Context, v View, method string, params rawjson.Object, why error) error {
	if why != nil && (isServed(method) || method == protocol.Subscribe) {
		_, _ = v.Serve(ctx, &rpc.Request{Method: method, Params: params, Refusal: why}) // it returns the refusal
	}
	return why
}

// isServed reports whether the hub answers a method. The SDK answers the rest.
func isServed(method string) bool {
	switch method {
	case protocol.CallTool, protocol.GetPrompt, protocol.ReadResource, protocol.Complete,
		protocol.ListTools, protocol.ListPrompts, protocol.ListResources, protocol.ListTemplates:
		return true
	}
	return false
}

// ticket returns that of a request in flight, or nil.
func (c *client) ticket(id json.RawMessage) *ticket {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tickets[idKey(id)]
}

// take begins to serve a ticket, unless that has been done or is too late. Call done at the end.
func (t *ticket) take() (params rawjson.Object, ok bool) {
	t.client.mu.Lock()
	defer t.client.mu.Unlock()
	if t.taken || t.answered {
		return nil, false
	}
	t.taken, t.serving = true, true
	return t.params, true
}

func (t *ticket) done() {
	t.client.mu.Lock()
	defer t.client.mu.Unlock()
	t.serving = false
	t.retire()
}

// reply reports whether an answer is still wanted, just before it is written. It
// frees the request's id, which the client may use again as soon as it has read that.
func (t *ticket) reply() bool {
	t.client.mu.Lock()
	defer t.client.mu.Unlock()
	if !t.answered {
		t.leave()
	}
	return !t.answered
}

// settle notes that the answer has been written, or never will be. It may be called again.
func (t *ticket) settle() { t.settleFor(errInvalid) }

// settleFor also says why, in case the request was never served.
func (t *ticket) settleFor(why error) {
	t.client.mu.Lock()
	unserved, params := !t.taken && !t.answered, t.params
	t.answered = true
	t.retire()
	t.client.mu.Unlock()
	if unserved {
		_ = Refuse(context.WithoutCancel(t.ctx), t.client.view, t.method, params, why)
	}
}

func (t *ticket) retire() {
	if t.answered && !t.serving {
		t.leave()
		t.cancel(nil)
		t.claim.Release()
		t.params, t.result = nil, nil
	}
}

func (t *ticket) leave() {
	if t.client.tickets[t.key] == t {
		delete(t.client.tickets, t.key)
	}
}

func (c *client) unanswered() (tickets []*ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tickets {
		if !t.answered {
			tickets = append(tickets, t)
		}
	}
	return tickets
}

// cancelled acts on the params of a client's notifications/cancelled, and returns
// the ticket that it names. If several have that id, it cancels none.
func (c *client) cancelled(params json.RawMessage) *ticket {
	key := idKey(rawjson.Split(params).Get("requestId"))
	c.mu.Lock()
	defer c.mu.Unlock()
	named := c.tickets[key]
	for _, t := range c.tickets {
		if t.alias != nil && idKey(t.id) == key {
			if named != nil {
				return nil
			}
			named = t
		}
	}
	if named != nil {
		named.cancel(errCancelled)
	}
	return named
}

// idKey is the same for all spellings of an id.
func idKey(id json.RawMessage) string {
	if rawjson.Kind(id) == '"' {
		return `"` + rawjson.String(id)
	}
	if bytes.ContainsAny(id, ".eE") || string(id) == "-0" {
		if n, err := strconv.ParseFloat(string(id), 64); err == nil {
			return strconv.FormatInt(int64(n), 10) // as the SDK reads it
		}
	}
	return string(id)
}
