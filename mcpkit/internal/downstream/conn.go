package downstream

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// A conn is a client's two-way channel of messages, as the SDK's [mcp.Connection].
type conn struct {
	client   *client
	incoming chan jsonrpc.Message
	oldOnly  bool

	writing sync.Mutex
	write   func(wire.Message) error

	answered task.Signal
	spare    atomic.Bool // whether a goroutine waits for work
	work     chan func()
}

func newConn(c *client, write func(wire.Message) error) *conn {
	context.AfterFunc(c.ctx, func() {
		for _, t := range c.unanswered() {
			t.settle()
		}
	})
	return &conn{client: c, write: write, incoming: make(chan jsonrpc.Message), work: make(chan func())}
}

func (c *conn) connect() error {
	_, err := c.client.endpoint.sdk.Connect(withClient(c.client.ctx, c.client), c, nil)
	return err
}

// receive passes a message to the fast path or to the SDK. from is the context
// that brought it. A request takes over what the claim has.
func (c *conn) receive(from context.Context, m wire.Message, data []byte, claim *budget.Claim) error {
	if m.Method == protocol.Cancelled {
		if t := c.client.cancelled(m.Params); t != nil {
			t.settle() // the specification wants no response then
			c.answered.Send()
		}
	}
	params := rawjson.Split(m.Params)
	var msg jsonrpc.Message
	if !c.client.isFast(m, params) {
		var err error
		if msg, err = jsonrpc.DecodeMessage(abridged(m, data)); err != nil {
			return err
		}
		if req, ok := msg.(*jsonrpc.Request); ok && m.IsRequest() && idKey(encodeID(req.ID)) != idKey(m.ID) {
			return errors.New("the id is neither a 64-bit integer nor valid text") // the SDK would answer under another
		}
	}
	if m.IsRequest() {
		t, err := c.client.admit(from, m, params, claim, false)
		if err != nil {
			c.send(wire.Response(m.ID, nil, rpc.ProtocolError(err)))
			return nil
		}
		if msg == nil {
			c.run(func() {
				reply, _ := c.client.serveFast(t, m.ID, c.send)
				c.respond(t, reply)
			})
			return nil
		}
	}
	select {
	case c.incoming <- msg:
	case <-c.client.ctx.Done():
	}
	return nil
}

// run does f on a goroutine that ends with the client. One is kept for the next
// request, since growing a new one's stack is a good part of what a small call costs.
func (c *conn) run(f func()) {
	select {
	case c.work <- f:
		return
	default:
	}
	go func() {
		for f(); c.spare.CompareAndSwap(false, true); f() {
			f = nil // it holds the last request
			select {
			case f = <-c.work:
				c.spare.Store(false)
			case <-c.client.ctx.Done():
				return
			}
		}
	}()
}

// respond writes a response, unless its request was cancelled.
func (c *conn) respond(t *ticket, m wire.Message) {
	c.writing.Lock() // first, so that the request counts as open while the client does not read
	if t.reply() {
		c.sendLocked(m)
	}
	c.writing.Unlock()
	t.settle()
	c.answered.Send()
}

func (c *conn) send(m wire.Message) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.sendLocked(m)
}

func (c *conn) sendLocked(m wire.Message) {
	if c.client.ctx.Err() != nil || c.write(m) != nil {
		c.client.end()
	}
}

// drain waits for the responses that are still owed.
func (c *conn) drain(limit time.Duration) {
	ctx, cancel := context.WithTimeout(c.client.ctx, limit)
	defer cancel()
	err := c.answered.Await(ctx, func() bool {
		return !slices.ContainsFunc(c.client.unanswered(), func(t *ticket) bool { return t.method != protocol.Listen })
	})
	if err == nil { // the last one may be half written
		written := make(chan struct{})
		go func() { c.writing.Lock(); defer c.writing.Unlock(); close(written) }()
		select {
		case <-written:
		case <-ctx.Done():
		}
	}
}

func (c *conn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *conn) SupportsProtocolVersion(v string) bool           { return !c.oldOnly || !protocol.IsNew(v) }
func (c *conn) SessionID() string                               { return "" }
func (c *conn) Close() error                                    { c.client.end(); return nil }

func (c *conn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-c.incoming:
		return msg, nil
	case <-c.client.ctx.Done():
		return nil, io.EOF
	}
}

func (c *conn) Write(_ context.Context, msg jsonrpc.Message) error {
	switch msg := msg.(type) {
	case *jsonrpc.Request:
		c.send(wire.Message{ID: encodeID(msg.ID), Method: msg.Method, Params: msg.Params})
	case *jsonrpc.Response:
		data, err := jsonrpc.EncodeMessage(msg) // it words errors its own way
		if err != nil {
			return err
		}
		o := rawjson.Split(data)
		if t := c.client.ticket(o.Get("id")); t != nil {
			reply := wire.Message{ID: o.Get("id"), Error: o.Get("error")}
			if reply.Members = t.largeResult(); reply.Members == nil {
				reply.Result = o.Get("result")
			}
			c.respond(t, reply)
		}
	}
	return c.client.ctx.Err()
}

func encodeID(id jsonrpc.ID) json.RawMessage {
	if !id.IsValid() {
		return nil
	}
	data, _ := json.Marshal(id.Raw()) // a string or an integer
	return data
}
