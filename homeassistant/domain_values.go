package homeassistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf8"
)

// Switches, and the helpers and settings that hold one value.

func init() {
	define("switch", domain{kinds: "开关", states: onOff, toggle: flipsPower, exposed: always, actions: []action{turnOn, turnOff}})
	define("input_boolean", domain{states: onOff, toggle: flipsPower, actions: []action{turnOn, turnOff}})
	define("button input_button", domain{kinds: "按钮", guarded: ofClass("update"), actions: []action{
		{name: "press", marker: state, note: "pressed; what that set off was not checked"},
	}})

	option := setting("select_option", 0, choice("option", state, "options"))
	option.aliases = []string{"select"}
	define("select input_select", domain{actions: []action{
		option,
		{name: "select_next", relative: true, adjust: expectOption(1)},
		{name: "select_previous", relative: true, adjust: expectOption(-1)},
	}})

	steps := func(low, high string) []action {
		return []action{
			{name: "increment", relative: true, adjust: expectCount(1, low, high)},
			{name: "decrement", relative: true, adjust: expectCount(-1, low, high)},
		}
	}
	number := setting("set_value", 0, param{name: "value", required: true, observed: state, lowFrom: "min", highFrom: "max"})
	define("number", domain{actions: []action{number}})
	define("input_number", domain{actions: append([]action{number}, steps("min", "max")...)})
	define("counter", domain{kinds: "count 计数器", actions: append(steps("minimum", "maximum"),
		setting("set_value", 0, param{name: "value", kind: kindWhole, required: true, observed: state, lowFrom: "minimum", highFrom: "maximum"}),
		action{name: "reset", repeatable: true, adjust: expectInitial})})

	define("text input_text", domain{actions: []action{
		setting("set_value", 0, choice("value", state, "")).adjusted(adjustText),
		{name: "clear", service: "set_value", fixed: object{"value": ""}, in: states{""}, adjust: adjustText, repeatable: true},
	}})

	moment := func(name, like string, aliases ...string) action {
		a := setting("set_value", 0, param{name: name, kind: kindText, required: true, like: like, aliases: aliases})
		a.prepare = expectMoment
		return a
	}
	define("date", domain{actions: []action{moment("date", "YYYY-MM-DD", "value")}})
	define("time", domain{actions: []action{moment("time", "HH:MM:SS", "value")}})
	define("datetime", domain{actions: []action{moment("datetime", "YYYY-MM-DD HH:MM:SS", "value")}})
	define("input_datetime", domain{actions: []action{moment("value", "", "date", "time", "datetime").calls("set_datetime")}})

	duration := param{name: "duration", kind: kindDuration}
	define("timer", domain{kinds: "countdown 计时器 定时器", states: states{"idle", "active", "paused"}, actions: []action{
		{name: "start", aliases: []string{"resume"}, in: states{"active"}, params: []param{duration}, adjust: adjustTimerStart},
		{name: "pause", in: states{"paused"}, adjust: adjustTimerPause, repeatable: true},
		{name: "cancel", aliases: []string{"stop"}, in: states{"idle"}, repeatable: true},
		{name: "finish", in: states{"idle"}},
		{name: "change", relative: true, params: []param{{name: "duration", kind: kindDuration, required: true}}, adjust: adjustTimerChange},
	}})
}

func expectOption(by int) func(*plan) error {
	return func(p *plan) error {
		options := p.before.list("options")
		if i := slices.Index(options, p.before.state); i >= 0 {
			p.goal[state] = equals(options[(i+by+len(options))%len(options)])
		} else {
			p.goal[state] = func(v any) bool { return v != p.before.state }
		}
		return nil
	}
}

func expectCount(sign float64, lowFrom, highFrom string) func(*plan) error {
	return func(p *plan) error {
		from, ok := toNumber(p.before.state)
		if !ok {
			return errors.New("it has no value now to step from")
		}
		bound := func(name string, none float64) float64 {
			if n, ok := p.before.number(name); ok {
				return n
			}
			return none
		}
		p.expectStep(state, from, sign*bound("step", 1), bound(lowFrom, math.Inf(-1)), bound(highFrom, math.Inf(1)), 1e-6)
		return nil
	}
}

func expectInitial(p *plan) error {
	initial, _ := p.before.number("initial")
	if low, ok := p.before.number("minimum"); ok {
		initial = max(initial, low)
	}
	if high, ok := p.before.number("maximum"); ok {
		initial = min(initial, high)
	}
	p.goal[state] = near(initial, 0)
	return nil
}

func adjustText(p *plan) error {
	low, _ := p.before.number("min")
	high, bounded := p.before.number("max")
	if n := float64(utf8.RuneCountInString(p.data["value"].(string))); bounded && (n < low || n > high) {
		return fmt.Errorf("value must be %v-%v characters long, not %v", low, high, n)
	}
	return nil
}

// expectMoment reads a date, a time or both, as the entity holds.
func expectMoment(ctx context.Context, c *Client, p *plan) error {
	name := p.params[0].name
	text, field, helper := p.data[name].(string), name, name == "value"
	switch {
	case !helper:
	case p.before.attrs["has_time"] != true:
		field = "date"
	case p.before.attrs["has_date"] != true:
		field = "time"
	default:
		field = "datetime"
	}
	layout := cmp.Or(map[string]string{"date": time.DateOnly, "time": time.TimeOnly}[field], time.DateTime)
	t, err := time.Parse(layout, text)
	ok := err == nil
	switch field {
	case "time":
		t, ok = parseClock(text)
	case "datetime":
		zone := c.currentZone(ctx)
		t, ok = parseMoment(text, zone)
		t = t.In(zone)
	}
	if !ok {
		return fmt.Errorf("%s must be like %s, not %s", name, layout, show(text))
	}
	delete(p.data, name)
	p.data[field], p.goal[state] = t.Format(layout), equals(t.Format(layout))
	if field == "datetime" && !helper { // its state is in UTC
		p.data[field], p.goal[state] = t.Format(time.RFC3339), sameMoment(t)
	}
	return nil
}

func sameMoment(want time.Time) func(any) bool {
	return func(v any) bool {
		got, ok := parseMoment(show(v), time.UTC)
		return ok && got.Sub(want).Abs() < time.Second
	}
}

func adjustTimerStart(p *plan) error {
	p.goal["finishes_at"] = anything
	if seconds, ok := p.data["duration"].(float64); ok {
		if seconds <= 0 {
			return errors.New("duration must be at least a second")
		}
		p.goal["remaining"] = func(v any) bool {
			d, ok := toDuration(v)
			return ok && d.Seconds() == seconds
		}
	}
	return nil
}

var errTimerIdle = errors.New("it is not running")

func adjustTimerPause(p *plan) error {
	if p.before.state == "idle" {
		return errTimerIdle
	}
	p.goal["remaining"] = anything
	return nil
}

func adjustTimerChange(p *plan) error {
	end, ok := parseMoment(p.before.text("finishes_at"), time.UTC)
	if !ok {
		return errTimerIdle
	}
	p.goal["finishes_at"] = sameMoment(end.Add(time.Duration(p.data["duration"].(float64)) * time.Second))
	return nil
}
