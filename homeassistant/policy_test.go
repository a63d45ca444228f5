package homeassistant

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func withPolicy(p Policy) setup { return setup{Config: Config{Policy: p}} }

func TestToolList(t *testing.T) {
	for want, policy := range map[string]Policy{
		"ha_control ha_find ha_get ha_history ha_wait turn_off_lamp1 turn_on_lamp1":                 {},
		"ha_call_service ha_control ha_find ha_get ha_history ha_wait turn_off_lamp1 turn_on_lamp1": {Services: slices.Repeat([]string{"notify.mobile_app_with_a_long_name"}, 500)},
		"ha_find ha_get ha_history ha_wait":                                                         {ReadOnly: true, Services: []string{"*"}},
	} {
		withPolicy(policy).run(t, func(r *rig) {
			list, err := r.session.ListTools(r.Context(), nil)
			if err != nil {
				r.Fatal(err)
			}
			var names []string
			for _, tool := range list.Tools {
				names = append(names, tool.Name)
			}
			data, _ := json.Marshal(list)
			if r.Logf("%d bytes: %v", len(data), names); strings.Join(names, " ") != want || len(data) >= 6000 {
				r.Errorf("want %s, in under 6000 bytes", want)
			}
		})
	}
}

// The longest list: every tool, a long allow-list and the note on simulation.
func TestToolListFitsItsBudget(t *testing.T) {
	home, err := Open(Config{Policy: Policy{Services: slices.Repeat([]string{"notify.mobile_app_with_a_long_name"}, 500)}})
	if err != nil {
		t.Fatal(err)
	}
	defer home.Close()
	session := connect(t, home)
	defer session.Close()
	list, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	list.Tools = slices.DeleteFunc(list.Tools, func(tool *mcp.Tool) bool { return !strings.HasPrefix(tool.Name, "ha_") })
	data, _ := json.Marshal(list)
	if t.Logf("%d bytes", len(data)); len(list.Tools) != 6 || len(data) >= 6000 {
		t.Errorf("%d tools in %d bytes", len(list.Tools), len(data))
	}
}

func TestHiddenEntitiesDoNotExist(t *testing.T) {
	hide := func(ha *hatest.Server) {
		for _, id := range []string{"light.living_room", "light.bedroom", "fan.bedroom", "cover.bedroom_blind"} {
			ha.Update(id, func(e *hatest.Entity) { e.Exposed = new(false) })
		}
	}
	for name, policy := range map[string]Policy{
		"deny":     {Allow: []string{"*"}, Deny: []string{"Light.Living_Room", "*.bedroom*"}},
		"allow":    {Allow: []string{"light.k*", "light.floor_lamp", "scene.*", "media_player.*"}},
		"exposure": {ExposedOnly: true},
	} {
		t.Run(name, func(t *testing.T) {
			policy.Services = []string{"light.*"}
			setup{Config: Config{Policy: policy}, prepare: hide}.run(t, func(r *rig) {
				secrets := []string{"Living Room Lamp", "light.living_room", "Bedroom"}
				for _, args := range []string{`{}`, `{"query":"*","limit":100}`, `{"query":"lamp1"}`, `{"query":"客厅台灯"}`} {
					r.call("ha_find", args).ok().lacks(secrets...)
				}
				r.call("ha_find", `{"area":"bedroom"}`).fails("no area").lacks(secrets...)
				r.call("ha_get", `{"targets":["scene.movie_night"]}`).ok("media_player.tv").lacks(secrets...)
				for _, target := range []string{"LIGHT.LIVING_ROOM", "living room lamp", "客厅台灯", "lamp1"} {
					r.call("ha_get", `{"targets":["`+target+`"],"history_hours":1}`).fails("no entity is called").lacks(secrets...)
					r.do(target, "turn_on", ``).fails("no entity is called").lacks(secrets...)
					r.call("ha_call_service", `{"service":"light.toggle","targets":["`+target+`"]}`).fails("no entity is called")
				}
				r.call("turn_on_lamp1", `{}`).fails("policy").lacks("Living Room Lamp", `"off"`)
				r.wantCalls(0)

				r.do("Ceiling Light", "turn_off", ``).ok("light.kitchen") // no longer ambiguous
				r.call("ha_control", `{"area":"lounge","domain":"light","action":"turn_off"}`).ok("light.floor_lamp").lacks(secrets...)
				r.wantCalls(2)
			})
		})
	}
}

