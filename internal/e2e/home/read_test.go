package home

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func testReading(t *testing.T, b *backend) {
	_, writer := b.open(t, homeassistant.Config{})
	expect(t, writer, "ha_control", control("Shopping List", "add_item", `"item":"Tea & <milk>, 牛奶"`), "confirmed")
	expect(t, writer, "ha_control", control("Chores", "add_item", `"item":"Mop","due_datetime":"2031-07-01 09:00"`), "confirmed")
	expect(t, writer, "ha_control", control("Chores", "complete_item", `"item":"mop"`), "confirmed")
	expect(t, writer, "ha_control", control("Family", "create_event", `"summary":"Holiday","start_date":"2031-07-01"`), "confirmed")
	// The clocks go forward on 9 March.
	expect(t, writer, "ha_control", control("Family", "create_event", `"summary":"Ski","start_date_time":"2031-03-08 18:00","end_date_time":"2031-03-10 18:00"`), "confirmed")
	expect(t, writer, "ha_get", `{"targets":["Family"],"start":"2031-03-09"}`, "Ski | start 2031-03-08T18:00:00-08:00 | end 2031-03-10T18:00:00-07:00")
	expect(t, writer, "ha_control", control("media_player.search", "search_media", `"search_query":"result"`), "confirmed", `"media_content_id":"search_result_id"`)

	for _, restOnly := range []bool{false, true} {
		_, session := b.open(t, homeassistant.Config{
			Policy: homeassistant.Policy{ReadOnly: true, AllowCameras: []string{"camera.demo_camera", "camera.*_png"}}, Options: homeassistant.Options{RESTOnly: restOnly},
		})
		expect(t, session, "ha_get", `{"area":"*","domain":"todo"}`, "- Tea & <milk>, 牛奶 | status needs_action", "- Mop | status completed | due 2031-07-01T09:00:00-07:00")
		expect(t, session, "ha_get", `{"targets":["Calendar 1","Family"]}`, "- Future Event | start ", "location Future Location", "!Holiday")
		expect(t, session, "ha_get", `{"targets":["Family"],"start":"2031-07-01"}`, "- Holiday | start 2031-07-01 | all_day true | last_day 2031-07-01")
		expect(t, session, "ha_get", `{"targets":["weather.demo_weather_north"],"forecast":"hourly"}`, "forecast (hourly):", "| condition ")
		expect(t, session, "ha_get", `{"targets":["weather.demo_weather_south"],"forecast":"hourly"}`, "it has: daily")
		if text, _ := testenv.Call(t, session, "ha_get", object{"targets": "weather.demo_weather_south", "start": "tomorrow"}); strings.Count(text, "| condition ") != 1 {
			t.Errorf("want one day in:\n%s", text)
		}

		res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ha_get", Arguments: object{"area": "*", "domain": "camera"}})
		check(t, err)
		if text := res.Content[0].(*mcp.TextContent).Text; len(res.Content) != 3 || !strings.Contains(text, "allow_cameras") {
			t.Fatalf("want two of the three pictures, got %d with:\n%s", len(res.Content)-1, text)
		}
		for _, c := range res.Content[1:] {
			_, err := jpeg.Decode(bytes.NewReader(c.(*mcp.ImageContent).Data))
			check(t, err)
		}
	}
	client, session := b.open(t, homeassistant.Config{Policy: homeassistant.Policy{AllowCameras: []string{"*"}}})
	expect(t, session, "ha_control", control("camera.demo_camera", "turn_off", ``), "confirmed")
	if expect(t, session, "ha_get", `{"targets":["camera.demo_camera"]}`, "the camera is off"); client.Status().Stale {
		t.Error("a camera that is off passed for an outage")
	}
}

