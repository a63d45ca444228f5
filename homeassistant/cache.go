package homeassistant

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"sync"
	"time"
)

// A cache holds the latest record of each entity.
type cache struct {
	mu       sync.Mutex
	records  map[string]*record
	catalog  *catalog        // nil until it is needed again
	ids      []string        // of the last catalog, in order
	sorted   []*record       // by those ids; nil for one that has gone
	added    map[string]bool // the ids that have come since
	renamed  []int           // the slots whose labels are newer than the catalog
	registry *registry
	fed      bool      // a socket is applying its changes
	current  time.Time // when records was last known to be complete

	watchers  map[string]map[chan *record]bool
	followers []*follower
}

func newCache() *cache {
	return &cache{records: map[string]*record{}, added: map[string]bool{}, registry: new(registry), watchers: map[string]map[chan *record]bool{}}
}

// compressed is a state, or the additions to one, in a subscribe_entities event.
type compressed struct {
	State   *string `json:"s"`
	Attrs   object  `json:"a"`
	Changed float64 `json:"lc"`
	Updated float64 `json:"lu"`
}

func (s compressed) applyTo(r *record) {
	at := func(seconds float64) time.Time { return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC() }
	if s.State != nil {
		r.state = *s.State
	}
	if s.Changed != 0 { // "lu" is left out when it equals "lc"
		r.changed, r.updated = at(s.Changed), at(s.Changed)
	}
	if s.Updated != 0 {
		r.updated = at(s.Updated)
	}
}

// apply takes in a subscribe_entities event. A socket's first one is complete.
func (c *cache) apply(data json.RawMessage, complete bool) error {
	var event struct {
		Added   map[string]compressed `json:"a"`
		Removed []string              `json:"r"`
		Changed map[string]struct {
			Plus  compressed `json:"+"`
			Minus struct {
				Attrs []string `json:"a"`
			} `json:"-,"` //nolint:staticcheck // the key is "-", and encoding/json has no other way to name it
		} `json:"c"`
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return err
	}
	var added []*record
	for id, s := range event.Added {
		r := &record{id: id, attrs: s.Attrs}
		s.applyTo(r)
		added = append(added, r)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fed = true
	c.putAll(added, complete)
	for id, change := range event.Changed {
		old := c.records[id]
		if old == nil {
			continue
		}
		r := *old
		change.Plus.applyTo(&r)
		if len(change.Plus.Attrs)+len(change.Minus.Attrs) > 0 {
			r.attrs = make(object, len(old.attrs))
			maps.Copy(r.attrs, old.attrs)
			maps.Copy(r.attrs, change.Plus.Attrs)
			for _, name := range change.Minus.Attrs {
				delete(r.attrs, name)
			}
		}
		c.put(&r)
	}
	for _, id := range event.Removed {
		c.remove(id)
	}
	return nil
}

// unfeed notes that the socket has ended.
func (c *cache) unfeed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fed = false
}

// store takes in what REST returned. If a socket has connected meanwhile, its
// differences build on its own states, which must not be overwritten.
func (c *cache) store(records []*record, missing []string, complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fed {
		return
	}
	c.putAll(records, complete)
	for _, id := range missing {
		c.remove(id)
	}
}

func (c *cache) putAll(records []*record, complete bool) {
	present := map[string]bool{}
	// Labels that are made in order lie in order in memory, where the index reads them fastest.
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.id, b.id) })
	for _, r := range records {
		c.put(r)
		present[r.id] = true
	}
	if complete {
		for id := range c.records {
			if !present[id] {
				c.remove(id)
			}
		}
		c.current = time.Now()
	}
}

func (c *cache) put(r *record) {
	switch old := c.records[r.id]; {
	case old == nil || old.class != r.text("device_class"):
		r.label, c.catalog = newLabel(r, c.registry), nil
	case old.name == r.displayName():
		r.label = old.label
	default:
		r.label = newLabel(r, c.registry)
		c.noteRename(r.id)
	}
	c.records[r.id] = r
	c.place(r.id, r)
	c.notify(r.id, r)
	for _, f := range c.followers {
		f.note(r)
	}
}

// place keeps the sorted records current. r is nil for a removal.
func (c *cache) place(id string, r *record) {
	if slot, ok := slices.BinarySearch(c.ids, id); ok {
		c.sorted[slot] = r
	} else if r != nil {
		c.added[id] = true
	} else {
		delete(c.added, id)
	}
}

// resort merges the new records in, so that only they need sorting.
func (c *cache) resort() {
	ids, sorted := make([]string, 0, len(c.records)), make([]*record, 0, len(c.records))
	added := slices.Sorted(maps.Keys(c.added))
	for slot := 0; slot < len(c.ids) || len(added) > 0; {
		if slot == len(c.ids) || len(added) > 0 && added[0] < c.ids[slot] {
			ids, sorted, added = append(ids, added[0]), append(sorted, c.records[added[0]]), added[1:]
			continue
		}
		if c.sorted[slot] != nil {
			ids, sorted = append(ids, c.ids[slot]), append(sorted, c.sorted[slot])
		}
		slot++
	}
	c.ids, c.sorted, c.added = ids, sorted, map[string]bool{}
}

// noteRename keeps the catalog in use: some entities' names change all day.
func (c *cache) noteRename(id string) {
	const maxRenamed = 100
	slot, _ := slices.BinarySearch(c.ids, id)
	if c.catalog == nil || slices.Contains(c.renamed, slot) {
		return
	}
	if c.renamed = append(c.renamed, slot); len(c.renamed) > maxRenamed {
		c.catalog = nil
	}
}

func (c *cache) remove(id string) {
	if c.records[id] != nil {
		delete(c.records, id)
		c.catalog = nil
		c.place(id, nil)
		c.notify(id, nil)
	}
}

func (c *cache) setRegistry(reg *registry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.registry, c.catalog = reg, nil
	c.resort()
	for slot, old := range c.sorted {
		r := *old
		r.label = newLabel(&r, reg)
		c.records[r.id], c.sorted[slot] = &r, &r
	}
}

// A snapshot is some or all of the home at one moment.
type snapshot struct {
	records  []*record
	registry *registry
	catalog  *catalog // if it is all of the home
	renamed  []int
}

// snapshot returns the records of those ids that exist, or all if ids is nil.
func (c *cache) snapshot(ids []string) snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := snapshot{registry: c.registry}
	if ids == nil {
		if c.catalog == nil {
			c.resort()
			c.catalog, c.renamed = newCatalog(c.ids, c.sorted), nil
		}
		s.records, s.catalog, s.renamed = slices.Clone(c.sorted), c.catalog, slices.Clone(c.renamed)
	}
	for _, id := range ids {
		if r := c.records[id]; r != nil {
			s.records = append(s.records, r)
		}
	}
	return s
}

func (s snapshot) byID() map[string]*record {
	m := make(map[string]*record, len(s.records))
	for _, r := range s.records {
		m[r.id] = r
	}
	return m
}

func (c *cache) currentRegistry() *registry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.registry
}

func (c *cache) markCurrent() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = time.Now()
}

func (c *cache) lastCurrent() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}
