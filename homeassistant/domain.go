package homeassistant

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// A domain describes one kind of entity to the tools, the policy and the search.
// Each is defined once, in a domain_*.go file. The feature bits there are those
// of Home Assistant's EntityFeature enumerations.
type domain struct {
	actions []action
	toggle  func(*record) string // names the action that a toggle comes to

	kinds   string             // what people call it, for searching
	states  states             // all that it can be in, if those are fixed
	spoken  map[string]spelt   // by device class, the words for its states
	blindIn states             // in which it shows no attributes
	apart   bool               // its members are what it acts on, and it is no group of them
	prose   bool               // its services take text for people, and act on nothing named there
	queries []string           // its services that only read
	exposed func(*record) bool // Home Assistant exposes it to Assist unless told otherwise
	guarded func(*record) bool // operating it is opt-in

	// read adds to ha_get what the state does not hold.
	read func(context.Context, *reading) error
	// definition is the command that gives an administrator its configuration.
	definition string
}

type (
	states = []string
	spelt  = map[string]string // states, by what people say
)

var (
	domains  = map[string]*domain{}
	noDomain = new(domain)
)

// define describes the domains with those names.
func define(names string, d domain) {
	for name := range strings.FieldsSeq(names) {
		domains[name] = &d
	}
}

func domainOf(id string) *domain {
	name, _, _ := strings.Cut(id, ".")
	return cmp.Or(domains[name], noDomain)
}

func (r *record) kind() *domain { return domainOf(r.id) }

func always(*record) bool { return true }

func ofClass(classes ...string) func(*record) bool {
	return func(r *record) bool { return slices.Contains(classes, r.class) }
}

// holds is false for a nil test.
func holds(test func(*record) bool, r *record) bool { return test != nil && test(r) }

// flips is a toggle that comes to action from those states, and else to its opposite.
func flips(action, opposite string, from ...string) func(*record) string {
	return func(r *record) string {
		if slices.Contains(from, r.state) {
			return action
		}
		return opposite
	}
}

var flipsPower = flips("turn_on", "turn_off", "off", "standby", "unknown")

// findAction returns the action of r's domain by that name, or nil. Choosing
// what a toggle comes to gives it a goal to check.
func findAction(r *record, name string) *action {
	d := r.kind()
	if name == "toggle" && d.toggle != nil {
		name = d.toggle(r)
	}
	if i := slices.IndexFunc(d.actions, func(a action) bool { return a.answersTo(name) }); i >= 0 {
		return &d.actions[i]
	}
	return nil
}

// abilities describes what r supports, as "set_position(position 0-100)".
func abilities(r *record) (can []string) {
	for _, a := range r.kind().actions {
		if a.offeredBy(r) {
			can = append(can, a.describe(r))
		}
	}
	return can
}

// repeatable reports whether a call does the same when it is run twice.
func repeatable(service string, data object) bool {
	d := domainOf(service)
	_, name, _ := strings.Cut(service, ".")
	return !hasStep(data) && data["flash"] == nil && (slices.Contains(d.queries, name) ||
		slices.ContainsFunc(d.actions, func(a action) bool { return a.repeatable && a.serviceName() == name }))
}

func hasStep(data object) bool {
	for field := range data {
		if strings.Contains(field, "step") {
			return true
		}
	}
	return false
}

// isIn reports whether r is in a state, as Home Assistant or as people say it.
func (r *record) isIn(want string) bool {
	want = strings.ToLower(want)
	if state := r.kind().spoken[r.class][want]; state != "" {
		return r.state == state
	}
	if n, ok := toNumber(want); ok {
		return near(n, 0)(r.state)
	}
	return strings.EqualFold(r.state, want) || r.state == strings.ReplaceAll(want, " ", "_")
}
