package mcpkittest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// A Call is a call that a [Tool.Handle] is running.
type Call struct {
	Tool   string
	Args   json.RawMessage
	Params json.RawMessage // all of the request's, as they arrived

	conn *conn
}

// Progress reports progress, if the caller asked for it.
func (c *Call) Progress(done int) {
	if token := rawjson.Split(c.Params).Object("_meta").Get("progressToken"); token != nil {
		c.Notify(protocol.Progress, fmt.Sprintf(`{"progressToken":%s,"progress":%d}`, token, done))
	}
}

// Notify sends the client a notification. params is JSON.
func (c *Call) Notify(method, params string) {
	c.conn.send(wire.Message{Method: method, Params: []byte(params)})
}

// Ask sends the client a request, as an older server does, and returns the JSON of its result.
func (c *Call) Ask(ctx context.Context, method, params string) (string, error) {
	answer := make(chan wire.Message, 1)
	c.conn.mu.Lock()
	id := strconv.Itoa(len(c.conn.asked))
	c.conn.asked[id] = answer
	c.conn.mu.Unlock()
	c.conn.send(wire.Message{ID: []byte(id), Method: method, Params: []byte(params)})
	select {
	case m := <-answer:
		return string(m.Result), m.Err()
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

type conn struct {
	server *Server
	pipe   io.ReadWriteCloser
	ctx    context.Context
	end    context.CancelFunc

	mu        sync.Mutex
	listening bool
	running   map[string]context.CancelFunc
	asked     map[string]chan wire.Message
}

func newConn(s *Server, pipe io.ReadWriteCloser) *conn {
	c := &conn{server: s, pipe: pipe, running: map[string]context.CancelFunc{}, asked: map[string]chan wire.Message{}}
	c.ctx, c.end = context.WithCancel(context.Background())
	return c
}

func (c *conn) close() {
	_ = c.pipe.Close() // first, so that no cancelled handler gets to answer
	c.end()
}

func (c *conn) send(m wire.Message) { c.write(slices.Concat(m.Encode("", "")...)) }

func (c *conn) write(line []byte) {
	// A pipe's writes do not interleave, and one that fails has ended the connection.
	_, _ = c.pipe.Write(slices.Concat([]byte(c.server.opts.Junk), line, []byte("\n")))
}

func (c *conn) announce() {
	c.mu.Lock()
	listening := c.listening
	c.mu.Unlock()
	if listening {
		c.send(wire.Message{Method: protocol.ToolsChanged})
	}
}

func (c *conn) serve() {
	defer c.close()
	// Like a process's stdin, the pipe takes requests while the server is starting.
	queue := make(chan wire.Message, 64)
	c.server.tasks.Go(func() {
		defer c.close()
		for lines := wire.NewReader(c.ctx, c.pipe, 4<<10, wire.Limits{Size: wire.MaxMessage}); ; {
			line, err := lines.Line()
			if err != nil {
				return
			}
			if m, err := wire.Decode(line, 0); err == nil {
				select {
				case queue <- m:
				case <-c.ctx.Done():
				}
			}
		}
	})
	select {
	case <-time.After(c.server.opts.StartDelay):
	case <-c.ctx.Done():
	}
	for c.ctx.Err() == nil {
		select {
		case m := <-queue:
			c.receive(m)
		case <-c.ctx.Done():
		}
	}
}

func (c *conn) receive(m wire.Message) {
	c.server.mu.Lock()
	c.server.requests[m.Method]++
	tools := c.server.tools
	c.server.mu.Unlock()
	opts, params := c.server.opts, rawjson.Split(m.Params)
	const capabilities = `"capabilities":{"tools":{"listChanged":true}}`
	switch {
	case m.Method == "":
		c.mu.Lock()
		defer c.mu.Unlock()
		if answer := c.asked[string(m.ID)]; answer != nil && len(answer) == 0 {
			answer <- m
		}
	case m.Method == protocol.Cancelled:
		c.mu.Lock()
		defer c.mu.Unlock()
		if cancel := c.running[string(params.Get("requestId"))]; cancel != nil {
			cancel()
		}
	case !m.IsRequest(), m.Method == protocol.Discover && opts.IgnoreDiscover:
	case m.Method == protocol.Discover && opts.ExitOnDiscover:
		c.close()
	case m.Method == protocol.Discover && opts.NewEra:
		c.reply(m, `{"supportedVersions":["`+protocol.New+`"],`+capabilities+`}`, nil)
	case m.Method == protocol.Listen && opts.NewEra:
		c.listen()
		c.send(wire.Message{Method: protocol.Acknowledged, Params: []byte(`{"notifications":{"toolsListChanged":true}}`)})
	case m.Method == protocol.Initialize && !opts.NewEra:
		c.listen()
		c.reply(m, `{"protocolVersion":"`+protocol.Old+`",`+capabilities+`,"serverInfo":{"name":"mcpkittest","version":"1"}}`, nil)
	case m.Method == protocol.ListTools:
		c.list(m, tools, params.String("cursor"))
	case m.Method == protocol.CallTool:
		c.call(m, tools, &Call{Tool: params.String("name"), Args: params.Get("arguments"), Params: m.Params, conn: c})
	default:
		c.reply(m, "", protocol.Errorf(jsonrpc.CodeMethodNotFound, "method not found"))
	}
}

func (c *conn) listen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listening = true
}

func (c *conn) reply(to wire.Message, result string, err error) {
	data := []byte(result)
	if o, _ := rawjson.Parse(data); c.server.opts.NewEra && o != nil && o.Get("resultType") == nil {
		meta := o.Object("_meta").Set("io.modelcontextprotocol/serverInfo", []byte(`{"name":"mcpkittest","version":"1"}`))
		data = o.Set("resultType", []byte(`"complete"`)).Set("_meta", meta.JSON()).JSON()
	}
	c.send(wire.Response(to.ID, data, err))
}

func (c *conn) list(m wire.Message, tools []Tool, cursor string) {
	opts := c.server.opts
	if opts.NotifyOnList {
		c.announce()
	}
	start, _ := strconv.Atoi(cursor) // none is the first page
	end := min(start+cmp.Or(opts.PageSize, len(tools)), len(tools))
	var defs []json.RawMessage
	for _, t := range tools[min(start, end):end] {
		defs = append(defs, t.definition())
	}
	page, next := string(rawjson.Array(defs)), ""
	if opts.RepeatCursor {
		next = fmt.Sprintf(`,"nextCursor":"%d"`, opts.PageSize)
	} else if end < len(tools) {
		next = fmt.Sprintf(`,"nextCursor":"%d"`, end)
	}
	switch opts.ListShape {
	case ListNoResult:
		c.write(fmt.Appendf(nil, `{"id":%s,"tools":%s}`, m.ID, page))
	case ListBareResult:
		c.reply(m, page, nil)
	case ListBare:
		c.write([]byte(page))
	case ListUnreadable:
		c.reply(m, `{"items":7}`, nil)
	default:
		c.reply(m, `{"tools":`+page+next+`}`, nil)
	}
}

func (c *conn) call(m wire.Message, tools []Tool, call *Call) {
	c.server.mu.Lock()
	c.server.calls = append(c.server.calls, *call)
	c.server.mu.Unlock()
	i := slices.IndexFunc(tools, func(t Tool) bool {
		def, _ := rawjson.Parse(t.definition()) // a malformed one has no name
		return def.String("name") == call.Tool
	})
	if i < 0 {
		c.reply(m, "", protocol.InvalidParams("unknown tool %q", call.Tool))
		return
	}
	tool := tools[i]
	if tool.Handle == nil {
		c.reply(m, cmp.Or(tool.Result, Text(tool.Reply)), nil)
		return
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.mu.Lock()
	c.running[string(m.ID)] = cancel
	c.mu.Unlock()
	c.server.tasks.Go(func() {
		if result, err := tool.Handle(ctx, call); ctx.Err() == nil {
			c.reply(m, result, err)
		}
		cancel()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.running, string(m.ID))
	})
}
