package vision

import (
	"context"
	"time"
)

type idleTeller interface {
	Idle(context.Context) (time.Duration, error)
}

type lockTeller interface {
	Locked(context.Context) (bool, error)
}

// idleTime returns the time since the user's last input, if the system tells it.
func (s *Screen) idleTime(ctx context.Context) (idle time.Duration, known bool) {
	teller, ok := s.opts.Capturer.(idleTeller)
	if !ok {
		return 0, false
	}
	idle, err := withinCaptureTimeout(ctx, s, &s.idleTimes, 0, teller.Idle)
	return idle, err == nil
}

// isLocked reports whether the system says that the screen is locked.
func (s *Screen) isLocked(ctx context.Context) bool {
	teller, ok := s.opts.Capturer.(lockTeller)
	if !ok {
		return false
	}
	locked, err := withinCaptureTimeout(ctx, s, &s.locks, 0, teller.Locked)
	return locked && err == nil
}
