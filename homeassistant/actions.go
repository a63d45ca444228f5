package homeassistant

import (
	"cmp"
	"math"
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

	// What shows success. An action with none of these, and no param that is
	// observed, cannot be verified.
	in     []string // the state is one of these
	notIn  []string // the state is none of these
	marker string   // this value changes

	moving []string // states on the way
	faults []string // states that mean failure
	note   string   // what success does not show

	// adjust fits the plan to an entity or to its params, or refuses them.
	adjust func(*plan) error
}

func (a *action) serviceName() string { return cmp.Or(a.service, a.name) }

func (a *action) answersTo(name string) bool {
	return name == a.name || name == a.serviceName() || slices.Contains(a.aliases, name)
}

func (a *action) offeredBy(r *record) bool {
	return hasFeature(a.feature)(r) && !slices.ContainsFunc(a.params, func(p param) bool { return p.required && !p.offeredBy(r) })
}

// state stands for the state where an attribute's name is expected.
const state = "state"

type states = []string

func choice(name, observed, from string) param {
	return param{name: name, kind: kindText, required: true, observed: observed, choices: from}
}

func percent(name, observed string) param {
	return param{name: name, kind: kindWhole, required: true, observed: observed, high: 100, tolerance: 2}
}

func flag(name, observed string) param {
	return param{name: name, kind: kindFlag, required: true, observed: observed}
}

func temperature(name string, feature int) param {
	return param{name: name, observed: name, lowFrom: "min_temp", highFrom: "max_temp", supported: hasFeature(feature)}
}

func hasFeature(bits int) func(*record) bool {
	return func(r *record) bool {
		features, _ := r.number("supported_features")
		return bits == 0 || int(features)&bits != 0
	}
}

