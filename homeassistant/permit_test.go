package homeassistant

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func TestAutomationsAndUpdatesAreOptIn(t *testing.T) {
	wholeHomeWith(Policy{Services: []string{"*"}, AllowSecuring: []string{"*"}}).both(t, func(r *rig) {
		r.add("button.upgrade", "unknown", object{"device_class": "update"})
		r.add("scene.quiet", "unknown", object{"entity_id": []string{"automation.count_visits"}})
		r.add("group.routines", "on", object{"entity_id": []string{"automation.count_visits"}})
		for _, tt := range [][2]string{
			{"Count Visits", "turn_off"}, {"Count Visits", "trigger"}, {"Router Firmware", "install"},
			{"button.upgrade", "press"}, {"scene.quiet", "activate"}, {"group.routines", "toggle"},
		} {
			r.do(tt[0], tt[1], ``).fails("allow_sensitive")
			r.call("ha_call_service", `{"service":"homeassistant.turn_off","targets":["`+tt[0]+`"]}`).fails("allow_sensitive")
		}
		r.call("ha_call_service", `{"service":"automation.turn_off"}`).fails("give targets")
		r.wantCalls(0)
	})
}

func TestSecuring(t *testing.T) {
	wholeHomeWith(Policy{AllowSecuring: []string{"*"}, Services: []string{"*"}}).both(t, func(r *rig) {
		r.add("cover.all", "closed", object{"entity_id": []string{"cover.garage_door", "cover.garage_window"}, "supported_features": 3})
		r.add("scene.leave", "unknown", object{"entity_id": []string{"lock.front_door"}})
		r.change("alarm_control_panel.house", func(e *hatest.Entity) { e.State = "armed_away" })
		for _, tt := range [][2]string{
			{"lock.front_door", "unlock"}, {"lock.front_door", "open"}, {"cover.garage_door", "open"}, {"cover.garage_door", "toggle"},
			{"House Alarm", "disarm"}, {"House Alarm", "arm_home"}, {"scene.leave", "activate"},
		} {
			r.do(tt[0], tt[1], ``).fails("allow_sensitive")
		}
		for _, tt := range [][2]string{
			{"lock.unlock", "lock.front_door"}, {"cover.toggle", "cover.garage_door"}, {"cover.open_cover", "cover.all"}, {"cover.close_cover", "cover.all"},
		} {
			r.call("ha_call_service", `{"service":"`+tt[0]+`","targets":["`+tt[1]+`"]}`).fails("Nothing was done")
		}
		r.do("cover.garage_door", "close", ``).ok("already") // a second pulse could open it
		r.wantCalls(0)
		r.do("cover.all", "close", ``).ok("already: cover.garage_door")
		r.wantCalls(1) // for the window
		r.change("alarm_control_panel.house", func(e *hatest.Entity) { e.State = "triggered" })
		r.do("House Alarm", "arm_away", ``).fails("allow_sensitive")

		for id, state := range map[string]string{"lock.front_door": "unlocked", "cover.garage_door": "open", "alarm_control_panel.house": "disarmed"} {
			r.change(id, func(e *hatest.Entity) { e.State = state })
		}
		r.call("ha_get", `{"targets":["lock.front_door"]}`).ok("actions: lock(code)").lacks("unlock(", "open(")
		r.do("Entrance", "lock", ``).fails("confirmed: lock.front_door") // and its light cannot
		r.do("Garage Door", "toggle", ``).ok("confirmed", "is closed")
		r.do("House Alarm", "arm_night", ``).ok("confirmed")
		r.call("ha_call_service", `{"service":"lock.lock","targets":["lock.front_door"]}`).ok("accepted")
	})
}

