package home

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// TestContract runs one suite against Home Assistant and against a fake that
// starts with the same states. The parts share the home, and run in order.
func TestContract(t *testing.T) {
	genuine := realBackend(t)
	fake := fakeBackend(t, genuine)
	for name, b := range map[string]*backend{"real": genuine, "fake": fake} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, part := range []struct {
				name string
				run  func(*testing.T, *backend)
			}{
				{"REST", testREST}, {"socket", testSocket}, {"client", testClient}, {"find", testFind}, {"policy", testPolicy},
				{"control", testControl}, {"control over REST", testControlOverREST},
				{"quirks", testQuirks}, {"faults", testFaults}, {"reading", testReading}, {"labels", testLabels}, {"history", testHistory},
				{"administrator", testAdministrator}, {"securing", testSecuring}, {"wait", testWait}, {"assistant", testAssistant},
				{"restart", testRestart}, {"revoked", testRevoked},
			} {
				t.Run(part.name, func(t *testing.T) { part.run(t, b) })
			}
		})
	}
}

func testClient(t *testing.T, b *backend) {
	client, session := b.open(t, homeassistant.Config{})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	bed, err := client.Entity(ctx, "light.bed_light")
	check(t, err)
	layout, err := client.Layout(ctx)
	check(t, err)
	if got := fmt.Sprintf("%v %v %v %v", bed.AreaID, bed.Aliases, layout.Floors, layout.Areas[0]); got != "bedroom [床头灯] [{upstairs Upstairs []}] {bedroom Bedroom upstairs [卧室]}" {
		t.Errorf("got %s", got)
	}
	b.setAlias(t, "switch.ac", "chiller")
	testenv.Eventually(t, "the new alias", func() bool {
		e, _ := client.Entity(ctx, "switch.ac")
		return len(e.Aliases) == 1
	})

	response, err := client.CallForResponse(ctx, "weather.get_forecasts", object{"entity_id": "weather.demo_weather_south", "type": "daily"})
	if err != nil || !strings.Contains(string(response), `"forecast"`) {
		t.Errorf("forecast: %s, %v", response, err)
	}
	if err := client.Call(ctx, "light.explode", nil); !errors.Is(err, homeassistant.ErrNotFound) {
		t.Errorf("unknown service: %v", err)
	}

	const number = "input_number.noise_allowance"
	events, err := client.Subscribe(ctx, "state_changed")
	check(t, err)
	start := time.Now()
	for _, value := range []int{4, 8} {
		check(t, client.Call(ctx, "input_number.set_value", object{"entity_id": number, "value": value}))
	}
	awaitEvent(t, events, number)
	cached, err := client.WaitFor(ctx, number, func(e homeassistant.Entity) bool { return e.State == "8.0" })
	check(t, err)
	rest, _ := b.open(t, homeassistant.Config{Options: homeassistant.Options{RESTOnly: true}})
	if fetched, err := rest.Entity(ctx, number); err != nil || fetched.LastChanged.Sub(cached.LastChanged).Abs() > time.Microsecond || fmt.Sprint(fetched.Attributes) != fmt.Sprint(cached.Attributes) {
		t.Errorf("the cache has %v; REST has %v, %v", cached, fetched, err)
	}
	testenv.Eventually(t, "the recorder", func() bool {
		samples, err := client.History(ctx, number, start, time.Now())
		check(t, err)
		return len(samples) == 3 && samples[0].State == "0.0" && samples[2].State == "8.0"
	})
	expect(t, session, "ha_get", `{"targets":["Allowed Noise"],"history_hours":48}`, "8.0 dB", "set_value(value 0-10)", "2 changes", "min 0, max 8")
}

func awaitEvent(t *testing.T, events <-chan homeassistant.Event, id string) {
	t.Helper()
	for e := range events {
		if strings.Contains(string(e.Data), id) {
			return
		}
	}
	t.Fatalf("no event for %s", id)
}