// actions are the actions of each domain. The feature bits are those of Home
// Assistant's EntityFeature enumerations.
var actions = func() map[string][]action {
	var (
		on      = action{name: "turn_on", in: states{"on"}}
		off     = action{name: "turn_off", in: states{"off"}}
		fade    = param{name: "transition", high: 6553}
		code    = []param{{name: "code", kind: kindText}}
		travel  = states{"opening", "closing"}
		bolt    = states{"locking", "unlocking", "opening"}
		jammed  = states{"jammed"}
		arming  = states{"arming", "pending", "disarming"}
		broken  = states{"error"}
		speed   = percent("percentage", "percentage")
		mode    = choice("hvac_mode", state, "hvac_modes")
		preset  = choice("preset_mode", "preset_mode", "preset_modes")
		inert   = states{"off", "unknown"}
		buttons = []action{{name: "press", marker: state, note: "pressed; what that set off was not checked"}}
		selects = []action{{name: "select_option", aliases: []string{"select"}, params: []param{choice("option", state, "options")}}}
		numbers = []action{{name: "set_value", params: []param{{name: "value", required: true, observed: state, lowFrom: "min", highFrom: "max"}}}}
		texts   = []action{
			{name: "set_value", params: []param{choice("value", state, "")}, adjust: adjustText},
			{name: "clear", service: "set_value", fixed: object{"value": ""}, in: states{""}, adjust: adjustText},
		}
	)
	preset.supported = func(r *record) bool { return r.list("preset_modes") != nil }
	shutter := func(domain string) []action {
		return []action{
			{name: "open", service: "open_" + domain, feature: 1, in: states{"open"}, moving: travel, adjust: expectPosition(100)},
			{name: "close", service: "close_" + domain, feature: 2, in: states{"closed"}, moving: travel},
			{name: "set_position", service: "set_" + domain + "_position", feature: 4, notIn: travel, moving: travel, params: []param{percent("position", "current_position")}},
			{name: "stop", service: "stop_" + domain, feature: 8, notIn: append(states{"unknown"}, travel...)},
		}
	}
	arm := func(how string, feature int) action {
		return action{name: "arm_" + how, service: "alarm_arm_" + how, feature: feature, params: code, in: states{"armed_" + how}, moving: arming}
	}
	return map[string][]action{
		"switch": {on, off}, "input_boolean": {on, off},
		"button": buttons, "input_button": buttons,
		"select": selects, "input_select": selects,
		"number": numbers, "input_number": numbers,
		"text": texts, "input_text": texts,
		"input_datetime": {{name: "set_value", service: "set_datetime", params: []param{choice("value", "", "")}, adjust: adjustDateTime}},
		"light": {
			{name: "turn_on", in: states{"on"}, adjust: adjustLight, params: []param{
				{name: "brightness", kind: kindWhole, high: 255, supported: dimmable},
				{name: "brightness_pct", high: 100, supported: dimmable},
				{name: "color_temp_kelvin", kind: kindWhole, observed: "color_temp_kelvin", lowFrom: "min_color_temp_kelvin", highFrom: "max_color_temp_kelvin",
					tolerance: 50, supported: hasColorMode("color_temp")}, // many lamps count in mireds, 43 K apart at 6,500 K
				{name: "rgb_color", kind: kindRGB, supported: coloured},
				{name: "color_name", kind: kindText, supported: coloured},
				{name: "effect", kind: kindText, observed: "effect", choices: "effect_list", supported: hasFeature(4)},
				fade,
			}},
			{name: "turn_off", in: states{"off"}, params: []param{fade}},
		},
		"fan": {
			{name: "turn_on", feature: 32, in: states{"on"}, params: []param{speed.optional(1)}, adjust: adjustFan},
			{name: "turn_off", feature: 16, in: states{"off"}},
			{name: "set_percentage", feature: 1, params: []param{speed}, adjust: adjustFan},
			{name: "set_preset_mode", feature: 1 | 8, params: []param{preset}},
			{name: "oscillate", feature: 2, params: []param{flag("oscillating", "oscillating")}},
			{name: "set_direction", feature: 4, params: []param{{name: "direction", kind: kindText, required: true, observed: "direction", among: []string{"forward", "reverse"}}}},
		},
		"valve": shutter("valve"),
		"cover": append(shutter("cover"),
			action{name: "set_tilt", service: "set_cover_tilt_position", feature: 128, moving: travel, params: []param{percent("tilt_position", "current_tilt_position")}}),
		"climate": {
			{name: "turn_on", feature: 256, notIn: inert},
			{name: "turn_off", feature: 128, in: states{"off"}},
			{name: "set_temperature", feature: 1 | 2, adjust: adjustClimate,
				params: []param{temperature("temperature", 1), temperature("target_temp_low", 2), temperature("target_temp_high", 2), mode.optional(0)}},
			{name: "set_hvac_mode", params: []param{mode}},
			{name: "set_humidity", feature: 4, params: []param{{name: "humidity", kind: kindWhole, required: true, observed: "humidity", lowFrom: "min_humidity", highFrom: "max_humidity"}}},
			{name: "set_fan_mode", feature: 8, params: []param{choice("fan_mode", "fan_mode", "fan_modes")}},
			{name: "set_preset_mode", feature: 16, params: []param{preset}},
			{name: "set_swing_mode", feature: 32, params: []param{choice("swing_mode", "swing_mode", "swing_modes")}},
		},
		"media_player": {
			{name: "turn_on", feature: 128, notIn: append(states{"standby"}, inert...)},
			{name: "turn_off", feature: 256, in: states{"off", "standby"}},
			{name: "play", service: "media_play", feature: 16384, in: states{"playing"}, moving: states{"buffering"}},
			{name: "pause", service: "media_pause", feature: 1, in: states{"paused", "idle", "off", "standby"}}, // a live stream stops
			{name: "stop", service: "media_stop", feature: 4096, in: states{"paused", "idle", "off", "standby"}},
			{name: "next", service: "media_next_track", aliases: []string{"next_track"}, feature: 32, marker: "media_title", adjust: adjustTrack},
			{name: "previous", service: "media_previous_track", aliases: []string{"previous_track"}, feature: 16, marker: "media_title", adjust: adjustTrack},
			{name: "set_volume", service: "volume_set", feature: 4, params: []param{{name: "volume_level", required: true, observed: "volume_level", high: 1, tolerance: 0.011}}},
			{name: "mute", service: "volume_mute", feature: 8, fixed: object{"is_volume_muted": true}, params: []param{flag("is_volume_muted", "").optional(0)}, adjust: expectMute},
			{name: "unmute", service: "volume_mute", feature: 8, fixed: object{"is_volume_muted": false}, adjust: expectMute},
			{name: "select_source", feature: 2048, params: []param{choice("source", "source", "source_list")}},
		},
		// A lock has no turn_off, which could be meant either way.
		"lock": {
			{name: "lock", params: code, in: states{"locked"}, moving: bolt, faults: jammed},
			{name: "unlock", params: code, in: states{"unlocked", "open"}, moving: bolt, faults: jammed},
			{name: "open", feature: 1, params: code, in: states{"open"}, moving: bolt, faults: jammed},
		},
		"alarm_control_panel": {
			arm("home", 1), arm("away", 2), arm("night", 4),
			{name: "disarm", service: "alarm_disarm", params: code, in: states{"disarmed"}, moving: arming},
		},
		"vacuum": {
			{name: "start", feature: 8192, in: states{"cleaning"}, faults: broken},
			{name: "pause", feature: 4, in: states{"paused", "idle", "docked"}, faults: broken},
			{name: "stop", feature: 8, in: states{"paused", "idle", "docked"}, faults: broken},
			{name: "dock", service: "return_to_base", feature: 16, in: states{"docked"}, moving: states{"returning"}, faults: broken},
			{name: "locate", feature: 512},
			{name: "set_fan_speed", feature: 32, params: []param{choice("fan_speed", "fan_speed", "fan_speed_list")}},
		},
		"scene": {{name: "activate", service: "turn_on", params: []param{fade}, marker: state, note: "activated; its devices were not checked"}},
		"script": {
			{name: "run", service: "turn_on", aliases: []string{"activate"}, params: []param{{name: "variables", kind: kindObject}}, adjust: adjustScript,
				marker: "last_triggered", in: states{"off"}, moving: states{"on"}, note: "it ran; what it did was not checked"},
			{name: "stop", service: "turn_off", in: states{"off"}},
		},
	}
}()

