package hatest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// valueServices are those of helpers, settings and updates.
func valueServices() map[string]service {
	span := func(v any) bool { _, ok := duration(v); return ok }
	all := map[string]service{
		"input_datetime.set_datetime": {optional: fields{"date": text, "time": text, "datetime": text}, apply: setDateTime},
		"date.set_value":              {required: fields{"date": text}, apply: setDateTime},
		"time.set_value":              {required: fields{"time": text}, apply: setDateTime},
		"datetime.set_value": {required: fields{"datetime": text}, apply: func(e *Entity, data object) *failure {
			if moment(data["datetime"], data).IsZero() {
				return malformed("invalid value at 'datetime'")
			}
			e.State = moment(data["datetime"], data).UTC().Format("2006-01-02T15:04:05-07:00")
			return nil
		}},

		"counter.set_value": setter(0, "value", number, "", ""),
		"counter.reset":     {apply: func(e *Entity, _ object) *failure { return become(fmt.Sprint(e.number("initial")))(e, nil) }},

		"timer.start":  {optional: fields{"duration": span}, apply: startTimer},
		"timer.change": {required: fields{"duration": span}, apply: changeTimer},
		"timer.pause":  {apply: pauseTimer},
		"timer.cancel": {apply: stopTimer},
		"timer.finish": {apply: stopTimer},

		"update.install": {features: 1, optional: fields{"version": text, "backup": is[bool]}, apply: func(e *Entity, data object) *failure {
			if data["version"] == nil && e.Attributes["installed_version"] == e.Attributes["latest_version"] {
				return invalid("No update available for %s", e.ID)
			}
			e.Attributes["installed_version"] = cmp.Or(data["version"], e.Attributes["latest_version"])
			return skipUpdate(e, nil)
		}},
		"update.skip":          {apply: func(e *Entity, _ object) *failure { return skipUpdate(e, e.Attributes["latest_version"]) }},
		"update.clear_skipped": {apply: func(e *Entity, _ object) *failure { return skipUpdate(e, nil) }},
	}
	for name, sign := range map[string]float64{"increment": 1, "decrement": -1} {
		all["counter."+name], all["input_number."+name] = service{apply: count(sign, "minimum", "maximum")}, service{apply: count(sign, "min", "max")}
	}
	for _, prefix := range []string{"", "input_"} {
		all[prefix+"button.press"] = service{apply: stampState}
		all[prefix+"select.select_option"] = setter(0, "option", text, "", "options")
		all[prefix+"select.select_next"], all[prefix+"select.select_previous"] = service{apply: cycle(1)}, service{apply: cycle(-1)}
		all[prefix+"number.set_value"] = service{required: fields{"value": number}, apply: setNumber}
		all[prefix+"text.set_value"] = service{required: fields{"value": text}, apply: setText}
	}
	return all
}

func skipUpdate(e *Entity, version any) *failure {
	e.State, e.Attributes["skipped_version"] = "on", version
	if version != nil || e.Attributes["installed_version"] == e.Attributes["latest_version"] {
		e.State = "off"
	}
	return nil
}

func count(sign float64, low, high string) effect {
	return func(e *Entity, _ object) *failure {
		value, _ := strconv.ParseFloat(e.State, 64) // 0 if it has none
		value += sign * cmp.Or(e.number("step"), 1)
		if e.Attributes[low] != nil {
			value = max(value, e.number(low))
		}
		if e.Attributes[high] != nil {
			value = min(value, e.number(high))
		}
		if e.domain() == "counter" {
			return become(fmt.Sprint(value))(e, nil)
		}
		return setNumber(e, object{"value": value})
	}
}

func cycle(by int) effect {
	return func(e *Entity, _ object) *failure {
		if options := ids(e.Attributes["options"]); len(options) > 0 {
			e.State = options[(slices.Index(options, e.State)+by+2*len(options))%len(options)]
		}
		return nil
	}
}

