package vision

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var errClosed = errors.New("the screen is closed")

// closeTimeout bounds Close's wait for a system call that cannot be interrupted.
const closeTimeout = 5 * time.Second

// A lifetime is the goroutines that end with a Screen.
type lifetime struct {
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex // orders start against end
	wg     sync.WaitGroup
}

func newLifetime() *lifetime {
	l := new(lifetime)
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// start runs f in a goroutine, unless the lifetime is over.
func (l *lifetime) start(f func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return false
	}
	l.wg.Go(f)
	return true
}

// end cancels the goroutines, and runs last after them. It reports whether
// that happened in time.
func (l *lifetime) end(last func()) bool {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.wg.Wait()
		last()
	}()
	select {
	case <-done:
		return true
	case <-time.After(closeTimeout):
		return false
	}
}

// shared lets concurrent callers with one key share a call. Unlike with
// singleflight, the call is cancelled when its last caller leaves, not its first.
type shared[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]*sharedCall[V]
}

type sharedCall[V any] struct {
	callers int
	cancel  context.CancelFunc
	done    chan struct{}
	value   V
	err     error
}

func (s *shared[K, V]) do(ctx context.Context, life *lifetime, key K, f func(context.Context) (V, error)) (V, error) {
	var zero V
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	c := s.join(ctx, life, key, f)
	if c == nil {
		return zero, errClosed
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.callers--; c.callers == 0 {
			c.cancel()
			s.forget(key, c)
		}
	}()
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
		return zero, ctx.Err()
	case <-life.ctx.Done():
		return zero, errClosed
	}
}

func (s *shared[K, V]) join(ctx context.Context, life *lifetime, key K, f func(context.Context) (V, error)) *sharedCall[V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.calls[key]; c != nil {
		c.callers++
		return c
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &sharedCall[V]{callers: 1, cancel: cancel, done: make(chan struct{})}
	if !life.start(func() {
		defer func() {
			if p := recover(); p != nil { // no caller could recover it from this goroutine
				c.err = fmt.Errorf("panic: %v", p)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.forget(key, c)
			close(c.done)
		}()
		c.value, c.err = f(ctx)
	}) {
		cancel()
		return nil
	}
	if s.calls == nil {
		s.calls = map[K]*sharedCall[V]{}
	}
	s.calls[key] = c
	return c
}

// abandon makes the next caller start a call of its own.
func (s *shared[K, V]) abandon(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, key)
}

func (s *shared[K, V]) forget(key K, c *sharedCall[V]) {
	if s.calls[key] == c {
		delete(s.calls, key)
	}
}
