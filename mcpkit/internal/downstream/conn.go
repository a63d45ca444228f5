package downstream

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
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
	mu       sync.Mutex
	open     map[string]bool // the requests that are owed a response, by id
}

func newConn(c *client, write func(wire.Message) error) *conn {
	return &conn{client: c, write: write, incoming: make(chan jsonrpc.Message), open: map[string]bool{}}
}

func (c *conn) connect() error {
	_, err := c.client.endpoint.sdk.Connect(c.client.ctx, c, nil)
	return err
}

// receive passes a message to the fast path or to the SDK.
func (c *conn) receive(m wire.Message, data []byte) error {
	if m.Method == protocol.Cancelled {
		c.settle(rawjson.Split(m.Params).Get("requestId")) // the specification wants no response then
		c.client.cancel(m.Params)
	}
	params, fast := c.client.fastParams(m)
	var msg jsonrpc.Message
	if !fast {
		var err error
		if msg, err = jsonrpc.DecodeMessage(data); err != nil {
			return err
		}
	}
	if m.IsRequest() {
		if err := c.owe(m); err != nil {
			c.send(wire.Response(m.ID, nil, err))
			return nil
		}
	}
	if fast {
		c.serveFast(m, params)
		return nil
	}
	if req, ok := msg.(*jsonrpc.Request); ok {
		req.Extra = &mcp.RequestExtra{Header: http.Header{paramsHeader: {string(m.Params)}}}
	}
	select {
	case c.incoming <- msg:
	case <-c.client.ctx.Done():
	}
	return nil
}

func (c *conn) serveFast(m wire.Message, params rawjson.Object) {
	ctx, done, err := c.client.begin(c.client.ctx, m.ID)
	if err != nil {
		c.respond(wire.Response(m.ID, nil, err))
		return
	}
	go func() { // ends with the client
		reply, _ := c.client.serveFast(ctx, m, params, c.send)
		done()
		c.respond(reply)
	}()
}

// owe notes that a request awaits a response. The value says whether to wait for it at the end.
func (c *conn) owe(m wire.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, duplicate := c.open[idKey(m.ID)]; duplicate {
		return protocol.Errorf(jsonrpc.CodeInvalidRequest, "duplicate in-flight request ID %s", m.ID)
	}
	if len(c.open) >= maxClientCalls {
		return errClientOverloaded
	}
	c.open[idKey(m.ID)] = m.Method != protocol.Listen
	return nil
}

func (c *conn) settle(id []byte) (wasOwed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, wasOwed = c.open[idKey(id)]
	delete(c.open, idKey(id))
	return wasOwed
}

// respond writes a response, unless its request was cancelled.
func (c *conn) respond(m wire.Message) {
	c.writing.Lock() // first, so that the request counts as open while the client does not read
	defer c.answered.Send()
	defer c.writing.Unlock()
	if c.settle(m.ID) {
		c.sendLocked(m)
	}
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
		c.mu.Lock()
		defer c.mu.Unlock()
		return !slices.Contains(slices.Collect(maps.Values(c.open)), true)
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
		c.respond(wire.Message{ID: o.Get("id"), Result: o.Get("result"), Error: o.Get("error")})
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
