package home

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// This file speaks to a server without the library's client.

type object = map[string]any

func request(t *testing.T, url, token, body string) (status int, text string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(data)
}

type socket struct {
	t      *testing.T
	conn   *websocket.Conn
	lastID int
	events []object
}

func dial(t *testing.T, url, token string) (s *socket, verdict any) {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url+"/api/websocket", nil) //nolint:bodyclose // Dial closes it
	check(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	s = &socket{t: t, conn: conn}
	if m := s.read(); m["type"] != "auth_required" {
		t.Fatalf("greeted with %v", m)
	}
	check(t, wsjson.Write(t.Context(), conn, object{"type": "auth", "access_token": token}))
	return s, s.read()["type"]
}

func (s *socket) read() (m object) {
	s.t.Helper()
	check(s.t, wsjson.Read(s.t.Context(), s.conn, &m))
	return m
}

// ask sends a command and returns its answer. Events before that are kept.
func (s *socket) ask(format string, args ...any) object {
	s.t.Helper()
	var command object
	check(s.t, json.Unmarshal(fmt.Appendf(nil, format, args...), &command))
	s.lastID++
	command["id"] = s.lastID
	check(s.t, wsjson.Write(s.t.Context(), s.conn, command))
	for {
		m := s.read()
		if m["type"] != "event" {
			return m
		}
		s.events = append(s.events, m["event"].(object))
	}
}

func (s *socket) result(format string, args ...any) any {
	s.t.Helper()
	m := s.ask(format, args...)
	if m["success"] != true {
		s.t.Fatalf("%s: %v", format, m)
	}
	return m["result"]
}

func keys(v any) string {
	o, _ := v.(object)
	return strings.Join(slices.Sorted(maps.Keys(o)), " ")
}

func testREST(t *testing.T, b *backend) {
	const bed = `"entity_id":"light.bed_light"`
	for _, tt := range []struct {
		path, body string
		status     int
		want       string // in the answer; with "=", all of it
	}{
		{"", "", 200, "API running."},
		{"states/light.nowhere", "", 404, "Entity not found."},
		{"nothing", "", 404, ""},
		{"services/light/turn_on", `{"entity_id":"light.nowhere"}`, 200, "=[]"},
		{"services/light/turn_off", `{` + bed + `}`, 200, "=[]"}, // already so
		{"services/light/turn_on", `{` + bed + `,"brightness_pct":30}`, 200, `"brightness":76`},
		{"services/light/turn_on", `{` + bed + `,"brightness_pct":70}`, 200, `"brightness":178`},
		{"services/light/turn_on", `{` + bed + `,"brightness":999}`, 200, `"brightness":255`},
		{"services/light/turn_on", `{` + bed + `,"brightness":0}`, 200, `"state":"off"`},
		{"states/light.bed_light", "", 200, `"brightness":null`},
		{"services/light/turn_on", `{"entity_id":"light.ceiling_lights","effect":"rainbow"}`, 200, "=[]"}, // dropped
		{"services/light/turn_on", `{` + bed + `,"color_temp":300}`, 400, "=400: Bad Request"},
		{"services/light/turn_on", `{` + bed + `,"brightness":"x"}`, 400, "=400: Bad Request"},
		{"services/light/turn_on", `{}`, 400, "=400: Bad Request"},
		{"services/light/turn_on", `{`, 400, "Data should be valid JSON."},
		{"services/light/explode", `{}`, 400, "=400: Bad Request"},
		{"services/light/turn_on?return_response", `{` + bed + `}`, 400, `"message"`},
		{"services/weather/get_forecasts", `{"entity_id":"weather.demo_weather_south","type":"daily"}`, 400, `"message"`},
		{"services/weather/get_forecasts?return_response", `{"entity_id":"weather.demo_weather_south","type":"daily"}`, 200, `"service_response"`},
		{"services/weather/get_forecasts?return_response", `{"entity_id":"weather.nowhere","type":"daily"}`, 500, "did not match any entities"},
		{"services/cover/set_cover_position", `{"entity_id":"cover.garage_door","position":5}`, 400, "does not support action"},
		{"services/climate/set_temperature", `{"entity_id":"climate.heatpump","temperature":99}`, 400, "is not valid"},
		{"services/input_text/set_value", `{"entity_id":"input_text.note","value":"far too long for this helper"}`, 200, "=[]"},
		{"services/light/turn_on", `{"area_id":"bedroom"}`, 200, `"light.bed_light"`},
		{"services/light/turn_off", `{` + bed + `}`, 200, `"state":"off"`},
		{"history/period", "", 400, "filter_entity_id is missing"},
		{"history/period/" + time.Now().Add(-48*time.Hour).UTC().Format(time.RFC3339) + "?filter_entity_id=light.bed_light", "", 200, "=[]"}, // ends a day later
	} {
		status, text := request(t, b.URL+"/api/"+tt.path, b.token, tt.body)
		if whole, exact := strings.CutPrefix(tt.want, "="); status != tt.status || exact && text != whole || !strings.Contains(text, whole) {
			t.Errorf("%s %s: got %d %s, want %d %s", tt.path, tt.body, status, text, tt.status, tt.want)
		}
	}
	if status, text := request(t, b.URL+"/api/states", "wrong", ""); status != 401 || text != "401: Unauthorized" {
		t.Errorf("wrong token: %d %s", status, text)
	}
}

