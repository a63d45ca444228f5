package hatest

import (
	"math"
	"slices"
)

var lightFields = fields{
	"brightness": is[float64], "brightness_pct": between(0, 100), "brightness_step": is[float64],
	"color_temp_kelvin": is[float64], "effect": is[string], "transition": is[float64], "flash": is[string],
	"rgb_color": func(v any) bool {
		rgb, _ := v.([]any)
		return len(rgb) == 3 && !slices.ContainsFunc(rgb, func(c any) bool { return !between(0, 255)(c) })
	},
}

// lightOn drops, in silence, what the light does not support.
func lightOn(e *Entity, data object) *failure {
	level := e.number("brightness")
	if n, ok := data["brightness"].(float64); ok {
		level = math.Trunc(n)
	} else if n, ok := data["brightness_pct"].(float64); ok {
		level = math.RoundToEven(255 * n / 100)
	} else if n, ok := data["brightness_step"].(float64); ok {
		level += n
	} else if level == 0 {
		level = 255
	}
	if level <= 0 {
		return lightOff(e, nil)
	}
	e.State = "on"
	supports := func(modes ...string) bool {
		return slices.ContainsFunc(modes, func(mode string) bool { return e.lists("supported_color_modes", mode) })
	}
	if !supports("onoff") {
		e.Attributes["brightness"] = min(level, 255)
	}
	if kelvin, ok := data["color_temp_kelvin"]; ok && supports("color_temp") {
		e.Attributes["color_mode"], e.Attributes["color_temp_kelvin"] = "color_temp", kelvin
	}
	if rgb, ok := data["rgb_color"]; ok && supports("hs", "xy", "rgb", "rgbw", "rgbww") {
		e.Attributes["color_mode"], e.Attributes["rgb_color"], e.Attributes["color_temp_kelvin"] = "hs", rgb, nil
	}
	if effect, ok := data["effect"]; ok && e.Attributes["effect_list"] != nil {
		e.Attributes["effect"] = effect
	}
	return nil
}

func lightOff(e *Entity, _ object) *failure {
	e.State = "off"
	for _, name := range []string{"brightness", "color_mode", "color_temp_kelvin", "rgb_color", "effect"} {
		if _, ok := e.Attributes[name]; ok {
			e.Attributes[name] = nil
		}
	}
	return nil
}
