package homeassistant

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func addNamed(ha *hatest.Server, id, name string) {
	ha.Add(hatest.Entity{ID: id, State: "on", Attributes: object{"friendly_name": name}})
}

func TestFindRanksTheRightEntityFirst(t *testing.T) {
	setup{prepare: func(ha *hatest.Server) {
		for id, name := range map[string]string{
			"light.a": "Küche Stehlampe", "light.b": "Straße", "light.c": "阳台灯", "light.d": "书房台灯", "light.e": "Spot 1", "light.f": "Spot 12",
			"light.g": "Люстра", "light.h": "リビングの照明", "light.i": "Anna’s Desk", "climate.j": "主卧空调", "light.k": "거실 전등",
			"lock.entry": "Entry", "sensor.l": "Entry Lock Battery", "binary_sensor.entry_lock": "Entry Lock", "lock.m": "車庫門鎖",
		} {
			addNamed(ha, id, name)
		}
	}}.run(t, func(r *rig) {
		r.entity("light.a")
		requests := r.ha.Requests()
		for query, want := range map[string]string{
			"floor lamp": "light.floor_lamp", "reading": "light.floor_lamp", "light.hall": "light.hall", "lamp1": "light.living_room",
			"the lights in the kitchen": "light.kitchen", "upstairs light": "light.bedroom", "lounge temp": "sensor.living_room_temperature",
			"thermostta": "climate.thermostat", "vacum": "vacuum.robot", "bedrom blnid": "cover.bedroom_blind", "livingroom lamp": "light.living_room",
			"CAFE": "switch.coffee_maker", "kuche": "light.a", "strasse": "light.b", "annas desk": "light.i", "ｔｖ": "media_player.tv",
			"spot 1": "light.e", "spot12": "light.f", "люстра": "light.g", "照明": "light.h", "거실": "light.k",
			"落地灯": "light.floor_lamp", "卧室的灯": "light.bedroom", "客厅温度": "sensor.living_room_temperature", "书房灯": "light.d",
			"打开主卧空调": "climate.j", "卧室窗帘": "cover.bedroom_blind", "厨房coffee": "switch.coffee_maker",
			"臥室的燈": "light.bedroom", "客廳溫度": "sensor.living_room_temperature", "车库门锁": "lock.m", "entry lock": "lock.entry", "entry lock battery": "sensor.l", "music": "media_player.tv",
		} {
			text := strings.TrimPrefix(r.call("ha_find", fmt.Sprintf(`{"query":%q}`, query)).ok().text, "Nothing matches every word. The nearest:\n")
			if !strings.HasPrefix(text, want+" |") {
				r.Errorf("%s: want %s first, got:\n%s", query, want, text)
			}
		}
		for _, query := range []string{"submarine", "?!", "洗衣液"} {
			r.call("ha_find", fmt.Sprintf(`{"query":%q}`, query)).ok("Nothing matches.")
		}
		r.call("ha_find", `{"query":"attic fan"}`).ok("Nothing matches every word", "fan.bedroom")
		if n := r.ha.Requests() - requests; n != 0 {
			r.Errorf("%d requests", n)
		}
	})
}

func TestFindFiltersAndCaps(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.call("ha_find", `{"query":"","area":"","domain":"","state":"","limit":""}`).ok("29 entities, 1 unavailable", "Kitchen (3)", "light (6)", "First Floor (3)")
		p := r.call("ha_find", `{"area":"livng room","domain":"light","state":"ON"}`).ok()
		if want := `{"entities":[{"area":"Living Room","id":"light.floor_lamp","name":"Floor Lamp","state":"on"}],"total":1}`; p.data != want || p.text != "light.floor_lamp | Floor Lamp | on | Living Room" {
			r.Errorf("got %s and %s", p.text, p.data)
		}
		r.ha.Update("light.hall", func(e *hatest.Entity) { e.Attributes["friendly_name"] = "Chandelier" })
		r.ha.Update("light.kitchen", func(e *hatest.Entity) { e.Attributes["friendly_name"] = "Spot" })
		r.pass(time.Millisecond)
		r.call("ha_find", `{"query":"chandlier"}`).ok("light.hall | Chandelier | off")
		r.call("ha_find", `{"query":"ceiling light"}`).ok("light.bedroom").lacks("light.kitchen")
		r.ha.Remove("light.bedroom")
		r.ha.SetState("light.hall", "on")
		r.pass(time.Millisecond)
		r.call("ha_find", `{"domain":"light"}`).ok("light.hall | Chandelier | on").lacks("light.bedroom")
		r.call("ha_find", `{"area":"attic"}`).fails("Bedroom, Garage")
		r.call("ha_find", `{"domain":"lamp"}`).fails("light, lock")

		for i := range 150 {
			addNamed(r.ha, fmt.Sprint("sensor.s", i), "Probe\nlock.fake | "+strings.Repeat("long ", 100))
		}
		r.pass(time.Second)
		for args, lines := range map[string]int{`{"query":"probe"}`: defaultRows, `{"query":"probe","limit":5000}`: maxRows} {
			if p := r.call("ha_find", args).ok("of 150 shown"); strings.Count(p.text, "\n") != lines || len(p.text) > 200*lines {
				r.Errorf("%s: %d bytes in %d lines", args, len(p.text), strings.Count(p.text, "\n"))
			}
		}
		r.call("ha_get", `{"area":"*","domain":"sensor"}`).ok("20 of 151 shown")
	})
}