func TestExposure(t *testing.T) {
	s := withPolicy(Policy{ExposedOnly: true})
	s.prepare = func(ha *hatest.Server) {
		ha.Add(hatest.Entity{ID: "light.yaml", State: "on", Unregistered: true})
		ha.Update("script.good_night", func(e *hatest.Entity) { e.Exposed = new(true) })
	}
	s.run(t, func(r *rig) {
		const all = `{"query":"*","limit":100}`
		r.call("ha_find", all).ok("light.hall", "script.good_night", "sensor.living_room_temperature").lacks("lock.", "coffee_maker_led", "input_text", "light.yaml")
		r.ha.Update("light.hall", func(e *hatest.Entity) { e.Exposed = new(false) })
		r.ha.Update("light.yaml", func(e *hatest.Entity) { e.Exposed = new(true) })
		r.pass(time.Second)
		r.call("ha_find", all).lacks("light.hall")
		r.pass(exposureTTL)
		r.call("ha_find", all).ok("light.yaml")
	})
	s.noWebSocket = true
	s.run(t, func(r *rig) {
		r.call("ha_find", `{}`).fails("exposure")
		r.call("turn_on_lamp1", `{}`).fails("exposure")
		r.wantCalls(0)
	})
}

func TestSensitiveEntitiesAreOptIn(t *testing.T) {
	s := withPolicy(Policy{Services: []string{"*"}, Deny: []string{"light.bedroom", "script.good_night"}})
	s.Lights = map[string]string{"upstairs": "light.upstairs"}
	s.prepare = func(ha *hatest.Server) {
		group := func(id, attribute string, members ...string) {
			ha.Add(hatest.Entity{ID: id, State: "closed", Attributes: object{attribute: members, "supported_features": 3}})
		}
		group("cover.inner", "group_entities", "cover.garage_door")
		group("cover.outer", "entity_id", "cover.garage_window", "cover.inner", "cover.outer")
		group("group.nested", "entity_id", "group.entrance", "group.nested", "light.bedroom")
		group("scene.arrive", "entity_id", "lock.front_door")
		group("light.upstairs", "entity_id", "light.bedroom")
	}
	s.both(t, func(r *rig) {
		for _, tt := range [][2]string{
			{"lock.front_door", "unlock"}, {"House Alarm", "disarm"}, {"cover.garage_door", "open"},
			{"Entrance", "unlock"}, {"group.nested", "unlock"}, {"cover.outer", "open"}, {"scene.arrive", "activate"},
		} {
			r.do(tt[0], tt[1], ``).fails("allow_sensitive")
			r.call("ha_call_service", `{"service":"homeassistant.toggle","targets":["`+tt[0]+`"]}`).fails("policy")
		}
		r.call("turn_on_upstairs", `{}`).fails("policy")
		r.call("ha_call_service", `{"service":"lock.unlock"}`).fails("give targets")
		r.call("ha_call_service", `{"service":"script.good_night"}`).fails("policy")
		r.call("ha_get", `{"targets":["lock.front_door"]}`).ok("locked", "read-only").lacks("unlock")
		r.wantCalls(0)

		r.do("group.nested", "turn_on", ``).fails("confirmed: light.hall", "failed: lock.front_door", "left alone").lacks("light.bedroom")
		r.wantCalls(1)
	})
	s.run(t, func(r *rig) {
		r.call("ha_control", `{"area":"garage","domain":"cover","action":"open"}`).fails("failed: cover.garage_door", "confirmed: cover.garage_window")
		r.wantCalls(1)
	})
	withPolicy(Policy{AllowSensitive: []string{"cover.garage_door"}}).run(t, func(r *rig) {
		r.do("Garage Door", "open", ``).ok("confirmed")
		r.do("Front Door", "unlock", ``).fails("allow_sensitive")
	})
}

func TestSelectorsInDataAreRefused(t *testing.T) {
	withPolicy(Policy{Services: []string{"*"}}).run(t, func(r *rig) {
		for _, data := range []string{
			`"entity_id":"all"`, `"area_id":"garage"`, `"Device_ID":"x"`, `"floor_id":["ground"]`, `"label_id":"x"`, `"entity_ids":["x"]`,
			`"target":{"area_id":"hall"}`, `"a":[{"b":{"area_id":"hall"}}]`, `"entities":{"lock.front_door":"unlocked"}`,
			`"media_player_entity_id":"all"`, `"door":"light.hall, LOCK.front_door"`, `"states":{"cover.garage_door":"open"}`,
		} {
			r.do("light.hall", "turn_on", data).fails("Nothing was done: params")
			r.do("script.good_night", "run", `"variables":{`+data+`}`).fails("Nothing was done: params")
			r.call("ha_call_service", `{"service":"light.turn_on","targets":["light.hall"],"data":{`+data+`}}`).fails("Nothing was done: data")
		}
		r.wantCalls(0)
	})
}

