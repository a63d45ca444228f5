package mcpkit

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

// swapWait is how long the lists of stopped servers wait for those of the started ones.
const swapWait = 2 * time.Second

// A swap publishes what one load does to the lists as one change. Until then
// clients see the old lists, but the stopped servers take no more calls.
type swap struct {
	hub              *Hub
	removed, started []*server
	once             sync.Once
}

// heldLists are what a started server has reported to a swap that is still waiting.
type heldLists [upstream.Templates + 1]struct {
	items    []json.RawMessage
	reported bool
}

// begin is called before the new servers start. It holds their lists back only
// if an old list would otherwise change first.
func (w *swap) begin() {
	changes, replaces := len(w.removed)+len(w.started), len(w.removed) > 0
	for _, s := range w.started {
		replaces = replaces || s.inherited
		if s.outgoing != nil {
			changes++
		}
	}
	if !replaces || changes < 2 || !slices.ContainsFunc(w.started, func(s *server) bool { return s.up != nil }) {
		w.finish()
		return
	}
	for _, s := range w.started {
		s.mu.Lock()
		s.held = new(heldLists)
		s.mu.Unlock()
	}
	w.hub.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(w.hub.ctx, min(swapWait, w.hub.opts.StartupWait))
		defer cancel()
		_ = w.hub.news.Await(ctx, func() bool { return !slices.ContainsFunc(w.started, (*server).owesList) }) // a late one is a change of its own
		w.finish()
	})
}

// finish publishes what there is, once. w may be nil.
func (w *swap) finish() {
	if w != nil {
		w.once.Do(w.publish)
	}
}

func (w *swap) publish() {
	var changes []catalogChange
	for _, s := range w.started {
		s.mu.Lock() // to the end, so that none reports or publishes on its own meanwhile
		defer s.mu.Unlock()
		changes = append(changes, s.takeOver()...)
	}
	for _, s := range w.removed {
		changes = append(changes, s.dropLists()...)
	}
	w.hub.registry.Flush()
	w.hub.announceCatalogs(changes)
	for _, s := range w.started {
		if held := s.held; held != nil {
			if s.held = nil; s.up != nil && !s.closed {
				s.publishState() // only now is it known which views it is in
			}
			for l := range held {
				if held[l].reported {
					s.report(upstream.List(l))
				}
			}
		}
	}
	w.removed = nil // the hub keeps its last swap
}

func (s *server) owesList() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil {
		for _, list := range s.held {
			if !list.reported {
				return true
			}
		}
	}
	return false
}

// takeOver puts the server's held lists in the place of its predecessor's. The caller holds s.mu.
func (s *server) takeOver() (changes []catalogChange) {
	if s.outgoing != nil {
		changes, s.outgoing = s.outgoing.dropLists(), nil
		if !s.closed {
			s.addSource()
		}
	}
	if s.held != nil && !s.closed {
		for l, list := range s.held {
			changes = append(changes, s.setList(upstream.List(l), list.items, false)...)
		}
	}
	return changes
}
