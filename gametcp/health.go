package gametcp

import (
	"cmp"
	"context"
	"errors"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
)

// Health says in a few words whether the game runs. A launch that failed, or a
// game that ended badly and unasked, is a fault until the next launch.
func (l *Launcher) Health() (summary string, fault error) {
	l.mu.Lock()
	s, failure := l.session, l.abandoned
	l.mu.Unlock()
	switch {
	case s == nil:
		return "not started", nil
	case !chans.IsClosed(s.ready):
		return "starting", nil
	}
	switch failure = cmp.Or(s.err, failure); {
	case errors.Is(failure, context.Canceled), errors.Is(failure, errInterrupted):
		return "not started", nil
	case failure != nil:
		return "", failure
	case !chans.IsClosed(s.done):
		return "running", nil
	case s.client.toldToQuit(), s.exit != nil && s.exit.clean():
		return "ended", nil
	case s.exit == nil:
		return "", errDisconnected
	}
	return "", s.exit
}
