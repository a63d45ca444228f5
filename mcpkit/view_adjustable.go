package mcpkit

import (
	"slices"
	"sync/atomic"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A bound is the part of a view's scope that can change.
type bound struct {
	id   int64
	view atomic.Pointer[View]
}

// Adjustable returns a view whose reach can change while it is in use. It shows
// nothing at first. After adjust(to), it shows the servers and tools that both v and
// to allow, including those that join the hub later.
//
// A change holds at once, also for views made from this one, open sessions and waiting
// calls, and the view's clients are told.
func (v *View) Adjustable() (_ *View, adjust func(to *View)) {
	h, s := v.hub, v.scope
	bind := func(to *View) *bound {
		b := &bound{id: h.clock.Add(1)}
		b.view.Store(to)
		s.bounds = append(slices.Clip(s.bounds), b)
		return b
	}
	if s.selected != nil { // as a selection, a server that adjust leaves out would be an error
		bind(h.Select(s.selected...))
		s.selected = nil
	}
	b := bind(h.Select())
	return newView(h, s), func(to *View) {
		from := b.view.Swap(to)
		h.adjustments.Add(1)
		tell := func(method string) {
			h.announce(downstream.Notice{Method: method}, func(v *View, _ int64) bool {
				return slices.Contains(v.bounds, b) && (!v.search || method != protocol.ToolsChanged)
			})
		}
		if slices.ContainsFunc(h.registry.Tools(), func(t *registry.Tool) bool { return from.shows(t) != to.shows(t) }) {
			tell(protocol.ToolsChanged)
		}
		for s := range h.eachServer {
			if from.hasCatalogOf(s) == to.hasCatalogOf(s) {
				continue
			}
			c := s.currentCatalog()
			if len(c[upstream.Prompts]) > 0 {
				tell(protocol.PromptsChanged)
			}
			if len(c[upstream.Resources])+len(c[upstream.Templates]) > 0 {
				tell(protocol.ResourcesChanged)
			}
		}
	}
}

// allFilters returns the view's own and those of its bounds, or nil.
func (v *View) allFilters() []toolFilter {
	all := v.filters
	for _, b := range v.bounds {
		if more := b.view.Load().allFilters(); all == nil {
			all = more
		} else {
			all = append(slices.Clip(all), more...)
		}
	}
	return all
}

// hidesServers reports whether the view is bound by patterns alone. Its user may
// then not learn which servers there are by trying their names.
func (v *View) hidesServers() bool {
	return slices.ContainsFunc(v.bounds, func(b *bound) bool {
		to := b.view.Load()
		return to.selected == nil && to.allFilters() != nil
	})
}
