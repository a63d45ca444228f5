package webmcp

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/gomcpkit/go-mcpkit/registry"
)

// A site merges the tabs of one origin into one source of the registry.
// It is guarded by bridge.mu.
type site struct {
	bridge  *Bridge
	origin  origin
	source  *registry.Source
	tabs    map[*tab]bool
	listed  map[string]listing // by the page's name for the tool
	expiry  *time.Timer        // set for the first listing that lingers
	updated chan struct{}      // closed and replaced by publish
}

// A listing is the definition that clients see, and the use of the tab that gave it.
type listing struct {
	def   json.RawMessage
	used  recency
	live  bool      // some tab has a tool of this name
	until time.Time // when def goes; zero unless its tab has dropped it
}

// recency orders tabs by the browser's clock, and then by arrival.
type recency struct {
	at     float64
	serial int64
}

func (r recency) after(other recency) bool {
	return r.at > other.at || r.at == other.at && r.serial > other.serial
}

// site finds or adds a site. The caller holds mu.
func (b *Bridge) site(o origin) (_ *site, err error) {
	if s := b.sites[o]; s != nil {
		return s, nil
	}
	if len(b.sites) == maxSites {
		return nil, fmt.Errorf("there are %d sites with tools already", maxSites)
	}
	s := &site{bridge: b, origin: o, tabs: map[*tab]bool{}, updated: make(chan struct{})}
	s.source, err = b.registry.Add(o.String(), &registry.SourceOptions{Prefix: o.prefix(), Call: b.caller(o)})
	if err != nil {
		return nil, err
	}
	s.expiry = time.AfterFunc(LingerTime, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.sites[o] == s && b.ctx.Err() == nil {
			s.publish()
		}
	})
	b.sites[o] = s
	return s, nil
}

// tabFor returns the most recently used tab that has the tool, or nil.
func (s *site) tabFor(tool string) (best *tab) {
	for t := range s.tabs {
		if t.tools[tool] != nil && (best == nil || t.used.after(best.used)) {
			best = t
		}
	}
	return best
}

// publish hands the registry what clients should see now.
func (s *site) publish() registry.Receipt {
	s.listed = s.merge(time.Now())
	defs := make([]json.RawMessage, 0, len(s.listed))
	var next time.Time
	for _, l := range s.listed {
		defs = append(defs, l.def)
		if !l.until.IsZero() && (next.IsZero() || l.until.Before(next)) {
			next = l.until
		}
	}
	if s.expiry.Stop(); !next.IsZero() {
		s.expiry.Reset(time.Until(next))
	}
	close(s.updated)
	s.updated = make(chan struct{})
	receipt := s.source.SetJSON(defs)
	if len(s.tabs) == 0 && len(s.listed) == 0 {
		s.source.Remove()
		delete(s.bridge.sites, s.origin)
	}
	return receipt
}

// merge lists each tool as its most recently used tab defines it. A definition
// lingers when that tab drops it, even if another tab has a different one:
// otherwise a reload would switch to that one and back.
func (s *site) merge(now time.Time) map[string]listing {
	merged := make(map[string]listing, len(s.listed))
	for t := range s.tabs {
		for name, def := range t.tools {
			if l, ok := merged[name]; !ok || t.used.after(l.used) {
				merged[name] = listing{def: def, used: t.used, live: true}
			}
		}
	}
	lingering := 0
	for name, old := range s.listed {
		current, live := merged[name]
		if live && !old.used.after(current.used) {
			continue
		}
		if old.until.IsZero() || old.live && !live {
			old.until = now.Add(LingerTime)
		}
		if old.live = live; now.Before(old.until) && lingering < maxTools {
			merged[name] = old
			lingering++
		}
	}
	return merged
}