func testSocket(t *testing.T, b *backend) {
	if _, verdict := dial(t, b.URL, "wrong"); verdict != "auth_invalid" {
		t.Errorf("wrong token: %v", verdict)
	}
	s, _ := dial(t, b.URL, b.token)
	call := func(domain, service, data string) object {
		return s.ask(`{"type":"call_service","domain":%q,"service":%q,"service_data":{%s}}`, domain, service, data)
	}
	for _, tt := range []struct {
		answer object
		code   any
	}{
		{call("light", "turn_on", `"entity_id":"light.nowhere"`), nil},
		{call("light", "explode", ``), "not_found"},
		{call("light", "turn_on", `"entity_id":"light.bed_light","bogus":1`), "invalid_format"},
		{call("input_number", "set_value", `"entity_id":"input_number.noise_allowance","value":900`), "invalid_format"},
		{call("input_select", "select_option", `"entity_id":"input_select.who_cooks","option":"nobody"`), "service_validation_error"},
		{call("lock", "open", `"entity_id":"lock.front_door"`), "service_validation_error"},
		{call("weather", "get_forecasts", `"entity_id":"weather.demo_weather_south","type":"daily"`), "service_validation_error"},
		{s.ask(`{"type":"nonsense"}`), "unknown_command"},
		{s.ask(`{"type":"unsubscribe_events","subscription":999}`), "not_found"},
	} {
		if failure, _ := tt.answer["error"].(object); failure["code"] != tt.code {
			t.Errorf("got %v, want the code %v", tt.answer, tt.code)
		}
	}
	s.lastID--
	if m := s.ask(`{"type":"ping"}`); !strings.Contains(fmt.Sprint(m), "id_reuse") {
		t.Errorf("reused id: %v", m)
	}

	entries := s.result(`{"type":"config/entity_registry/get_entries","entity_ids":["light.bed_light","light.nowhere"]}`).(object)
	if got := fmt.Sprint(entries["light.bed_light"].(object)["aliases"], entries["light.nowhere"]); got != "[<nil> 床头灯] <nil>" {
		t.Errorf("entries: %s", got)
	}
	if first := s.result(`{"type":"config/entity_registry/list"}`).([]any)[0]; strings.Contains(keys(first), "aliases") {
		t.Errorf("the list has aliases: %v", first)
	}

	// A change precedes the answer of the call that made it.
	s.result(`{"type":"subscribe_entities"}`)
	if all := s.read()["event"].(object)["a"].(object); keys(all["switch.ac"]) != "a c lc s" {
		t.Errorf("first event: %v", all["switch.ac"])
	}
	for _, tt := range []struct{ service, data, want string }{
		{"turn_on", `,"brightness":10`, "a c lc s"},
		{"turn_on", `,"brightness":20`, "a c lu"},
		{"turn_off", ``, "a c lc s"},
	} {
		s.events = nil
		call("light", tt.service, `"entity_id":"light.bed_light"`+tt.data)
		got := ""
		for _, event := range s.events {
			changes, _ := event["c"].(object)
			if change, ok := changes["light.bed_light"].(object); ok {
				got = keys(change["+"])
			}
		}
		if got != tt.want {
			t.Errorf("%s%s: the change has %q, want %q", tt.service, tt.data, got, tt.want)
		}
	}
}

