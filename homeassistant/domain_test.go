package homeassistant

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func wholeHomeWith(p Policy) setup { return setup{whole: true, Config: Config{Policy: p}} }

var everything = Policy{AllowSensitive: []string{"*"}}

func (r *rig) add(id, state string, attributes object) {
	r.ha.Add(hatest.Entity{ID: id, State: state, Attributes: attributes})
	r.pass(time.Second)
}

func (r *rig) change(id string, change func(*hatest.Entity)) {
	r.ha.Update(id, change)
	r.pass(time.Second)
}

// As in TestActions, nothing is confirmed unless the device obeys.
func TestActionsOfAWholeHome(t *testing.T) {
	wholeHomeWith(everything).both(t, func(r *rig) {
		r.add("date.d", "2020-01-01", nil)
		r.add("time.t", "12:00:00", nil)
		r.add("datetime.dt", "2020-01-01T12:00:00+00:00", nil)
		for _, tt := range []struct{ id, action, params, want string }{
			{"light.floor_lamp", "turn_on", `"brightness_step_pct":-20`, "brightness 76"},
			{"light.floor_lamp", "turn_on", `"brightness_step":1`, "brightness 77"},
			{"light.floor_lamp", "turn_on", `"brightness_step_pct":90`, "brightness 255; that is its limit"},
			{"fan.bedroom", "increase_speed", ``, "percentage 10"},
			{"fan.bedroom", "decrease_speed", `"percentage_step":30`, "is off"},
			{"climate.thermostat", "set_temperature", `"temperature_step":-1.5`, "temperature 18.5"},
			{"climate.thermostat", "set_temperature", `"temperature_step":0.1`, "temperature 19"},
			{"media_player.speaker", "volume_up", ``, "volume_level 0.3"},
			{"media_player.speaker", "volume_down", `"volume_step":0.25`, "volume_level 0.05"},
			{"media_player.speaker", "play_media", `"search_query":"jazz"`, `the search chose "Morning Jazz"`},
			{"humidifier.bedroom", "toggle", ``, "is on"},
			{"humidifier.bedroom", "set_humidity", `"humidity":55`, "humidity 55"},
			{"humidifier.bedroom", "set_mode", `"mode":"Sleep"`, "mode sleep"},
			{"water_heater.boiler", "set_temperature", `"temperature_step":20`, "temperature 60; that is its limit"},
			{"water_heater.boiler", "set_away_mode", `"away_mode":true`, "away_mode on"},
			{"water_heater.boiler", "set_operation_mode", `"operation_mode":"performance"`, "is performance"},
			{"counter.visits", "increment", ``, "is 1"},
			{"counter.visits", "reset", ``, "is 0"},
			{"input_select.house_mode", "select_previous", ``, "is Night"},
			{"automation.count_visits", "trigger", ``, "set off"},
			{"automation.count_visits", "turn_off", ``, "is off"},
			{"notify.phone", "send_message", `"message":"lock.front_door is open"`, "sent"},
			{"siren.hall", "turn_on", ``, "is on"},
			{"remote.tv", "toggle", ``, "is off"},
			{"lawn_mower.garden", "start", ``, "is mowing"},
			{"camera.porch", "enable_motion_detection", ``, "motion_detection true"},
			{"update.router", "install", ``, "installed_version 1.1"},
			{"date.d", "set_value", `"value":"2031-02-03"`, "is 2031-02-03"},
			{"time.t", "set_value", `"time":"6:15"`, "is 06:15:00"},
			{"datetime.dt", "set_value", `"datetime":"2031-07-01 18:00"`, "is 2031-07-01T18:00:00-07:00"},
			{"timer.kitchen", "start", `"duration":"1h30m"`, "remaining 1:30:00"},
			{"timer.kitchen", "change", `"duration":"-00:10:00"`, "finishes_at 1999-12-31T17:2"},
			{"timer.kitchen", "pause", ``, "is paused"},
			{"todo.shopping_list", "add_item", `"item":"Eggs"`, `item "Eggs"`},
			{"todo.shopping_list", "complete_item", `"item":"MILK"`, `item "Milk"`},
			{"todo.shopping_list", "update_item", `"item":"eggs","rename":"Six eggs","due_date":"2000-01-02"`, "is 1"},
			{"todo.shopping_list", "remove_completed_items", ``, "is 1"},
			{"todo.shopping_list", "remove_item", `"item":"six-eggs"`, "is 0"},
			{"calendar.family", "create_event", `"summary":"Party","start_date_time":"2000-01-05 19:00"`, "to 2000-01-05T20:00:00-08:00"},
		} {
			r.ha.Update(tt.id, func(e *hatest.Entity) { e.Stuck = true })
			if p := r.do(tt.id, tt.action, tt.params); !strings.HasPrefix(p.text, "pending") && tt.id != "camera.porch" || strings.HasPrefix(p.text, "confirmed") {
				r.Errorf("%s %s on a deaf device: %s", tt.id, tt.action, p.text)
			}
			r.ha.Update(tt.id, func(e *hatest.Entity) { e.Stuck, e.Lag = false, time.Second })
			r.do(tt.id, tt.action, tt.params).ok("confirmed: "+tt.id, tt.want)
		}
	})
}

