package assistant

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// A schedule is a cron line, read on the wall clock of a zone.
type schedule struct{ spec *cron.SpecSchedule }

func parseCron(line string) (*schedule, error) {
	fault := func(why any) error {
		return fmt.Errorf(`cron: %.80q: %v; write "minute hour day month weekday", as in "0 7 * * 1-5"`, line, why)
	}
	if strings.Contains(line, "TZ=") { // the library would panic on some of these
		return nil, fault("the time zone is the assistant's")
	}
	fields := strings.Fields(line)
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fault(err)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, fault("an interval is not taken")
	}
	if spec.Next(time.Now().UTC()).IsZero() {
		return nil, fault("that time never comes")
	}
	return &schedule{spec}, nil
}

var (
	dayNumbers = strings.NewReplacer("sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6")
	toSunday   = regexp.MustCompile(`^(?:7|([0-7])-7|([1-6])-0)(?:/([1-7]))?$`)
)

// sundayAsZero spells out the weekdays that end with Sunday, such as 5-7 or sat-sun, which other crons take and the library does not.
func sundayAsZero(weekdays string) string {
	var days []string
	for item := range strings.SplitSeq(weekdays, ",") {
		m := toSunday.FindStringSubmatch(dayNumbers.Replace(strings.ToLower(item)))
		if m == nil {
			days = append(days, item)
			continue
		}
		first, step := cmp.Or(m[1], m[2], "7")[0]-'0', cmp.Or(m[3], "1")[0]-'0'
		for day := first; day <= 7; day += step {
			days = append(days, fmt.Sprint(day%7))
		}
	}
	return strings.Join(days, ",")
}

// next returns the first time after now, in its zone. A time of day comes once
// also on the days that daylight saving skips or repeats it.
func (s *schedule) next(now time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if s.spec.Hour&everyHour == everyHour { // an interval, which follows real time
		return s.spec.Next(now)
	}
	const largestShift = 2 * time.Hour
	for wall := wallClock(now).Add(-largestShift); ; {
		if wall = s.spec.Next(wall); wall.IsZero() {
			return wall
		}
		if t := inZone(wall, now.Location()); t.After(now) {
			return t
		}
	}
}

// wallClock returns what a clock shows at t, as a time in UTC, where no hour is skipped or repeated.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// inZone returns when a zone's clocks first show wall, or would have if they had not been put forward.
func inZone(wall time.Time, zone *time.Location) time.Time {
	byOffsetAt := func(days int) time.Time {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	before, after := byOffsetAt(-1), byOffsetAt(1)
	if !wallClock(before).Equal(wall) && wallClock(after).Equal(wall) {
		return after
	}
	return before
}

// parseTime reads a date with a time, or a time of day, which means its next coming.
func parseTime(text string, now time.Time) (time.Time, error) {
	text = strings.Replace(text, " ", "T", 1)
	for _, seconds := range []string{"", ":05"} {
		if t, err := time.Parse("2006-01-02T15:04"+seconds+"Z07:00", text); err == nil {
			return t.In(now.Location()), nil
		}
		if wall, err := time.Parse("2006-01-02T15:04"+seconds, text); err == nil {
			return inZone(wall, now.Location()), nil
		}
		if wall, err := time.Parse("2006-01-02T15:04"+seconds, now.Format("2006-01-02T")+text); err == nil {
			if !inZone(wall, now.Location()).After(now) {
				wall = wall.AddDate(0, 0, 1)
			}
			return inZone(wall, now.Location()), nil
		}
	}
	return time.Time{}, fmt.Errorf(`at: %.80q is not a time such as "2030-01-31T19:00" or "19:00"`, text)
}

// fireDue puts what has come due into the inbox, once however often it has, and returns the next time that something does.
func (a *Assistant) fireDue(now time.Time) (next time.Time) {
	for _, t := range a.triggers {
		if due := t.Spec.Due; !due.IsZero() && !due.After(now) {
			if !t.isCooling(due) {
				a.fire(t, Cause{Kind: byClock, Time: due.In(a.zone)})
			}
			if t.schedule == nil {
				continue
			}
			t.Spec.Due = t.schedule.next(now)
			a.journal.put(t.key(), t)
		}
		next = earliest(next, t.Spec.Due)
	}
	return next
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