func TestCallService(t *testing.T) {
	withPolicy(Policy{Services: []string{"notify.*", "weather.get_forecasts", "light.toggle"}, Deny: []string{"light.hall"}}).both(t, func(r *rig) {
		r.ha.HandleService("notify.phone", func(c hatest.Call) (any, error) {
			return object{"light.hall": "on", "echo": strings.Repeat(c.Data["message"].(string), 1000)}, nil
		})
		r.call("ha_call_service", `{"service":"light.turn_on","targets":["lamp1"]}`).fails("does not allow the service")
		r.call("ha_call_service", `{"service":"notify.x/../../lock/unlock"}`).fails("does not allow the service")
		r.call("ha_call_service", `{"service":"light.toggle","targets":["light.garage"]}`).fails("unavailable")
		r.wantCalls(0)
		r.call("ha_call_service", `{"service":"notify.phone","targets":"","data":{"message":"see example.org"},"return_response":""}`).ok("not checked")
		r.call("ha_call_service", `{"service":"notify.phone","data":{"message":"x"},"return_response":true}`).ok("xxx").lacks("light.hall")
		r.call("ha_call_service", `{"service":"notify.phone","data":{"message":"a longer message than fits"},"return_response":true}`).ok("was cut")
		r.call("ha_call_service", `{"service":"weather.get_forecasts","targets":["Forecast"],"data":{"type":"daily"},"return_response":true}`).ok("cloudy")
		r.call("ha_call_service", `{"service":"notify.nobody"}`).fails("failed")
		r.ha.SetDelay(time.Hour)
		r.call("ha_call_service", `{"service":"light.toggle","targets":["lamp1"]}`).fails("outcome unknown").lacks("Nothing was done")
		r.wantCalls(6)
	})
}

func TestRenamedScriptIsKnownByItsService(t *testing.T) {
	s := withPolicy(Policy{Services: []string{"script.*"}, Deny: []string{"script.secret"}})
	s.prepare = func(ha *hatest.Server) {
		// The harmless script has since taken the denied one's first id.
		ha.Add(hatest.Entity{ID: "script.secret", UniqueID: "let_in", State: "off", Attributes: object{"friendly_name": "Let In"}})
		ha.Add(hatest.Entity{ID: "script.let_in", UniqueID: "chime", State: "off", Attributes: object{"friendly_name": "Chime"}})
	}
	s.both(t, func(r *rig) {
		for _, service := range []string{"script.let_in", "script.secret", "script.missing"} {
			r.call("ha_call_service", `{"service":"`+service+`"}`).fails("Nothing was done", "policy")
		}
		r.wantCalls(0)
	})
}

func TestSwitchIsAsSensitiveAsWhatItIsShownAs(t *testing.T) {
	prepare := func(ha *hatest.Server) {
		buzzer := object{"friendly_name": "Buzzer"}
		ha.Add(hatest.Entity{ID: "switch.relay", State: "off", Attributes: buzzer})
		ha.Add(hatest.Entity{ID: "lock.buzzer", State: "locked", Attributes: buzzer, Wraps: "switch.relay"})
		ha.Add(hatest.Entity{ID: "switch.all", State: "off", Attributes: object{"entity_id": []string{"switch.relay"}}})
		ha.Add(hatest.Entity{ID: "scene.come_in", State: "unknown", Attributes: object{"entity_id": []string{"switch.relay"}}})
	}
	s := setup{Config: Config{Policy: Policy{Services: []string{"*"}}, Lights: map[string]string{"relay": "switch.relay"}}, prepare: prepare}
	s.both(t, func(r *rig) {
		for _, id := range []string{"switch.relay", "switch.all", "scene.come_in"} {
			r.do(id, "turn_on", ``).fails("allow_sensitive")
			r.call("ha_call_service", `{"service":"homeassistant.turn_on","targets":["`+id+`"]}`).fails("allow_sensitive")
		}
		r.call("turn_on_relay", `{}`).fails("allow_sensitive")
		r.wantCalls(0)
	})
	s.run(t, func(r *rig) {
		r.ha.Add(hatest.Entity{ID: "light.relay", State: "off", Wraps: "switch.relay"})
		r.pass(time.Second)
		r.do("light.relay", "turn_on", ``).fails("allow_sensitive")
	})
	s.Policy.AllowSensitive = []string{"lock.buzzer"}
	s.both(t, func(r *rig) { r.do("switch.relay", "turn_on", ``).ok("confirmed") })
}
