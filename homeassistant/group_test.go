package homeassistant

import (
	"testing"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func (r *rig) wantBrightness(id string, want float64) {
	r.Helper()
	if got := r.ha.Entity(id).Attributes["brightness"]; got != want {
		r.Errorf("%s is at %v, want %v", id, got, want)
	}
}

func TestGroupGoesByItsMembers(t *testing.T) {
	wholeHomeWith(Policy{}).both(t, func(r *rig) {
		r.change("light.floor_lamp", func(e *hatest.Entity) { e.Attributes["brightness"] = 28 })
		r.change("light.kitchen", func(e *hatest.Entity) { e.Attributes["brightness"], e.Stuck = 228, true })
		r.add("light.pair", "on", object{"entity_id": []string{"light.floor_lamp", "light.kitchen"}, "brightness": 128})
		r.do("light.pair", "turn_on", `"brightness":128`).fails("pending", "1 of its 2 members")
		r.change("light.kitchen", func(e *hatest.Entity) { e.Stuck = false })
		r.do("light.pair", "turn_on", `"brightness":128`).ok("confirmed")
		r.do("light.pair", "turn_on", `"brightness":128`).ok("already")

		// Each steps from where it is, and once, though it is reached twice.
		r.do("light.kitchen", "turn_on", `"brightness":200`).ok()
		r.do("light.pair", "turn_on", `"brightness_step":-20`).ok("confirmed: light.pair")
		r.call("ha_control", `{"targets":["light.pair","light.kitchen"],"action":"turn_on","params":{"brightness_step":-20}}`).ok()
		r.wantBrightness("light.floor_lamp", 88)
		r.wantBrightness("light.kitchen", 160)

		r.add("media_player.all", "on", object{"entity_id": []string{"media_player.tv", "media_player.speaker"}, "supported_features": 4 | 8})
		r.do("media_player.all", "set_volume", `"volume_level":0.5`).ok("confirmed")
		r.do("media_player.all", "volume_up", `"volume_step":0.2`).ok("confirmed")
		r.do("media_player.all", "mute", ``).ok("confirmed")
		r.do("media_player.all", "mute", ``).ok("already")
	})
}

func TestDimmingARoomWithAPlainBulb(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.change("light.hall", func(e *hatest.Entity) { e.AreaID = "kitchen" })
		dim := func(params string) reply {
			return r.call("ha_control", `{"area":"kitchen","domain":"light","action":"turn_on","params":{`+params+`}}`)
		}
		dim(`"brightness_pct":40`).ok("confirmed: light.hall (Hall Light) is on; it does not support brightness_pct", "brightness 102")
		dim(`"brightness_step_pct":-20`).ok("brightness 51", "Left as they are, being unable to do that: light.hall")
		dim(`"brightness_pct":0`).ok("confirmed: light.hall (Hall Light) is off")
	})
}

func TestExcludeAndLabels(t *testing.T) {
	wholeHomeWith(Policy{}).run(t, func(r *rig) {
		r.ha.Remove("light.garage")
		r.add("light.inner", "on", object{"entity_id": []string{"light.hall", "light.kitchen"}})
		r.add("light.outer", "on", object{"entity_id": []string{"light.inner", "light.bedroom"}})
		r.call("ha_find", `{"query":"outer"}`).ok("outer (group)")
		for _, exclude := range []string{`["Hall Light"]`, `"hall"`, `["night"]`, `["downstairs"]`, `["light.inner"]`, `["Entrance"]`} {
			for _, selection := range []string{`"area":"*","domain":"light"`, `"targets":["light.outer"]`} {
				r.do("light.outer", "turn_on", ``).ok()
				r.call("ha_control", `{`+selection+`,"action":"turn_off","exclude":`+exclude+`}`).ok("confirmed: light.bedroom").lacks("light.hall", "light.outer")
				if r.ha.State("light.hall") != "on" {
					r.Errorf("%s without %s turned the hall off", selection, exclude)
				}
			}
		}
		r.call("ha_control", `{"label":"NIGHT","action":"turn_off"}`).ok("light.floor_lamp", "light.hall")
		r.call("ha_control", `{"area":"*","domain":"blinds","action":"close"}`).ok("cover.bedroom_blind").lacks("garage")
		r.call("ha_find", `{}`).ok("Labels: Night (2)")

		calls := len(r.ha.Calls())
		for args, want := range map[string]string{
			`"area":"*","domain":"light","exclude":["hal light"]`: "light.hall | Hall Light",
			`"area":"hall","domain":"light","exclude":["hall"]`:   "leaves nothing",
			`"targets":["Movie Night"],"exclude":["TV"]`:          "cannot be run in part",
			`"label":"day"`:                   "the labels are: Night",
			`"label":"night","area":"garage"`: "nothing there",
		} {
			r.call("ha_control", `{`+args+`,"action":"turn_on"}`).fails("Nothing was done", want)
		}
		r.wantCalls(calls)
	})
}

func TestStepThroughOverlappingGroupsIsSentOnce(t *testing.T) {
	wholeHomeWith(Policy{}).run(t, func(r *rig) {
		r.add("media_player.all", "on", object{"entity_id": []string{"media_player.speaker"}, "supported_features": 4})
		r.add("group.audio", "on", object{"entity_id": []string{"media_player.all", "media_player.speaker"}})
		r.do("group.audio", "volume_up", ``).ok("confirmed")
		r.wantCalls(1)
	})
}

func TestGroupSaysWhichMembersTookNoStep(t *testing.T) {
	wholeHomeWith(Policy{}).run(t, func(r *rig) {
		r.add("media_player.radio", "off", object{"supported_features": 4})
		r.add("media_player.all", "on", object{"entity_id": []string{"media_player.radio", "media_player.speaker"}, "supported_features": 4})
		r.do("media_player.all", "volume_up", `"volume_step":0.1`).ok("confirmed", "nothing was sent to 1 of its 2 members: it shows no volume")
	})
}
