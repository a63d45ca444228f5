package mcpkit

import (
	"encoding/json"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Listing is what a server says of itself, on its way to the views.
type Listing struct {
	Server string
	// InProcess is set for a mounted toolset, and any other server of the program's own.
	InProcess bool
	// Tools are as the server wrote them, so the JSON of each has its Original name.
	// They are nil while the hub has no list of them, and empty if the server has none.
	Tools        []*registry.Tool
	Instructions string
}

// Screen adds a function that is shown each server's listing before any view is,
// and may take tools out of it, or replace its instructions. What it takes out
// is as if the server did not have it. Of a server that has left, it is shown an empty
// listing. Screen shows it the present listings, and so does each call of again.
//
// f may be called for several servers at once, with their locks held: of the
// hub's methods it may call only those that publish an event.
func (h *Hub) Screen(f func(*Listing)) (again func()) {
	h.extending.Lock()
	h.screens.Store(new(append(slices.Clip(*h.screens.Load()), f)))
	h.extending.Unlock()
	again = func() {
		for s := range h.eachServer {
			s.mu.Lock()
			s.screenAgain()
			s.mu.Unlock()
		}
		h.registry.Flush()
	}
	again()
	return again
}

// screen returns the definitions that pass, and notes the instructions that do. The caller holds s.mu.
func (s *server) screen(defs []json.RawMessage) []json.RawMessage {
	screens := *s.hub.screens.Load()
	if screens == nil {
		return defs
	}
	l := &Listing{Server: s.cfg.Name, InProcess: s.cfg.Server != nil}
	if s.up != nil && !s.closed {
		l.Instructions = s.up.Instructions()
	}
	if defs != nil {
		l.Tools = make([]*registry.Tool, 0, len(defs))
	}
	for _, def := range defs {
		name := rawjson.Split(def).String("name")
		l.Tools = append(l.Tools, &registry.Tool{Name: s.hub.exposedName(s.cfg.prefix(), name), Source: s.cfg.Name, Original: name, JSON: def})
	}
	for _, f := range screens {
		f(l)
	}
	s.screened.Store(&l.Instructions)
	defs = defs[:0]
	for _, t := range l.Tools {
		defs = append(defs, t.JSON)
	}
	return defs
}

// screenAgain is called with s.mu held.
func (s *server) screenAgain() {
	switch {
	case s.closed || s.held != nil || s.up == nil:
	case s.listed != nil:
		s.setList(upstream.Tools, s.listed, false)
	default:
		s.screen(nil) // it may have instructions
	}
}

// instructions returns those that the views may show.
func (s *server) instructions() string {
	switch passed := s.screened.Load(); {
	case passed != nil:
		return *passed
	case s.up == nil || *s.hub.screens.Load() != nil:
		return ""
	}
	return s.up.Instructions()
}
