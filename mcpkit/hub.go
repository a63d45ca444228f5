package mcpkit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// Defaults for [Options] and [ServerConfig].
const (
	DefaultStartupWait    = 5 * time.Second
	DefaultGracePeriod    = 30 * time.Second
	DefaultSessionTimeout = time.Hour
	DefaultCallTimeout    = 10 * time.Minute
	DefaultMemoryBudget   = 256 << 20
)

// Options configure a [Hub].
type Options struct {
	// Implementation is what the hub calls itself, to clients and to servers.
	Implementation *mcp.Implementation
	// Logger receives a line for each call, connection and change. Nil is silent.
	Logger *slog.Logger
	// LogPayloads adds arguments and results, which may be private, to those lines,
	// and shows them in a console of the whole hub.
	LogPayloads bool
	// StartupWait is how long after a server was added a list waits for it.
	StartupWait time.Duration
	// GracePeriod is how long the tools of a server that is down stay listed.
	GracePeriod time.Duration
	// SessionTimeout ends an HTTP session that has had no request or open stream for so long.
	SessionTimeout time.Duration
	// MemoryBudget is how many bytes of requests and results may be in flight. Past it a
	// large message waits a few seconds and then fails, while small ones still pass.
	// The process needs about twice as much.
	MemoryBudget int64
	// MaxNameLength, from 24 to 64, shortens the names of tools and prompts for a
	// client that adds a prefix of its own. Zero means 64.
	MaxNameLength int
	// Authorizer signs in to remote servers that have no credentials in their config.
	Authorizer Authorizer
}

// An Authorizer has the credentials of remote servers, as the Store of package oauth does.
type Authorizer interface {
	// OAuthHandler is called for each server that is added, and must not block.
	OAuthHandler(ServerConfig) auth.OAuthHandler
}

// A Toolset adds tools to a server, and may update them later.
type Toolset interface {
	AddTools(*mcp.Server)
}

// ToolsetFunc makes a function a [Toolset].
type ToolsetFunc func(*mcp.Server)

// AddTools calls f.
func (f ToolsetFunc) AddTools(s *mcp.Server) { f(s) }

// A Hub is a set of MCP servers behind one list of tools. It is safe for
// concurrent use.
type Hub struct {
	// View is the whole hub.
	*View

	opts     Options
	log      *slog.Logger
	info     json.RawMessage // opts.Implementation
	registry *registry.Registry
	endpoint *downstream.Endpoint
	events   eventLog
	ctx      context.Context // ends on Close
	stop     context.CancelCauseFunc
	tasks    task.Group

	changing    sync.Mutex // held while servers are added, replaced or removed
	servers     atomic.Pointer[serverSet]
	news        task.Signal  // a server has reported
	clock       atomic.Int64 // orders the arrivals of servers and clients
	listed      atomic.Bool  // whether anyone has read a list of tools
	snapshot    atomic.Pointer[snapshot]
	adjustments atomic.Int64 // of any view, so far

	subscriptions upstream.Subscriptions
	loads         loads // guarded by changing

	bareNames bareNames
	health    sync.Map // by server, from its monitor

	extending sync.Mutex // held while middleware or an observer is added
	firstLink link
	lastLink  *link
	observers atomic.Pointer[[]Observer]
	vetters   atomic.Pointer[[]func(*Listing)]

	instance string       // random; sets its ids and bindings apart from another hub's
	requests atomic.Int64 // so far
	inFlight atomic.Int64
	budget   *budget.Budget
}

// A serverSet is immutable, so that calls take no lock.
type serverSet struct {
	ordered []*server // as declared
	byName  map[string]*server
}

// NewHub returns a hub with no servers. opts may be nil.
func NewHub(opts *Options) *Hub {
	h := &Hub{opts: *cmp.Or(opts, &Options{})}
	h.opts.Implementation = cmp.Or(h.opts.Implementation, &mcp.Implementation{Name: "go-mcpkit", Version: "0"})
	h.opts.StartupWait = cmp.Or(h.opts.StartupWait, DefaultStartupWait)
	h.opts.GracePeriod = cmp.Or(h.opts.GracePeriod, DefaultGracePeriod)
	h.opts.SessionTimeout = cmp.Or(h.opts.SessionTimeout, DefaultSessionTimeout)
	h.log = cmp.Or(h.opts.Logger, slog.New(slog.DiscardHandler))
	h.info, _ = json.Marshal(h.opts.Implementation) // only strings
	h.ctx, h.stop = context.WithCancelCause(context.Background())
	h.instance, h.budget = rand.Text()[:10], budget.New(cmp.Or(max(h.opts.MemoryBudget, 0), DefaultMemoryBudget))
	h.View = newView(h, scope{})
	h.registry = registry.New(&registry.Options{MaxNameLength: h.opts.MaxNameLength, OnChange: func(c registry.Change) {
		h.bareNames.note(c.Added)
		h.toolsChanged(c)
	}})
	h.endpoint = downstream.New(downstream.Config{
		Context: h.ctx, Tasks: &h.tasks, Clock: &h.clock, Budget: h.budget, Implementation: h.opts.Implementation, Logger: h.log,
		SessionTimeout: h.opts.SessionTimeout, DrainTime: h.opts.StartupWait + time.Second,
	})
	h.setServers(nil)
	h.lastLink = &h.firstLink
	h.observers.Store(new([]Observer))
	h.vetters.Store(new([]func(*Listing)))
	return h
}

