package compat

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// connect serves every toolset, with a game that follows the script. It returns
// the tools, and for each a client of the view that lists it.
func connect(t *testing.T, script ...gametest.Step) (map[string]*mcp.Tool, map[string]*mcp.ClientSession) {
	home, noHome := homeassistant.Open(homeassistant.Config{Policy: homeassistant.Policy{Services: []string{"weather.*", "light.*"}}})
	screen, noScreen := vision.NewScreen(&vision.Options{Capturer: visiontest.NewDisplay(200, 100)})
	game, noGame := gametcp.NewLauncher(&gametcp.LauncherOptions{Attach: gametest.NewGame(t, script...).Addr()})
	check(t, errors.Join(noHome, noScreen, noGame))
	_, err := vision.NewScheduler(screen, nil)
	hub := mcpkit.NewHub(nil)
	t.Cleanup(func() { check(t, errors.Join(hub.Close(), home.Close(), screen.Close(), game.Close())) })
	check(t, errors.Join(err, hub.Mount("home", home), hub.Mount(vision.Service, screen), hub.Mount("game", game), hub.Wait(t.Context())))

	tools, clients := map[string]*mcp.Tool{}, map[string]*mcp.ClientSession{}
	for _, view := range []*mcpkit.View{hub.View, hub.Search()} {
		client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), view.Transport(), nil)
		check(t, err)
		t.Cleanup(func() { client.Close() })
		for tool, err := range client.Tools(t.Context(), nil) {
			check(t, err)
			tools[tool.Name], clients[tool.Name] = tool, client
		}
	}
	return tools, clients
}

func TestNoToolHasNarrowed(t *testing.T) {
	var released map[string]schema
	readJSON(t, "tools.json", &released)
	tools, _ := connect(t)
	for name, old := range released {
		if tools[name] == nil {
			t.Errorf("%s is gone", name)
			continue
		}
		for _, fault := range narrowed(name, old, tools[name].InputSchema.(schema)) {
			t.Error(fault)
		}
	}
}

func TestToolsTakeTheirArguments(t *testing.T) {
	_, clients := connect(t,
		gametest.Step{Command: "system_launch_program", Reply: "A dark room."},
		gametest.Step{Command: "game_select_option 2", Reply: "A door opens."},
		gametest.Step{Command: "show_node_tree", Reply: "root (Window)"})
	for _, c := range []struct{ tool, args, want string }{
		{"turn_on_lamp1", `{"brightness":180}`, `"brightness":180`},
		{"turn_on_lamp1", `{"brightness":""}`, `"outcome":"already"`},
		{"turn_off_lamp1", `{}`, `"state":"off"`},
		{"ha_find", `{"query":"ceiling","area":"upstairs","domain":"light","state":"off","limit":1}`, "light.bedroom"},
		{"ha_control", `{"targets":["Bedroom Blind"],"action":"set_position","params":{"position":30}}`, `"current_position":30`},
		{"ha_control", `{"area":"hall","domain":"light","action":"turn_on"}`, "confirmed: light.hall"},
		{"ha_get", `{"targets":["light.hall"],"history_hours":1.5}`, `"history"`},
		{"ha_get", `{"area":"kitchen","domain":"switch"}`, "switch.coffee_maker"},
		{"ha_call_service", `{"service":"weather.get_forecasts","targets":["weather.home"],"data":{"type":"daily"},"return_response":true}`, `"forecast"`},
		{"ha_call_service", `{"service":"light.turn_off","area":"hall","domain":"light"}`, `"accepted":true`},
		{"ha_find", `{"area":"hall","state":"off"}`, "light.hall"},
		{"list_displays", `{}`, "200x100"},
		{"look_screen", `{"display":null}`, "image/jpeg"},
		{"look_screen", `{"message":"What is open?","display":0,"region":{"x":10,"y":20,"width":64,"height":32}}`, "64x32 at (10,20)"},
		{"list_screen_notifications", `{"after":3}`, `"notifications":[]`},
		{"system_launch_program", `{}`, "A dark room."},
		{"game_select_option", `{"option_index":2}`, "A door opens."},
		{"show_node_tree", `{}`, "root (Window)"},
		{"game_quit", `{}`, "quit"},
		{"search_tools", `{"query":"list the displays","limit":1}`, `"name":"list_displays"`},
		{"call_tool", `{"name":"turn_on_lamp1","arguments":{"brightness":77}}`, `"brightness":77`},
		{"call_tool", `{"name":"turn_on_lamp1","arguments":"{\"brightness\":78}"}`, `"brightness":78`},
	} {
		if clients[c.tool] == nil {
			t.Fatalf("%s is gone", c.tool)
		}
		res, err := clients[c.tool].CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.args)})
		if got, _ := json.Marshal(res); err != nil || res.IsError || !strings.Contains(string(got), c.want) {
			t.Errorf("%s %s: got %.600s, %v; want %s", c.tool, c.args, got, err, c.want)
		}
	}
}
