package homeassistant

import "slices"

// What opens, closes and guards a home.

func init() {
	travel := states{"opening", "closing"}
	shutter := func(name string) domain {
		const position = "current_position"
		// Opening and closing are not repeatable, as many garage doors reverse on a second pulse.
		return domain{states: append(states{"open", "closed"}, travel...), toggle: flips("open", "close", "closed", "closing"), actions: []action{
			{name: "open", service: "open_" + name, feature: 1, in: states{"open"}, moving: states{"opening"}, progress: position, adjust: expectFullyOpen},
			{name: "close", service: "close_" + name, feature: 2, in: states{"closed"}, moving: states{"closing"}, progress: position, secures: always},
			{name: "set_position", service: "set_" + name + "_position", feature: 4, notIn: travel, moving: travel, progress: position,
				params: []param{percent("position", position)}, repeatable: true},
			{name: "stop", service: "stop_" + name, feature: 8, notIn: append(states{"unknown"}, travel...)},
		}}
	}
	valve := shutter("valve")
	valve.kinds = "tap 阀门"
	define("valve", valve)

	cover := shutter("cover")
	cover.kinds, cover.exposed, cover.guarded = "窗帘", always, ofClass("garage", "gate", "door")
	cover.actions = append(cover.actions,
		action{name: "set_tilt", service: "set_cover_tilt_position", feature: 128, moving: travel, progress: tilt, params: []param{percent("tilt_position", tilt)}, repeatable: true},
		action{name: "open_tilt", service: "open_cover_tilt", feature: 16, moving: travel, progress: tilt, adjust: expectTilt("open_tilt_position", 100)},
		action{name: "close_tilt", service: "close_cover_tilt", feature: 32, moving: travel, progress: tilt, adjust: expectTilt("closed_tilt_positions", 0)})
	define("cover", cover)

	// A lock has no turn_off, which could be meant either way.
	code, jammed := []param{{name: "code", kind: kindText}}, states{"jammed"}
	define("lock", domain{
		kinds: "deadbolt 锁", guarded: always, states: states{"locked", "unlocked", "open", "locking", "unlocking", "opening", "jammed"},
		actions: []action{
			{name: "lock", params: code, in: states{"locked"}, moving: states{"locking"}, faults: jammed, repeatable: true, secures: always},
			{name: "unlock", params: code, in: states{"unlocked", "open"}, moving: states{"unlocking", "opening"}, faults: jammed},
			{name: "open", feature: 1, params: code, in: states{"open"}, moving: states{"unlocking", "opening"}, faults: jammed},
		},
	})

	arm := func(how string, feature int) action {
		return action{
			name: "arm_" + how, service: "alarm_arm_" + how, feature: feature, params: code, in: states{"armed_" + how}, moving: states{"arming", "pending"},
			// Another mode may watch fewer sensors, and arming silences an alarm that is sounding.
			secures: func(r *record) bool {
				return r.state == "disarmed" || r.state == "armed_"+how || how == "away" && (r.state == "armed_home" || r.state == "armed_night")
			},
		}
	}
	define("alarm_control_panel", domain{
		kinds: "security 安防 报警", guarded: always,
		states: states{"disarmed", "armed_home", "armed_away", "armed_night", "armed_vacation", "armed_custom_bypass", "arming", "disarming", "pending", "triggered"},
		actions: []action{
			arm("home", 1), arm("away", 2), arm("night", 4), arm("vacation", 32), arm("custom_bypass", 16),
			{name: "disarm", service: "alarm_disarm", params: code, in: states{"disarmed"}, moving: states{"disarming", "pending"}},
		},
	})

	// A second start would sound it anew.
	define("siren", domain{kinds: "警笛", states: onOff, toggle: flipsPower, actions: []action{
		{name: "turn_on", feature: 1, in: states{"on"}, params: []param{
			choice("tone", "", "available_tones").optional(4),
			param{name: "volume_level", high: 1}.optional(8),
			param{name: "duration", kind: kindWhole, low: 1, high: 86400}.optional(16),
		}},
		turnOff.needs(2),
	}})
}

// expectFullyOpen is needed because a cover is "open" at any position above 0.
func expectFullyOpen(p *plan) error {
	if _, ok := p.before.number("current_position"); ok {
		p.goal["current_position"] = near(100, 2)
	}
	return nil
}

const tilt = "current_tilt_position"

// expectTilt expects a position that an attribute gives, or else the usual one.
func expectTilt(attribute string, usual float64) func(*plan) error {
	return func(p *plan) error {
		positions := []any{usual}
		switch given := p.before.attrs[attribute].(type) {
		case []any:
			positions = given
		case float64:
			positions = []any{given}
		}
		if _, ok := p.before.number(tilt); ok {
			p.goal[tilt] = func(v any) bool {
				got, ok := toNumber(v)
				return ok && slices.ContainsFunc(positions, near(got, 2))
			}
		}
		return nil
	}
}
