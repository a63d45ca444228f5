package vision

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

// SchedulerOptions configure a [Scheduler]. The fields that have a JSON name
// can be changed while it runs, by [Scheduler.SetOptions] and by [Handler].
type SchedulerOptions struct {
	// Interval is the time from a check's end, or from a reset, to the next check.
	Interval time.Duration `json:"interval"`
	// BusyInterval, if longer, replaces Interval after a reset that is at
	// least the fourth within one BusyInterval.
	BusyInterval time.Duration `json:"busy_interval"`
	// ResetServices are the services for which [Scheduler.ServiceCalled] resets the timer.
	ResetServices []string `json:"reset_services"`
	// MaxAnalysesPerHour, if set, caps the scheduler's own analyses. Later
	// changes may lower it, but not raise it above its first value.
	MaxAnalysesPerHour int `json:"max_analyses_per_hour"`
	// Rules say what to notify of. Nil means [DefaultRules].
	Rules []Rule `json:"rules"`

	// Paused stops all checks.
	Paused bool `json:"paused"`
	// QuietHours, such as "22:00-07:00" in local time, have no checks.
	QuietHours string `json:"quiet_hours"`
	// IdleAfter, if set, stops checks when there has been no input for so long,
	// as far as the system tells, and the host has reported no activity either.
	IdleAfter time.Duration `json:"idle_after"`

	// StateFile, if set, keeps later changes across restarts. A saved change
	// lapses when the field that it overrode is given a new value here.
	StateFile string `json:"-"`

	// The callbacks run on the goroutine that reset or checked, and may call
	// any method. The next check waits for them.
	OnReset  func(reason string) `json:"-"`
	OnSkip   func(reason string) `json:"-"` // one of the Skip constants
	OnNotify func(Notification)  `json:"-"`
}

// UnmarshalJSON reads the tagged fields as [Options.UnmarshalJSON] does.
func (o *SchedulerOptions) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, o) }

// MarshalJSON writes what UnmarshalJSON reads.
func (o SchedulerOptions) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(o) }

func (o SchedulerOptions) clone() SchedulerOptions {
	o.ResetServices = append([]string{}, o.ResetServices...)
	o.Rules = slices.Clone(o.Rules)
	for i := range o.Rules {
		r := &o.Rules[i]
		r.Any, r.All, r.Absent = slices.Clone(r.Any), slices.Clone(r.All), slices.Clone(r.Absent)
	}
	return o
}

// settings are checked options. They are replaced, never changed.
type settings struct {
	SchedulerOptions
	rules              []rule
	quietFrom, quietTo int // minutes of the day
}

func newSettings(o SchedulerOptions) (*settings, error) {
	s := &settings{SchedulerOptions: o.clone()}
	s.Interval = cmp.Or(s.Interval, DefaultInterval)
	if s.Rules == nil {
		s.Rules = DefaultRules()
	}
	var err error
	s.rules, err = compileRules(s.Rules)
	return s, errors.Join(err,
		atLeast("interval", s.Interval, time.Millisecond),
		atLeast("busy_interval", s.BusyInterval, 0),
		atLeast("max_analyses_per_hour", s.MaxAnalysesPerHour, 0),
		atLeast("idle_after", s.IdleAfter, 0),
		s.parseQuietHours())
}

// revised returns the settings for o, within the bounds that the first ones set.
func (s *settings) revised(o SchedulerOptions) (*settings, error) {
	o.StateFile, o.OnReset, o.OnSkip, o.OnNotify = s.StateFile, s.OnReset, s.OnSkip, s.OnNotify
	next, err := newSettings(o)
	if err != nil {
		return nil, err
	}
	if limit := s.MaxAnalysesPerHour; limit > 0 && (o.MaxAnalysesPerHour == 0 || o.MaxAnalysesPerHour > limit) {
		return nil, fmt.Errorf("max_analyses_per_hour: got %d, want 1 to %d, the cap that the program was started with", o.MaxAnalysesPerHour, limit)
	}
	return next, atLeast("interval", next.Interval, min(s.Interval, time.Second))
}

func (s *settings) parseQuietHours() error {
	if s.QuietHours == "" {
		return nil
	}
	first, last, _ := strings.Cut(s.QuietHours, "-")
	from, err1 := time.Parse("15:04", strings.TrimSpace(first))
	to, err2 := time.Parse("15:04", strings.TrimSpace(last))
	if err1 != nil || err2 != nil || from.Equal(to) {
		return fmt.Errorf(`quiet_hours: got %q, want two different times such as "22:00-07:00"`, s.QuietHours)
	}
	s.quietFrom, s.quietTo = minuteOfDay(from), minuteOfDay(to)
	return nil
}

func minuteOfDay(t time.Time) int { return t.Hour()*60 + t.Minute() }

func (s *settings) isQuiet(now time.Time) bool {
	const day = 24 * 60
	return (minuteOfDay(now)-s.quietFrom+day)%day < (s.quietTo-s.quietFrom+day)%day
}

// Options returns the options in force, with the defaults filled in.
func (s *Scheduler) Options() SchedulerOptions { return s.settings.Load().clone() }

// SetOptions replaces the fields that have a JSON name, and saves them if there
// is a state file. If it fails, the old options stay.
func (s *Scheduler) SetOptions(opts SchedulerOptions) error {
	return wrap("SetOptions", s.update(func(o *SchedulerOptions) error { *o = opts; return nil }))
}

// Pause stops checks until [Scheduler.Resume]. Looks still work. An error
// means that the pause holds but was not saved.
func (s *Scheduler) Pause() error { return wrap("Pause", s.setPaused(true)) }

// Resume undoes [Scheduler.Pause].
func (s *Scheduler) Resume() error { return wrap("Resume", s.setPaused(false)) }

func (s *Scheduler) setPaused(paused bool) error {
	return s.update(func(o *SchedulerOptions) error { o.Paused = paused; return nil })
}

func (s *Scheduler) update(edit func(*SchedulerOptions) error) error {
	s.updating.Lock()
	defer s.updating.Unlock()
	old := s.settings.Load()
	opts := old.clone()
	if err := edit(&opts); err != nil {
		return err
	}
	next, err := s.initial.revised(opts)
	if err != nil {
		return err
	}
	if err := saveState(s.initial, next); err != nil {
		if next.Paused { // a full disk must not keep the screen watched
			paused := *old
			paused.Paused = true
			s.settings.Store(&paused)
			return fmt.Errorf("watching is paused, but %w", err)
		}
		return err
	}
	s.settings.Store(next)
	s.wakeUp()
	return nil
}