func TestRefusalsOfAWholeHome(t *testing.T) {
	wholeHomeWith(everything).run(t, func(r *rig) {
		for _, tt := range [][4]string{
			{"Boiler", "set_temperature", `"temperature":500`, "40-60"},
			{"Boiler", "set_temperature", `"temperature":50,"temperature_step":1`, "not both"},
			{"Kitchen Timer", "change", `"duration":60`, "not running"},
			{"Kitchen Timer", "start", `"duration":"soon"`, "HH:MM:SS"},
			{"Shopping List", "complete_item", `"item":"caviar"`, "it has: Milk, Bread"},
			{"Shopping List", "update_item", `"item":"Milk"`, "say what to change"},
			{"Shopping List", "add_item", `"item":"x","due_date":"Friday"`, "like 2026-01-31"},
			{"Family", "create_event", `"summary":"x"`, "give start_date_time"},
			{"Family", "create_event", `"summary":"x","start_date":"2000-01-05","end_date":"2000-01-01"`, "must be after"},
			{"Kitchen Speaker", "play_media", `"search_query":"polka"`, "finds nothing"},
			{"Kitchen Speaker", "play_media", `"media_content_id":"x"`, "with its type"},
			{"Water Plants", "run", `"minutes":99`, "1-30"},
			{"Water Plants", "run", `"minutes":5,"hours":1`, "no field hours"},
			{"Hall Light", "turn_on", `"brightness_step_pct":-10`, "does not support"},
		} {
			r.do(tt[0], tt[1], tt[2]).fails("nothing was sent", tt[3])
		}
		for _, call := range r.ha.Calls() {
			if !repeatable(call.Service, nil) || !strings.Contains(call.Service, "get_") && !strings.Contains(call.Service, "search") {
				r.Errorf("sent %v", call)
			}
		}
	})
}

func TestStepsAndMessagesAreNeverResent(t *testing.T) {
	for _, tt := range [][3]string{
		{"light.floor_lamp", "turn_on", `"brightness_step_pct":5`}, {"fan.bedroom", "increase_speed", ``}, {"media_player.tv", "volume_up", `"volume_step":0.1`},
		{"climate.thermostat", "set_temperature", `"temperature_step":1`}, {"counter.visits", "increment", ``}, {"notify.phone", "send_message", `"message":"x"`},
	} {
		wholeHomeWith(Policy{}).both(t, func(r *rig) {
			r.ha.SetDelay(time.Hour)
			r.do(tt[0], tt[1], tt[2]).fails("unknown", "outcome unknown")
			r.wantCalls(1)
		})
	}
}

