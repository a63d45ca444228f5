package homeassistant

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxArguments = 64 << 10

// arguments reads a tool's arguments as models send them: with "" or null for
// what they mean to leave out, and at times with JSON or numbers inside
// strings. The first fault is kept in err.
type arguments struct {
	values object
	err    error
	// progress tells the caller how far the call has got, if it asked.
	progress func(done, total float64, message string)
}

func readArguments(raw json.RawMessage, names []string) *arguments {
	a := new(arguments)
	if len(raw) > maxArguments {
		a.fail("the arguments exceed %d bytes", maxArguments)
	} else if len(raw) > 0 && json.Unmarshal(raw, &a.values) != nil {
		a.fail("the arguments must be a JSON object")
	}
	dropAbsent(a.values)
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if len(names) == 0 {
			a.fail("unknown argument %q; this tool takes none", clip(name, maxValue))
		} else if !slices.Contains(names, name) {
			a.fail("unknown argument %q; the arguments are %s", clip(name, maxValue), strings.Join(names, ", "))
		}
	}
	return a
}

func absent(v any) bool {
	s, isText := v.(string)
	return v == nil || isText && strings.TrimSpace(s) == ""
}

func dropAbsent(o object) { maps.DeleteFunc(o, func(_ string, v any) bool { return absent(v) }) }

func (a *arguments) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// decoded returns an argument, unwrapped if it is a list or an object in a string.
func (a *arguments) decoded(name string) any {
	var inner any
	if s, ok := a.values[name].(string); ok && strings.ContainsAny(strings.TrimSpace(s)[:1], "[{") && json.Unmarshal([]byte(s), &inner) == nil {
		return inner
	}
	return a.values[name]
}

func (a *arguments) text(name string) string {
	switch v := a.values[name].(type) {
	case nil:
	case string:
		return strings.TrimSpace(v)
	case float64:
		return show(v)
	default:
		a.fail("%s must be a string, not %s", name, show(v))
	}
	return ""
}

// number returns 0 for an absent argument.
func (a *arguments) number(name string, high float64) float64 {
	n, ok := toNumber(a.values[name])
	if a.values[name] != nil && (!ok || n < 0 || n > high) {
		a.fail("%s must be a number from 0 to %v, not %s", name, high, show(a.values[name]))
	}
	return n
}

func (a *arguments) flag(name string) bool {
	b, err := strconv.ParseBool(show(a.values[name]))
	if a.values[name] != nil && err != nil {
		a.fail("%s must be true or false, not %s", name, show(a.values[name]))
	}
	return b
}

// texts reads a list of strings, or one.
func (a *arguments) texts(name string) (texts []string) {
	for _, item := range a.list(name) {
		text, ok := item.(string)
		if !ok {
			a.fail("%s must be a list of strings, not %s", name, show(item))
		}
		texts = append(texts, strings.TrimSpace(text))
	}
	if len(texts) > maxTargets {
		a.fail("%s has %d items, and the limit is %d", name, len(texts), maxTargets)
	}
	return texts
}

func (a *arguments) list(name string) []any {
	items, isList := a.decoded(name).([]any)
	if !isList {
		items = []any{a.decoded(name)}
	}
	return slices.DeleteFunc(items, absent)
}

func (a *arguments) object(name string) object {
	v := a.decoded(name)
	o, ok := v.(object)
	if !ok && v != nil {
		a.fail("%s must be an object", name)
	}
	dropAbsent(o)
	return o
}

// A target is a name or an id, or else an area with a domain, or a label. Those
// that are given together narrow each other.
type target struct{ name, area, domain, label string }

var errNoTargets = errors.New("give targets, or an area with a domain")

// targets reads targets, area, domain and label. An item of targets may also be an
// object with an area and a domain.
func (a *arguments) targets() (targets []target) {
	common := target{area: a.text("area"), domain: a.text("domain"), label: a.text("label")}
	for _, item := range a.list("targets") {
		t := common
		switch item := item.(type) {
		case string:
			t.name = strings.TrimSpace(item)
		case object:
			data, _ := json.Marshal(item) // it was decoded from JSON
			inner := readArguments(data, []string{"area", "domain"})
			if t.area, t.domain = inner.text("area"), inner.text("domain"); inner.err != nil {
				a.fail("targets: %v", inner.err)
			}
		default:
			a.fail("targets must be entity ids or names, not %s", show(item))
		}
		targets = append(targets, t)
	}
	if targets == nil && common != (target{}) {
		targets = []target{common}
	}
	if len(targets) > maxTargets {
		a.fail("there are %d targets, and the limit is %d", len(targets), maxTargets)
	}
	return targets
}
