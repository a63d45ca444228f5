package upstream

import "context"

// CatchUp reads the tools now, unless they are known to be current.
func (s *Supervisor) CatchUp(ctx context.Context) {
	s.mu.Lock()
	sess := s.current
	s.mu.Unlock()
	if sess != nil {
		sess.catchUp(ctx)
	}
}

// catchUp reads the tools if this session has not yet, or if the server has
// announced a change since. An in-process server is always read: the SDK delays
// its announcements.
func (s *session) catchUp(ctx context.Context) {
	current := func() bool { return s.kind != InProcess && s.caughtUp.Load() == s.announced.Load() }
	if current() {
		return
	}
	select {
	case s.reading[Tools] <- struct{}{}:
	case <-ctx.Done():
		return
	}
	done := make(chan struct{})
	if current() || !s.tasks.Go(func() { s.read(Tools); close(done) }) {
		<-s.reading[Tools]
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}