func testFind(t *testing.T, b *backend) {
	_, session := b.open(t, homeassistant.Config{})
	expect(t, session, "ha_find", `{}`, "Floors: Upstairs (2)", "Garage (2)", "light (8)")
	expect(t, session, "ha_find", `{"query":"卧室的灯"}`, "light.bed_light | Bed Light | off | Bedroom", "!ceiling")
	expect(t, session, "ha_find", `{"query":"kitchn ligths","area":""}`, "light.kitchen_lights", "!lock.")
	expect(t, session, "ha_find", `{"domain":"lock","state":"locked"}`, "lock.front_door", "!kitchen_door")
	expect(t, session, "ha_get", `{"targets":["climate.heatpump","床头灯"]}`, "temperature 7-35", "color_temp_kelvin 2000-6535", "effect rainbow|off")
	expect(t, session, "ha_get", `{"area":"*","domain":"camera"}`, "camera.demo_camera", "!token")
	expect(t, session, "ha_get", `{"targets":["media_player.walkman"]}`, "set_volume(volume_level 0-1)", "!token")
}

func testPolicy(t *testing.T, b *backend) {
	_, session := b.open(t, homeassistant.Config{Policy: homeassistant.Policy{Services: []string{"weather.*", "lock.*"}}})
	expect(t, session, "ha_control", `{"targets":["Entrance"],"action":"unlock"}`, "failed: lock.front_door (Front Door) is locked", "allow_sensitive")
	expect(t, session, "ha_control", `{"area":"garage","domain":"cover","action":"open"}`, "failed: cover.garage_door", "confirmed: cover.kitchen_window")
	expect(t, session, "ha_call_service", `{"service":"lock.unlock","targets":["group.entrance"]}`, "Nothing was done", "allow_sensitive")
	expect(t, session, "ha_call_service", `{"service":"weather.get_forecasts","targets":["weather.demo_weather_south"],"data":{"type":"daily"},"return_response":true}`, `"forecast"`)
	expect(t, session, "ha_get", `{"targets":["cover.garage_door","lock.front_door"]}`, "| closed", "| locked")

	for _, token := range []string{b.token, b.userToken} {
		_, session = b.open(t, homeassistant.Config{Token: token, Policy: homeassistant.Policy{ExposedOnly: true}})
		expect(t, session, "ha_find", `{"query":"*","limit":100}`, "light.bed_light", "!light.kitchen_lights", "!lock.kitchen_door")
		if token == b.token { // the lock has no registry entry, so only an administrator can learn that it is exposed
			expect(t, session, "ha_find", `{"domain":"lock"}`, "lock.front_door")
		}
		expect(t, session, "ha_get", `{"targets":["light.kitchen_lights"]}`, "no entity is called")
	}
}

func testRestart(t *testing.T, b *backend) {
	client, session := b.open(t, homeassistant.Config{})
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	events, err := client.Subscribe(ctx, "state_changed")
	check(t, err)

	b.stop()
	testenv.Eventually(t, "staleness", func() bool { return client.Status().Stale })
	expect(t, session, "ha_find", `{"query":"bed light"}`, "stale", "light.bed_light")
	expect(t, session, "ha_control", `{"targets":["light.bed_light"],"action":"turn_on"}`, "Nothing was done")

	b.start(t)
	testenv.Eventually(t, "the reconnection", func() bool { return client.Status().Live })
	for len(events) > 0 {
		<-events
	}
	expect(t, session, "ha_control", `{"area":"卧室","domain":"light","action":"turn_on","params":{"brightness":33}}`, "confirmed: light.bed_light")
	awaitEvent(t, events, "light.bed_light")
	expect(t, session, "ha_find", `{"query":"床头灯"}`, "!stale", "| on |")
}

func testRevoked(t *testing.T, b *backend) {
	var alerts atomic.Int32
	client, session := b.open(t, homeassistant.Config{Token: b.doomedToken, Options: homeassistant.Options{OnAlert: func(error) { alerts.Add(1) }}})
	expect(t, session, "ha_find", `{}`, "entities")
	b.revoke(t)
	testenv.Eventually(t, "the alert", func() bool { return alerts.Load() > 0 })
	expect(t, session, "ha_find", `{}`, "authentication failed")
	if err := client.Status().Err; !errors.Is(err, homeassistant.ErrAuth) || alerts.Load() != 1 {
		t.Errorf("%v, with %d alerts", err, alerts.Load())
	}
}
