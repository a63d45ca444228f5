package mcpkit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

const (
	alertAfter  = 3 // failures in a row
	catchUpTime = 500 * time.Millisecond
)

// A server joins one supervised upstream to the hub's lists.
type server struct {
	hub       *Hub
	cfg       ServerConfig
	source    *registry.Source
	up        *upstream.Supervisor // nil if the server is disabled or its config is bad
	addedAt   int64
	fromFile  bool
	inherited bool // its source has had a list from the server that it replaces
	unseen    bool // nobody had listed tools when it was added

	reported  [upstream.Templates + 1]atomic.Bool // whether each list was read, or could not be
	awaited   atomic.Bool                         // whether lists still wait for it
	unflushed atomic.Bool                         // its first tools may be in the settle window
	// expected is set while its first tools are to be published, if every list
	// waits for them. They are then no news to a client that came after it.
	expected atomic.Bool

	lastCall atomic.Pointer[time.Time] // when the last call ended, until catchUp has seen it

	mu      sync.Mutex
	catalog catalog
	failed  bool
	closed  bool
	startup *time.Timer
	grace   *time.Timer
}

// newServer makes a server. It takes over the lists of the one that it replaces,
// so that clients hear only of what really differs.
func newServer(h *Hub, cfg ServerConfig, replaces *server) *server {
	s := &server{hub: h, cfg: cfg, addedAt: h.clock.Add(1), unseen: !h.listed.Load(), inherited: replaces != nil}
	usable := !cfg.Disabled && cfg.check() == nil
	if replaces != nil && usable && replaces.cfg.prefix() == cfg.prefix() {
		s.source, s.catalog = replaces.source, replaces.currentCatalog()
	} else {
		if replaces != nil {
			replaces.remove()
		}
		s.source, _ = h.registry.Add(cfg.Name, &registry.SourceOptions{Prefix: cfg.prefix()}) // the hub keeps names unique
	}
	if usable {
		s.up = upstream.New(s.upstreamConfig(), &h.subscriptions)
	}
	return s
}

// start connects. If awaited, lists wait for the server for a while.
func (s *server) start(awaited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.up == nil {
		s.reportAll()
	} else {
		s.awaited.Store(awaited)
		s.startup = time.AfterFunc(s.hub.opts.StartupWait, s.stopWaiting)
		s.up.Start()
	}
	s.publishState()
}

func (s *server) stopWaiting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.yieldNames()
	s.awaited.Store(false)
	s.hub.news.Send()
}

// yieldNames is for a server that lists stop waiting for before it has reported.
// From then on it takes no name that another server holds.
func (s *server) yieldNames() {
	if !s.closed && !s.inherited && !s.reported[upstream.Tools].Load() {
		s.source.Withdraw()
	}
}

// report ends the wait for some of the server's lists.
func (s *server) report(lists ...upstream.List) {
	for _, l := range lists {
		s.reported[l].Store(true)
	}
	s.hub.news.Send()
}

func (s *server) reportAll() {
	s.report(upstream.Tools, upstream.Prompts, upstream.Resources, upstream.Templates)
}

// pending reports whether a list should wait for the server.
func (s *server) pending(l upstream.List) bool { return s.awaited.Load() && !s.reported[l].Load() }

// catchUp publishes what a call has just done to the server's tools, so that the
// caller's next step finds them without waiting for the settle window.
func (s *server) catchUp(ctx context.Context) {
	ended := s.lastCall.Load()
	if ended == nil || time.Since(*ended) > catchUpTime {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	s.up.CatchUp(ctx)
	s.source.Flush()
	s.lastCall.CompareAndSwap(ended, nil)
}

func (s *server) onList(l upstream.List, items []json.RawMessage, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed || items == nil:
	case l != upstream.Tools:
		s.setCatalog(l, items)
	default:
		if s.cfg.IncludeTools != nil || s.cfg.alsoInclude != nil || s.cfg.ExcludeTools != nil {
			items = slices.DeleteFunc(items, func(def json.RawMessage) bool { return !s.cfg.allows(rawjson.Split(def).String("name")) })
		}
		if s.pending(l) {
			s.expected.Store(s.unseen && len(items) > 0)
			s.unflushed.Store(true)
		}
		if receipt := s.source.SetJSON(items); receipt.Changed {
			for _, w := range receipt.Warnings {
				s.hub.log.Warn(s.up.Redact(w), "server", s.cfg.Name)
			}
			if settled {
				s.source.Flush()
			}
		}
	}
	if l != upstream.Tools { // tools are reported once the server is ready
		s.report(l)
	}
}

func (s *server) onReady() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grace != nil {
		s.grace.Stop()
	}
	s.grace, s.failed = nil, false
	s.hub.log.Info("server ready", "server", s.cfg.Name)
	s.publishState()
	s.report(upstream.Tools)
}

func (s *server) onDown(err error, failures int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.yieldNames()
	if s.grace == nil {
		var grace *time.Timer
		grace = time.AfterFunc(s.hub.opts.GracePeriod, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.grace != grace || s.closed {
				return
			}
			s.grace = nil
			s.source.Withdraw()
			if !s.up.Connected() { // or only its tools are at fault
				s.clearCatalog()
			}
		})
		s.grace = grace
	}
	s.failed = true
	if failures <= alertAfter { // then it has been said
		s.hub.log.Warn("server down", "server", s.cfg.Name, "error", err)
	}
	s.publishState()
	if failures == alertAfter {
		s.hub.alert(s.cfg.Name, s.cfg.Name, fmt.Errorf("failed %d times in a row, still retrying: %w", failures, err))
	}
	if s.up.Connected() { // its other lists are on their way
		s.report(upstream.Tools)
	} else {
		s.reportAll()
	}
}

// remove takes the server's lists away for good.
func (s *server) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.source.Remove()
	s.clearCatalog()
	s.hub.events.add(Event{Type: EventServer, Data: ServerStatus{Name: s.cfg.Name, State: StateRemoved}, server: s.cfg.Name})
}

// retire stops the server from touching its lists, which may pass to another.
func (s *server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, t := range []*time.Timer{s.startup, s.grace} {
		if t != nil {
			t.Stop()
		}
	}
}

func (s *server) close() {
	s.retire()
	s.reportAll()
	if s.up != nil {
		s.up.Close()
	}
}
