package vision

import (
	"cmp"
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
	SkipLocked     = "locked"           // the system says that the screen is locked
	SkipLooking    = "look_in_progress" // put off until the look ends
	SkipUnchanged  = "unchanged"
	SkipMinor      = "minor_change" // a clock, a caret, or something small that has not stayed yet
	SkipAnimation  = "animation"    // a video, or something else that never rests
	SkipOneColour  = "one_colour"   // there is nothing to see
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
	App     string    `json:"app,omitempty"`     // of the window that shows it, where that is known
	Title   string    `json:"title,omitempty"`
	Display int       `json:"display"`
}

// A CheckResult is what one check did.
type CheckResult struct {
	Skipped       string         `json:"skipped,omitempty"` // a Skip constant, if it was
	Regions       []Region       `json:"regions,omitempty"` // the changes worth seeing
	Notifications []Notification `json:"notifications,omitempty"`
}

// A watch is what checks remember.
type watch struct {
	displays []*watched
	judged   bool   // one of them, since the memories were brought up to date
	rules    []Rule // that the accepted frames were judged by
	memories map[string]*ruleMemory
	analyses []time.Time // within the last hour
	refusals int         // failures in a row of analyses with several images
}

// watched is what checks remember of one display.
type watched struct {
	index   int
	tracker change.Tracker
	backoff time.Duration
	retryAt time.Time

	texts  []windowText     // as they were last judged, without a model
	sights map[string]sight // and with one, by the app that rules name

	recorded []passage // for the history
	unread   bool      // it has changed since
}

func (d *watched) forget() {
	d.tracker.Forget()
	d.texts, d.sights = nil, nil
}

// Check checks the screen now, with or without Run, and puts the next check one
// interval later. Quiet hours, idleness, a lock and a backoff do not stop it; a
// pause and the hourly cap do.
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
	w, set := &s.watch, s.settings.Load()
	if !set.Paused {
		s.askForUser(ctx, set)
	}
	s.locked(func() { res.Skipped = s.suspended() })
	if res.Skipped == SkipPaused || res.Skipped != "" && scheduled {
		return res, nil
	}
	if !reflect.DeepEqual(w.rules, set.Rules) { // new rules have not seen this screen
		for _, d := range w.displays {
			d.forget()
		}
		w.keepMemories(set.Rules)
	}

	s.locked(func() { s.status.Checks, s.status.LastCheck = s.status.Checks+1, time.Now() })
	res, current, err := s.examineDisplays(ctx, set, scheduled)
	if err == nil && !slices.ContainsFunc(w.displays, func(d *watched) bool { return d.backoff > 0 }) {
		s.locked(func() { s.status.LastError = "" })
	}
	if w.judged {
		for _, r := range set.rules {
			w.memories[r.Name].observe(w.findings(r), res.Regions)
		}
		w.judged = false
	}
	// What waited for a cooldown is told only while the screen is as it was
	// judged, and nothing is told to someone who paused during the analysis.
	if current && !s.settings.Load().Paused {
		for _, r := range set.rules {
			if n, ok := w.memories[r.Name].due(r); ok {
				res.Notifications = append(res.Notifications, n)
			}
		}
	}
	return res, err
}

// watchedDisplays returns the displays that checks and waits cover.
func (s *Screen) watchedDisplays(ctx context.Context) ([]int, error) {
	if !s.opts.AllDisplays {
		return []int{s.opts.Display}, nil
	}
	list, err := s.displays(ctx)
	if err == nil && len(list) == 0 {
		err = errors.New("there is no display: check that one is switched on")
	}
	indexes := make([]int, len(list))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes, err
}

// skipRanks orders the outcomes of displays: a check reports the first that any had.
var skipRanks = []string{"", SkipHourlyCap, SkipBackoff, SkipSeenBefore, SkipNoRules, SkipAnimation, SkipMinor, SkipUnchanged, SkipOneColour}

