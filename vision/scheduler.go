package vision

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Reasons for a reset.
const (
	ReasonLook     = reasonCall + Service // a look succeeded
	ReasonExternal = "external_trigger"   // none was given

	reasonCall = "mcp_call_"
)

const (
	busyResets       = 4
	maxNotifications = 100
)

// A Scheduler watches a [Screen]: it checks at intervals whether something
// worth seeing has changed, has that analysed, and notifies of what its rules
// match. It is safe for concurrent use.
type Scheduler struct {
	screen   *Screen
	log      *slog.Logger
	initial  *settings // as the program gave them
	settings atomic.Pointer[settings]
	updating sync.Mutex
	wake     chan struct{}

	turn  chan struct{} // held during a check, and guards watch
	watch watch

	mu            sync.Mutex
	status        Status
	from          time.Time   // the next check is one delay after this
	resets        []time.Time // the last busyResets
	busy          bool
	presence      presence
	noWindows     bool // the last frame did not say which app shows what
	notifications []Notification
}

// NewScheduler returns the scheduler of screen, which can have only one.
// It checks nothing until [Scheduler.Run] or [Scheduler.Check] is called.
func NewScheduler(screen *Screen, opts *SchedulerOptions) (*Scheduler, error) {
	if screen == nil {
		return nil, errors.New("vision.NewScheduler: the screen is nil")
	}
	initial, err := newSettings(*cmp.Or(opts, new(SchedulerOptions)))
	if err != nil {
		return nil, wrap("NewScheduler", err)
	}
	current, err := loadState(initial)
	if err != nil {
		return nil, wrap("NewScheduler", err)
	}
	s := &Scheduler{
		screen: screen, log: screen.opts.Logger, initial: initial,
		wake: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		status: Status{Skips: map[string]int{}}, presence: presence{since: time.Now()},
	}
	_, lists := screen.opts.Capturer.(windowLister)
	s.noWindows = !lists && screen.desktop == nil
	s.settings.Store(current)
	if err := screen.attach(s); err != nil {
		return nil, wrap("NewScheduler", err)
	}
	if current.Paused {
		s.log.Warn("watching the screen is paused until it is resumed")
	}
	s.warnOfInactiveRules()
	return s, nil
}

func (s *Scheduler) warnOfInactiveRules() {
	if names := s.Status().InactiveRules; len(names) > 0 {
		s.log.Warn("screen rules cannot match with this analyzer, without knowing the windows, or in an excluded app", "rules", names)
	}
}

// Run checks the screen until ctx ends or the Screen is closed, and then
// returns nil. The first check comes after one interval. Run may be called
// again once it has returned; while it runs, another call is an error.
func (s *Scheduler) Run(ctx context.Context) error {
	s.mu.Lock()
	if s.status.Running {
		s.mu.Unlock()
		return errors.New("vision.Run: the scheduler is running already")
	}
	s.status.Running, s.from, s.busy = true, time.Now(), false
	s.mu.Unlock()
	defer s.locked(func() { s.status.Running = false })

	// Each pass waits for one deadline, so missed checks never pile up.
	closed := s.screen.life.ctx
	for heldOff := false; ctx.Err() == nil && closed.Err() == nil; {
		looking := s.screen.isLooking() // first: a look resets before it ends
		var due <-chan time.Time
		switch wait := s.untilDue(); {
		case wait > 0:
			due, heldOff = time.After(wait), false
		case !looking:
			_, _ = s.check(ctx, true) // a failure is logged, and shown in the status
			heldOff = false
			continue
		case !heldOff:
			s.skipped(SkipLooking)
			heldOff = true
		}
		select {
		case <-due:
		case <-s.wake:
		case <-ctx.Done():
		case <-closed.Done():
		}
	}
	return nil
}

func (s *Scheduler) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// wakeUp makes Run read its deadline again. Wake-ups merge.
func (s *Scheduler) wakeUp() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Scheduler) untilDue() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Until(s.from.Add(s.delay()))
}

// delay needs s.mu.
func (s *Scheduler) delay() time.Duration {
	set := s.settings.Load()
	if s.busy {
		return max(set.Interval, set.BusyInterval)
	}
	return set.Interval
}

// ResetCheckTimer puts the next check one full interval from now. An empty
// reason is [ReasonExternal]. It never waits for a check, and is safe before
// and after Run, and on a nil Scheduler.
func (s *Scheduler) ResetCheckTimer(reason string) {
	if s == nil {
		return
	}
	reason = cmp.Or(reason, ReasonExternal)
	s.mu.Lock()
	s.from = time.Now()
	s.resets = appendLast(s.resets, s.from, busyResets)
	s.busy = len(s.resets) == busyResets && s.from.Sub(s.resets[0]) < s.settings.Load().BusyInterval
	s.status.Resets++
	s.status.LastReset = reason
	delay := s.delay()
	s.mu.Unlock()
	s.wakeUp()
	s.log.Info("check timer reset", "reason", reason, "next_check_in", delay)
	if s.initial.OnReset != nil {
		s.initial.OnReset(reason)
	}
}

