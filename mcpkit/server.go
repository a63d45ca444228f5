package mcpkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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
	source    *registry.Source     // a swap may replace it, under mu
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

	hasPages atomic.Bool               // one of its tools has a page, as MCP Apps do
	offer    atomic.Pointer[offer]     // never nil
	vetted   atomic.Pointer[string]    // the instructions that have passed the hub's vetters
	lastCall atomic.Pointer[time.Time] // when the last call ended, until catchUp has seen it

	mu       sync.Mutex
	listed   []json.RawMessage // its tools before any is left out; nil while they are off the list
	catalog  catalog
	filter   filterState
	held     *heldLists // set while a swap waits for its lists
	outgoing *server    // the one it replaces, whose source it has until the swap, but cannot keep
	failed   bool
	closed   bool
	startup  *time.Timer
	grace    *time.Timer
}

// newServer makes a server. It retires the one that it replaces and takes over its
// lists, so that clients hear only of what really differs.
func newServer(h *Hub, cfg ServerConfig, replaces *server) *server {
	h.loads.swap.finish() // it may hold the name, or the lists to take over
	if replaces != nil {
		replaces.retire()
	}
	s := &server{hub: h, cfg: cfg, addedAt: h.clock.Add(1), unseen: !h.listed.Load(), inherited: replaces != nil}
	s.offer.Store(&offer{prefix: cfg.prefix()})
	usable := !cfg.Disabled && cfg.check() == nil
	switch {
	case replaces == nil:
		s.addSource()
	case usable && replaces.cfg.prefix() == cfg.prefix():
		s.source, s.catalog, s.listed = replaces.source, replaces.currentCatalog(), replaces.listed // which no longer changes
		s.offer.Store(replaces.offer.Load())
		s.hasPages.Store(replaces.hasPages.Load())
	default:
		s.source, s.outgoing = replaces.source, replaces
	}
	if usable {
		s.up = upstream.New(s.upstreamConfig(), &h.subscriptions)
	}
	return s
}

func (s *server) addSource() {
	s.source, _ = s.hub.registry.Add(s.cfg.Name, &registry.SourceOptions{Prefix: s.cfg.prefix()}) // the hub keeps names unique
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

// report ends the wait for some of the server's lists. The caller holds s.mu.
func (s *server) report(lists ...upstream.List) {
	for _, l := range lists {
		if s.held != nil {
			s.held[l].reported = true
		} else {
			s.reported[l].Store(true)
		}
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
	s.mu.Lock()
	s.source.Flush()
	s.mu.Unlock()
	s.lastCall.CompareAndSwap(ended, nil)
}

func (s *server) onList(l upstream.List, items []json.RawMessage, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed || items == nil:
	case s.held != nil:
		s.held[l].items = items
	default:
		s.hub.announceCatalogs(s.setList(l, items, settled))
	}
	if l != upstream.Tools { // tools are reported once the server is ready
		s.report(l)
	}
}

// setList puts a list in force, unless items is nil. The caller holds s.mu.
func (s *server) setList(l upstream.List, items []json.RawMessage, settled bool) []catalogChange {
	if items == nil {
		return nil
	}
	if l != upstream.Tools {
		return s.setCatalog(l, items)
	}
	s.listed = items
	items = s.claimPages(s.vet(s.filterTools(slices.Clone(items))))
	if s.pending(l) {
		s.expected.Store(s.unseen && len(items) > 0)
		s.unflushed.Store(true)
	}
	if receipt := s.source.SetJSON(items); receipt.Changed {
		s.offer.Store(s.hub.newOffer(s.cfg.prefix(), items))
		for _, w := range receipt.Warnings {
			s.hub.log.Warn(s.up.Redact(w), "server", s.cfg.Name)
		}
		if settled {
			s.source.Flush()
		}
	}
	return nil
}

func (s *server) onReady() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grace != nil {
		s.grace.Stop()
	}
	if s.failed && s.held == nil { // no list waits for it, so whoever sees it ready must find its tools
		s.source.Flush()
	}
	if s.grace, s.failed = nil, false; *s.hub.vetters.Load() != nil {
		s.vetAgain() // a new connection may bring new instructions, and no list
	}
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
			if s.grace = nil; s.held != nil {
				s.held[upstream.Tools].items = nil
			}
			s.listed = nil
			s.source.Withdraw()
			if !s.up.Connected() { // or only its tools are at fault
				s.hub.announceCatalogs(s.clearCatalog())
			}
		})
		s.grace = grace
	}
	if s.failed = !errors.Is(err, ErrNeedsSignIn); s.failed && failures <= alertAfter { // then it has been said
		s.hub.log.Warn("server down", "server", s.cfg.Name, "error", err)
	}
	s.publishState()
	if s.failed && failures == alertAfter {
		s.hub.Alert(s.cfg.Name, fmt.Errorf("failed %d times in a row, still retrying: %w", failures, err))
	}
	if s.up.Connected() { // its other lists are on their way
		s.report(upstream.Tools)
	} else {
		s.reportAll()
	}
}

func (s *server) onSignIn(need error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if s.publishState(); need != nil {
		s.hub.Alert(s.cfg.Name, need)
	} else if s.held == nil && !s.up.Connected() { // it is about to connect, so lists wait for it again
		for l := range s.reported {
			s.reported[l].Store(false)
		}
		s.unseen = false // its tools are news to every client
		s.awaited.Store(true)
		s.startup.Reset(s.hub.opts.StartupWait)
	}
}

// remove takes the server's lists away for good.
func (s *server) remove() {
	s.retire()
	s.hub.announceCatalogs(s.dropLists())
	s.publishRemoval()
}

// dropLists is for a server that has retired.
func (s *server) dropLists() []catalogChange {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.source.Remove()
	s.vet(nil)
	return s.clearCatalog()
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
	s.mu.Lock()
	s.reportAll()
	s.mu.Unlock()
	if s.up != nil {
		s.up.Close()
	}
}
