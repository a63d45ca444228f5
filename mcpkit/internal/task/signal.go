package task

import (
	"context"
	"sync"
)

// A Signal wakes everyone who waits for a condition, like a [sync.Cond] that
// honours contexts. The zero value is ready to use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Send makes the waiters check their conditions again.
func (s *Signal) Send() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Await returns once done reports true, or with the cause of ctx's end.
func (s *Signal) Await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		if s.next == nil {
			s.next = make(chan struct{})
		}
		next := s.next
		s.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