// testLabels compares the tools' selection with the server's own.
func testLabels(t *testing.T, b *backend) {
	_, session := b.open(t, homeassistant.Config{})
	var found struct{ Entities []struct{ ID string } }
	res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ha_find", Arguments: object{"label": "NIGHT"}})
	check(t, err)
	data, _ := json.Marshal(res.StructuredContent)
	check(t, json.Unmarshal(data, &found))
	if got := fmt.Sprint(found.Entities); got != "[{cover.garage_door} {cover.kitchen_window} {light.bed_light} {light.kitchen_lights}]" {
		t.Errorf("the label selects %s", got)
	}
	b.do(t, "light/turn_off", `"entity_id":"all"`)
	b.do(t, "light/turn_on", `"label_id":"night"`)
	lit := slices.DeleteFunc(b.states(t), func(e snapshot) bool { return e.domain() != "light" || e.State != "on" || e.ID == "light.pair" })
	if len(lit) != 2 {
		t.Errorf("the server's label reached %v", lit)
	}
	expect(t, session, "ha_control", `{"label":"Night","action":"turn_off"}`, "confirmed: light.bed_light", "confirmed: light.kitchen_lights", "!cover")
}

// eventually is expect for what the recorder has yet to write.
func eventually(t *testing.T, session *mcp.ClientSession, tool, args string, want ...string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if text, _ := testenv.Call(t, session, tool, json.RawMessage(args)); strings.Contains(text, want[0]) {
			break
		}
	}
	expect(t, session, tool, args, want...)
}

func testHistory(t *testing.T, b *backend) {
	_, session := b.open(t, homeassistant.Config{})
	b.do(t, "input_boolean/turn_off", `"entity_id":"input_boolean.notify"`)
	b.do(t, "light/turn_off", `"entity_id":"light.bulb"`)
	since := fmt.Sprintf(`"start":%q`, time.Now().Format(time.RFC3339Nano))
	expect(t, session, "ha_control", control("input_boolean.notify", "turn_on", ``), "confirmed")
	expect(t, session, "ha_control", control("counter.visits", "increment", ``), "confirmed")
	b.do(t, "script/let_in", ``)

	const why = "on; by automation.welcome (Welcome), triggered by state of input_boolean.notify"
	_, rest := b.open(t, homeassistant.Config{Options: homeassistant.Options{RESTOnly: true}})
	for _, s := range []*mcp.ClientSession{session, rest} {
		eventually(t, s, "ha_history", `{"targets":["lock.front_door"],`+since+`}`, "unlocked; by script.secret (Let In) from a user", "at the start: locked")
		expect(t, s, "ha_history", `{"targets":["Bulb","Visits"],`+since+`}`, why, "need an administrator's token", "at the start: 0", zone)
		expect(t, s, "ha_history", `{`+since+`}`, "light.bulb (Bulb) "+why, "on; by a call of input_boolean.turn_on from a user")
	}
	expect(t, session, "ha_history", `{"targets":["input_boolean.notify"],`+since+`}`, "the one whose token these tools use")

	for _, deny := range []string{"automation.*", "input_boolean.*", "script.secret"} {
		_, blind := b.open(t, homeassistant.Config{Token: b.token, Policy: homeassistant.Policy{Deny: []string{deny}}})
		hidden := map[string][]string{"automation.*": {"!elcome"}, "input_boolean.*": {"!input_boolean.notify"}, "script.secret": {"!secret", "!let_in", "!Let In"}}[deny]
		expect(t, blind, "ha_history", `{"targets":["Bulb","lock.front_door"],`+since+`}`, append(hidden, "outside the home's policy")...)
		expect(t, blind, "ha_history", `{`+since+`}`, append(hidden, "light.bulb")...)
	}
	b.do(t, "lock/lock", `"entity_id":"lock.front_door"`)

	// Half a kilowatt-hour an hour, from an hour before yesterday to its end.
	home, err := time.LoadLocation(zone)
	check(t, err)
	now := time.Now().In(home)
	start, end := time.Date(now.Year(), now.Month(), now.Day()-1, 0, 0, 0, 0, home), time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, home)
	var readings []float64
	for hour := 0.0; hour <= end.Sub(start).Hours(); hour++ {
		readings = append(readings, 100+hour/2)
	}
	b.addReadings(t, start.Add(-time.Hour), readings)
	used := fmt.Sprintf("change %v kWh", end.Sub(start).Hours()/2)
	eventually(t, session, "ha_history", `{"targets":["`+meter+`"],"start":"yesterday"}`, used)
	expect(t, session, "ha_history", `{"targets":["energy"],"start":"yesterday"}`, "used by device | "+meter, used)
}

