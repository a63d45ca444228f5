package tour

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
)

// assistant has a hub and a home of its own, so that it opens no real door.
func (t *tour) assistant(ctx context.Context) (err error) {
	t.say("[stand-in] This step has a simulated home, whose door the tour can open.")
	var llm agent.Model
	if llm, err = model.FromEnv(nil, nil); errors.Is(err, model.ErrNone) {
		t.say("[stand-in] A script takes the place of a model, since MCPKIT_MODEL is not set.")
		llm = agent.ModelFunc(scriptedDoorman)
	} else if err != nil {
		return err
	}
	home, err := homeassistant.Open(homeassistant.Config{Lights: map[string]string{"hall": "light.hall"}})
	if err != nil {
		return err
	}
	defer home.Close()
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount("home", home); err != nil {
		return err
	}
	a, err := assistant.New(hub, llm, &assistant.Options{Allow: []string{"turn_on_hall"}, On: []assistant.Trigger{{
		Event: "home_changed", Match: map[string]string{"entity_id": "binary_sensor.front_door", "to": "on"}, Prompt: "Light the hall with turn_on_hall.",
	}}})
	if err != nil {
		return err
	}
	defer a.Close()
	if _, err := home.Client().Entities(ctx); err != nil { // a door that is first seen open has not opened
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var loops sync.WaitGroup
	defer loops.Wait()
	defer stop()
	events, changes := hub.Events(ctx), home.Changes(ctx)
	loops.Go(func() { _ = a.Run(ctx) }) // it names no server that could be missing
	loops.Go(func() {
		for change := range changes {
			_ = a.Notify("home_changed", change) // there is no file that could fail
		}
	})
	const openDoor = `{"targets":["input_boolean.open_front_door"],"action":"turn_on"}`
	if res, err := hub.CallTool(ctx, &mcp.CallToolParams{Name: "ha_control", Arguments: json.RawMessage(openDoor)}); err != nil || res.IsError {
		return errors.Join(errors.New("the door could not be opened"), err)
	}
	t.say("The front door opens.")
	for range events {
		if s := a.State(); s.Delay != "" {
			return errors.New(s.Delay)
		} else if len(s.Turns) > 0 && (s.Turns[0].Status == "done" || s.Turns[0].Status == "failed") {
			return t.tellTurn(ctx, s.Turns[0], home)
		}
	}
	return fmt.Errorf("the door did not wake the assistant: %w", ctx.Err())
}

func (t *tour) tellTurn(ctx context.Context, turn assistant.Turn, home *homeassistant.Home) error {
	t.say("The assistant wakes on %s %s", turn.Causes[0].Event, turn.Causes[0].Data)
	for _, call := range turn.Calls {
		t.say("> %s %s", call.Name, call.Arguments)
		t.say("< %s", call.Result)
	}
	t.say("Assistant: %s%s", turn.Text, turn.Error)
	hall, err := home.Client().Entity(ctx, "light.hall")
	if err == nil && hall.State != "on" {
		err = errors.New("the hall is still dark")
	}
	return err
}

func scriptedDoorman(_ context.Context, req *agent.Request) (agent.Message, error) {
	if req.Messages[len(req.Messages)-1].Role == agent.RoleTool {
		return agent.Message{Text: "The door opened, so I lit the hall."}, nil
	}
	return agent.Message{Calls: []agent.Call{{Name: "turn_on_hall"}}}, nil
}