// examineDisplays goes on after a display that fails. current says that at
// least one is as it was last judged.
func (s *Scheduler) examineDisplays(ctx context.Context, set *settings, scheduled bool) (res CheckResult, current bool, err error) {
	w := &s.watch
	indexes, err := s.screen.watchedDisplays(ctx)
	if err != nil {
		return res, false, err
	}
	w.judged = len(w.displays) > len(indexes) // what an unplugged one showed is gone
	w.displays = w.displays[:min(len(w.displays), len(indexes))]
	for _, index := range indexes[len(w.displays):] {
		w.displays = append(w.displays, &watched{index: index})
	}
	var errs []error
	rank := len(skipRanks) - 1
	for _, d := range w.displays {
		one, err := s.examineDisplay(ctx, d, set, scheduled)
		if err != nil && len(indexes) > 1 {
			err = fmt.Errorf("display %d: %w", d.index, err)
		}
		errs, rank = append(errs, err), min(rank, slices.Index(skipRanks, one.Skipped))
		res.Regions, res.Notifications = append(res.Regions, one.Regions...), append(res.Notifications, one.Notifications...)
		current = current || err == nil && one.Skipped != SkipBackoff && one.Skipped != SkipHourlyCap
	}
	res.Skipped = skipRanks[rank]
	return res, current, errors.Join(errs...)
}

func (s *Scheduler) examineDisplay(ctx context.Context, d *watched, set *settings, scheduled bool) (res CheckResult, err error) {
	f, err := s.screen.capture(ctx, d.index, Region{})
	if err != nil {
		return res, err
	}
	s.noteWindows(f, set)
	verdict, rects := d.tracker.Observe(change.NewGrid(f.RGBA, f.scale), time.Now())
	res.Regions = regionsOf(rects)
	switch {
	case f.blank != "" && s.screen.opts.Analyzer != nil:
		res.Skipped = SkipOneColour
		s.watch.judgeEmpty(d)
	case verdict == change.Unchanged:
		res.Skipped = SkipUnchanged
	case verdict == change.Minor:
		res.Skipped = SkipMinor
	case verdict == change.Animated:
		res.Skipped = SkipAnimation
	case s.screen.opts.Analyzer == nil:
		d.tracker.Accept()
		if verdict == change.Changed {
			res.Notifications = []Notification{screenChanged(f, d.index, res.Regions)}
		}
	case scheduled && time.Now().Before(d.retryAt):
		res.Skipped = SkipBackoff
	default:
		res.Skipped, err = s.judge(ctx, d, f, set, rects)
	}
	if s.screen.opts.History > 0 && (s.screen.hasModel() || err == nil && res.Skipped != SkipBackoff) { // or OCR is what fails
		err = cmp.Or(err, s.record(ctx, d, f, verdict == change.Changed || verdict == change.First))
	}
	return res, err
}

// record adds a display's text to the history. That needs no rule, and no model.
func (s *Scheduler) record(ctx context.Context, d *watched, f frame, changed bool) error {
	if d.unread = d.unread || changed || f.blank != ""; !d.unread {
		s.screen.remember(d.recorded)
		return nil
	}
	lines, err := s.screen.read(ctx, f)
	d.recorded, d.unread = f.passages(lines), err != nil
	return err
}

// noteWindows keeps track of whether rules that name an app can be served.
func (s *Scheduler) noteWindows(f frame, set *settings) {
	var was bool
	s.locked(func() { was, s.noWindows = s.noWindows, f.windows == nil })
	switch {
	case was == (f.windows == nil) || !slices.ContainsFunc(set.rules, func(r rule) bool { return r.App != "" }):
	case was: // those rules have not seen this screen
		for _, d := range s.watch.displays {
			d.tracker.Forget()
		}
	default:
		s.warnOfInactiveRules()
	}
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

func screenChanged(f frame, display int, regions []Region) Notification {
	message := fmt.Sprintf("The screen changed: %v", regions[0])
	if len(regions) > 1 {
		message += fmt.Sprintf(", and %d more", len(regions)-1)
	}
	w, known := f.windowAt(regions[0].Rect())
	if known {
		message += fmt.Sprintf(" (in %v)", w)
	}
	return Notification{Rule: "screen_changed", Message: message, Regions: slices.Clone(regions), App: w.App, Title: w.Title, Display: display}
}
