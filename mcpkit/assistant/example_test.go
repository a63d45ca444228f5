package assistant_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
)

// Only an event that a trigger matches costs a turn.
func ExampleAssistant_Notify() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	model := agent.ModelFunc(func(context.Context, *agent.Request) (agent.Message, error) {
		return agent.Message{Text: "The washing is done."}, nil
	})
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	a, err := assistant.New(hub, model, &assistant.Options{
		On:        []assistant.Trigger{{Event: "washer", Match: map[string]string{"state": "finish*"}, Prompt: "Tell me."}},
		OnMessage: func(m assistant.Message) { fmt.Println(m.Text); stop() },
	})
	if err != nil {
		panic(err)
	}
	defer a.Close()

	type washer struct {
		State string `json:"state"`
	}
	if err := errors.Join(a.Notify("washer", washer{"spinning"}), a.Notify("washer", washer{"finished"}), a.Run(ctx)); err != nil {
		panic(err)
	}
	for _, cause := range a.State().Turns[0].Causes {
		fmt.Println(cause.Event, string(cause.Data))
	}
	// Output:
	// The washing is done.
	// washer {"state":"finished"}
}
