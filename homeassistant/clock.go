package homeassistant

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have none, and the home's zone is not the host's
)

const (
	zoneTTL = time.Minute // without a WebSocket to announce a change
	day     = 24 * time.Hour
)

// unknownZone stands in while the home's zone cannot be read.
var unknownZone = time.FixedZone("UTC", 0)

type wireConfig struct {
	Zone string `json:"time_zone"`
}

type zoneReading struct {
	zone *time.Location
	at   time.Time
}

// setZone keeps the last zone if config names none.
func (c *Client) setZone(config wireConfig) *time.Location {
	zone, err := time.LoadLocation(config.Zone)
	if err != nil || config.Zone == "" {
		zone = c.lastZone()
	}
	c.zone.Store(&zoneReading{zone, time.Now()})
	return zone
}

func (c *Client) lastZone() *time.Location {
	if last := c.zone.Load(); last != nil {
		return last.zone
	}
	return unknownZone
}

// currentZone returns the home's time zone, read again if it may be old.
func (c *Client) currentZone(ctx context.Context) *time.Location {
	if last := c.zone.Load(); last != nil && (c.live() != nil || time.Since(last.at) < zoneTTL) {
		return last.zone
	}
	var config wireConfig
	_ = c.rest(ctx, http.MethodGet, "config", nil, &config) // results say so if the zone is unknown
	return c.setZone(config)
}

func zoneNote(zone *time.Location) string {
	if zone == unknownZone {
		return "Times are in UTC, as the home's zone could not be read."
	}
	return fmt.Sprintf("Times are in the home's zone, %s.", zone)
}

func stampIn(t time.Time, zone *time.Location) string { return t.In(zone).Format(time.RFC3339) }

// localTime moves a text that is a timestamp to a zone, and leaves any other.
func localTime(text string, zone *time.Location) string {
	if len(text) >= len("2006-01-02T15:04:05Z") && text[10] == 'T' {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return stampIn(t, zone)
		}
	}
	return text
}

// at returns a time of day, some days after the day of t.
func at(clock, t time.Time, days int) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day()+days, clock.Hour(), clock.Minute(), clock.Second(), 0, t.Location())
}

func midnight(t time.Time, days int) time.Time { return at(time.Time{}, t, days) }

// parseMoment reads a date with a time. One without an offset is in zone.
func parseMoment(text string, zone *time.Location) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700"} {
			if t, err := time.ParseInLocation(time.DateOnly+clock+offset, text, zone); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

func parseClock(text string) (time.Time, bool) {
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

var namedDays = map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}

// parseWhen reads a moment, a day, a named day with or without a time, a time
// today, or a span from now. A span without a sign goes in direction, 1 or -1.
func parseWhen(text string, now time.Time, direction time.Duration) (t time.Time, isDay, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	first, rest, _ := strings.Cut(text, " ")
	days, named := namedDays[first]
	if !named {
		rest = text
	}
	if clock, ok := parseClock(rest); ok {
		return at(clock, now, days), false, true
	}
	if named && rest == "" {
		return midnight(now, days), true, true
	}
	if text == "now" {
		return now, false, true
	}
	if t, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return t, true, true
	}
	span, ago := strings.CutSuffix(text, " ago")
	if d, ok := parseSpan(span); ok {
		switch {
		case ago:
			d = -d.Abs()
		case !strings.ContainsAny(span[:1], "+-"):
			d *= direction
		}
		return now.Add(d), false, true
	}
	t, ok = parseMoment(text, now.Location())
	return t, false, ok
}

var unitWord = regexp.MustCompile(`(s)ec(?:ond)?s?|(m)in(?:ute)?s?|(h)(?:ou)?rs?|(d)ays?|(w)eeks?`)

// parseSpan is time.ParseDuration with days and weeks, and with units in words.
func parseSpan(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(unitWord.ReplaceAllString(strings.ToLower(text), "$1$2$3$4$5"), " ", "")
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			n, ok := toNumber(number)
			return time.Duration(n * float64(unit)), ok && math.Abs(n) < 1e4
		}
	}
	d, err := time.ParseDuration(text)
	return d, err == nil
}

var clockSpan = regexp.MustCompile(`^([+-]?)(\d{1,5}):(\d\d?)(?::(\d\d?))?$`)

// toDuration reads seconds, a span such as "1h30m", or Home Assistant's HH:MM[:SS].
func toDuration(v any) (time.Duration, bool) {
	if seconds, ok := toNumber(v); ok {
		return time.Duration(seconds * float64(time.Second)), math.Abs(seconds) < 1e9
	}
	text, _ := v.(string)
	if m := clockSpan.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		seconds, _ := strconv.Atoi(m[4]) // 0 if absent
		text = fmt.Sprintf("%s%sh%sm%ds", m[1], m[2], m[3], seconds)
	}
	return parseSpan(strings.TrimSpace(text))
}

// A window is a span of time in the home's zone.
type window struct{ start, end time.Time }

// readWindow reads start and end, either of which may be empty. The window is
// then usual long, which is negative if it looks back from now.
func readWindow(start, end string, now time.Time, usual time.Duration) (w window, err error) {
	direction := usual / usual.Abs()
	var startIsDay, endIsDay bool
	parse := func(name, text string, t *time.Time, isDay *bool) {
		var ok bool
		if *t, *isDay, ok = parseWhen(text, now, direction); !ok && text != "" && err == nil {
			err = fmt.Errorf(`%s must be like "2026-01-31 18:00", "2026-01-31", "18:00", "yesterday" or "-2h", not %q`, name, show(text))
		}
	}
	parse("start", start, &w.start, &startIsDay)
	parse("end", end, &w.end, &endIsDay)
	if clock, ok := parseClock(start); ok && usual < 0 && w.start.After(now) { // "since 22:00", asked in the morning
		w.start = at(clock, now, -1)
	}
	if clock, ok := parseClock(end); ok && start != "" { // the first such time after the start
		from := w.start.In(now.Location())
		if w.end = at(clock, from, 0); !w.end.After(from) {
			w.end = at(clock, from, 1)
		}
	}
	switch {
	case err != nil:
		return w, err
	case end != "":
	case startIsDay && (usual > 0 || !strings.Contains(start, "-")): // "yesterday" alone is that day
		w.end = midnight(w.start, 1)
	case usual < 0:
		w.end = now
	case start == "":
		w.end = now.Add(usual)
	default:
		w.end = w.start.Add(usual)
	}
	if start == "" {
		if w.start = now; usual < 0 {
			w.start = w.end.Add(usual)
		}
	}
	if endIsDay && !w.end.After(w.start) { // from a day to the same day
		w.end = midnight(w.end, 1)
	}
	if w.start, w.end = w.start.In(now.Location()), w.end.In(now.Location()); !w.end.After(w.start) {
		return w, fmt.Errorf("the start is not before the end: %s", w)
	}
	return w, nil
}

func (w window) String() string {
	return w.start.Format(time.RFC3339) + " to " + w.end.Format(time.RFC3339)
}

// brief writes a duration in its largest unit or two.
func brief(d time.Duration) string {
	switch minutes := int(d.Round(time.Minute).Minutes()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(max(d, 0).Seconds()))
	case minutes < 60:
		return fmt.Sprintf("%dm", minutes)
	case minutes < 48*60:
		return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
	default:
		return fmt.Sprintf("%dd", minutes/(24*60))
	}
}