// Mount adds a toolset as an in-process server, whose tools keep their bare
// names and are listed when Mount returns. A panic in a handler fails that call
// alone. The caller remains the toolset's owner, and closes it.
func (h *Hub) Mount(name string, tools Toolset) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("mcpkit.Mount: %s: %v", name, p)
		}
	}()
	server := mcp.NewServer(&mcp.Implementation{Name: name}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}, Logging: &mcp.LoggingCapabilities{}},
	})
	tools.AddTools(server)
	s, err := h.add(ServerConfig{Name: name, Server: server, Prefix: new("")})
	if err != nil {
		return fmt.Errorf("mcpkit.Mount: %w", err)
	}
	if err := h.news.Await(h.ctx, func() bool { return s.reported[upstream.Tools].Load() }); err != nil {
		return fmt.Errorf("mcpkit.Mount: %w", err)
	}
	s.source.Flush()
	if st := s.status(); st.State != StateReady {
		return errors.Join(fmt.Errorf("mcpkit.Mount: %s: %s", name, st.LastError), h.Remove(name))
	}
	return nil
}

// Add adds a server and connects to it in the background. It fails only for a
// config that cannot work; see [View.Status] for how the connection went.
func (h *Hub) Add(cfg ServerConfig) error {
	if _, err := h.add(cfg); err != nil {
		return fmt.Errorf("mcpkit.Add: %w", err)
	}
	return nil
}

func (h *Hub) add(cfg ServerConfig) (*server, error) {
	if err := cfg.check(); err != nil {
		return nil, fmt.Errorf("server %q: %w", cfg.Name, err)
	}
	h.changing.Lock()
	defer h.changing.Unlock()
	if h.ctx.Err() != nil {
		return nil, rpc.ErrClosed
	}
	set := h.servers.Load()
	if set.byName[cfg.Name] != nil {
		return nil, fmt.Errorf("there is already a server named %q", cfg.Name)
	}
	s := newServer(h, cfg, nil)
	h.setServers(append(slices.Clip(set.ordered), s))
	s.start(true)
	return s, nil
}

// Remove disconnects a server and takes its tools off the list.
func (h *Hub) Remove(name string) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	set := h.servers.Load()
	s := set.byName[name]
	if s == nil {
		return fmt.Errorf("mcpkit.Remove: there is no server named %q", name)
	}
	s.remove()
	h.registry.Flush()
	h.setServers(slices.DeleteFunc(slices.Clone(set.ordered), func(other *server) bool { return other == s }))
	s.close()
	return nil
}

// exposedName returns the name under which clients see a tool or a prompt.
func (h *Hub) exposedName(prefix, name string) string {
	return toolname.Limit(h.opts.MaxNameLength).Join(prefix, name)
}

func (h *Hub) setServers(ordered []*server) {
	set := &serverSet{ordered, make(map[string]*server, len(ordered))}
	for _, s := range ordered {
		set.byName[s.cfg.Name] = s
	}
	h.servers.Store(set)
	h.news.Send()
}

// Wait waits until each server is ready or has failed once, however long that takes.
func (h *Hub) Wait(ctx context.Context) error {
	defer h.registry.Flush()
	return h.news.Await(ctx, func() bool {
		return !slices.ContainsFunc(h.servers.Load().ordered, func(s *server) bool { return !s.reported[upstream.Tools].Load() })
	})
}

// Close ends every session, connection and child process, and the calls in flight.
func (h *Hub) Close() error {
	h.stop(rpc.ErrClosed)
	_ = h.registry.Close() // never fails
	h.changing.Lock()
	closeAll(h.servers.Load().ordered)
	h.changing.Unlock()
	h.tasks.Wait()
	return nil
}

func closeAll(servers []*server) {
	var wg sync.WaitGroup
	for _, s := range servers {
		wg.Go(s.close)
	}
	wg.Wait()
}
