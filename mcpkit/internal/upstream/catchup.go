package upstream

import (
	"cmp"
	"context"
	"errors"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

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
// announced a change since, and reports whether they are current. An in-process
// server is always read: the SDK delays its announcements.
func (s *session) catchUp(ctx context.Context) bool {
	current := func() bool { return s.kind != InProcess && s.caughtUp.Load() == s.announced.Load() }
	if current() {
		return true
	}
	select {
	case s.reading[Tools] <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	read := make(chan bool, 1)
	if meanwhile := current(); meanwhile || !s.tasks.Go(func() { got, _ := s.read(Tools); read <- got.items != nil }) {
		<-s.reading[Tools]
		return meanwhile
	}
	select {
	case ok := <-read:
		return ok
	case <-ctx.Done():
		return false
	}
}

// confirm has the hub check a call against the server's present tools, where
// they may differ from those that the call was allowed by.
func (s *session) confirm(ctx context.Context, req *rpc.Request) error {
	switch reconnected := s.caughtUp.Load() == 0; {
	case req.Confirm == nil || !req.Waited && !reconnected:
		return nil
	case s.catchUp(ctx):
		return req.Confirm()
	case s.ctx.Err() != nil:
		return sessionLost(context.Cause(s.ctx))
	}
	return failure{rpc.NotSent, cmp.Or(context.Cause(ctx), errors.New("its tools may have changed, and cannot be listed"))}
}
