package vision

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision/internal/change"
)

// Reasons for which a check cost no analysis.
const (
	SkipPaused     = "paused"
	SkipQuietHours = "quiet_hours"
	SkipIdle       = "idle"             // the user is away
	SkipLooking    = "look_in_progress" // put off until the look ends
	SkipUnchanged  = "unchanged"
	SkipMinor      = "minor_change" // a clock, a caret, or something small that has not stayed yet
	SkipAnimation  = "animation"    // a video, or something else that never rests
	SkipSeenBefore = "seen_before"  // the rules ran on a remembered analysis
	SkipBackoff    = "backoff"      // the last analysis failed
	SkipHourlyCap  = "hourly_cap"
	SkipNoRules    = "no_rules" // none that the analyzer can serve
)

const maxBackoff = 10 * time.Minute

// A Notification says that a rule matched or, with no analyzer, that the
// screen changed. It quotes the screen, so treat its text as untrusted.
type Notification struct {
	ID      int       `json:"id"` // counts from 1
	Time    time.Time `json:"time"`
	Rule    string    `json:"rule"` // "screen_changed" with no analyzer
	Message string    `json:"message"`
	Match   string    `json:"match,omitempty"`   // what the rule matched
	Regions []Region  `json:"regions,omitempty"` // what changed; none in the first frame
}

// A CheckResult is what one check did.
type CheckResult struct {
	Skipped       string         `json:"skipped,omitempty"` // a Skip constant, if it was
	Regions       []Region       `json:"regions,omitempty"` // the changes worth seeing
	Notifications []Notification `json:"notifications,omitempty"`
}

// A watch is what checks remember.
type watch struct {
	tracker  change.Tracker
	rules    []Rule // that the tracker's accepted frame was judged by
	memories map[string]*ruleMemory
	analyses []time.Time // within the last hour
	backoff  time.Duration
	retryAt  time.Time
}

// Check checks the screen now, with or without Run, and puts the next check one
// interval later. Quiet hours, idleness and a backoff do not stop it; a pause
// and the hourly cap do.
func (s *Scheduler) Check(ctx context.Context) (CheckResult, error) {
	res, err := s.check(ctx, false)
	return res, wrap("Check", err)
}

func (s *Scheduler) check(ctx context.Context, scheduled bool) (CheckResult, error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return CheckResult{}, ctx.Err()
	}
	began := time.Now()
	if scheduled && s.untilDue() > 0 { // a check by hand came first
		<-s.turn
		return CheckResult{}, nil
	}
	res, err := s.examine(ctx, scheduled)
	failed := err != nil && ctx.Err() == nil && !errors.Is(err, errClosed)

	s.mu.Lock()
	s.from, s.busy = time.Now(), s.busy && s.from.After(began)
	repeated := failed && s.status.LastError == err.Error()
	if failed {
		s.status.Failures++
		s.status.LastError = err.Error()
	}
	for i := range res.Notifications {
		s.status.Notifications++
		n := &res.Notifications[i]
		n.ID, n.Time = s.status.Notifications, s.from
		s.notifications = appendLast(s.notifications, *n, maxNotifications)
		n.Regions = slices.Clone(n.Regions)
	}
	s.mu.Unlock()
	<-s.turn
	s.wakeUp()

	if failed && !repeated {
		s.log.Warn("screen check failed", "error", err)
	}
	if res.Skipped != "" {
		s.skipped(res.Skipped)
	}
	for _, n := range res.Notifications {
		s.log.Info("screen notification", "rule", n.Rule, "id", n.ID) // not the text, which is the screen's
		if s.initial.OnNotify != nil {
			s.initial.OnNotify(n)
		}
	}
	return res, err
}

func (s *Scheduler) skipped(reason string) {
	s.locked(func() { s.status.Skips[reason]++ })
	s.log.Debug("screen check skipped", "reason", reason)
	if s.initial.OnSkip != nil {
		s.initial.OnSkip(reason)
	}
}

