package home

import (
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// testAssistant has a trigger on the light too, which the assistant's own call must not fire.
func testAssistant(t *testing.T, b *backend) {
	if b.fake {
		t.Skip("the fake has no route that sets a state, and the unit tests open its door")
	}
	const door = "binary_sensor.shed_door"
	set := func(state string) {
		t.Helper()
		if status, text := request(t, b.URL+"/api/states/"+door, b.token, `{"state":"`+state+`"}`); status >= 300 {
			t.Fatalf("%d: %s", status, text)
		}
	}
	set("off")
	env := append(testenv.Model(t, testenv.Calling("ha_control", `{"targets":["Bed Light"],"action":"toggle"}`)), "HA_URL="+b.URL, "HA_TOKEN="+b.userToken)
	s := testenv.Fullstack(t, env, "-config", testenv.ConfigFile(t, object{"assistant": object{
		"servers": []string{"home"}, "allow": []string{"ha_control"}, "on": []object{
			{"event": "home_changed", "match": object{"entity_id": "binary_sensor.*door", "to": "on"}, "prompt": "Switch the light."},
			{"event": "home_changed", "match": object{"entity_id": "light.bed_light"}, "prompt": "Switch it back."},
		},
	}}))
	expect(t, s.Connect(t, nil), "ha_get", `{"targets":["`+door+`"]}`, "off")
	for _, state := range []string{"on", "unavailable", "on", "unknown", "on"} {
		set(state)
	}
	s.AwaitTurns(t, 1)
	time.Sleep(time.Second) // for a turn that should not come
	turns := s.AwaitTurns(t, 1)
	if len(turns) != 1 || len(turns[0].Causes) != 1 || !strings.Contains(string(turns[0].Causes[0].Data), `"from":"off","to":"on"`) ||
		!strings.Contains(turns[0].Calls[0].Result, "confirmed: light.bed_light") {
		t.Errorf("%+v", turns)
	}
}
