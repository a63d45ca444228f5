package hatest

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// A service is a built-in entity service.
type service struct {
	features int // the entity needs one of these bits
	required fields
	optional fields
	apply    effect
	respond  func(e *Entity, data object) (any, *failure) // in place of apply
	starts   bool                                         // it runs a routine, in place of apply
}

type (
	effect func(e *Entity, data object) *failure
	fields map[string]func(any) bool
)

var selectors = []string{"entity_id", "area_id", "device_id", "floor_id", "label_id"}

func (svc service) validate(data object) *failure {
	targeted := false
	for key, value := range data {
		valid := svc.required[key]
		if valid == nil {
			valid = svc.optional[key]
		}
		switch {
		case slices.Contains(selectors, key):
			targeted = true
		case valid == nil:
			return malformed("not a valid option at '%s'", key)
		case !valid(value):
			return malformed("invalid value at '%s'", key)
		}
	}
	for key := range svc.required {
		if _, ok := data[key]; !ok {
			return malformed("required key not provided at '%s'", key)
		}
	}
	if !targeted {
		return malformed("at least one of entity_id, device_id, area_id, floor_id, label_id is required")
	}
	return nil
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func between(low, high float64) func(any) bool {
	return func(v any) bool {
		n, ok := v.(float64)
		return ok && low <= n && n <= high
	}
}

func become(state string) effect {
	return func(e *Entity, _ object) *failure {
		e.State = state
		return nil
	}
}

func with(apply effect, data object) effect {
	return func(e *Entity, _ object) *failure { return apply(e, data) }
}

func nothing(*Entity, object) *failure { return nil }

func stampState(e *Entity, _ object) *failure {
	e.State = stamp(time.Now())
	return nil
}

// setter is a service that copies one field to an attribute, or to the state if
// attribute is empty. If choices names an attribute, the value must be in it.
func setter(features int, field string, valid func(any) bool, attribute, choices string) service {
	return service{features: features, required: fields{field: valid}, apply: func(e *Entity, data object) *failure {
		switch value := data[field]; {
		case choices != "" && !e.lists(choices, value):
			return invalid("%v is not valid for %s. Valid values are: %v", value, e.ID, e.Attributes[choices])
		case attribute == "":
			e.State = fmt.Sprint(value)
		default:
			e.Attributes[attribute] = value
		}
		return nil
	}}
}

// set is an effect on one attribute. Nil removes it.
func set(attribute string, value any) effect {
	return func(e *Entity, _ object) *failure {
		if e.Attributes[attribute] = value; value == nil {
			delete(e.Attributes, attribute)
		}
		return nil
	}
}

func toggle(on, off service) service {
	return service{optional: on.optional, apply: func(e *Entity, data object) *failure {
		if slices.Contains([]string{"off", "standby", "unknown", "closed", "closing"}, e.State) {
			return on.apply(e, data)
		}
		return off.apply(e, data)
	}}
}

var (
	percent, text, number = between(0, 100), is[string], is[float64]
	code                  = fields{"code": text}
)

// strs accepts a string or a list.
func strs(v any) bool { return is[string](v) || is[[]any](v) }

func (f fields) and(more fields) fields {
	f = maps.Clone(f)
	maps.Copy(f, more)
	return f
}

var services = builtInServices()

func builtInServices() map[string]service {
	all := map[string]service{
		"light.turn_on":  {optional: lightFields, apply: lightOn},
		"light.turn_off": {optional: fields{"transition": number, "flash": text}, apply: lightOff},

		"scene.turn_on":       {optional: fields{"transition": number}, apply: stampState},
		"script.turn_on":      {optional: fields{"variables": is[object]}, starts: true},
		"script.turn_off":     {apply: become("off")},
		"automation.trigger":  {optional: fields{"variables": is[object], "skip_condition": is[bool]}, starts: true},
		"automation.turn_off": {optional: fields{"stop_actions": is[bool]}, apply: become("off")},
	}
	for _, more := range []map[string]service{airServices(), mediaServices(), movingServices(), valueServices(), itemServices()} {
		maps.Copy(all, more)
	}
	for _, domain := range []string{"light", "switch", "input_boolean", "fan", "climate", "media_player", "humidifier", "remote", "siren", "automation"} {
		for name, state := range map[string]string{".turn_on": "on", ".turn_off": "off"} {
			if all[domain+name].apply == nil {
				all[domain+name] = service{apply: become(state)}
			}
		}
		all[domain+".toggle"] = toggle(all[domain+".turn_on"], all[domain+".turn_off"])
	}
	return all
}
