package hatest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

func airServices() map[string]service {
	stepFan := func(sign float64) service {
		return service{features: 1, optional: fields{"percentage_step": percent}, apply: func(e *Entity, data object) *failure {
			step, given := data["percentage_step"].(float64)
			if !given {
				step = max(e.number("percentage_step"), 1)
			}
			return fanSpeed(e, object{"percentage": min(max(math.Round(e.number("percentage")+sign*step), 0), 100)})
		}}
	}
	heaterMode := func(e *Entity, data object) *failure {
		e.Attributes["operation_mode"] = data["operation_mode"]
		return setter(0, "operation_mode", text, "", "operation_list").apply(e, data)
	}
	return map[string]service{
		"fan.turn_on":         {features: 32, optional: fields{"percentage": percent}, apply: fanSpeed},
		"fan.turn_off":        {features: 16, apply: with(fanSpeed, object{"percentage": 0.0})},
		"fan.set_percentage":  {features: 1, required: fields{"percentage": percent}, apply: fanSpeed},
		"fan.increase_speed":  stepFan(1),
		"fan.decrease_speed":  stepFan(-1),
		"fan.oscillate":       setter(2, "oscillating", is[bool], "oscillating", ""),
		"fan.set_direction":   setter(4, "direction", text, "direction", ""),
		"fan.set_preset_mode": setter(1|8, "preset_mode", text, "preset_mode", "preset_modes"),

		"climate.turn_on":                   {features: 256, apply: climateOn},
		"climate.turn_off":                  {features: 128, apply: become("off")},
		"climate.set_hvac_mode":             setter(0, "hvac_mode", text, "", "hvac_modes"),
		"climate.set_humidity":              setter(4, "humidity", percent, "humidity", ""),
		"climate.set_fan_mode":              setter(8, "fan_mode", text, "fan_mode", "fan_modes"),
		"climate.set_preset_mode":           setter(16, "preset_mode", text, "preset_mode", "preset_modes"),
		"climate.set_swing_mode":            setter(32, "swing_mode", text, "swing_mode", "swing_modes"),
		"climate.set_swing_horizontal_mode": setter(512, "swing_horizontal_mode", text, "swing_horizontal_mode", "swing_horizontal_modes"),
		"climate.set_temperature": {features: 1 | 2, apply: setTemperature,
			optional: fields{"temperature": number, "target_temp_low": number, "target_temp_high": number, "hvac_mode": text}},

		"humidifier.set_humidity": setter(0, "humidity", percent, "humidity", ""),
		"humidifier.set_mode":     setter(1, "mode", text, "mode", "available_modes"),

		"water_heater.turn_on":            {features: 8, apply: with(heaterMode, object{"operation_mode": "eco"})},
		"water_heater.turn_off":           {features: 8, apply: with(heaterMode, object{"operation_mode": "off"})},
		"water_heater.set_temperature":    setter(1, "temperature", number, "temperature", ""), // of any size
		"water_heater.set_operation_mode": {features: 2, required: fields{"operation_mode": text}, apply: heaterMode},
		"water_heater.set_away_mode": {features: 4, required: fields{"away_mode": is[bool]}, apply: func(e *Entity, data object) *failure {
			e.Attributes["away_mode"] = map[any]string{true: "on", false: "off"}[data["away_mode"]]
			return nil
		}},
	}
}

func mediaServices() map[string]service {
	stepVolume := func(step float64) service {
		return service{features: 4 | 1024, apply: func(e *Entity, _ object) *failure {
			e.Attributes["volume_level"] = min(max(e.number("volume_level")+step, 0), 1)
			return nil
		}}
	}
	return map[string]service{
		"media_player.turn_on":              {features: 128, apply: become("playing")},
		"media_player.turn_off":             {features: 256, apply: become("off")},
		"media_player.media_play":           {features: 16384, apply: become("playing")},
		"media_player.media_pause":          {features: 1, apply: become("paused")},
		"media_player.media_stop":           {features: 4096, apply: become("off")},
		"media_player.media_next_track":     {features: 32, apply: skip(1)},
		"media_player.media_previous_track": {features: 16, apply: skip(-1)},
		"media_player.volume_set":           setter(4, "volume_level", between(0, 1), "volume_level", ""),
		"media_player.volume_up":            stepVolume(0.1),
		"media_player.volume_down":          stepVolume(-0.1),
		"media_player.volume_mute":          setter(8, "is_volume_muted", is[bool], "is_volume_muted", ""),
		"media_player.select_source":        setter(2048, "source", text, "source", ""),
		"media_player.select_sound_mode":    setter(65536, "sound_mode", text, "sound_mode", ""),
		"media_player.shuffle_set":          setter(32768, "shuffle", is[bool], "shuffle", ""),
		"media_player.repeat_set":           setter(262144, "repeat", text, "repeat", ""),
		"media_player.unjoin":               {features: 524288, apply: set("group_members", []any{})},
		"media_player.join": {features: 524288, required: fields{"group_members": strs}, apply: func(e *Entity, data object) *failure {
			e.Attributes["group_members"] = append([]string{e.ID}, ids(data["group_members"])...)
			return nil
		}},
		"media_player.play_media": {features: 512, apply: playMedia,
			required: fields{"media_content_id": text, "media_content_type": text}, optional: fields{"enqueue": text, "announce": is[bool]}},
		"media_player.search_media": {features: 4194304, required: fields{"search_query": text}, optional: fields{"media_filter_classes": strs}, respond: searchMedia},

		"remote.turn_on": {optional: fields{"activity": text}, apply: func(e *Entity, data object) *failure {
			if e.State = "on"; data["activity"] != nil && e.supports(4) {
				e.Attributes["current_activity"] = data["activity"]
			}
			return nil
		}},
		"remote.send_command": {apply: nothing, required: fields{"command": strs},
			optional: fields{"device": text, "num_repeats": number, "delay_secs": number, "hold_secs": number}},

		"siren.turn_on":  {features: 1, optional: fields{"tone": text, "volume_level": between(0, 1), "duration": number}, apply: become("on")},
		"siren.turn_off": {features: 2, apply: become("off")},

		"camera.turn_on":                  {features: 1, apply: become("streaming")},
		"camera.turn_off":                 {features: 1, apply: become("idle")},
		"camera.enable_motion_detection":  {apply: set("motion_detection", true)},
		"camera.disable_motion_detection": {apply: set("motion_detection", nil)},

		"notify.send_message": {required: fields{"message": text}, optional: fields{"title": text}, apply: stampState},
	}
}