// ServiceCalled reports that a call to a service succeeded. If the service is
// among ResetServices, the timer is reset with the reason "mcp_call_SERVICE".
// It is safe on a nil Scheduler.
func (s *Scheduler) ServiceCalled(service string) {
	if s != nil && slices.Contains(s.settings.Load().ResetServices, service) {
		s.ResetCheckTimer(reasonCall + service)
	}
}

// ReportActivity tells whether the user is at the machine. Checks stop from a
// report of false until one of true; see also IdleAfter.
func (s *Scheduler) ReportActivity(active bool) {
	s.locked(func() { s.presence.inactive, s.presence.reportedAt = !active, time.Now() })
}

// presence is what is known of the user.
type presence struct {
	inactive   bool // as the host reported
	reportedAt time.Time
	since      time.Time // the Scheduler was made

	// What the system said before the last check.
	locked, idleKnown bool
	idle              time.Duration
}

func (p presence) isAway(after time.Duration) bool {
	idle := time.Since(p.since)
	if p.idleKnown {
		idle = p.idle
	}
	return p.inactive || after > 0 && min(idle, time.Since(p.reportedAt)) >= after
}

// askForUser asks the system whether the user is there.
func (s *Scheduler) askForUser(ctx context.Context, set *settings) {
	var idle time.Duration
	locked, known := s.screen.isLocked(ctx), false
	if set.IdleAfter > 0 {
		idle, known = s.screen.idleTime(ctx)
	}
	s.locked(func() { s.presence.locked, s.presence.idle, s.presence.idleKnown = locked, idle, known })
}

// suspended returns why no check should be made now, or "". It needs s.mu.
func (s *Scheduler) suspended() string {
	switch set := s.settings.Load(); {
	case set.Paused:
		return SkipPaused
	case set.isQuiet(time.Now()):
		return SkipQuietHours
	case s.presence.locked:
		return SkipLocked
	case s.presence.isAway(set.IdleAfter):
		return SkipIdle
	}
	return ""
}

// Status is a [Scheduler]'s state and its counts since it was made.
type Status struct {
	Running   bool      `json:"running"`
	Suspended string    `json:"suspended,omitempty"` // SkipPaused, SkipQuietHours, SkipLocked or SkipIdle
	Analyzer  string    `json:"analyzer"`            // "model", "ocr" or "none"
	NextCheck time.Time `json:"next_check,omitzero"`
	LastCheck time.Time `json:"last_check,omitzero"`

	Checks        int            `json:"checks"`   // that captured the screen, or tried to
	Analyses      int            `json:"analyses"` // asked for by checks, with those that failed
	Failures      int            `json:"failures"` // of captures and analyses
	Notifications int            `json:"notifications"`
	Resets        int            `json:"resets"`
	Skips         map[string]int `json:"skips"` // by reason

	LastReset     string   `json:"last_reset,omitempty"`     // its reason
	LastError     string   `json:"last_error,omitempty"`     // until the failure has passed
	InactiveRules []string `json:"inactive_rules,omitempty"` // that the analyzer cannot serve, or whose app cannot be known

	MissingLanguages []string `json:"missing_languages,omitempty"` // that OCR was asked for and lacks
}

// Status returns a snapshot.
func (s *Scheduler) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.status
	st.Skips, st.Suspended, st.MissingLanguages = maps.Clone(st.Skips), s.suspended(), s.screen.missingLanguages()
	if st.Running {
		st.NextCheck = s.from.Add(s.delay())
	}
	switch {
	case s.screen.hasModel():
		st.Analyzer = "model"
	case s.screen.opts.Analyzer != nil:
		st.Analyzer = "ocr"
	default:
		st.Analyzer = "none"
	}
	for _, r := range s.settings.Load().rules {
		if st.Analyzer == "none" || !s.screen.serves(r, !s.noWindows) {
			st.InactiveRules = append(st.InactiveRules, r.Name)
		}
	}
	return st
}

// Notifications returns the last 100 notifications, oldest first.
func (s *Scheduler) Notifications() []Notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := append([]Notification{}, s.notifications...)
	for i := range list {
		list[i].Regions = slices.Clone(list[i].Regions)
	}
	return list
}
