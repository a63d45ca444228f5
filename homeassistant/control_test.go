package homeassistant

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func (r *rig) do(target, action, params string) reply {
	r.Helper()
	return r.call("ha_control", fmt.Sprintf(`{"targets":[%q],"action":%q,"params":{%s}}`, target, action, params))
}

// Each action is confirmed when the device obeys, and never when it does not.
func TestActions(t *testing.T) {
	setup{Config: Config{Policy: Policy{AllowSensitive: []string{"*"}}}}.both(t, func(r *rig) {
		for _, tt := range []struct{ id, action, params, want string }{
			{"light.living_room", "turn_on", `"brightness_pct":30,"effect":""`, "brightness 76"},
			{"light.living_room", "light.turn_on", `"brightness_pct":70`, "brightness 178"},
			{"light.living_room", "turn_on", `"color_name":"Dark Red"`, "[139,0,0]"},
			{"light.living_room", "turn_on", `"color_temp_kelvin":2700`, "2700"},
			{"switch.coffee_maker", "Toggle", ``, "is on"},
			{"fan.bedroom", "set_percentage", `"percentage":40`, "percentage 40"},
			{"fan.bedroom", "oscillate", `"oscillating":"true"`, "oscillating true"},
			{"fan.bedroom", "turn_on", `"percentage":0`, "is off"},
			{"cover.bedroom_blind", "open", ``, "current_position 100"}, // it was "open" at 70
			{"cover.bedroom_blind", "set_cover_position", `"position":30`, "current_position 30"},
			{"cover.garage_door", "toggle", ``, "is open"},
			{"climate.thermostat", "set_temperature", `"temperature":20.5`, "temperature 20.5"},
			{"climate.thermostat", "set_hvac_mode", `"hvac_mode":"COOL"`, "is cool"},
			{"media_player.tv", "play", ``, "is playing"},
			{"media_player.tv", "next", ``, "Track 2"},
			{"media_player.tv", "set volume", `"volume_level":0.5`, "0.5"},
			{"media_player.tv", "mute", ``, "is_volume_muted true"},
			{"media_player.tv", "volume_mute", `"is_volume_muted":false`, "is_volume_muted false"},
			{"media_player.tv", "select_source", `"source":"radio"`, "source Radio"},
			{"lock.front_door", "unlock", `"code":1234`, "is unlocked"},
			{"alarm_control_panel.house", "arm_away", ``, "armed_away"},
			{"vacuum.robot", "start", ``, "is cleaning"},
			{"scene.movie_night", "activate", ``, "not checked"},
			{"script.good_night", "run", `"variables":{"minutes":5}`, "not checked"},
			{"input_boolean.guest_mode", "turn_on", ``, "is on"},
			{"input_number.watering_minutes", "set_value", `"value":"15"`, "is 15.0"},
			{"input_select.house_mode", "select_option", `"option":"away"`, "is Away"},
			{"input_text.note", "set_value", `"value":"牛奶"`, "is 牛奶"},
			{"input_text.note", "clear", ``, `is ""`},
			{"input_datetime.wake_up", "set_value", `"value":"6:15"`, "is 06:15:00"},
			{"input_button.doorbell", "press", ``, "pressed"},
		} {
			r.ha.Update(tt.id, func(e *hatest.Entity) { e.Stuck = true })
			r.do(tt.id, tt.action, tt.params).fails("pending: "+tt.id, "no change")
			r.ha.Update(tt.id, func(e *hatest.Entity) { e.Stuck, e.Lag = false, time.Second })
			r.do(tt.id, tt.action, tt.params).ok("confirmed: "+tt.id, tt.want)
		}
	})
}

