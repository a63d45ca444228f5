package hatest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
	"unicode/utf8"
)

// A service is a built-in entity service.
type service struct {
	features int // the entity needs one of these bits
	required fields
	optional fields
	apply    effect
	respond  func(*Entity) any // in place of apply
}

type (
	effect func(e *Entity, data object) *failure
	fields map[string]func(any) bool
)

func (svc service) validate(data object) *failure {
	targeted := false
	for key, value := range data {
		valid := svc.required[key]
		if valid == nil {
			valid = svc.optional[key]
		}
		switch {
		case slices.Contains([]string{"entity_id", "area_id", "device_id", "floor_id", "label_id"}, key):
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

var services = builtInServices()

func builtInServices() map[string]service {
	percent, text, number := between(0, 100), is[string], is[float64]
	code := fields{"code": text}
	all := map[string]service{
		"light.turn_on":  {optional: lightFields, apply: lightOn},
		"light.turn_off": {optional: fields{"transition": number, "flash": text}, apply: lightOff},

		"fan.turn_on":         {features: 32, optional: fields{"percentage": percent}, apply: fanSpeed},
		"fan.turn_off":        {features: 16, apply: with(fanSpeed, object{"percentage": 0.0})},
		"fan.set_percentage":  {features: 1, required: fields{"percentage": percent}, apply: fanSpeed},
		"fan.oscillate":       setter(2, "oscillating", is[bool], "oscillating", ""),
		"fan.set_direction":   setter(4, "direction", text, "direction", ""),
		"fan.set_preset_mode": setter(1|8, "preset_mode", text, "preset_mode", "preset_modes"),

		"cover.set_cover_tilt_position": setter(128, "tilt_position", percent, "current_tilt_position", ""),

		"climate.turn_on":         {features: 256, apply: climateOn},
		"climate.turn_off":        {features: 128, apply: become("off")},
		"climate.set_hvac_mode":   setter(0, "hvac_mode", text, "", "hvac_modes"),
		"climate.set_humidity":    setter(4, "humidity", percent, "humidity", ""),
		"climate.set_fan_mode":    setter(8, "fan_mode", text, "fan_mode", "fan_modes"),
		"climate.set_preset_mode": setter(16, "preset_mode", text, "preset_mode", "preset_modes"),
		"climate.set_swing_mode":  setter(32, "swing_mode", text, "swing_mode", "swing_modes"),
		"climate.set_temperature": {features: 1 | 2, apply: setTemperature,
			optional: fields{"temperature": number, "target_temp_low": number, "target_temp_high": number, "hvac_mode": text}},

		"media_player.turn_on":              {features: 128, apply: become("playing")},
		"media_player.turn_off":             {features: 256, apply: become("off")},
		"media_player.media_play":           {features: 16384, apply: become("playing")},
		"media_player.media_pause":          {features: 1, apply: become("paused")},
		"media_player.media_stop":           {features: 4096, apply: become("off")},
		"media_player.media_next_track":     {features: 32, apply: skip(1)},
		"media_player.media_previous_track": {features: 16, apply: skip(-1)},
		"media_player.volume_set":           setter(4, "volume_level", between(0, 1), "volume_level", ""),
		"media_player.volume_mute":          setter(8, "is_volume_muted", is[bool], "is_volume_muted", ""),
		"media_player.select_source":        setter(2048, "source", text, "source", ""),

		"lock.lock":   {optional: code, apply: become("locked")},
		"lock.unlock": {optional: code, apply: become("unlocked")},
		"lock.open":   {features: 1, optional: code, apply: become("open")},

		"alarm_control_panel.alarm_disarm":    {optional: code, apply: become("disarmed")},
		"alarm_control_panel.alarm_arm_home":  {features: 1, optional: code, apply: become("armed_home")},
		"alarm_control_panel.alarm_arm_away":  {features: 2, optional: code, apply: become("armed_away")},
		"alarm_control_panel.alarm_arm_night": {features: 4, optional: code, apply: become("armed_night")},

		"vacuum.start":          {features: 8192, apply: become("cleaning")},
		"vacuum.pause":          {features: 4, apply: become("paused")},
		"vacuum.stop":           {features: 8, apply: become("idle")},
		"vacuum.return_to_base": {features: 16, apply: sendHome},
		"vacuum.locate":         {features: 512, apply: nothing},
		"vacuum.set_fan_speed":  setter(32, "fan_speed", text, "fan_speed", ""),

		"scene.turn_on":   {optional: fields{"transition": number}, apply: stampState},
		"script.turn_on":  {optional: fields{"variables": is[object]}, apply: runScript},
		"script.turn_off": {apply: become("off")},

		"input_datetime.set_datetime": {optional: fields{"date": text, "time": text, "datetime": text}, apply: setDateTime},

		"weather.get_forecasts": {required: fields{"type": text}, respond: func(e *Entity) any {
			return object{"forecast": []object{{"datetime": stamp(time.Now()), "condition": e.State, "temperature": e.Attributes["temperature"]}}}
		}},
	}
	for _, domain := range []string{"switch", "input_boolean"} {
		all[domain+".turn_on"], all[domain+".turn_off"] = service{apply: become("on")}, service{apply: become("off")}
	}
	for _, domain := range []string{"light", "switch", "input_boolean", "fan"} {
		on, off := all[domain+".turn_on"], all[domain+".turn_off"]
		all[domain+".toggle"] = service{optional: on.optional, apply: func(e *Entity, data object) *failure {
			if e.State == "on" {
				return off.apply(e, data)
			}
			return on.apply(e, data)
		}}
	}
	for _, domain := range []string{"cover", "valve"} {
		all[domain+".open_"+domain] = service{features: 1, apply: with(move, object{"position": 100.0})}
		all[domain+".close_"+domain] = service{features: 2, apply: with(move, object{"position": 0.0})}
		all[domain+".set_"+domain+"_position"] = service{features: 4, required: fields{"position": percent}, apply: move}
		all[domain+".stop_"+domain] = service{features: 8, apply: stopCover}
	}
	for _, prefix := range []string{"", "input_"} {
		all[prefix+"button.press"] = service{apply: stampState}
		all[prefix+"select.select_option"] = setter(0, "option", text, "", "options")
		all[prefix+"number.set_value"] = service{required: fields{"value": number}, apply: setNumber}
		all[prefix+"text.set_value"] = service{required: fields{"value": text}, apply: setText}
	}
	return all
}

func fanSpeed(e *Entity, data object) *failure {
	speed, ok := data["percentage"].(float64)
	if !ok {
		speed = 67
	}
	e.State = "on"
	if speed == 0 {
		e.State = "off"
	}
	e.Attributes["percentage"] = speed
	return nil
}

func move(e *Entity, data object) *failure {
	e.State = "open"
	if data["position"] == 0.0 {
		e.State = "closed"
	}
	if _, ok := e.Attributes["current_position"]; ok {
		e.Attributes["current_position"] = data["position"]
	}
	return nil
}

func stopCover(e *Entity, _ object) *failure {
	if e.State != "closed" {
		e.State = "open"
	}
	return nil
}

func climateOn(e *Entity, _ object) *failure {
	for _, mode := range []string{"heat_cool", "heat", "cool"} {
		if e.lists("hvac_modes", mode) {
			e.State = mode
			break
		}
	}
	return nil
}

func setTemperature(e *Entity, data object) *failure {
	set := object{}
	for _, field := range []string{"temperature", "target_temp_low", "target_temp_high"} {
		if value, ok := data[field]; ok {
			if low, high := e.number("min_temp"), e.number("max_temp"); !between(low, high)(value) {
				return invalid("Provided temperature %v is not valid. Accepted range is %v to %v", value, low, high)
			}
			set[field] = value
		}
	}
	if len(set) == 0 {
		return malformed("at least one of temperature, target_temp_high, target_temp_low is required")
	}
	maps.Copy(e.Attributes, set)
	if mode, ok := data["hvac_mode"].(string); ok {
		e.State = mode
	}
	return nil
}

func skip(by float64) effect {
	return func(e *Entity, _ object) *failure {
		track := max(1, e.number("media_track")+by)
		e.Attributes["media_track"], e.Attributes["media_title"] = track, fmt.Sprint("Track ", track)
		return nil
	}
}

// sendHome docks a vacuum that has a Lag once it has passed. One without stays
// on its way, so that no test takes the journey to be instant.
func sendHome(e *Entity, _ object) *failure {
	e.State = "returning"
	if e.Lag > 0 {
		e.State = "docked"
	}
	return nil
}

func runScript(e *Entity, _ object) *failure {
	e.Attributes["last_triggered"] = stamp(time.Now())
	return nil
}

func setNumber(e *Entity, data object) *failure {
	value, low, high := data["value"].(float64), e.number("min"), e.number("max")
	if !between(low, high)(value) {
		if e.domain() == "number" {
			return invalid("Value %v for %s is outside valid range %v - %v", value, e.ID, low, high)
		}
		return malformed("Invalid value for %s: %v (range %v - %v)", e.ID, value, low, high)
	}
	e.State = fmt.Sprint(value)
	if value == math.Trunc(value) {
		e.State = fmt.Sprintf("%.1f", value)
	}
	return nil
}

// setText ignores a text of the wrong length, as input_text does.
func setText(e *Entity, data object) *failure {
	value := data["value"].(string)
	if between(e.number("min"), e.number("max"))(float64(utf8.RuneCountInString(value))) {
		e.State = value
	}
	return nil
}

func setDateTime(e *Entity, data object) *failure {
	for field, layout := range map[string]string{"date": time.DateOnly, "time": time.TimeOnly, "datetime": time.DateTime} {
		if value, ok := data[field].(string); ok {
			if _, err := time.Parse(layout, value); err != nil {
				return malformed("invalid value at '%s'", field)
			}
			e.State = value
		}
	}
	return nil
}
