package registry

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// The settle window. A change is published once the sources have been quiet for
// SettleTime, and no later than MaxSettleTime after it was made.
const (
	SettleTime    = 50 * time.Millisecond
	MaxSettleTime = 200 * time.Millisecond
)

// Options configure a [Registry].
type Options struct {
	// OnChange is called after each publication that changed the table. Calls
	// come in order, one at a time, and the table holds still during each. It
	// must not call Flush, AddTools or Close.
	OnChange func(Change)
	// Logger receives changes and tools that a server refused. Nil is silent.
	Logger *slog.Logger
	// MaxNameLength, from 24 to 64, is the length of the longest exposed name. Zero means 64.
	MaxNameLength int
}

// A Registry is a table of tools by source. It is safe for concurrent use.
type Registry struct {
	opts Options

	publishing sync.Mutex // orders announcements; taken before mu
	mirrors    []*mirror

	mu       sync.RWMutex
	sources  map[string]*Source
	nextRank int
	dirty    map[*Source]bool
	timer    *time.Timer
	deadline time.Time // of the open settle window
	closed   bool

	offers map[string][]*Tool // by exposed name, the holder's first; published
	sorted []*Tool            // cache of Tools
}

// New returns an empty registry. opts may be nil.
func New(opts *Options) *Registry {
	r := &Registry{sources: map[string]*Source{}, dirty: map[*Source]bool{}, offers: map[string][]*Tool{}}
	if opts != nil {
		r.opts = *opts
	}
	r.opts.Logger = cmp.Or(r.opts.Logger, slog.New(slog.DiscardHandler))
	return r
}

// Tools returns the published tools, sorted by name. The slice is shared, and
// must not be modified.
func (r *Registry) Tools() []*Tool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sorted == nil {
		r.sorted = make([]*Tool, 0, len(r.offers))
		for name := range r.offers {
			if t := r.listed(name); t != nil {
				r.sorted = append(r.sorted, t)
			}
		}
		slices.SortFunc(r.sorted, byName)
	}
	return r.sorted
}

// Lookup returns the published tool with the given exposed name, or nil.
func (r *Registry) Lookup(name string) *Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.listed(name)
}

// Flush publishes what is pending now, without waiting for the settle window.
func (r *Registry) Flush() { r.publish(nil) }

// Close stops publishing, and waits for an announcement in progress.
func (r *Registry) Close() error {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.timer != nil {
		r.timer.Stop()
	}
	return nil
}

func (r *Registry) listed(name string) *Tool {
	if offers := r.offers[name]; len(offers) > 0 && !offers[0].owner.published.withdrawn {
		return offers[0]
	}
	return nil
}

// touch opens or extends the settle window for s. The caller holds mu.
func (r *Registry) touch(s *Source) {
	if r.closed {
		return
	}
	if len(r.dirty) == 0 {
		r.deadline = time.Now().Add(MaxSettleTime)
	}
	r.dirty[s] = true
	wait := min(SettleTime, time.Until(r.deadline))
	if r.timer == nil {
		r.timer = time.AfterFunc(wait, r.Flush)
	} else {
		r.timer.Reset(wait)
	}
}

// publish applies and announces what is pending for one source, or for all if only is nil.
func (r *Registry) publish(only *Source) {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	change := r.apply(only)
	if change.Empty() {
		return
	}
	r.opts.Logger.Debug("tools changed", "added", len(change.Added), "removed", len(change.Removed), "changed", len(change.Changed))
	for _, m := range r.mirrors {
		m.update(change)
	}
	if r.opts.OnChange != nil {
		r.opts.OnChange(change)
	}
}

// apply costs as much as the changed sources' tools, however large the table.
func (r *Registry) apply(only *Source) (c Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return c
	}
	sources := []*Source{only}
	if only == nil {
		sources = slices.SortedFunc(maps.Keys(r.dirty), byRank)
	}
	before := map[string]*Tool{}
	for _, s := range sources {
		for _, tools := range []map[string]*Tool{s.published.tools, s.pending.tools} {
			for name := range tools {
				before[name] = r.listed(name)
			}
		}
	}
	for _, s := range sources {
		r.replaceOffers(s)
		delete(r.dirty, s)
	}
	for name, was := range before {
		switch now := r.listed(name); {
		case was == now:
		case was == nil:
			c.Added = append(c.Added, now)
		case now == nil:
			c.Removed = append(c.Removed, was)
		case was.Source != now.Source:
			c.Added, c.Removed = append(c.Added, now), append(c.Removed, was)
		case was.sum != now.sum:
			c.Changed = append(c.Changed, now)
		}
	}
	if len(before) > 0 {
		r.sorted = nil
	}
	return c.sorted()
}

// replaceOffers moves s from its published list to its pending one.
func (r *Registry) replaceOffers(s *Source) {
	own := func(t *Tool) bool { return t.owner == s }
	for name := range s.published.tools {
		if s.pending.tools[name] == nil {
			if r.offers[name] = slices.DeleteFunc(r.offers[name], own); len(r.offers[name]) == 0 {
				delete(r.offers, name)
			}
		}
	}
	for name, t := range s.pending.tools {
		offers := r.offers[name]
		if i := slices.IndexFunc(offers, own); i >= 0 {
			offers[i] = t
			continue
		}
		// Only a source's first list may take a name from its holder.
		if len(offers) > 0 && s.published.tools == nil && s.rank < offers[0].owner.rank {
			offers = slices.Insert(offers, 0, t)
		} else {
			offers = append(offers, t)
		}
		slices.SortFunc(offers[1:], func(a, b *Tool) int { return byRank(a.owner, b.owner) })
		r.offers[name] = offers
	}
	s.published = s.pending
}

func byRank(a, b *Source) int { return cmp.Compare(a.rank, b.rank) }