func movingServices() map[string]service {
	all := map[string]service{
		"cover.set_cover_tilt_position": setter(128, "tilt_position", percent, "current_tilt_position", ""),
		"cover.open_cover_tilt":         {features: 16, apply: tiltTo("open_tilt_position", 100)},
		"cover.close_cover_tilt":        {features: 32, apply: tiltTo("", 0)},

		"lock.lock":   {optional: code, apply: become("locked")},
		"lock.unlock": {optional: code, apply: become("unlocked")},
		"lock.open":   {features: 1, optional: code, apply: become("open")},

		"alarm_control_panel.alarm_disarm": {optional: code, apply: become("disarmed")},

		"vacuum.start":          {features: 8192, apply: become("cleaning")},
		"vacuum.clean_spot":     {features: 1024, apply: become("cleaning")},
		"vacuum.clean_area":     {features: 16384, required: fields{"cleaning_area_id": strs}, apply: become("cleaning")},
		"vacuum.pause":          {features: 4, apply: become("paused")},
		"vacuum.stop":           {features: 8, apply: become("idle")},
		"vacuum.return_to_base": {features: 16, apply: sendHome},
		"vacuum.locate":         {features: 512, apply: nothing},
		"vacuum.set_fan_speed":  setter(32, "fan_speed", text, "fan_speed", ""),

		"lawn_mower.start_mowing": {features: 1, apply: become("mowing")},
		"lawn_mower.pause":        {features: 2, apply: become("paused")},
		"lawn_mower.dock":         {features: 4, apply: sendHome},
		"lawn_mower.stop":         {features: 8, apply: become("idle")},
	}
	for how, feature := range map[string]int{"home": 1, "away": 2, "night": 4, "custom_bypass": 16, "vacation": 32} {
		all["alarm_control_panel.alarm_arm_"+how] = service{features: feature, optional: code, apply: become("armed_" + how)}
	}
	for _, domain := range []string{"cover", "valve"} {
		open, shut := service{features: 1, apply: with(move, object{"position": 100.0})}, service{features: 2, apply: with(move, object{"position": 0.0})}
		all[domain+".open_"+domain], all[domain+".close_"+domain], all[domain+".toggle"] = open, shut, toggle(open, shut)
		all[domain+".set_"+domain+"_position"] = service{features: 4, required: fields{"position": percent}, apply: move}
		all[domain+".stop_"+domain] = service{features: 8, apply: stopCover}
	}
	return all
}

func tiltTo(attribute string, usual float64) effect {
	return func(e *Entity, _ object) *failure {
		if e.Attributes["current_tilt_position"] = usual; e.Attributes[attribute] != nil {
			e.Attributes["current_tilt_position"] = e.Attributes[attribute]
		}
		return nil
	}
}

func searchMedia(e *Entity, data object) (any, *failure) {
	found := []object{}
	for _, item := range e.Items {
		if strings.Contains(strings.ToLower(fmt.Sprint(item["title"])), strings.ToLower(data["search_query"].(string))) &&
			(data["media_filter_classes"] == nil || slices.Contains(ids(data["media_filter_classes"]), fmt.Sprint(item["media_class"]))) {
			result := object{"can_play": true}
			maps.Copy(result, item)
			found = append(found, result)
		}
	}
	return object{"result": found}, nil
}

func playMedia(e *Entity, data object) *failure {
	e.State, e.Attributes["media_content_id"] = "playing", data["media_content_id"]
	for _, item := range e.Items {
		if item["media_content_id"] == data["media_content_id"] {
			e.Attributes["media_title"] = item["title"]
		}
	}
	return nil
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

// sendHome docks a robot that has a Lag once it has passed. One without stays
// on its way, so that no test takes the journey to be instant.
func sendHome(e *Entity, _ object) *failure {
	e.State = "returning"
	if e.Lag > 0 {
		e.State = "docked"
	}
	return nil
}