func TestRefusedBeforeSending(t *testing.T) {
	setup{prepare: func(ha *hatest.Server) { ha.SetState("script.good_night", "on") }}.run(t, func(r *rig) {
		r.do("light.kitchen", "turn_on", `"color_name":"red"`).fails("does not support color_name", "brightness 0-255")
		r.do("light.living_room", "turn_on", `"color_temp":300`).fails("color_temp_kelvin 2000-6535")
		r.do("light.living_room", "turn_on", `"brightness":1,"brightness_pct":1`).fails("not both")
		r.do("light.living_room", "turn_on", `"rgb_color":[1,2]`).fails("[r,g,b]")
		r.do("light.living_room", "turn_on", `"color_name":"warm"`).fails("CSS colour")
		r.do("climate.thermostat", "set_temperature", `"temperature":70`).fails("7-35")
		r.do("climate.thermostat", "set_temperature", ``).fails("give a temperature")
		r.do("climate.thermostat", "set_hvac_mode", `"hvac_mode":"dry"`).fails("off|heat|cool")
		r.do("media_player.tv", "set_volume", `"volume_level":30`).fails("0-1")
		r.do("cover.garage_window", "set_position", `"position":5`).fails("it can: open, close")
		r.do("cover.bedroom_blind", "set_position", `"position":""`).fails("position is missing")
		r.do("sensor.living_room_temperature", "turn_on", ``).fails("no actions")
		r.do("script.good_night", "run", ``).fails("already running")
		for args, want := range map[string]string{
			`{"targets":["light.hall"]}`:                                    "action is missing",
			`{"targets":[""],"area":"","action":"turn_on"}`:                 "give targets",
			`{"targets":[],"domain":"light","action":"turn_on"}`:            "needs an area",
			`{"area":"hall","action":"turn_on"}`:                            "needs a domain",
			`{"area":"kitchn","domain":"light","action":"turn_on"}`:         "the areas are",
			`{"area":"hall","domain":"fan","action":"turn_on"}`:             "no fan in hall",
			`{"targets":[7],"action":"turn_on"}`:                            "ids or names",
			`{"targets":["light.hall"],"action":"turn_on","params":[]}`:     "must be an object",
			`{"targets":["light.hall"],"action":"turn_on","brightness":1}`:  "unknown argument",
			`{"targets":["light.hall","Flor Lamp"],"action":"turn_on"}`:     "light.floor_lamp | Floor Lamp",
			`{"targets":["light.hall","ceiling light"],"action":"turn_on"}`: "light.bedroom | Ceiling Light | off | Bedroom\nlight.kitchen",
			`{"targets":["all"],"action":"turn_on"}`:                        "no entity is called",
			`{"targets":["light.hall,light.bedroom"],"action":"turn_on"}`:   "no entity is called",
		} {
			r.call("ha_control", args).fails("Nothing was done", want)
		}
		r.wantCalls(0)
	})
}

func TestTargets(t *testing.T) {
	for args, want := range map[string]string{
		`"targets":"lamp1"`:                                                     "light.living_room",
		`"targets":"[\"READING light\"]"`:                                       "light.floor_lamp",
		`"targets":["cafe machine","咖啡机","Switch.Coffee_Maker"]`:                "switch.coffee_maker",
		`"targets":["Kitchen ceiling light"]`:                                   "light.kitchen",
		`"targets":["客厅的落地灯"]`:                                                  "light.floor_lamp",
		`"targets":["ceiling light"],"area":"upstairs"`:                         "light.bedroom",
		`"targets":"","area":"客厅","domain":"lights","params":"{}"`:              "light.floor_lamp light.living_room",
		`"targets":[{"area":"kitchen","domain":"switch"},"light.hall"]`:         "switch.coffee_maker light.hall", // not the setting
		`"area":"*","domain":"fan"`:                                             "fan.bedroom",
		`"targets":["Front Door"],"area":"","domain":"","params":{"code":null}`: "lock.front_door", // the sensor cannot lock
	} {
		setup{Config: Config{Policy: Policy{AllowSensitive: []string{"lock.*"}}}}.run(t, func(r *rig) {
			action := "turn_off"
			if strings.HasPrefix(want, "lock") {
				action = "lock"
			}
			var got []string
			for line := range strings.Lines(r.call("ha_control", fmt.Sprintf(`{%s,"action":%q}`, args, action)).ok().text) {
				got = append(got, strings.Fields(line)[1])
			}
			if strings.Join(got, " ") != want {
				r.Errorf("%s: got %v, want %s", args, got, want)
			}
			r.wantCalls(len(got))
		})
	}
}

