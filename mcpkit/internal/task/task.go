// Package task holds the concurrency tools that the standard library lacks here.
package task

import "sync"

// A Group is a set of goroutines that, unlike a [sync.WaitGroup], may be added
// to while its owner closes. The zero value is ready to use.
type Group struct {
	mu     sync.Mutex
	closed bool
	wg     sync.WaitGroup
}

// Go runs f in a goroutine, unless [Group.Wait] has been called, and reports whether it did.
func (g *Group) Go(f func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.wg.Go(f)
	}
	return !g.closed
}

// Wait refuses further goroutines, and waits for those that are running.
func (g *Group) Wait() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.wg.Wait()
}
