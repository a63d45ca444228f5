package gametcp

import (
	"context"
	"errors"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
)

// Health says in a few words whether the game runs. A launch that failed, or a
// game that ended badly and unasked, is a fault until the next launch.
func (l *Launcher) Health() (summary string, fault error) {
	l.mu.Lock()
	s := l.session
	l.mu.Unlock()
	switch {
	case s == nil:
		return "not started", nil
	case !chans.IsClosed(s.ready):
		return "starting", nil
	case errors.Is(s.err, context.Canceled), errors.Is(s.err, errInterrupted):
		return "not started", nil
	case s.err != nil:
		return "", s.err
	case !chans.IsClosed(s.done):
		return "running", nil
	case s.client.toldToQuit(), s.exit != nil && s.exit.clean():
		return "ended", nil
	case s.exit == nil:
		return "", errDisconnected
	}
	return "", s.exit
}
