package oauth

import (
	"context"
	"maps"
	"time"
)

// watchInterval is how often a hub looks for a sign-in by another process, which costs a stat.
const watchInterval = time.Second

// Watch calls changed after each sign-in and sign-out, until ctx ends. The hub
// finds the method by its name. Those of this store are not over until it has.
func (a *account) Watch(ctx context.Context, changed func()) {
	check := func() {
		if r, err := a.file.read(ctx); err == nil {
			a.notice(r, changed)
		}
	}
	s := a.store
	s.mu.Lock()
	s.watchers[a] = check
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, a)
	}()
	for tick := time.Tick(watchInterval); ctx.Err() == nil; {
		check()
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

func (a *account) notice(r record, changed func()) {
	a.noticing.Lock()
	defer a.noticing.Unlock()
	if r.SignIn != a.noticed {
		a.noticed = r.SignIn
		changed()
	}
}

// announce tells this process's hubs of a sign-in or a sign-out.
func (s *Store) announce(key string) {
	s.mu.Lock()
	watchers := maps.Clone(s.watchers)
	s.mu.Unlock()
	for a, check := range watchers {
		if a.key == key {
			check()
		}
	}
}