// examine is a check without its bookkeeping.
func (s *Scheduler) examine(ctx context.Context, scheduled bool) (res CheckResult, err error) {
	s.locked(func() { res.Skipped = s.suspended() })
	if res.Skipped == SkipPaused || res.Skipped != "" && scheduled {
		return res, nil
	}
	res.Skipped = ""
	w, set := &s.watch, s.settings.Load()
	if !reflect.DeepEqual(w.rules, set.Rules) { // new rules have not seen this screen
		w.tracker.Forget()
		w.keepMemories(set.Rules)
	}

	s.locked(func() { s.status.Checks, s.status.LastCheck = s.status.Checks+1, time.Now() })
	f, err := s.screen.capture(ctx, s.screen.opts.Display, Region{})
	if err != nil {
		return res, err
	}
	verdict, rects := w.tracker.Observe(change.NewGrid(f.RGBA, f.scale), time.Now())
	res.Regions = regionsOf(rects)
	switch {
	case verdict == change.Unchanged:
		res.Skipped = SkipUnchanged
	case verdict == change.Minor:
		res.Skipped = SkipMinor
	case verdict == change.Animated:
		res.Skipped = SkipAnimation
	case s.screen.opts.Analyzer == nil:
		w.tracker.Accept()
		if verdict == change.Changed {
			res.Notifications = []Notification{screenChanged(res.Regions)}
		}
	case scheduled && time.Now().Before(w.retryAt):
		res.Skipped = SkipBackoff
	default:
		if res.Skipped, err = s.judge(ctx, f, set, res.Regions); err != nil {
			return res, err
		}
	}
	if w.backoff == 0 {
		s.locked(func() { s.status.LastError = "" })
	}
	// What waited for a cooldown is told only while the screen is as it was
	// judged, and nothing is told to someone who paused during the analysis.
	if res.Skipped != SkipBackoff && res.Skipped != SkipHourlyCap && !s.settings.Load().Paused {
		for _, r := range set.rules {
			if n, ok := w.memories[r.Name].due(r); ok {
				res.Notifications = append(res.Notifications, n)
			}
		}
	}
	return res, nil
}

// judge runs the rules on f. Only then does f become the frame to compare
// with, so a change that was not judged stays a change.
func (s *Scheduler) judge(ctx context.Context, f frame, set *settings, regions []Region) (skipped string, err error) {
	w, model := &s.watch, s.screen.hasModel()
	if !slices.ContainsFunc(set.rules, func(r rule) bool { return model || !r.needsModel() }) {
		return SkipNoRules, nil
	}
	q := question{pixels: f.hash()}
	var usable func(string) error
	if model {
		q.prompt = checkPrompt(set.rules)
		usable = func(text string) error { return parseReport(text).covers(set.rules) }
	}
	text, seen := s.screen.recall(q)
	if seen {
		skipped = SkipSeenBefore
	} else {
		w.analyses = slices.DeleteFunc(w.analyses, func(t time.Time) bool { return time.Since(t) >= time.Hour })
		if set.MaxAnalysesPerHour > 0 && len(w.analyses) >= set.MaxAnalysesPerHour {
			return SkipHourlyCap, nil
		}
		w.analyses = append(w.analyses, time.Now())
		s.locked(func() { s.status.Analyses++ })
		if text, err = s.screen.analyze(ctx, f, q, usable); err != nil {
			if ctx.Err() == nil {
				w.backoff = min(max(2*w.backoff, set.Interval), maxBackoff)
				w.retryAt = time.Now().Add(w.backoff)
			}
			return "", err
		}
	}
	w.backoff, w.retryAt = 0, time.Time{}
	w.tracker.Accept()
	rep := report{text: text, verbatim: true}
	if model {
		rep = parseReport(text)
	}
	for _, r := range set.rules {
		w.memories[r.Name].observe(r.match(rep), regions)
	}
	return skipped, nil
}

// keepMemories gives each rule a memory, and keeps those of the unchanged ones.
func (w *watch) keepMemories(rules []Rule) {
	memories := map[string]*ruleMemory{}
	for _, r := range rules {
		memories[r.Name] = new(ruleMemory)
		if slices.ContainsFunc(w.rules, func(old Rule) bool { return reflect.DeepEqual(old, r) }) {
			memories[r.Name] = w.memories[r.Name]
		}
	}
	w.rules, w.memories = rules, memories
}

func screenChanged(regions []Region) Notification {
	message := fmt.Sprintf("The screen changed: %v", regions[0])
	if len(regions) > 1 {
		message += fmt.Sprintf(", and %d more", len(regions)-1)
	}
	return Notification{Rule: "screen_changed", Message: message, Regions: slices.Clone(regions)}
}
