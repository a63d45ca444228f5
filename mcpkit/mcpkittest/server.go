package mcpkittest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// A Tool is a tool of a [Server].
type Tool struct {
	Name, Description string
	// Definition, if set, is listed as it is in place of a definition made from
	// the fields above. It may be malformed.
	Definition string

	// The result is what Handle returns, or else Result as it is, or else Reply as text.
	Reply  string
	Result string
	Handle func(ctx context.Context, call *Call) (result string, err error)
}

func (t Tool) definition() json.RawMessage {
	if t.Definition != "" {
		return []byte(t.Definition)
	}
	return rawjson.Object{}.Set("name", rawjson.Quote(t.Name)).Set("description", rawjson.Quote(t.Description)).Set("inputSchema", []byte(`{"type":"object"}`)).JSON()
}

// Text returns the JSON of a result that holds text.
func Text(text string) string {
	return `{"content":[{"type":"text","text":` + string(rawjson.Quote(text)) + `}]}`
}

// A ListShape is where a server puts the tools in its answer to tools/list.
type ListShape int

// The shapes. Only the first is valid MCP.
const (
	ListStandard   ListShape = iota // {"result":{"tools":[…]}}
	ListNoResult                    // {"tools":[…]}
	ListBareResult                  // {"result":[…]}
	ListBare                        // […]
	ListUnreadable                  // {"result":{"items":7}}
)

// ServerOptions choose a [Server]'s era and its misbehaviours.
type ServerOptions struct {
	// NewEra makes it speak 2026-07-28 in place of 2025-11-25.
	NewEra bool
	// StartDelay is how long each connection reads nothing. A long one is a hung server.
	StartDelay time.Duration
	// Junk is written before each message, like a log line on stdout.
	Junk string
	// IgnoreDiscover leaves server/discover unanswered; ExitOnDiscover crashes on it.
	IgnoreDiscover, ExitOnDiscover bool
	// PageSize splits the list of tools. With RepeatCursor, every page names the same next one.
	PageSize     int
	RepeatCursor bool
	ListShape    ListShape
	// NotifyOnList announces a change from inside the list handler.
	NotifyOnList bool
}

// A Server is a scripted MCP server. It is safe for concurrent use.
type Server struct {
	opts  ServerOptions
	tasks task.Group

	mu       sync.Mutex
	tools    []Tool
	conns    map[*conn]bool
	stopped  bool
	calls    []Call
	requests map[string]int
}

// NewServer returns a server that stops when the test ends. opts may be nil.
func NewServer(t T, opts *ServerOptions, tools ...Tool) *Server {
	s := &Server{opts: *cmp.Or(opts, &ServerOptions{}), tools: slices.Clone(tools), conns: map[*conn]bool{}, requests: map[string]int{}}
	t.Cleanup(func() {
		s.Stop()
		s.tasks.Wait()
	})
	return s
}

// Config returns what [mcpkit.Hub.Add] needs to reach the server, in memory.
func (s *Server) Config(name string) mcpkit.ServerConfig {
	return mcpkit.ServerConfig{Name: name, Dial: s.dial}
}

func (s *Server) dial(context.Context) (io.ReadWriteCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil, errors.New("the server is stopped")
	}
	near, far := net.Pipe()
	c := newConn(s, far)
	s.conns[c] = true
	s.tasks.Go(func() {
		c.serve()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
	return near, nil
}

func (s *Server) connections() []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.conns))
}

// SetTools replaces the tools and announces a change, whether there is one or not.
func (s *Server) SetTools(tools ...Tool) {
	s.mu.Lock()
	s.tools = slices.Clone(tools)
	s.mu.Unlock()
	for _, c := range s.connections() {
		c.announce()
	}
}

// Crash cuts the connections, with their calls in flight. The server can be reached again at once.
func (s *Server) Crash() {
	for _, c := range s.connections() {
		c.close()
	}
}

// Stop crashes the server, and refuses connections until [Server.Start].
func (s *Server) Stop() {
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	s.Crash()
}

// Start undoes [Server.Stop].
func (s *Server) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = false
}

// Calls returns the calls that have reached the server, as in `turn_on{"brightness":180}`.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []string
	for _, c := range s.calls {
		calls = append(calls, c.Tool+string(c.Args))
	}
	return calls
}

// Count returns how often a method, such as "tools/list", has reached the server.
func (s *Server) Count(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[method]
}
