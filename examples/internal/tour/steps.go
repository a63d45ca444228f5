package tour

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

func (t *tour) agent(ctx context.Context) error {
	var status struct{ Servers []mcpkit.ServerStatus }
	if err := t.get(ctx, "/status", &status); err != nil {
		return err
	}
	var table strings.Builder
	if err := mcpkit.WriteStatus(&table, status.Servers); err != nil {
		return err
	}
	t.say("The hub's servers:\n%s", table.String())

	succeeded := 0
	a := agent.Agent{
		Tools: t.session, MaxSteps: 6,
		Approve: func(_ context.Context, call agent.Call, _ *mcp.Tool) error {
			if call.Name != "ha_find" && call.Name != "ha_get" {
				return errors.New("only ha_find and ha_get may be used now")
			}
			return nil
		},
		OnEvent: func(e agent.Event) {
			if e.Call != nil {
				t.say("> %s %s", e.Call.Name, e.Call.Args)
			} else if e.Result != nil {
				if t.say("< %s", e.Result.Text); !e.Result.IsError {
					succeeded++
				}
			}
		},
	}
	var err error
	if a.Model, err = model.FromEnv(nil, nil); errors.Is(err, model.ErrNone) {
		t.say("[stand-in] A script takes the place of a model, since MCPKIT_MODEL is not set.")
		a.Model, a.TextCalls = agent.ModelFunc(scriptedModel), true
	} else if err != nil {
		return err
	}
	const question = "Use ha_find to see which lights the home has, and count them."
	t.say("User: %s", question)
	answer, err := a.Run(ctx, question)
	if err != nil {
		return err
	}
	if t.say("Model: %s", answer.Text()); succeeded == 0 {
		return errors.New("the model answered without a successful call")
	}
	return nil
}

func scriptedModel(_ context.Context, req *agent.Request) (agent.Message, error) {
	text := `{"action":"call_tool","tool":"ha_find","args":{"domain":"light"}}`
	if slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return m.Role == agent.RoleAssistant }) {
		text = fmt.Sprintf("The result lists %d lights.", strings.Count(req.Messages[len(req.Messages)-1].Text, "\nlight."))
	}
	return agent.Message{Role: agent.RoleAssistant, Text: text}, nil
}

// home switches a lamp both ways, and leaves it as it was.
func (t *tour) home(ctx context.Context) (err error) {
	turnOn, err := t.find(ctx, func(name string) bool { return strings.HasPrefix(name, "turn_on_") })
	if err != nil {
		return err
	}
	if turnOn == "" {
		t.say("No light may be switched (see HA_LIGHTS), so the home is only read.")
		_, err := t.call(ctx, "ha_find", `{}`)
		return err
	}
	lamp := strings.TrimPrefix(turnOn, "turn_on_")
	var before struct {
		Simulated bool
		Entities  []struct {
			State      string
			Attributes struct{ Brightness int }
		}
	}
	if text, err := t.quietly(ctx, "ha_get", fmt.Sprintf(`{"targets":[%q]}`, lamp), &before); err != nil || len(before.Entities) != 1 {
		return errors.Join(err, fmt.Errorf("%s cannot be read: %s", lamp, text))
	}
	if before.Simulated {
		t.say("[stand-in] The home is simulated, since HA_URL is not set.")
	}
	was := before.Entities[0]
	calls := [][2]string{{turnOn, `{}`}, {"turn_off_" + lamp, `{}`}}
	if was.State == "on" {
		slices.Reverse(calls)
		if was.Attributes.Brightness > 0 {
			calls[1][1] = fmt.Sprintf(`{"brightness":%d}`, was.Attributes.Brightness)
		}
	} else if before.Simulated { // a real one would remember it
		calls[0][1] = `{"brightness":180}`
	}
	for _, c := range calls {
		_, failure := t.call(ctx, c[0], c[1])
		err = errors.Join(err, failure)
	}
	return err
}

func (t *tour) game(ctx context.Context) (err error) {
	text, err := t.call(ctx, "system_launch_program", `{}`)
	if err != nil {
		return err
	}
	defer func() {
		_, failure := t.call(ctx, "game_quit", `{}`)
		err = errors.Join(err, failure)
	}()
	if _, err := t.call(ctx, "show_node_tree", `{}`); err != nil {
		return err
	}
	for turn := 0; turn < 3 && !strings.Contains(text, "The end") && err == nil; turn++ {
		text, err = t.call(ctx, "game_select_option", `{"option_index":0}`)
	}
	return err
}