func TestScripts(t *testing.T) {
	wholeHomeWith(Policy{Deny: []string{"lock.*"}}).both(t, func(r *rig) {
		r.do("Water Plants", "run", `"minutes":"5"`).ok("confirmed", `response: {"watered":true}`)
		if call := r.ha.Calls()[0]; fmt.Sprint(call) != "{script.water_plants [] map[minutes:5]}" {
			r.Errorf("sent %v", call)
		}
		time.Sleep(time.Second)
		r.do("Water Plants", "run", ``).ok("confirmed", "it got no minutes")
		time.Sleep(time.Second)
		r.do("Water Plants", "run", `"variables":{"minutes":99}`).ok("confirmed")
		r.change("script.good_night", func(e *hatest.Entity) { e.Sequence = []hatest.Call{{Service: "notify.x"}} })
		r.ha.HandleService("notify.x", func(hatest.Call) (any, error) { return nil, errors.New("lock.front_door is jammed") })
		r.do("Good Night", "run", ``).fails("failed", "is jammed").lacks("front_door")

		r.change("script.good_night", func(e *hatest.Entity) { e.Sequence, e.Lag = nil, time.Hour })
		failures := r.failures.Load()
		r.do("Good Night", "run", ``).ok("pending", "under way")
		if r.failures.Load() != failures || r.client.Status().Stale {
			r.Error("a long script passed for a failure of the link")
		}
	})
	setup{Config: Config{Options: Options{ConfirmTimeout: time.Minute}}}.both(t, func(r *rig) {
		r.change("script.good_night", func(e *hatest.Entity) { e.Lag = 3 * DefaultTimeout })
		r.do("Good Night", "run", ``).ok("confirmed")
	})
	// Over REST, two scripts with one title cannot be told apart.
	setup{noWebSocket: true}.run(t, func(r *rig) {
		r.add("script.twin", "off", object{"friendly_name": "Good Night"})
		r.do("script.twin", "run", ``).ok("unknown", "cannot be seen")
	})
}

func TestCoverThatStopsShort(t *testing.T) {
	for _, state := range []string{"opening", "open"} { // some do not say that they move
		setup{}.both(t, func(r *rig) {
			travel := func(steps int) {
				r.ha.HandleService("cover.open_cover", func(hatest.Call) (any, error) {
					for i := range steps + 1 {
						time.AfterFunc(time.Duration(i+1)*900*time.Millisecond, func() {
							r.ha.Update("cover.bedroom_blind", func(e *hatest.Entity) {
								if e.State = "open"; i < steps {
									e.State, e.Attributes["current_position"] = state, e.Attributes["current_position"].(float64)+1
								}
							})
						})
					}
					return nil, nil
				})
			}
			travel(4)
			r.do("Bedroom Blind", "open", ``).fails("not reached", "current_position 74").lacks("under way")
			travel(12)
			r.do("Bedroom Blind", "open", ``).ok("under way")
			r.pass(time.Minute)
		})
	}
}

func TestPlayerThatIsOff(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.do("TV", "turn_off", ``).ok("confirmed")
		r.do("TV", "set_volume", `"volume_level":0.9`).ok("unknown", "while it is off")
	})
}

func TestWhiteOnAColourLight(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.add("light.strip", "on", object{"supported_color_modes": []string{"rgb"}, "rgb_color": []int{0, 0, 255}})
		r.do("light.strip", "turn_on", `"color_temp_kelvin":2700`).ok("confirmed", "imitates")
		r.change("light.strip", func(e *hatest.Entity) { e.Stuck = true })
		r.do("light.strip", "turn_on", `"color_temp_kelvin":6000`).fails("pending")
	})
}

func TestDescriptorsAreSound(t *testing.T) {
	for name, d := range domains {
		seen := map[string]bool{}
		for _, a := range d.actions {
			if seen[a.name] || a.name == "" || a.repeatable && (a.relative || a.marker != "" || a.slow) {
				t.Errorf("%s.%s is defined twice, or repeats what it must not", name, a.name)
			}
			seen[a.name] = true
		}
		for _, state := range []string{"on", "off", "closed"} {
			if r := (&record{id: name + ".x", state: state}); d.toggle != nil && findAction(r, "toggle") == nil {
				t.Errorf("%s toggles from %s to no action", name, state)
			}
		}
	}
}