func testAdministrator(t *testing.T, b *backend) {
	policy := homeassistant.Policy{AllowSensitive: []string{"update.*"}}
	_, user := b.open(t, homeassistant.Config{Policy: policy})
	expect(t, user, "ha_get", `{"targets":["update.demo_add_on"]}`, "administrator", "!install(")
	expect(t, user, "ha_control", control("update.demo_add_on", "install", ``), "failed", "nothing was sent", "administrator")
	expect(t, user, "ha_control", control("automation.welcome", "turn_off", ``), "failed", "allow_sensitive")

	_, admin := b.open(t, homeassistant.Config{Token: b.token, Policy: policy, Options: homeassistant.Options{ConfirmTimeout: time.Second}})
	for _, step := range [][2]string{{"skip", "confirmed"}, {"clear_skipped", "confirmed"}, {"install", "confirmed"}, {"install", "already"}} {
		expect(t, admin, "ha_control", control("update.demo_add_on", step[0], ``), step[1])
	}
	if got := b.look(t, "update.demo_add_on").Attributes["installed_version"]; got != "1.0.1" {
		t.Errorf("installed %v", got)
	}
	if !b.fake { // the demo has one that takes its time
		expect(t, admin, "ha_control", control("update.demo_update_with_progress", "install", ``), "pending", "under way")
	}
	expect(t, admin, "ha_history", `{"targets":["Welcome"]}`,
		`"triggers":[{"entity_id":"input_boolean.notify","to":"on","trigger":"state"}]`, "| state of input_boolean.notify | steps trigger/0, action/0", "| finished")
	expect(t, admin, "ha_history", `{"targets":["script.broken"]}`, "steps sequence/0 failed | error | ", "does not support action")
}

func testSecuring(t *testing.T, b *backend) {
	_, session := b.open(t, homeassistant.Config{Policy: homeassistant.Policy{AllowSecuring: []string{"*"}}})
	b.do(t, "cover/open_cover", `"entity_id":"cover.garage_door"`)
	for _, step := range [][3]string{
		{"lock.kitchen_door", "lock", "confirmed"}, {"lock.kitchen_door", "unlock", "failed"}, {"switch.buzzer", "turn_on", "failed"},
		{"cover.garage_door", "toggle", "confirmed"}, {"cover.garage_door", "toggle", "failed"}, {"cover.garage_door", "close", "already"},
		{"alarm_control_panel.security", "disarm", "failed"}, {"automation.welcome", "turn_off", "failed"},
	} {
		expect(t, session, "ha_control", control(step[0], step[1], ``), step[2]+": "+step[0])
	}
	b.wantState(t, "lock.kitchen_door", "locked")
	b.wantState(t, "cover.garage_door", "closed")
}

func testWait(t *testing.T, b *backend) {
	for _, restOnly := range []bool{false, true} {
		_, session := b.open(t, homeassistant.Config{Options: homeassistant.Options{RESTOnly: restOnly}})
		expect(t, session, "ha_control", control("Tea", "start", `"duration":"3s"`), "confirmed")
		expect(t, session, "ha_wait", `{"targets":["Tea"],"state":"paused","timeout_seconds":0.2}`, "Not reached", "| active")
		expect(t, session, "ha_wait", `{"targets":["Tea"],"state":"idle"}`, "Reached: idle after")
	}
}
