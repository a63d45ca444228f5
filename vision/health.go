package vision

import (
	"context"
	"errors"
	"strings"
)

// Health says in a few words whether the screen is watched. Its fault is that of
// the latest check or, with no [Scheduler], of the latest capture. It captures nothing.
func (s *Screen) Health() (summary string, fault error) {
	sched := s.watcher()
	if sched == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return "not watched", s.captureErr
	}
	status := sched.Status()
	if status.LastError != "" { // a pause does not mend it
		fault = errors.New("its checks fail: " + status.LastError)
	}
	switch {
	case status.Suspended != "":
		summary = "not watched: " + strings.ReplaceAll(status.Suspended, "_", " ")
	case fault == nil:
		summary = "watched"
	}
	return summary, fault
}

// noteCapture keeps how a capture went, unless it is the caller who has failed.
func (s *Screen) noteCapture(ctx context.Context, display int, err error) {
	if display == s.opts.Display && ctx.Err() == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.captureErr = err
	}
}
