package home

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

const zone = "America/Los_Angeles" // as in launch.py

// A backend is a server under contract.
type backend struct {
	fake        bool
	URL, token  string
	userToken   string // not an administrator's
	doomedToken string // that revoke ends
	stop        func()
	start       func(*testing.T)
	revoke      func(*testing.T)
	setAlias    func(t *testing.T, id, alias string)
	// addReadings gives the meter a reading at the end of each hour from start.
	addReadings func(t *testing.T, start time.Time, readings []float64)
}

const meter = "sensor.total_energy_kwh"

func realBackend(t *testing.T) *backend {
	h := startReal(t)
	b := &backend{URL: h.URL, token: h.tokens.Admin, userToken: h.tokens.User, doomedToken: h.tokens.Guest, stop: h.stop, start: h.start}
	admin := func(t *testing.T) *socket {
		s, _ := dial(t, b.URL, b.token)
		return s
	}
	b.setAlias = func(t *testing.T, id, alias string) {
		admin(t).result(`{"type":"config/entity_registry/update","entity_id":%q,"aliases":[null,%q]}`, id, alias)
	}
	b.revoke = func(t *testing.T) {
		s := admin(t)
		for _, user := range s.result(`{"type":"config/auth/list"}`).([]any) {
			if user := user.(object); user["name"] == "guest" {
				s.result(`{"type":"config/auth/delete","user_id":%q}`, user["id"])
			}
		}
	}
	s := admin(t)
	s.result(`{"type":"config/floor_registry/create","name":"Upstairs"}`)
	s.result(`{"type":"config/area_registry/create","name":"Bedroom","floor_id":"upstairs","aliases":["卧室"]}`)
	s.result(`{"type":"config/area_registry/create","name":"Garage"}`)
	for id, area := range map[string]string{"light.bed_light": "bedroom", "cover.garage_door": "garage", "cover.kitchen_window": "garage"} {
		device := s.result(`{"type":"config/entity_registry/get","entity_id":%q}`, id).(object)["device_id"]
		s.result(`{"type":"config/device_registry/update","device_id":%q,"area_id":%q}`, device, area)
	}
	s.result(`{"type":"homeassistant/expose_entity","assistants":["conversation"],"entity_ids":["light.kitchen_lights"],"should_expose":false}`)
	s.result(`{"type":"homeassistant/expose_entity","assistants":["conversation"],"entity_ids":["lock.front_door"],"should_expose":true}`)
	b.setAlias(t, "light.bed_light", "床头灯")

	update := func(id, fields string) {
		s.result(`{"type":"config/entity_registry/update","entity_id":%q,%s}`, id, fields)
	}
	s.result(`{"type":"config/label_registry/create","name":"Night"}`)
	s.result(`{"type":"config/area_registry/update","area_id":"garage","labels":["night"]}`)
	s.result(`{"type":"config/device_registry/update","device_id":%q,"labels":["night"]}`, s.result(`{"type":"config/entity_registry/get","entity_id":"light.bed_light"}`).(object)["device_id"])
	update("light.kitchen_lights", `"labels":["night"]`)
	update("vacuum.demo_vacuum_0_ground_floor", `"options_domain":"vacuum","options":{"area_mapping":{"bedroom":["bedroom_1"]}}`)
	update("light.bulb", `"area_id":"bedroom"`)
	update("script.let_in", `"new_entity_id":"script.secret"`)
	s.result(`{"type":"energy/save_prefs","device_consumption":[{"stat_consumption":%q}]}`, meter)
	b.addReadings = func(t *testing.T, start time.Time, readings []float64) {
		var rows []string
		for i, n := range readings {
			rows = append(rows, fmt.Sprintf(`{"start":%q,"state":%v,"sum":%v}`, start.Add(time.Duration(i)*time.Hour).Format(time.RFC3339), n, n))
		}
		admin(t).result(`{"type":"recorder/import_statistics","stats":[%s],"metadata":{"statistic_id":%q,"source":"recorder","name":null,
			"has_sum":true,"mean_type":0,"unit_class":"energy","unit_of_measurement":"kWh"}}`, strings.Join(rows, ","), meter)
	}
	testenv.Eventually(t, "the renamed script", func() bool {
		status, _ := request(t, b.URL+"/api/states/script.secret", b.token, "")
		return status == 200
	})
	return b
}

