package homeassistant

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"
)

const (
	maxBacklog   = 4096            // that wait for one reader
	changePoll   = 5 * time.Second // while there is no socket
	rememberGone = 24 * time.Hour  // the state of a removed entity, since a restart removes them all
)

// firstUse are the domains whose state is the time of their last use, and "unknown" before the first.
var firstUse = []string{"button", "event", "input_button", "notify", "scene"}

// A Change is an entity's step from one state to another.
type Change struct {
	EntityID string    `json:"entity_id"`
	Name     string    `json:"name"`
	From     string    `json:"from"`
	To       string    `json:"to"`
	Time     time.Time `json:"time"` // of the change, by Home Assistant's clock
}

// Changes yields the changes of state that the policy shows, from the time of the call
// until ctx ends or the client is closed. It is for one loop. An entity's first state is no change, and nor is a spell
// of "unavailable" or "unknown": only a different state after it is. After an
// outage, or once a reader has fallen 4096 behind, each entity that differs gives
// one change. Without a WebSocket the home is read every five seconds.
func (h *Home) Changes(ctx context.Context) iter.Seq[Change] {
	f, stop := h.client.cache.follow()
	release := context.AfterFunc(ctx, stop) // the loop may never be run
	return func(yield func(Change) bool) {
		defer release()
		defer stop()
		for h.client.awaitChanges(ctx, f) {
			v := &view{snapshot: h.client.cache.snapshot([]string{}), policy: &h.opts.Policy}
			if v.policy.ExposedOnly {
				var err error
				if v.exposure, err = h.currentExposure(ctx); err != nil { // the changes wait until it can be applied
					h.client.pause(ctx, changePoll)
					signal(f.news)
					continue
				}
			}
			for _, s := range h.client.cache.take(f) {
				if v.sees(s.to) && !s.to.secret() && !yield(h.change(v, s)) {
					return
				}
			}
		}
	}
}

func (h *Home) change(v *view, s step) Change {
	shown := func(text string) string {
		if _, numeric := toNumber(text); numeric || !chain.MatchString(text) {
			return text
		}
		if v.catalog == nil { // only a text that may name an entity needs the whole home
			v.snapshot = h.client.cache.snapshot(nil)
		}
		return v.conceal(text)
	}
	return Change{s.to.id, shown(s.to.displayName()), shown(s.from), shown(s.to.state), s.to.changed.In(h.client.lastZone())}
}

// awaitChanges returns when f has news, and polls meanwhile if no socket brings them.
func (c *Client) awaitChanges(ctx context.Context, f *follower) bool {
	for {
		var lost <-chan struct{}
		var poll <-chan time.Time
		if n := c.live(); n != nil {
			lost = n.ctx.Done()
		} else {
			if time.Since(f.polled) >= changePoll {
				_, _ = c.read(ctx, nil) // a failure has been reported, and the next read makes up for it
				f.polled = time.Now()
			}
			poll = time.After(changePoll)
		}
		select {
		case <-f.news:
			return true
		case <-lost:
		case <-poll:
		case <-ctx.Done():
			return false
		case <-c.ctx.Done():
			return false
		}
	}
}

// A follower collects the steps of all entities for one reader. The cache's lock guards it.
type follower struct {
	known  map[string]settled
	steps  []step
	behind bool // steps were left out, so known lags behind the cache
	pruned time.Time
	news   chan struct{}

	polled time.Time // the reader's own
}

// settled is an entity's last state that was a real one.
type settled struct {
	state string
	gone  bool // at the last pruning
}

type step struct {
	from string
	to   *record
}

func (c *cache) follow() (_ *follower, stop func()) {
	f := &follower{known: map[string]settled{}, pruned: time.Now(), news: make(chan struct{}, 1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.records {
		f.note(r)
	}
	c.followers = append(c.followers, f)
	return f, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.followers = slices.DeleteFunc(c.followers, func(other *follower) bool { return other == f })
	}
}

func (f *follower) note(r *record) {
	was, seen := f.known[r.id]
	switch {
	case r.state == "unavailable", r.state == "unknown" && (seen || !slices.Contains(firstUse, r.domain())):
		return
	case !seen, was.state == r.state:
	case len(f.steps) >= maxBacklog:
		f.behind = true
		return
	default:
		f.steps = append(f.steps, step{was.state, r})
		signal(f.news)
	}
	f.known[r.id] = settled{state: r.state}
}

func (c *cache) take(f *follower) []step {
	c.mu.Lock()
	defer c.mu.Unlock()
	steps := f.steps
	if f.steps = nil; f.behind {
		f.behind = false
		for _, id := range slices.Sorted(maps.Keys(c.records)) { // for the next take
			f.note(c.records[id])
		}
	}
	if time.Since(f.pruned) > rememberGone {
		f.pruned = time.Now()
		for id, s := range f.known {
			if f.known[id] = (settled{s.state, c.records[id] == nil}); s.gone && c.records[id] == nil {
				delete(f.known, id)
			}
		}
	}
	return steps
}
