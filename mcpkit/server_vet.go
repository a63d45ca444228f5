package mcpkit

import (
	"encoding/json"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Listing is what a server says of itself, as [Hub.Vet] shows it.
type Listing struct {
	Server string
	// InProcess is set for a mounted toolset, and any other server of the program's own.
	InProcess bool
	// Tools are as the server wrote them, so the JSON of each has its Original name.
	// They are nil while the hub has no list of them, and empty if the server has none.
	Tools        []*registry.Tool
	Instructions string
}

// Vet has f check each server's listing before any view shows it. f may delete
// tools from the listing, or replace its instructions. A deleted tool can be
// neither listed nor called. When a server leaves, f gets an empty listing.
//
// Vet runs f on the present listings before it returns. Call again to repeat
// that when f's rules have changed.
//
// f may be called for several servers at once, with their locks held: of the
// hub's methods it may call only those that publish an event.
func (h *Hub) Vet(f func(*Listing)) (again func()) {
	h.extending.Lock()
	h.vetters.Store(new(append(slices.Clip(*h.vetters.Load()), f)))
	h.extending.Unlock()
	again = func() {
		for s := range h.eachServer {
			s.mu.Lock()
			s.vetAgain()
			s.mu.Unlock()
		}
		h.registry.Flush()
	}
	again()
	return again
}

// vet returns the definitions that pass, and notes the instructions that do. The caller holds s.mu.
func (s *server) vet(defs []json.RawMessage) []json.RawMessage {
	vetters := *s.hub.vetters.Load()
	if vetters == nil {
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
	for _, f := range vetters {
		f(l)
	}
	s.vetted.Store(&l.Instructions)
	defs = defs[:0]
	for _, t := range l.Tools {
		defs = append(defs, t.JSON)
	}
	return defs
}

// vetAgain is called with s.mu held.
func (s *server) vetAgain() {
	switch {
	case s.closed || s.held != nil || s.up == nil:
	case s.listed != nil:
		s.setList(upstream.Tools, s.listed, false)
	default:
		s.vet(nil) // it may have instructions
	}
}

// instructions returns those that the views may show.
func (s *server) instructions() string {
	switch passed := s.vetted.Load(); {
	case passed != nil:
		return *passed
	case s.up == nil || *s.hub.vetters.Load() != nil:
		return ""
	}
	return s.up.Instructions()
}
