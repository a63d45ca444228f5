package upstream

import "context"

// CatchUp reads the tools now if the server has announced a change that has not
// been read. An in-process server is always read: the SDK delays its announcements.
func (s *Supervisor) CatchUp(ctx context.Context) {
	s.mu.Lock()
	sess := s.current
	s.mu.Unlock()
	if sess == nil || sess.kind != InProcess && sess.caughtUp.Load() == sess.announced.Load() {
		return
	}
	select {
	case sess.reading[Tools] <- struct{}{}:
	case <-ctx.Done():
		return
	}
	done := make(chan struct{})
	if !sess.tasks.Go(func() { sess.read(Tools); close(done) }) {
		<-sess.reading[Tools]
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}
