package home

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// do calls a service behind the tools' back, and gives their cache time to hear of it.
func (b *backend) do(t *testing.T, service, data string) {
	t.Helper()
	if status, text := request(t, b.URL+"/api/services/"+service, b.token, "{"+data+"}"); status != 200 {
		t.Fatalf("%s %s: %d %s", service, data, status, text)
	}
	time.Sleep(200 * time.Millisecond)
}

func (b *backend) wantState(t *testing.T, id, want string) {
	t.Helper()
	if got := b.look(t, id).State; got != want {
		t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func control(target, action, params string) string {
	return fmt.Sprintf(`{"targets":[%q],"action":%q,"params":{%s}}`, target, action, params)
}

// testFaults has the cases in which Home Assistant misleads a client.
func testFaults(t *testing.T, b *backend) {
	policy := homeassistant.Policy{Deny: []string{"script.secret"}, Services: []string{"*"}}
	_, session := b.open(t, homeassistant.Config{Policy: policy})
	_, rest := b.open(t, homeassistant.Config{Policy: policy, Options: homeassistant.Options{RESTOnly: true}})

	t.Run("a renamed script and a switch do not open a door", func(t *testing.T) {
		for _, s := range []*mcp.ClientSession{session, rest} {
			expect(t, s, "ha_call_service", `{"service":"script.let_in"}`, "Nothing was done", "policy")
			expect(t, s, "ha_call_service", `{"service":"script.bedtime"}`, "accepted")
			expect(t, s, "ha_control", control("switch.buzzer", "turn_on", ``), "failed", "allow_sensitive")
		}
		b.wantState(t, "lock.front_door", "locked")
		b.wantState(t, "lock.buzzer", "locked")
	})
	t.Run("a missing privilege fails one call", func(t *testing.T) {
		_, rest := b.open(t, homeassistant.Config{
			Policy: homeassistant.Policy{Services: []string{"update.*"}, AllowSensitive: []string{"update.*"}}, Options: homeassistant.Options{RESTOnly: true},
		})
		expect(t, rest, "ha_call_service", `{"service":"update.install","targets":["update.demo_add_on"]}`, "failed", "administrator")
		expect(t, rest, "ha_control", control("switch.ac", "toggle", ``), "confirmed")
	})
	t.Run("scripts", func(t *testing.T) {
		for _, s := range []*mcp.ClientSession{session, rest} {
			expect(t, s, "ha_control", control("script.broken", "run", ``), "failed: script.broken", "does not support action lock.open")
			expect(t, s, "ha_get", `{"targets":["Brew"]}`, "run(cups 1-6, tea green|black)", "cups | required true")
			expect(t, s, "ha_control", control("script.brew", "run", `"cups":2`), "confirmed", `response: {"cups":2}`)
			expect(t, s, "ha_control", control("script.brew", "run", `"tea":"green"`), "failed", "cups is missing")
		}
		_, hasty := b.open(t, homeassistant.Config{Options: homeassistant.Options{ConfirmTimeout: time.Second, RESTOnly: true}})
		expect(t, hasty, "ha_control", control("script.slow", "run", ``), "pending", "under way")
		b.wantState(t, "script.slow", "on") // hanging up does not end it
		expect(t, session, "ha_control", control("script.slow", "stop", ``), "confirmed")
	})
	t.Run("a cover that is stopped", func(t *testing.T) {
		if b.fake {
			t.Skip("the fake's covers jump to their goal; the package's own tests move one by hand")
		}
		for _, action := range [][2]string{{"open", ``}, {"set_position", `"position":100`}} {
			stopped := make(chan struct{})
			time.AfterFunc(1500*time.Millisecond, func() {
				defer close(stopped)
				request(t, b.URL+"/api/services/cover/stop_cover", b.token, `{"entity_id":"cover.hall_window"}`)
			})
			text, res := testenv.Call(t, session, "ha_control", json.RawMessage(control("cover.hall_window", action[0], action[1])))
			if <-stopped; !res.IsError || !strings.Contains(text, "not reached") {
				t.Errorf("%s: isError = %v for %s", action[0], res.IsError, text)
			}
		}
	})
	t.Run("groups go by their members", func(t *testing.T) {
		b.do(t, "light/turn_on", `"entity_id":"light.bed_light","brightness":28`)
		b.do(t, "light/turn_on", `"entity_id":"light.ceiling_lights","brightness":228`)
		if got := b.look(t, "light.pair").number("brightness"); got != 128 {
			t.Errorf("the group is at %v", got)
		}
		expect(t, session, "ha_control", control("light.pair", "turn_on", `"brightness":128`), "confirmed")
		expect(t, session, "ha_control", control("light.pair", "turn_on", `"brightness":128`), "already")
		b.do(t, "media_player/turn_on", `"entity_id":"media_player.speakers"`)
		expect(t, session, "ha_control", control("media_player.speakers", "set_volume", `"volume_level":0.25`), "confirmed")
		expect(t, session, "ha_control", control("media_player.speakers", "mute", ``), "confirmed")
	})
	t.Run("white on a colour light", func(t *testing.T) {
		for _, id := range []string{"light.office_rgbw_lights", "light.living_room_rgbww_lights", "light.entrance_color_white_lights"} {
			for _, kelvin := range []string{"2000", "6500", "2700"} {
				expect(t, session, "ha_control", control(id, "turn_on", `"color_temp_kelvin":`+kelvin), "confirmed", "imitates")
			}
		}
	})
	t.Run("a room with a plain bulb", func(t *testing.T) {
		b.do(t, "light/turn_off", `"entity_id":"light.bulb"`)
		expect(t, session, "ha_control", `{"area":"bedroom","domain":"light","action":"turn_on","params":{"brightness_pct":40}}`,
			"confirmed: light.bed_light", "confirmed: light.bulb (Bulb) is on; it does not support brightness_pct")
		expect(t, session, "ha_control", `{"area":"bedroom","domain":"light","action":"turn_on","params":{"brightness_step_pct":-10}}`, "brightness 76", "Left as they are")
		b.wantState(t, "light.bulb", "on")
	})
	t.Run("all off but one that is in a group", func(t *testing.T) {
		expect(t, session, "ha_find", `{"query":"pair"}`, "Pair (group)")
		expect(t, session, "ha_control", `{"area":"*","domain":"light","action":"turn_off","exclude":["Ceiling Lights"]}`, "confirmed: light.bed_light", "!light.pair", "!ceiling")
		b.wantState(t, "light.ceiling_lights", "on")
	})
	t.Run("a message may name what can be read", func(t *testing.T) {
		expect(t, session, "ha_control", control("notify.notifier", "send_message", `"message":"lock.kitchen_door is open"`), "confirmed")
		expect(t, session, "ha_call_service", `{"service":"notify.persistent_notification","data":{"message":"lock.kitchen_door","data":{"entity_id":"camera.demo_camera"}}}`, "accepted")
		expect(t, session, "ha_control", control("notify.notifier", "send_message", `"message":"script.secret ran"`), "Nothing was done")
	})
	t.Run("a service of another domain", func(t *testing.T) {
		expect(t, session, "ha_call_service", `{"service":"humidifier.turn_off","targets":["light.ceiling_lights"]}`, "Nothing was done", "not for a light")
		expect(t, session, "ha_control", control("light.ceiling_lights", "humidifier.turn_off", ``), "failed", "not for a light")
		b.wantState(t, "light.ceiling_lights", "on")
	})
	t.Run("times are the home's", func(t *testing.T) {
		home, err := time.LoadLocation(zone)
		check(t, err)
		sunset, err := time.Parse(time.RFC3339, b.look(t, "sun.sun").Attributes["next_setting"].(string))
		check(t, err)
		for _, s := range []*mcp.ClientSession{session, rest} {
			expect(t, s, "ha_get", `{"targets":["sun.sun","calendar.calendar_1"]}`, "next_setting="+sunset.In(home).Format(time.RFC3339), zone, "!+00:00")
			expect(t, s, "ha_find", `{}`, "It is ", time.Now().In(home).Format("-07:00")+".", zone)
		}
	})
	t.Run("kinds of thing are found", func(t *testing.T) {
		expect(t, session, "ha_find", `{"query":"music"}`, "media_player.walkman")
		expect(t, session, "ha_find", `{"query":"front door lock","limit":1}`, "lock.front_door")
	})
}
