// Package procgroup runs a child process so that nothing it starts outlives
// it or the host: in a process group on Unix, in a job on Windows.
package procgroup

import (
	"errors"
	"os/exec"
	"sync"
	"time"
)

// drainDelay bounds the wait for output that a grandchild's open pipe holds up.
const drainDelay = 500 * time.Millisecond

// A Process is a running child and its descendants. It is safe for concurrent use.
type Process struct {
	done chan struct{}
	err  error

	mu    sync.Mutex
	group *group // nil once ended, so that a reused id is never signalled
}

// Start starts cmd and waits for it in the background; the caller must not
// call cmd.Wait. When the child exits, or the host dies in any way, the rest
// of its group is killed.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = drainDelay
	}
	g, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{done: make(chan struct{}), group: g}
	go func() {
		defer close(p.done)
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.err = err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		g.kill()
		g.release()
		p.group = nil
	}()
	return p, nil
}

// Done is closed once the child has exited and its group has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for [Process.Done] and returns what [exec.Cmd.Wait] returned.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop asks the group to end, kills it after grace, and waits for
// [Process.Done]. Windows has no way to ask, so there it kills at once.
func (p *Process) Stop(grace time.Duration) {
	p.signal((*group).terminate)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.signal((*group).kill)
		<-p.done
	}
}

func (p *Process) signal(send func(*group)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil {
		send(p.group)
	}
}