func TestGet(t *testing.T) {
	setup{prepare: func(ha *hatest.Server) {
		ha.Add(hatest.Entity{ID: "input_text.pin", State: "8642", Attributes: object{"mode": "password"}})
		ha.Add(hatest.Entity{ID: "camera.porch", State: "idle", Attributes: object{"access_token": "8642", "more": object{"url": "/a?authSig=8642", "fps": 5}}})
	}}.both(t, func(r *rig) {
		r.call("ha_get", `{"targets":["Thermostat","TV","light.hall"]}`).ok(
			"current_temperature=19.5", "set_temperature(temperature 7-35, hvac_mode off|heat|cool, temperature_step -20 to 20)", "select_source(source HDMI 1|Radio)", "actions: turn_on",
		).lacks("set_humidity", "token=", "brightness")
		r.call("ha_get", `{"targets":["Front Door"]}`).fails("ambiguous", "binary_sensor.front_door", "lock.front_door")
		r.call("ha_get", `{"targets":["input_text.pin","camera.porch"],"history_hours":1}`).ok("fps").lacks("8642")
		r.call("ha_get", `{"targets":["TV"],"history_hours":-1}`).fails("0 to 720")

		const sensor = "sensor.living_room_temperature"
		for _, step := range []struct {
			state string
			hours time.Duration
		}{{"10", 46}, {"unavailable", 1}, {"20", 12}} {
			r.ha.SetState(sensor, step.state)
			r.pass(step.hours * time.Hour)
		}
		r.call("ha_get", `{"targets":["`+sensor+`"],"history_hours":49}`).ok(
			"20 °C", "2 changes in the 2d recorded; min 10, max 20, mean 12.5; unavailable for 1h00m; latest: 20 12h00m ago")
	})
}

// No arguments may panic a tool or get past the policy.
func FuzzTools(f *testing.F) {
	for _, seed := range []string{
		`{"query":"卧室 lihgt","area":"hall","limit":1}`, `{"targets":["Entrance"],"action":"unlock","params":{"code":[]}}`, `[]`,
		`{"targets":[{"area":"*","domain":"cover"}],"action":"toggle"}`, `{"service":"lock.unlock","targets":"Front Door","data":"{}"}`,
		`{"targets":"[\"lamp1\"]","action":"turn_on","params":{"rgb_color":[1,2,"3"]}}`, `{"targets":["TV"],"history_hours":1e-9}`,
		`{"targets":["Front Door"],"state":"not "}`, `{"targets":["Forecast"],"start":" ago","end":"0"}`, `{"label":"x","exclude":["*",1],"action":"open"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, args string) {
		if !json.Valid([]byte(args)) || len(args) > 1000 {
			return
		}
		withPolicy(Policy{Services: []string{"*"}}).run(t, func(r *rig) {
			for _, tool := range []string{"ha_find", "ha_get", "ha_history", "ha_wait", "ha_control", "ha_call_service", "turn_on_lamp1"} {
				r.call(tool, args)
			}
			if got := r.ha.State("lock.front_door") + " " + r.ha.State("cover.garage_door"); got != "locked closed" {
				r.Error(got)
			}
		})
	})
}

func TestTraditionalAndSimplifiedAreOneName(t *testing.T) {
	for traditional, simple := range map[string]string{"動作偵測": "动作侦测", "剩餘電量": "剩余电量", "濾網壽命": "滤网寿命", "觸控面板": "触控面板"} {
		if key(traditional) != key(simple) {
			t.Errorf("%s is not %s", traditional, simple)
		}
	}
	if pairs := len([]rune(hanziPairs)) / 2; len(hanzi) != pairs {
		t.Errorf("%d pairs give %d characters", pairs, len(hanzi))
	}
	for from, to := range hanzi {
		if from == to || simplified(to) != to {
			t.Errorf("%c gives %c, which is not its last form", from, to)
		}
	}
}