// testQuirks holds the fake to what the tools do not use, or work round.
func testQuirks(t *testing.T, b *backend) {
	const bed, walkman = `"entity_id":"light.bed_light"`, `"entity_id":"media_player.walkman"`
	for _, tt := range []struct {
		service, data string
		status        int
		id, want      string // in that entity's state afterwards; with "!", not in it
	}{
		{"light/turn_on", bed + `,"color_name":"red","brightness":102`, 200, "light.bed_light", `"rgb_color":[255,0,0]`},
		{"light/turn_on", bed + `,"hs_color":[120,100]`, 200, "light.bed_light", `"rgb_color":[0,255,0]`},
		{"light/turn_on", bed + `,"brightness_step_pct":20`, 200, "light.bed_light", `"brightness":153`},
		{"homeassistant/turn_off", bed, 200, "light.bed_light", `"state":"off"`},
		{"light/turn_on", `"floor_id":"upstairs"`, 200, "light.bed_light", `"state":"on"`},
		{"script/bedtime", ``, 200, "light.bed_light", `"state":"off"`},
		{"light/turn_on", `"label_id":"night"`, 200, "light.bed_light", `"state":"on"`},
		{"humidifier/turn_off", bed, 200, "light.bed_light", `"state":"on"`},
		{"script/broken", ``, 400, "script.broken", `"state":"off"`},
		{"script/turn_on", `"entity_id":"script.broken"`, 200, "script.broken", `"state":"off"`},
		{"cover/toggle", `"entity_id":"cover.garage_door"`, 200, "cover.garage_door", `"state":"open"`},
		{"cover/toggle", `"entity_id":"cover.garage_door"`, 200, "cover.garage_door", `"state":"closed"`},
		{"media_player/turn_on", walkman, 200, "media_player.walkman", `"state":"playing"`},
		{"media_player/volume_set", walkman + `,"volume_level":0.5`, 200, "media_player.walkman", `"volume_level":0.5`},
		{"media_player/volume_up", walkman, 200, "media_player.walkman", `"volume_level":0.6`},
		{"media_player/turn_off", walkman, 200, "media_player.walkman", `!volume_level`},
		{"water_heater/set_temperature", `"entity_id":"water_heater.demo_water_heater_celsius","temperature":500`, 200, "water_heater.demo_water_heater_celsius", `"temperature":500`},
		{"switch/turn_on", `"entity_id":"switch.buzzer"`, 200, "lock.buzzer", `"state":"unlocked"`},
		{"lock/lock", `"entity_id":"lock.buzzer"`, 200, "switch.buzzer", `"state":"off"`},
		{"update/install", `"entity_id":"update.demo_add_on"`, 401, "update.demo_add_on", `"installed_version":"1.0.0"`},
	} {
		if status, text := request(t, b.URL+"/api/services/"+tt.service, b.userToken, "{"+tt.data+"}"); status != tt.status {
			t.Errorf("%s %s: got %d %s, want %d", tt.service, tt.data, status, text, tt.status)
		}
		testenv.Eventually(t, tt.service+" to give "+tt.want, func() bool {
			_, text := request(t, b.URL+"/api/states/"+tt.id, b.userToken, "")
			part, absent := strings.CutPrefix(tt.want, "!")
			return strings.Contains(text, part) != absent
		})
	}

	s, _ := dial(t, b.URL, b.userToken)
	for command, code := range map[string]any{
		`"type":"trace/list","domain":"automation"`:                                                                     "unauthorized",
		`"type":"automation/config","entity_id":"automation.welcome"`:                                                   "unauthorized",
		`"type":"homeassistant/expose_entity/list"`:                                                                     "unauthorized",
		`"type":"subscribe_events","event_type":"call_service"`:                                                         "unauthorized",
		`"type":"subscribe_events","event_type":"core_config_updated"`:                                                  nil,
		`"type":"call_service","domain":"update","service":"install","service_data":{"entity_id":"update.demo_add_on"}`: "home_assistant_error",
	} {
		if failure, _ := s.ask(`{%s}`, command)["error"].(object); failure["code"] != code {
			t.Errorf("%s: got %v, want the code %v", command, failure, code)
		}
	}
	if config, user := s.result(`{"type":"get_config"}`).(object), s.result(`{"type":"auth/current_user"}`).(object); config["time_zone"] != zone || user["is_admin"] != false {
		t.Errorf("got %v and %v", config, user)
	}
}
