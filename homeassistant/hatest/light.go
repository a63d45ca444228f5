package hatest

import (
	"math"
	"slices"
	"strings"

	"golang.org/x/image/colornames"
)

var lightFields = fields{
	"brightness": is[float64], "brightness_pct": between(0, 100), "brightness_step": is[float64],
	"color_temp_kelvin": is[float64], "effect": is[string], "transition": is[float64], "flash": is[string],
	"brightness_step_pct": between(-100, 100), "color_name": is[string],
	"hs_color": func(v any) bool {
		hs, _ := v.([]any)
		return len(hs) == 2 && between(0, 360)(hs[0]) && between(0, 100)(hs[1])
	},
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
	} else if n, ok := data["brightness_step_pct"].(float64); ok {
		level = math.RoundToEven((math.RoundToEven(level/255*100) + n) / 100 * 255)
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
	} else if rgb := colour(data); rgb != nil && supports("hs", "xy", "rgb", "rgbw", "rgbww") {
		e.Attributes["color_mode"], e.Attributes["rgb_color"], e.Attributes["color_temp_kelvin"] = "hs", rgb, nil
	}
	if effect, ok := data["effect"]; ok && e.Attributes["effect_list"] != nil {
		e.Attributes["effect"] = effect
	}
	return nil
}

// colour returns the RGB that a call asks for in any form, or nil.
func colour(data object) any {
	if name, ok := data["color_name"].(string); ok {
		c, known := colornames.Map[strings.ToLower(strings.ReplaceAll(name, " ", ""))]
		if !known {
			c = colornames.White
		}
		return []int{int(c.R), int(c.G), int(c.B)}
	}
	if hs, ok := data["hs_color"].([]any); ok {
		channel := func(offset float64) float64 {
			k := math.Mod(offset+hs[0].(float64)/60, 6)
			return math.Round(255 * (1 - hs[1].(float64)/100*max(0, min(k, 4-k, 1))))
		}
		return []float64{channel(5), channel(3), channel(1)}
	}
	if kelvin, ok := data["color_temp_kelvin"].(float64); ok { // close to the real curve from 2,000 to 6,500 K
		along := math.Log(min(max(kelvin, 2000), 6500)/2000) / math.Log(6500/2000.0)
		return []float64{255, math.Round(137 + 117*along), math.Round(14 + 236*math.Pow(along, 0.84))}
	}
	return data["rgb_color"]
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