// duration reads seconds, "H:MM:SS", or an object of units.
func duration(v any) (d time.Duration, ok bool) {
	switch v := v.(type) {
	case float64:
		return time.Duration(v * float64(time.Second)), true
	case string:
		var h, m, s time.Duration
		_, err := fmt.Sscanf(v, "%d:%d:%d", &h, &m, &s)
		return h*time.Hour + m*time.Minute + s*time.Second, err == nil
	case object:
		for name, unit := range map[string]time.Duration{"days": 24 * time.Hour, "hours": time.Hour, "minutes": time.Minute, "seconds": time.Second} {
			n, _ := v[name].(float64)
			d += time.Duration(n * float64(unit))
		}
		return d, true
	}
	return 0, false
}

func clock(d time.Duration) string {
	seconds := int(d.Seconds())
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

func runTimer(e *Entity, left time.Duration) *failure {
	e.State, e.Attributes["remaining"], e.Attributes["finishes_at"] = "active", clock(left), stamp(time.Now().Truncate(time.Second).Add(left))
	return nil
}

func timeLeft(e *Entity) time.Duration {
	return moment(e.Attributes["finishes_at"], nil).Sub(time.Now().Truncate(time.Second))
}

func startTimer(e *Entity, data object) *failure {
	left, given := duration(data["duration"])
	if !given {
		left, _ = duration(cmp.Or(e.Attributes["remaining"], e.Attributes["duration"]))
	}
	return runTimer(e, left)
}

func changeTimer(e *Entity, data object) *failure {
	if e.State != "active" {
		return invalid("Timer %s is not running", e.ID)
	}
	more, _ := duration(data["duration"])
	return runTimer(e, timeLeft(e)+more)
}

func pauseTimer(e *Entity, _ object) *failure {
	if e.State == "active" {
		e.State, e.Attributes["remaining"] = "paused", clock(timeLeft(e))
		delete(e.Attributes, "finishes_at")
	}
	return nil
}

func stopTimer(e *Entity, _ object) *failure {
	e.State = "idle"
	delete(e.Attributes, "finishes_at")
	delete(e.Attributes, "remaining")
	return nil
}

// countDown ends a running timer at its time, unless it has changed by then.
func (s *Server) countDown(e *entity) {
	if e.domain() != "timer" || e.Attributes["finishes_at"] == nil || s.ctx.Err() != nil {
		return
	}
	s.wg.Go(func() {
		if s.sleep(time.Until(moment(e.Attributes["finishes_at"], nil))) {
			defer s.lock()()
			if now := s.entities[e.ID]; now != nil && now.Attributes["finishes_at"] == e.Attributes["finishes_at"] {
				next := now.clone()
				_ = stopTimer(&next, nil) // it cannot fail
				s.store(next)
			}
		}
	})
}

func setNumber(e *Entity, data object) *failure {
	value, low, high := data["value"].(float64), e.number("min"), e.number("max")
	if !between(low, high)(value) {
		if e.domain() == "number" {
			return invalid("Value %v for %s is outside valid range %v - %v", value, e.ID, low, high)
		}
		return malformed("Invalid value for %s: %v (range %v - %v)", e.ID, value, low, high)
	}
	e.State = fmt.Sprint(value)
	if value == math.Trunc(value) {
		e.State = fmt.Sprintf("%.1f", value)
	}
	return nil
}

// setText ignores a text of the wrong length, as input_text does.
func setText(e *Entity, data object) *failure {
	value := data["value"].(string)
	if between(e.number("min"), e.number("max"))(float64(utf8.RuneCountInString(value))) {
		e.State = value
	}
	return nil
}

func setDateTime(e *Entity, data object) *failure {
	for field, layout := range map[string]string{"date": time.DateOnly, "time": time.TimeOnly, "datetime": time.DateTime} {
		if value, ok := data[field].(string); ok {
			if _, err := time.Parse(layout, value); err != nil {
				return malformed("invalid value at '%s'", field)
			}
			e.State = value
		}
	}
	return nil
}
