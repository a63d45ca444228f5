// Package budget bounds the bytes that a hub holds for messages in flight.
//
// Whoever reads a message claims its bytes first. The claim travels with the
// message, and is released when the answer has been written.
package budget

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// Why a claim cannot grow.
var (
	ErrExhausted = errors.New("overloaded") // for now
	ErrTooLarge  = errors.New("too large for the budget")
)

// elbowRoom is how many times its own size a claim leaves free, so that large
// messages are refused while smaller ones still fit.
const elbowRoom = 256

// A Budget is a number of bytes. It is safe for concurrent use.
type Budget struct {
	total   int64
	used    atomic.Int64
	waiting atomic.Int64
	freed   task.Signal
}

// New returns a budget of total bytes.
func New(total int64) *Budget { return &Budget{total: total} }

// Total returns the size of the budget.
func (b *Budget) Total() int64 { return b.total }

// Used returns the sum of the claims.
func (b *Budget) Used() int64 { return b.used.Load() }

// ForRequest returns an empty claim for new work. Unless it stays small, it
// leaves room for the results of the work that has begun.
func (b *Budget) ForRequest() *Claim { return &Claim{budget: b, spare: b.total / 8 * 3} }

// ForResult returns an empty claim for work that has begun.
func (b *Budget) ForResult() *Claim { return &Claim{budget: b, spare: b.total / 8} }

func (b *Budget) free(n int64) {
	if b.used.Add(-n); n > 0 && b.waiting.Load() > 0 {
		b.freed.Send()
	}
}

// A Claim is a part of a budget. It is safe for concurrent use, and a nil one
// stands for no bound.
type Claim struct {
	budget *Budget
	spare  int64 // the most that it leaves free

	mu       sync.Mutex
	size     int64
	released bool
}

// Largest returns what one result can count on once large requests have taken all that they may.
func (c *Claim) Largest() int {
	if c == nil {
		return 0
	}
	return int(c.budget.total / 4)
}

// Grow claims n more bytes, waiting no longer than wait for others to release theirs.
func (c *Claim) Grow(ctx context.Context, n int, wait time.Duration) error {
	if c == nil {
		return nil
	}
	b := c.budget
	c.mu.Lock()
	size := c.size + int64(n)
	c.mu.Unlock()
	ceiling := b.total - min(size*elbowRoom, c.spare)
	try := func() bool {
		for used := b.used.Load(); used+int64(n) <= ceiling; used = b.used.Load() {
			if b.used.CompareAndSwap(used, used+int64(n)) {
				c.hold(int64(n))
				return true
			}
		}
		return false
	}
	if try() {
		return nil
	}
	if size > ceiling {
		return fmt.Errorf("a message of %d KiB is %w of %d KiB", size>>10, ErrTooLarge, b.total>>10)
	}
	if wait > 0 {
		b.waiting.Add(1)
		defer b.waiting.Add(-1)
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if b.freed.Await(ctx, try) == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: other messages in flight have used up the budget of %d MiB", ErrExhausted, b.total>>20)
}

// Add counts n bytes that are held already, whether they fit or not.
func (c *Claim) Add(n int) {
	if c != nil {
		c.budget.used.Add(int64(n))
		c.hold(int64(n))
	}
}

// Shrink gives back up to n bytes.
func (c *Claim) Shrink(n int) {
	if c != nil && n > 0 {
		c.budget.free(c.drop(int64(n)))
	}
}

// Reset gives back everything, and leaves the claim usable.
func (c *Claim) Reset() {
	if c != nil {
		c.budget.free(c.drop(-1))
	}
}

// Take moves the bytes of other to c. If c is nil, they are given back.
func (c *Claim) Take(other *Claim) {
	if c == nil {
		other.Reset()
	} else if other != nil {
		c.hold(other.drop(-1))
	}
}

// Release gives back everything, and whatever comes to the claim later.
func (c *Claim) Release() {
	if c != nil {
		c.mu.Lock()
		c.released = true
		c.mu.Unlock()
		c.Reset()
	}
}

func (c *Claim) hold(n int64) {
	c.mu.Lock()
	released := c.released
	if !released {
		c.size += n
	}
	c.mu.Unlock()
	if released {
		c.budget.free(n)
	}
}

// drop takes n bytes off the claim, or all if n is negative, and returns how many.
func (c *Claim) drop(n int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n < 0 || n > c.size {
		n = c.size
	}
	c.size -= n
	return n
}
