package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/image/colornames"
)

// A Light is a shorthand for [Client.Control] on one light.
type Light struct {
	client *Client
	id     string
}

// Light returns the light with an entity id such as "light.kitchen". It makes no request.
func (c *Client) Light(id string) *Light { return &Light{c, id} }

// TurnOn turns the light on at the brightness that it chooses.
func (l *Light) TurnOn(ctx context.Context) (Result, error) {
	return l.client.Control(ctx, l.id, "turn_on", nil)
}

// SetBrightness turns the light on at a brightness up to 255. Zero turns it off.
func (l *Light) SetBrightness(ctx context.Context, brightness int) (Result, error) {
	return l.client.Control(ctx, l.id, "turn_on", object{"brightness": brightness})
}

// TurnOff turns the light off.
func (l *Light) TurnOff(ctx context.Context) (Result, error) {
	return l.client.Control(ctx, l.id, "turn_off", nil)
}

func hasColorMode(modes ...string) func(*record) bool {
	return func(r *record) bool {
		return slices.ContainsFunc(r.list("supported_color_modes"), func(m string) bool { return slices.Contains(modes, m) })
	}
}

func coloured(r *record) bool { return hasColorMode("hs", "xy", "rgb", "rgbw", "rgbww")(r) }

func dimmable(r *record) bool { return !hasColorMode("onoff")(r) }

func adjustLight(p *plan) error {
	for _, rivals := range [][]string{{"brightness", "brightness_pct"}, {"color_temp_kelvin", "rgb_color", "color_name"}} {
		if given := slices.DeleteFunc(rivals, func(name string) bool { return p.data[name] == nil }); len(given) > 1 {
			return fmt.Errorf("give %s or %s, not both", given[0], given[1])
		}
	}
	if name, ok := p.data["color_name"].(string); ok {
		c, ok := colornames.Map[key(name)]
		if !ok {
			return fmt.Errorf("color_name must be a CSS colour such as red, not %s; for shades of white use color_temp_kelvin", show(name))
		}
		delete(p.data, "color_name")
		p.data["rgb_color"] = []any{float64(c.R), float64(c.G), float64(c.B)}
	}
	if want, ok := toRGB(p.data["rgb_color"]); ok {
		if want == [3]float64{} {
			return errors.New("a light cannot be black; turn it off")
		}
		p.goal["rgb_color"] = func(v any) bool {
			got, ok := toRGB(v)
			return ok && sameColour(want, got)
		}
	}

	level, dimmed := p.data["brightness"].(float64)
	if pct, ok := p.data["brightness_pct"].(float64); ok {
		level, dimmed = math.RoundToEven(255*pct/100), true
	}
	switch {
	case dimmed && level == 0:
		p.goal = map[string]func(any) bool{state: equals("off")}
	case dimmed:
		p.goal["brightness"] = near(level, 2) // many lamps count in percent
	}
	return nil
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