func TestMessagesMayNameWhatCanBeRead(t *testing.T) {
	wholeHomeWith(Policy{Services: []string{"notify.*"}, Deny: []string{"*.bedroom*"}}).run(t, func(r *rig) {
		r.ha.HandleService("notify.mobile", func(hatest.Call) (any, error) { return nil, nil })
		send := func(data string) reply {
			return r.call("ha_call_service", `{"service":"notify.mobile","data":{`+data+`}}`)
		}
		for _, data := range []string{
			`"message":"light.bedroom is on"`, `"message":"light.bedroom_that_is_not_there"`, `"message":"{{ states.fan.bedroom.state }}"`,
			`"data":{"entity_id":"light.bedroom"}`, `"data":{"entity_id":"all"}`, `"entity_id":"notify.phone"`, `"data":{"area_id":"hall"}`,
		} {
			send(data).fails("Nothing was done")
		}
		r.wantCalls(0)
		send(`"message":"lock.front_door is open","target":"anna","data":{"entity_id":"camera.porch","image":"/api/camera_proxy/camera.porch"}`).ok("accepted")
		r.do("Shopping List", "add_item", `"item":"battery for lock.front_door"`).ok("confirmed")
	})
}

func TestServiceOfAnotherDomain(t *testing.T) {
	withPolicy(Policy{Services: []string{"*"}}).run(t, func(r *rig) {
		r.call("ha_call_service", `{"service":"humidifier.turn_off","targets":["light.kitchen"]}`).fails("Nothing was done", "not for a light")
		r.do("light.kitchen", "humidifier.turn_off", ``).fails("not for a light")
		r.wantCalls(0)
		r.ha.HandleService("hue.flash", func(hatest.Call) (any, error) { return nil, nil })
		r.call("ha_call_service", `{"service":"hue.flash","targets":["light.kitchen"]}`).ok("accepted")
	})
}

func TestMissingPrivilege(t *testing.T) {
	s := wholeHomeWith(Policy{Services: []string{"*"}, AllowSensitive: []string{"*"}})
	s.ordinary, s.RESTOnly = true, true
	s.run(t, func(r *rig) {
		r.add("update.other", "on", r.ha.Entity("update.router").Attributes)
		for range 3 {
			r.call("ha_control", `{"area":"*","domain":"update","action":"install"}`).fails("failed", "administrator")
		}
		r.call("turn_on_lamp1", `{}`).ok("confirmed")
		if r.alerts.Load() != 0 || r.ha.FailedLogins() != 1 {
			r.Errorf("%d alerts, %d failed logins", r.alerts.Load(), r.ha.FailedLogins())
		}
		if err := r.client.SetToken(r.ha.Token); err != nil {
			r.Fatal(err)
		}
		r.do("update.router", "install", ``).ok("confirmed")
		r.ha.RevokeToken()
		if err := r.client.Call(r.Context(), "light.toggle", nil); !errors.Is(err, ErrAuth) || r.alerts.Load() != 1 {
			r.Errorf("a revoked token gave %v and %d alerts", err, r.alerts.Load())
		}
	})
}

