package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Fans, thermostats, humidifiers and water heaters.

func init() {
	speed := percent("percentage", "percentage")
	preset := choice("preset_mode", "preset_mode", "preset_modes")
	preset.supported = func(r *record) bool { return r.list("preset_modes") != nil }
	stepFan := func(name string, sign float64) action {
		return action{name: name, feature: 1, relative: true, params: []param{{name: "percentage_step", kind: kindWhole, low: 1, high: 100}}, adjust: adjustFanStep(sign)}
	}
	define("fan", domain{kinds: "风扇", states: onOff, toggle: flipsPower, exposed: always, actions: []action{
		turnOn.needs(32).with(speed.optional(1)).adjusted(adjustFan),
		turnOff.needs(16),
		setting("set_percentage", 1, speed).adjusted(adjustFan),
		stepFan("increase_speed", 1),
		stepFan("decrease_speed", -1),
		setting("set_preset_mode", 1|8, preset),
		setting("oscillate", 2, flag("oscillating", "oscillating")),
		setting("set_direction", 4, oneOf("direction", "forward", "reverse")),
	}})

	temperature := func(name string, feature int) param {
		return param{name: name, observed: name, lowFrom: "min_temp", highFrom: "max_temp", supported: hasFeature(feature)}
	}
	setTemperature := action{name: "set_temperature", repeatable: true, adjust: adjustTemperature}
	warmer := param{name: "temperature_step", low: -20, high: 20}
	start := action{name: "turn_on", notIn: states{"off", "unknown"}, repeatable: true}
	mode := choice("hvac_mode", state, "hvac_modes")
	humidity := param{name: "humidity", kind: kindWhole, required: true, observed: "humidity", lowFrom: "min_humidity", highFrom: "max_humidity"}
	define("climate", domain{
		kinds: "thermostat heating heater ac aircon 空调 温控", toggle: flipsPower, exposed: always,
		states: states{"off", "heat", "cool", "heat_cool", "auto", "dry", "fan_only"},
		actions: []action{
			start.needs(256),
			turnOff.needs(128),
			setTemperature.needs(1|2).with(temperature("temperature", 1), temperature("target_temp_low", 2), temperature("target_temp_high", 2), mode.optional(0), warmer),
			setting("set_hvac_mode", 0, mode),
			setting("set_humidity", 4, humidity).adjusted(adjustHumidity),
			setting("set_fan_mode", 8, choice("fan_mode", "fan_mode", "fan_modes")),
			setting("set_preset_mode", 16, preset),
			setting("set_swing_mode", 32, choice("swing_mode", "swing_mode", "swing_modes")),
			setting("set_swing_horizontal_mode", 512, choice("swing_horizontal_mode", "swing_horizontal_mode", "swing_horizontal_modes")),
		},
	})

	define("humidifier", domain{kinds: "dehumidifier 加湿器 除湿机", states: onOff, toggle: flipsPower, exposed: always, actions: []action{
		turnOn,
		turnOff,
		setting("set_humidity", 0, humidity).adjusted(adjustHumidity),
		setting("set_mode", 1, choice("mode", "mode", "available_modes")),
	}})

	define("water_heater", domain{kinds: "boiler hot 热水器", toggle: flipsPower, exposed: always, actions: []action{
		start.needs(8),
		turnOff.needs(8),
		setTemperature.needs(1).with(temperature("temperature", 1), warmer), // Home Assistant does not check the range
		setting("set_operation_mode", 2, choice("operation_mode", state, "operation_list")),
		setting("set_away_mode", 4, flag("away_mode", "")).adjusted(adjustAway),
	}})
}

func adjustFan(p *plan) error {
	if want, ok := p.data["percentage"].(float64); ok {
		expectSpeed(p, want)
	}
	return nil
}

func expectSpeed(p *plan, want float64) {
	if want == 0 {
		p.goal = map[string]func(any) bool{state: equals("off")}
		return
	}
	// A fan with few speeds takes the next one up.
	step, _ := p.before.number("percentage_step")
	step = max(step, 1)
	exact, stepped := near(want, 0), near(math.Ceil(want/step-1e-9)*step, 0.99)
	p.goal[state], p.goal["percentage"] = equals("on"), func(v any) bool { return exact(v) || stepped(v) }
}

// adjustFanStep sends a percentage, as Home Assistant's own step is 1% on a fan
// without fixed speeds, and comes to nothing between two fixed ones.
func adjustFanStep(sign float64) func(*plan) error {
	const usual = 10
	return func(p *plan) error {
		from, _ := p.before.number("percentage")
		if p.before.state == "off" {
			from = 0
		}
		unit, _ := p.before.number("percentage_step")
		unit = max(unit, 1)
		step, _ := p.data["percentage_step"].(float64)
		speeds := math.Ceil(from/unit-1e-9) + sign*max(1, math.Round(cmp.Or(step, usual)/unit))
		to := math.Floor(min(max(speeds*unit, 0), 100) + 1e-9)
		if to == from {
			p.notes = append(p.notes, "that is its limit")
		}
		p.service, p.data = p.before.domain()+".set_percentage", object{"entity_id": p.before.id, "percentage": to}
		expectSpeed(p, to)
		return nil
	}
}

func adjustTemperature(p *plan) error {
	// A thermostat rounds to its step; without one, to tenths of °C or whole °F.
	unit, ok := p.before.number("target_temp_step")
	if !ok {
		unit = 0.1
		if p.before.text("temperature_unit") == "°F" {
			unit = 1
		}
	}
	if step, ok := p.data["temperature_step"].(float64); ok {
		if err := p.oneOf("temperature_step", "temperature", "target_temp_low", "target_temp_high"); err != nil {
			return err
		}
		return stepTemperature(p, step, unit)
	}
	low, hasLow := p.data["target_temp_low"].(float64)
	high, hasHigh := p.data["target_temp_high"].(float64)
	if hasLow != hasHigh || !hasLow && p.data["temperature"] == nil || low > high {
		return fmt.Errorf("give a temperature, a step, or a low and a higher target: %s", p.describe(p.before))
	}
	for field, value := range p.data {
		if n, ok := value.(float64); ok {
			p.goal[field] = near(n, unit/2)
		}
	}
	return nil
}

// stepTemperature moves the target, or both ends of a range, by at least one unit.
func stepTemperature(p *plan, step, unit float64) error {
	delete(p.data, "temperature_step")
	if step != 0 {
		step = math.Copysign(max(math.Abs(step), unit), step)
	}
	low, high, ok := param{lowFrom: "min_temp", highFrom: "max_temp"}.bounds(p.before)
	if !ok {
		low, high = math.Inf(-1), math.Inf(1)
	}
	fields := []string{"temperature"}
	if p.before.attrs["temperature"] == nil {
		fields = []string{"target_temp_low", "target_temp_high"}
	}
	for _, field := range fields {
		from, ok := p.before.number(field)
		if !ok {
			return errors.New("it has no target temperature now to step from; give a temperature")
		}
		p.data[field] = p.expectStep(field, from, step, min(low, from), max(high, from), unit/2)
	}
	return nil
}

// adjustHumidity allows for a device that rounds to its step.
func adjustHumidity(p *plan) error {
	want := p.data["humidity"].(float64)
	if step, _ := p.before.number("target_humidity_step"); step > 0 {
		p.goal["humidity"] = near(want, step/2)
	}
	return nil
}

func adjustAway(p *plan) error {
	p.goal["away_mode"] = equals(map[any]string{true: "on", false: "off"}[p.data["away_mode"]])
	return nil
}
