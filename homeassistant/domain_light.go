package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/image/colornames"
)

var fade = param{name: "transition", high: 6553}

func init() {
	define("light", domain{kinds: "lamp bulb 灯光", states: onOff, toggle: flipsPower, exposed: always, actions: []action{
		turnOn.adjusted(adjustLight).with(
			param{name: "brightness", kind: kindWhole, high: 255, supported: dimmable, spare: true},
			param{name: "brightness_pct", high: 100, supported: dimmable, spare: true},
			param{name: "brightness_step_pct", low: -100, high: 100, supported: dimmable, spare: true},
			param{name: "brightness_step", kind: kindWhole, low: -255, high: 255, supported: dimmable, spare: true, quiet: true},
			param{name: "color_temp_kelvin", kind: kindWhole, observed: "color_temp_kelvin", supported: tunable, spare: true,
				lowFrom: "min_color_temp_kelvin", highFrom: "max_color_temp_kelvin", low: 2000, high: 6535,
				tolerance: 50}, // many lamps count in mireds, 43 K apart at 6,500 K
			param{name: "rgb_color", kind: kindRGB, supported: coloured, spare: true},
			param{name: "color_name", kind: kindText, supported: coloured, spare: true},
			param{name: "effect", kind: kindText, observed: "effect", choices: "effect_list", supported: hasFeature(4), spare: true},
			fade),
		turnOff.with(fade),
	}})
}

func hasColorMode(modes ...string) func(*record) bool {
	return func(r *record) bool {
		return slices.ContainsFunc(r.list("supported_color_modes"), func(m string) bool { return slices.Contains(modes, m) })
	}
}

func coloured(r *record) bool { return hasColorMode("hs", "xy", "rgb", "rgbw", "rgbww")(r) }

func dimmable(r *record) bool { return !hasColorMode("onoff")(r) }

func tunable(r *record) bool { return hasColorMode("color_temp")(r) || coloured(r) }

func adjustLight(p *plan) error {
	err := cmp.Or(p.oneOf("brightness", "brightness_pct", "brightness_step_pct", "brightness_step"), p.oneOf("color_temp_kelvin", "rgb_color", "color_name"))
	if err == nil && coloured(p.before) {
		err = expectColour(p)
	}
	if err != nil {
		return err
	}
	return expectBrightness(p)
}

func expectColour(p *plan) error {
	if name, ok := p.data["color_name"].(string); ok {
		c, ok := colornames.Map[key(name)]
		if !ok {
			return fmt.Errorf("color_name must be a CSS colour such as red, not %s; for shades of white use color_temp_kelvin", show(name))
		}
		delete(p.data, "color_name")
		p.data["rgb_color"] = []any{float64(c.R), float64(c.G), float64(c.B)}
	}
	want, ok := toRGB(p.data["rgb_color"])
	if kelvin, given := p.data["color_temp_kelvin"].(float64); given && !hasColorMode("color_temp")(p.before) {
		delete(p.goal, "color_temp_kelvin")
		want, ok, p.notes = glow(kelvin), true, append(p.notes, "it imitates that white with its colours")
	}
	if ok && want == [3]float64{} {
		return errors.New("a light cannot be black; turn it off")
	}
	if ok {
		p.goal["rgb_color"] = func(v any) bool {
			got, ok := toRGB(v)
			return ok && sameColour(want, got)
		}
	}
	return nil
}

func expectBrightness(p *plan) error {
	const tolerance = 2 // many lamps count in percent
	var from float64
	if p.before.state == "on" {
		from, _ = p.before.number("brightness")
	}
	level, dimmed := p.data["brightness"].(float64)
	if pct, ok := p.data["brightness_pct"].(float64); ok {
		level, dimmed = math.RoundToEven(255*pct/100), true
	}
	step, stepped := p.data["brightness_step"].(float64)
	if pct, ok := p.data["brightness_step_pct"].(float64); ok {
		step, stepped = math.RoundToEven((math.RoundToEven(from/255*100)+pct)/100*255)-from, true
	}
	switch {
	case stepped && step <= 0 && !dimmable(p.before):
		return errorf(errLeftAlone, "it cannot be dimmed")
	case dimmed && level == 0 || stepped && from+step <= 0:
		p.goal = map[string]func(any) bool{state: equals("off")}
		p.dropped, p.notes = nil, nil // any light turns off at 0
	case !dimmable(p.before):
	case dimmed:
		p.goal["brightness"] = near(level, tolerance)
	case stepped:
		p.expectStep("brightness", from, step, 0, 255, tolerance)
	}
	return nil
}

// glow is the colour of white light of a temperature, by the curves that Tanner
// Helland fitted to black-body data. Home Assistant uses them too.
func glow(kelvin float64) [3]float64 {
	t := kelvin / 100
	rgb := [3]float64{255, 99.47*math.Log(t) - 161.12, 138.52*math.Log(t-10) - 305.04}
	if t > 66 {
		rgb = [3]float64{329.70 * math.Pow(t-60, -0.1332), 288.12 * math.Pow(t-60, -0.0755), 255}
	}
	for i, c := range rgb {
		rgb[i] = min(max(c, 0), 255)
	}
	return rgb
}

// sameColour ignores intensity, which lights keep as brightness, and allows for
// the trip through a lamp's own colour space.
func sameColour(a, b [3]float64) bool {
	const tolerance = 0.12
	peakA, peakB := max(slices.Max(a[:]), 1), max(slices.Max(b[:]), 1)
	for i := range a {
		if math.Abs(a[i]/peakA-b[i]/peakB) > tolerance {
			return false
		}
	}
	return true
}