func fakeBackend(t *testing.T, model *backend) *backend {
	home := &hatest.Home{
		Floors:   []hatest.Floor{{ID: "upstairs", Name: "Upstairs"}},
		Areas:    []hatest.Area{{ID: "bedroom", Name: "Bedroom", FloorID: "upstairs", Aliases: []string{"卧室"}}, {ID: "garage", Name: "Garage"}},
		Devices:  []hatest.Device{{ID: "bed", Name: "Bed Light", AreaID: "bedroom"}},
		Labels:   []hatest.Label{{ID: "night", Name: "Night", DeviceIDs: []string{"bed"}, AreaIDs: []string{"garage"}}},
		Energy:   object{"device_consumption": []object{{"stat_consumption": meter}}},
		TimeZone: zone,
	}
	step := func(service, id string) []hatest.Call {
		return []hatest.Call{{Service: service, EntityIDs: []string{id}}}
	}
	for _, s := range model.states(t) {
		e := hatest.Entity{ID: s.ID, State: s.State, Attributes: s.Attributes}
		switch s.ID {
		case "light.bed_light":
			e.DeviceID, e.Aliases = "bed", []string{"床头灯"}
		case "cover.garage_door", "cover.kitchen_window":
			e.AreaID = "garage"
		case "light.kitchen_lights", "lock.front_door":
			isLock := s.ID == "lock.front_door"
			e.Exposed, e.Unregistered = &isLock, isLock
			if !isLock {
				e.Labels = []string{"night"}
			}
		case "light.bulb":
			e.AreaID = "bedroom"
		case "lock.buzzer":
			e.Wraps = "switch.buzzer"
		case "script.bedtime":
			e.Sequence = step("light.turn_off", "light.bed_light")
		case "script.secret":
			e.UniqueID, e.Sequence = "let_in", step("lock.unlock", "lock.front_door")
		case "script.broken":
			e.Sequence = step("lock.open", "lock.front_door")
		case "script.slow":
			e.Lag = time.Minute
		case "script.brew":
			e.Response, e.Fields = object{"cups": 2}, object{
				"cups": object{"required": true, "selector": object{"number": object{"min": 1, "max": 6}}},
				"tea":  object{"selector": object{"select": object{"options": []string{"green", "black"}}}},
			}
		case "automation.welcome":
			e.Trigger, e.Sequence = "input_boolean.notify", step("light.turn_on", "light.bulb")
		case "media_player.search":
			e.Items = []object{{"title": "Search result", "media_class": "movie", "media_content_type": "movie", "media_content_id": "search_result_id"}}
		case "calendar.calendar_1":
			e.Items = model.look(t, s.ID).Items
		case "lawn_mower.my_lawn_mower":
			e.Lag = 50 * time.Millisecond // without one it never arrives
		case "cover.bedroom_curtains":
			e.Lag = 6 * time.Second // as long as the demo's takes to open
		}
		home.Entities = append(home.Entities, e)
	}
	ha := hatest.NewServer(&hatest.Options{Home: home})
	t.Cleanup(func() { ha.Close() })
	ha.HandleService("notify.persistent_notification", func(hatest.Call) (any, error) { return nil, nil })
	return &backend{
		fake: true, URL: ha.URL, token: ha.Token, userToken: ha.UserToken, doomedToken: ha.Token,
		stop: ha.Stop, start: func(*testing.T) { ha.Start() }, revoke: func(*testing.T) { ha.RevokeToken() },
		addReadings: func(_ *testing.T, start time.Time, readings []float64) {
			for i, n := range readings {
				ha.AddHistory(meter, fmt.Sprint(n), start.Add(time.Duration(i+1)*time.Hour-time.Minute))
			}
		},
		setAlias: func(_ *testing.T, id, alias string) {
			ha.Update(id, func(e *hatest.Entity) { e.Aliases = []string{alias} })
		},
	}
}

// open serves the tools to an MCP client, by default as an ordinary user.
func (b *backend) open(t *testing.T, cfg homeassistant.Config) (*homeassistant.Client, *mcp.ClientSession) {
	t.Helper()
	if cfg.URL = strings.TrimPrefix(b.URL, "http://") + "/lovelace/0"; cfg.Token == "" {
		cfg.Token = b.userToken + "\n"
	}
	home, err := homeassistant.Open(cfg)
	check(t, err)
	t.Cleanup(func() { home.Close() })
	server := mcp.NewServer(&mcp.Implementation{Name: "home"}, nil)
	home.AddTools(server)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(t.Context(), far, nil)
	check(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(), near, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return home.Client(), session
}

// expect calls a tool, and looks in its text for each of want, or for the
// absence of those that start with "!".
func expect(t *testing.T, session *mcp.ClientSession, tool, args string, want ...string) {
	t.Helper()
	text, _ := testenv.Call(t, session, tool, json.RawMessage(args))
	for _, part := range want {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("%s %s: want %q, got:\n%s", tool, args, part, text)
		}
	}
}