func TestEchoedTokenIsRedacted(t *testing.T) {
	const token = "sesame-0123456789"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch echo := strings.Repeat("x", maxReason-16) + r.Header.Get("Authorization"); r.URL.Path { // across the cut
		case "/api/services/a/redirect":
			http.Redirect(w, r, "/login/"+token, http.StatusFound)
		case "/api/services/a/garbage":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "%s\r\n\r\n", token)
			conn.Close()
		default:
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"message":%q}`, echo)
		}
	}))
	defer server.Close()
	client, err := NewClient(server.URL, token, &Options{RESTOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, service := range []string{"a.echo", "a.redirect", "a.garbage"} {
		if err := client.Call(t.Context(), service, nil); err == nil || strings.Contains(err.Error(), "sesam") || !strings.Contains(err.Error(), "[hidden]") {
			t.Errorf("%s: %v", service, err)
		}
	}
	setup{}.run(t, func(r *rig) {
		r.ha.HandleService("light.turn_on", func(hatest.Call) (any, error) { return nil, errors.New("bad key " + r.ha.Token) })
		r.call("turn_on_lamp1", `{}`).fails("bad key [hidden]")
	})
}

func TestNothingRevealsAHiddenEntity(t *testing.T) {
	wholeHomeWith(Policy{Deny: []string{"binary_sensor.*", "camera.*", "sensor.electricity", "light.hall"}, AllowCameras: []string{"*"}}).run(t, func(r *rig) {
		r.change("binary_sensor.front_door", func(e *hatest.Entity) { e.Attributes["friendly_name"] = "Gun Safe" })
		r.change("automation.count_visits", func(e *hatest.Entity) {
			e.Sequence = append(e.Sequence,
				hatest.Call{Service: "light.turn_on", EntityIDs: []string{"light.bedroom", "light.hall"}},
				hatest.Call{Service: "lock.lock", Data: object{"code": "8642", "note": "GUN SAFE is {{ states.binary_sensor.front_door.state }}"}})
		})
		r.change("todo.shopping_list", func(e *hatest.Entity) { e.Items[0]["description"] = "see Binary_Sensor.front_door" })
		r.do("Open the Front Door", "turn_on", ``).ok()
		r.pass(time.Second)
		secrets := []string{"binary_sensor", "Binary_Sensor", "Gun Safe", "GUN SAFE", "8642", "light.hall", "electricity", "porch"}
		r.call("ha_history", `{"targets":["light.bedroom"]}`).ok("by automation.count_visits", "outside the home's policy", "is defined as", "last trace").lacks(secrets...)
		r.call("ha_history", `{}`).ok("light.bedroom").lacks(secrets...)
		r.call("ha_history", `{"targets":["energy"]}`).fails("no meters").lacks(secrets...)
		r.call("ha_get", `{"targets":["Shopping List","Entrance"]}`).ok("Milk", `entity_id=["lock.front_door"]`).lacks(secrets...)
		for tool, more := range map[string]string{"ha_get": ``, "ha_history": ``, "ha_wait": `,"state":"on"`} {
			r.call(tool, `{"targets":["Porch Camera"]`+more+`}`).fails("no entity is called").lacks(secrets...)
		}
		r.call("ha_wait", `{"targets":["Entrance"],"state":"on"}`).fails("policy").lacks(secrets...)
	})
}

func TestCauseNamesNoServiceOfAHiddenEntity(t *testing.T) {
	wholeHomeWith(Policy{Deny: []string{"input_boolean.open_front_door", "light.hall"}}).run(t, func(r *rig) {
		r.add("light.pair", "off", object{"entity_id": []string{"light.hall", "light.bedroom"}})
		r.pass(time.Minute)
		for service, id := range map[string]string{"input_boolean.turn_on": "input_boolean.open_front_door", "light.turn_on": "light.pair"} {
			if err := r.client.Call(r.Context(), service, object{"entity_id": id}); err != nil {
				r.Fatal(err)
			}
		}
		r.pass(time.Minute)
		r.call("ha_history", `{"targets":["binary_sensor.front_door","light.pair"]}`).ok("on; by a call from a user").lacks("input_boolean", "light.turn_on")
		r.call("ha_history", `{"targets":["light.bedroom"]}`).ok("by a call of light.turn_on")
	})
}

func TestPasswordStaysHiddenWhileItsDeviceIsUnavailable(t *testing.T) {
	wholeHomeWith(Policy{}).run(t, func(r *rig) {
		r.add("text.keypad", "", object{"mode": "password"})
		for _, state := range []string{"sesame", "unavailable"} {
			r.pass(time.Minute)
			r.ha.SetState("text.keypad", state)
		}
		r.pass(time.Minute)
		r.call("ha_get", `{"targets":["text.keypad"],"history_hours":1}`).ok("| unavailable").lacks("sesame")
		r.call("ha_history", `{"targets":["text.keypad"]}`).fails("password").lacks("sesame")
		r.call("ha_history", `{}`).ok().lacks("sesame")
		r.call("ha_find", `{"state":"unavailable"}`).ok("text.keypad")
	})
}
