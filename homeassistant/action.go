package homeassistant

import (
	"cmp"
	"context"
	"slices"
)

// An action is something that can be asked of an entity, and how to tell that it happened.
type action struct {
	name    string
	service string   // within the entity's domain; the name if empty
	aliases []string // accepted, as the service's name is, but not advertised
	feature int      // the entity needs one of these supported_features bits
	params  []param
	fixed   object // sent as it is

	repeatable bool               // running it twice does the same as once
	relative   bool               // its goal depends on where the entity is
	slow       bool               // Home Assistant answers when the work is done, however long that is
	admin      bool               // it needs an administrator's token
	secures    func(*record) bool // it can only make the home safer

	// What shows success. An action with none of these, and no param that is
	// observed, cannot be verified.
	in     states // the state is one of these
	notIn  states // the state is none of these
	marker string // this value changes

	moving   states // on the way
	progress string // the attribute that changes on the way
	faults   states // that mean failure
	note     string // what success does not show

	// adjust fits the plan to an entity or to its params, or refuses them.
	adjust func(*plan) error
	// prepare is adjust for what has to be asked of Home Assistant first.
	prepare func(context.Context, *Client, *plan) error
	// anyParams leaves the params that are not listed to prepare.
	anyParams bool
}

var (
	turnOn  = action{name: "turn_on", in: states{"on"}, repeatable: true}
	turnOff = action{name: "turn_off", in: states{"off"}, repeatable: true}
	onOff   = states{"on", "off"}
)

// setting is an action that gives one param an absolute value.
func setting(name string, feature int, p param) action {
	return action{name: name, feature: feature, params: []param{p}, repeatable: true}
}

func (a action) needs(feature int) action {
	a.feature = feature
	return a
}

func (a action) with(params ...param) action {
	a.params = params
	return a
}

func (a action) adjusted(adjust func(*plan) error) action {
	a.adjust = adjust
	return a
}

func (a action) calls(service string) action {
	a.service = service
	return a
}

func (a *action) serviceName() string { return cmp.Or(a.service, a.name) }

func (a *action) answersTo(name string) bool {
	return name == a.name || name == a.serviceName() || slices.Contains(a.aliases, name)
}

func (a *action) offeredBy(r *record) bool {
	return hasFeature(a.feature)(r) && !slices.ContainsFunc(a.params, func(p param) bool { return p.required && !p.offeredBy(r) })
}

func (a *action) describe(r *record) string { return a.name + describeParams(r, a.params) }

func hasFeature(bits int) func(*record) bool {
	return func(r *record) bool {
		features, _ := r.number("supported_features")
		return bits == 0 || int(features)&bits != 0
	}
}
