package homeassistant

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A plan is an action made ready for one entity.
type plan struct {
	*action
	before *record
	data   object                    // the service's fields
	goal   map[string]func(any) bool // by attribute, or state; empty if nothing can be observed
}

func (r *record) value(name string) any {
	if name == state {
		return r.state
	}
	return r.attrs[name]
}

func equals(want any) func(any) bool {
	return func(v any) bool { return reflect.DeepEqual(v, want) }
}

// newPlan checks an action and its params against what r supports.
func newPlan(r *record, name string, params object) (*plan, error) {
	a := findAction(r, name)
	if a == nil || !a.offeredBy(r) {
		if can := abilities(r); can != nil {
			return nil, fmt.Errorf("it has no action %q; it can: %s", clip(name, maxValue), strings.Join(can, ", "))
		}
		return nil, errors.New("it has no actions here")
	}
	p := &plan{action: a, before: r, data: object{}, goal: map[string]func(any) bool{}}
	maps.Copy(p.data, a.fixed)
	if a.in != nil || a.notIn != nil {
		p.goal[state] = func(v any) bool {
			return (a.in == nil || slices.Contains(a.in, v.(string))) && !slices.Contains(a.notIn, v.(string))
		}
	}
	if a.marker != "" {
		p.goal[a.marker] = func(v any) bool { return v != nil && !reflect.DeepEqual(v, r.value(a.marker)) }
	}
	for _, field := range slices.Sorted(maps.Keys(params)) {
		i := slices.IndexFunc(a.params, func(q param) bool { return q.name == field })
		if i < 0 || !a.params[i].offeredBy(r) {
			return nil, fmt.Errorf("it does not support %s; it can: %s", clip(field, maxValue), a.name+describeParams(r, a.params))
		}
		q := a.params[i]
		value, err := q.read(r, params[field])
		if err != nil {
			return nil, err
		}
		p.data[field] = value
		if n, ok := value.(float64); ok && q.observed != "" {
			p.goal[q.observed] = near(n, q.tolerance)
		} else if q.observed != "" {
			p.goal[q.observed] = equals(value)
		}
	}
	for _, q := range a.params {
		if q.required && p.data[q.name] == nil {
			return nil, fmt.Errorf("%s is missing from params: %s", q.name, a.name+describeParams(r, a.params))
		}
	}
	if a.adjust != nil {
		if err := a.adjust(p); err != nil {
			return nil, err
		}
	}
	p.data["entity_id"] = r.id
	return p, nil
}

func (p *plan) reachedBy(r *record) bool {
	for name, ok := range p.goal {
		if !ok(r.value(name)) {
			return false
		}
	}
	return true
}

// changedIn reports whether any value of the goal differs from before, or the
// state has been away and come back.
func (p *plan) changedIn(r *record) bool {
	if p.goal[state] != nil && r.changed.Sub(p.before.changed) > time.Millisecond { // the two APIs round differently
		return true
	}
	for name := range p.goal {
		if !reflect.DeepEqual(r.value(name), p.before.value(name)) {
			return true
		}
	}
	return false
}

// underWay reports whether r is visibly travelling.
func (p *plan) underWay(r *record) bool {
	if p.moving == nil {
		return false
	}
	return slices.Contains(p.moving, r.state) || slices.ContainsFunc([]string{"current_position", "current_tilt_position"}, func(name string) bool {
		return !reflect.DeepEqual(r.attrs[name], p.before.attrs[name])
	})
}

// expectPosition is needed because a cover is "open" at any position above 0.
func expectPosition(position float64) func(*plan) error {
	return func(p *plan) error {
		if _, ok := p.before.number("current_position"); ok {
			p.goal["current_position"] = near(position, 2)
		}
		return nil
	}
}

func expectMute(p *plan) error {
	p.goal["is_volume_muted"] = equals(p.data["is_volume_muted"])
	return nil
}

func adjustFan(p *plan) error {
	want, ok := p.data["percentage"].(float64)
	if !ok {
		return nil
	}
	if want == 0 {
		p.goal = map[string]func(any) bool{state: equals("off")}
		return nil
	}
	// A fan with few speeds takes the next one up.
	step, _ := p.before.number("percentage_step")
	step = max(step, 1)
	exact, stepped := near(want, 0), near(math.Ceil(want/step-1e-9)*step, 0.99)
	p.goal[state], p.goal["percentage"] = equals("on"), func(v any) bool { return exact(v) || stepped(v) }
	return nil
}

func adjustClimate(p *plan) error {
	low, hasLow := p.data["target_temp_low"].(float64)
	high, hasHigh := p.data["target_temp_high"].(float64)
	if hasLow != hasHigh || !hasLow && p.data["temperature"] == nil || low > high {
		return fmt.Errorf("give a temperature, or a low and a higher target: %s", p.name+describeParams(p.before, p.params))
	}
	// A thermostat rounds to its step; without one, to tenths of °C or whole °F.
	step, ok := p.before.number("target_temp_step")
	if !ok {
		step = 0.1
		if p.before.text("temperature_unit") == "°F" {
			step = 1
		}
	}
	for field, value := range p.data {
		if n, ok := value.(float64); ok {
			p.goal[field] = near(n, step/2)
		}
	}
	return nil
}

func adjustTrack(p *plan) error {
	if p.before.text("media_title") == "" {
		clear(p.goal)
	}
	return nil
}

func adjustScript(p *plan) error {
	if p.before.state == "on" && p.before.text("mode") == "single" {
		return errors.New("it is already running, and would ignore a second start")
	}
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

func adjustDateTime(p *plan) error {
	field, layout := "datetime", time.DateTime
	if p.before.attrs["has_time"] != true {
		field, layout = "date", time.DateOnly
	} else if p.before.attrs["has_date"] != true {
		field, layout = "time", time.TimeOnly
	}
	text := strings.Replace(p.data["value"].(string), "T", " ", 1)
	t, err := time.Parse(layout, text)
	if err != nil {
		if t, err = time.Parse(layout, text+":00"); err != nil {
			return fmt.Errorf("value must be like %s, not %s", layout, show(text))
		}
	}
	p.data, p.goal[state] = object{field: t.Format(layout)}, equals(t.Format(layout))
	return nil
}