func TestEachEntityHasItsOwnOutcome(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.ha.Update("light.bedroom", func(e *hatest.Entity) { e.Stuck = true })
		p := r.call("ha_control", `{"area":"*","domain":"light","action":"turn_on","params":{"brightness":255}}`).fails(
			"pending: light.bedroom", "confirmed: light.floor_lamp", "unavailable: light.garage", "confirmed: light.hall", "already: light.kitchen")
		if want := `{"attributes":{"brightness":255},"id":"light.kitchen","name":"Ceiling Light","outcome":"already","state":"on"}`; !strings.Contains(p.data, want) {
			r.Errorf("no %s in %s", want, p.data)
		}
	})
}

func TestAwkwardDevices(t *testing.T) {
	setup{Config: Config{Policy: Policy{AllowSensitive: []string{"*"}}}}.both(t, func(r *rig) {
		handle := func(service string, effect func()) {
			r.ha.HandleService(service, func(hatest.Call) (any, error) { effect(); return nil, nil })
		}
		r.ha.Update("cover.bedroom_blind", func(e *hatest.Entity) { e.Lag = time.Minute })
		r.do("cover.bedroom_blind", "close", ``).ok("pending", "is closing", "under way")
		r.do("vacuum.robot", "locate", ``).ok("unknown")

		r.ha.Update("switch.coffee_maker", func(e *hatest.Entity) { e.Attributes["assumed_state"] = true })
		r.do("switch.coffee_maker", "turn_on", ``).ok("unknown", "only assumed")

		handle("lock.unlock", func() { r.ha.SetState("lock.front_door", "jammed") })
		r.do("lock.front_door", "unlock", ``).fails("failed", "is jammed")
		handle("light.turn_off", func() { r.ha.SetState("light.kitchen", "unavailable") })
		r.do("light.kitchen", "turn_off", ``).fails("unavailable", "the call was sent")
		handle("light.turn_on", func() { r.ha.SetState("light.bedroom", "on") })
		r.do("light.bedroom", "turn_on", `"brightness":9`).fails("pending", "has not reached")
		handle("media_player.media_play", func() { r.ha.Remove("media_player.tv") })
		r.do("media_player.tv", "play", ``).fails("unknown", "disappeared")

		handle("fan.set_percentage", func() {
			r.ha.Update("fan.bedroom", func(e *hatest.Entity) {
				e.State, e.Attributes["percentage"], e.Attributes["percentage_step"] = "on", 66, 100.0/3
			})
		})
		r.do("fan.bedroom", "set_percentage", `"percentage":66`).ok("confirmed")
		r.do("fan.bedroom", "set_percentage", `"percentage":50`).ok("already")
		r.do("fan.bedroom", "set_percentage", `"percentage":90`).fails("pending")

		r.ha.HandleService("vacuum.start", func(hatest.Call) (any, error) { return nil, errors.New("bin full") })
		r.do("vacuum.robot", "start", ``).fails("failed", "bin full")
	})
}

func TestLightGroup(t *testing.T) {
	setup{prepare: func(ha *hatest.Server) {
		ha.Add(hatest.Entity{ID: "light.all", State: "on", Attributes: object{"entity_id": []string{"light.kitchen", "light.bedroom", "light.garage", "light.all"}}})
	}}.both(t, func(r *rig) {
		r.ha.Update("light.bedroom", func(e *hatest.Entity) { e.Stuck = true })
		r.do("light.all", "turn_on", ``).fails("pending", "1 of its 3 members")
		r.ha.Update("light.bedroom", func(e *hatest.Entity) { e.Stuck = false })
		r.do("light.all", "turn_on", ``).ok("confirmed", "1 unavailable")
	})
}

func TestCallThatGetsNoAnswer(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.ha.SetDelay(time.Second)
		time.AfterFunc(time.Second/2, r.ha.DropSockets)
		r.do("script.good_night", "run", ``).fails("unknown", "outcome unknown")
		r.pass(time.Minute)
		r.wantCalls(1)
		if r.ha.Entity("script.good_night").Attributes["last_triggered"] == nil {
			r.Error("the call did not go on without its client")
		}

		// The effect is seen, though the answer comes too late.
		r.ha.SetDelay(0)
		r.ha.HandleService("vacuum.start", func(hatest.Call) (any, error) {
			r.ha.SetState("vacuum.robot", "cleaning")
			time.Sleep(time.Minute)
			return nil, nil
		})
		r.do("vacuum.robot", "start", ``).ok("confirmed")
	})
}
