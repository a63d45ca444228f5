package homeassistant

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// state stands for the state where an attribute's name is expected.
const state = "state"

// A plan is an action made ready for one entity, and then what came of its call.
type plan struct {
	*action
	before  *record
	service string   // with its domain
	data    object   // the service's fields
	extra   object   // the params that the action leaves to prepare
	dropped []string // the params that the entity cannot follow
	notes   []string
	once    bool // it is never sent again
	held    bool // it is not sent, only watched
	blind   bool // success may leave the state as it is

	goal   map[string]func(any) bool // by attribute, or state; empty if the state shows nothing
	test   func(*record) bool        // a further goal, over several values
	verify verifier                  // a goal outside the state
	was    bool                      // verify held before the call
	unsure string                    // why reaching the goal proves nothing

	respond func(json.RawMessage) any // reads the service's response; nil if none is asked for

	callErr  error
	response any
	verified bool
	baseline *record // from which progress is measured
}

// errLeftAlone marks an entity that a request for several passes over.
var errLeftAlone = errors.New("left alone")

func (r *record) value(name string) any {
	if name == state {
		return r.state
	}
	return r.attrs[name]
}

func equals(want any) func(any) bool {
	return func(v any) bool { return reflect.DeepEqual(v, want) }
}

func near(want, tolerance float64) func(any) bool {
	return func(v any) bool {
		got, ok := toNumber(v)
		return ok && math.Abs(got-want) <= tolerance+1e-9
	}
}

// anything is the goal for a value that is only reported, and watched for a change.
func anything(any) bool { return true }

// newPlan checks an action and its params against what r supports. If r is one
// among several, it does without the params that are marked as spare.
func newPlan(r *record, name string, params object, among bool) (*plan, error) {
	a := findAction(r, name)
	if a == nil || !a.offeredBy(r) {
		if can := abilities(r); can != nil {
			return nil, fmt.Errorf("it has no action %q; it can: %s", clip(name, maxValue), strings.Join(can, ", "))
		}
		return nil, errors.New("it has no actions here")
	}
	p := &plan{
		action: a, before: r, baseline: r, service: r.domain() + "." + a.serviceName(), once: !a.repeatable || hasStep(params),
		data: object{"entity_id": r.id}, extra: object{}, goal: map[string]func(any) bool{},
	}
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
		if err := p.take(field, params[field], among); err != nil {
			return nil, err
		}
	}
	for _, q := range a.params {
		if q.required && p.data[q.name] == nil {
			return nil, fmt.Errorf("%s is missing from params: %s", q.name, a.describe(r))
		}
	}
	if a.adjust != nil {
		if err := a.adjust(p); err != nil {
			return nil, err
		}
	}
	for _, field := range p.dropped {
		delete(p.data, field)
		p.notes = append(p.notes, "it does not support "+field+", which was left out")
	}
	return p, nil
}

// take checks one param, and adds it to the data and the goal.
func (p *plan) take(field string, given any, among bool) error {
	i := slices.IndexFunc(p.params, func(q param) bool { return q.name == field || slices.Contains(q.aliases, field) })
	if i < 0 && p.anyParams {
		p.extra[field] = given
		return nil
	}
	offered := i >= 0 && p.params[i].offeredBy(p.before)
	if !offered && (i < 0 || !among || !p.params[i].spare) {
		return fmt.Errorf("it does not support %s; it can: %s", clip(field, maxValue), p.describe(p.before))
	}
	q := p.params[i]
	value, err := q.read(p.before, given)
	if err != nil {
		return err
	}
	p.data[q.name] = value
	switch n, isNumber := value.(float64); {
	case !offered:
		p.dropped = append(p.dropped, q.name)
	case q.observed == "":
	case isNumber:
		p.goal[q.observed] = near(n, q.tolerance)
	default:
		p.goal[q.observed] = equals(value)
	}
	return nil
}

// oneOf refuses params that exclude each other.
func (p *plan) oneOf(rivals ...string) error {
	if given := slices.DeleteFunc(rivals, func(name string) bool { return p.data[name] == nil }); len(given) > 1 {
		return fmt.Errorf("give %s or %s, not both", given[0], given[1])
	}
	return nil
}

// expectStep sets the goal of a relative step, and returns where it ends. Being
// near is not enough, as a small step starts within the tolerance.
func (p *plan) expectStep(name string, from, step, low, high, tolerance float64) float64 {
	to := math.Round(min(max(from+step, low), high)*1e6) / 1e6
	if step != 0 && (to == low || to == high) && math.Abs(to-from) < math.Abs(step)-1e-6 {
		p.notes = append(p.notes, "that is its limit")
	}
	p.goal[name] = func(v any) bool {
		got, _ := toNumber(v)
		return near(to, tolerance)(v) && (to == from || (got-from)*(to-from) > 0)
	}
	return to
}

// expect is an adjustment that sets one goal.
func expect(name string, ok func(any) bool) func(*plan) error {
	return func(p *plan) error {
		p.goal[name] = ok
		return nil
	}
}

// unseenFrom is an adjustment for an action that shows nothing if it starts in one of those states.
func unseenFrom(from ...string) func(*plan) error {
	return func(p *plan) error {
		if slices.Contains(from, p.before.state) {
			clear(p.goal)
		}
		return nil
	}
}

func (p *plan) reachedBy(r *record) bool {
	for name, ok := range p.goal {
		if !ok(r.value(name)) {
			return false
		}
	}
	return p.test == nil || p.test(r)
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
