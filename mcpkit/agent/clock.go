package agent

import (
	"context"
	"sync"
	"time"
)

// A clock ends a context after some time, of which the waits for a person are no part.
type clock struct {
	cancel context.CancelCauseFunc
	timer  *time.Timer

	mu     sync.Mutex
	left   time.Duration
	since  time.Time
	pauses int
}

func withClock(ctx context.Context, limit time.Duration, cause error) (context.Context, *clock) {
	c := &clock{left: limit, since: time.Now()}
	ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(limit, func() { c.cancel(cause) })
	return ctx, c
}

// pause holds the clock, which may be nil, until resume is called.
func (c *clock) pause() (resume func()) {
	if c == nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}

func (c *clock) stop() {
	c.timer.Stop()
	c.cancel(nil)
}
