package homeassistant_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

// Serve a home's tools on a server of your own, and call them as a model would.
func Example() {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	home, err := homeassistant.Open(homeassistant.Config{
		URL: ha.URL, Token: ha.Token,
		Lights: map[string]string{"lamp1": "light.living_room"},
	})
	if err != nil {
		panic(err)
	}
	defer home.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "my-agent"}, nil)
	home.AddTools(server)

	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, far, nil); err != nil {
		panic(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "model"}, nil).Connect(ctx, near, nil)
	if err != nil {
		panic(err)
	}
	defer session.Close()
	for _, call := range []*mcp.CallToolParams{
		{Name: "turn_on_lamp1", Arguments: map[string]any{"brightness": 180}},
		{Name: "ha_find", Arguments: map[string]any{"query": "kitchn light"}},
		{Name: "ha_control", Arguments: map[string]any{"area": "bedroom", "domain": "light", "action": "turn_off"}},
	} {
		result, err := session.CallTool(ctx, call)
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	}
	// Output:
	// confirmed: light.living_room (Living Room Lamp) is on, brightness 180
	// light.kitchen | Ceiling Light | on | Kitchen
	// already: light.bedroom (Ceiling Light) is off
}

func ExampleClient_Light() {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	client, err := homeassistant.NewClient(ha.URL, ha.Token, nil)
	if err != nil {
		panic(err)
	}
	defer client.Close()
	ctx := context.Background()

	result, err := client.Light("light.kitchen").SetBrightness(ctx, 64)
	fmt.Println(result.Outcome, err)

	result, err = client.Light("light.garage").TurnOn(ctx)
	fmt.Println(result.Outcome, errors.Is(err, homeassistant.ErrUnavailable))
	// Output:
	// confirmed <nil>
	// unavailable true
}

func ExampleClient_WaitFor() {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	client, err := homeassistant.NewClient(ha.URL, ha.Token, nil)
	if err != nil {
		panic(err)
	}
	defer client.Close()

	go ha.SetState("binary_sensor.front_door", "on")
	door, err := client.WaitFor(context.Background(), "binary_sensor.front_door", func(e homeassistant.Entity) bool {
		return e.State == "on"
	})
	fmt.Println(door.Name, door.State, err)
	// Output: Front Door on <nil>
}

func ExampleClient_Subscribe() {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	client, err := homeassistant.NewClient(ha.URL, ha.Token, nil)
	if err != nil {
		panic(err)
	}
	defer client.Close()

	events, err := client.Subscribe(context.Background(), "tag_scanned")
	if err != nil {
		panic(err)
	}
	ha.Fire("tag_scanned", map[string]any{"tag_id": "keys"})
	fmt.Printf("%s\n", (<-events).Data)
	// Output: {"tag_id":"keys"}
}
