package homeassistant

import (
	"context"
	"fmt"
	"slices"
)

func init() {
	broken, resting := states{"error"}, states{"paused", "idle", "docked"}
	halt := func(name string, feature int) action {
		return action{name: name, feature: feature, in: resting, faults: broken}
	}
	dock := action{name: "dock", in: states{"docked"}, moving: states{"returning"}, faults: broken}
	clean := action{in: states{"cleaning"}, faults: broken, adjust: unseenFrom("cleaning")}
	spot, area := clean.needs(1024), clean.needs(16384).with(param{name: "cleaning_area_id", kind: kindList, like: "areas", required: true})
	spot.name, area.name, area.prepare = "clean_spot", "clean_area", findAreas
	define("vacuum", domain{kinds: "robot hoover 扫地机器人", exposed: always, states: append(states{"cleaning", "returning", "error"}, resting...), actions: []action{
		{name: "start", feature: 8192, in: states{"cleaning"}, faults: broken},
		halt("pause", 4),
		halt("stop", 8).adjusted(adjustStop),
		dock.needs(16).calls("return_to_base"),
		spot,
		area,
		{name: "locate", feature: 512},
		setting("set_fan_speed", 32, choice("fan_speed", "fan_speed", "fan_speed_list")),
	}})

	define("lawn_mower", domain{kinds: "robot 割草机", states: append(states{"mowing", "returning", "error"}, resting...), actions: []action{
		{name: "start_mowing", aliases: []string{"start"}, feature: 1, in: states{"mowing"}, faults: broken},
		halt("pause", 2),
		halt("stop", 8).adjusted(adjustStop),
		dock.needs(4),
	}})
}

// adjustStop asks more of a robot that is paused, as its job has yet to end.
func adjustStop(p *plan) error {
	if p.before.state == "paused" {
		p.goal[state] = func(v any) bool { return v == "idle" || v == "docked" }
	}
	return nil
}

// findAreas replaces the names of areas and floors with the areas' ids.
func findAreas(_ context.Context, c *Client, p *plan) error {
	reg := c.cache.currentRegistry()
	if !reg.known {
		return nil // they can only be ids
	}
	var ids []string
	for _, name := range p.data["cleaning_area_id"].([]any) {
		var areas, floor []string
		for _, a := range reg.Areas {
			switch place, want := reg.areas[a.ID], key(name.(string)); {
			case a.ID == name || slices.Contains(place.keys, want):
				areas = append(areas, a.ID)
			case slices.Contains(place.floorKeys, want):
				floor = append(floor, a.ID)
			}
		}
		if areas == nil {
			areas = floor
		} else if len(areas) > 1 {
			return fmt.Errorf("%q is ambiguous; use an area's id", show(name))
		}
		if areas == nil {
			return fmt.Errorf("no area or floor is called %q", show(name))
		}
		ids = append(ids, areas...)
	}
	p.data["cleaning_area_id"] = ids
	return nil
}