// toggled names the action that a toggle comes to. Choosing it here gives a
// goal to check and a call that is safe to repeat.
func toggled(r *record) string {
	switch r.domain() {
	case "cover", "valve":
		if r.state == "closed" || r.state == "closing" {
			return "open"
		}
		return "close"
	case "light", "switch", "input_boolean", "fan", "climate", "media_player":
		if r.state == "off" || r.state == "standby" || r.state == "unknown" {
			return "turn_on"
		}
		return "turn_off"
	}
	return "toggle"
}

// findAction returns the action of r's domain by that name, or nil.
func findAction(r *record, name string) *action {
	if name == "toggle" {
		name = toggled(r)
	}
	list := actions[r.domain()]
	if i := slices.IndexFunc(list, func(a action) bool { return a.answersTo(name) }); i >= 0 {
		return &list[i]
	}
	return nil
}

// abilities describes what r supports, as "set_position(position 0-100)".
func abilities(r *record) (can []string) {
	for _, a := range actions[r.domain()] {
		if a.offeredBy(r) {
			can = append(can, a.name+describeParams(r, a.params))
		}
	}
	return can
}

func near(want, tolerance float64) func(any) bool {
	return func(v any) bool {
		got, ok := toNumber(v)
		return ok && math.Abs(got-want) <= tolerance+1e-9
	}
}
