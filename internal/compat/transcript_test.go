package compat

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func TestAConversationGoesOn(t *testing.T) {
	var saved agent.Transcript
	readJSON(t, "agent.json", &saved)
	if len(saved.Messages) < 3 || len(saved.Messages[2].Images) != 1 {
		t.Fatalf("the screenshot is gone: %+v", saved.Messages)
	}
	picture := saved.Messages[2].Images[0].Data
	if img, err := jpeg.Decode(bytes.NewReader(picture)); err != nil || img.Bounds().Dx() != 16 {
		t.Errorf("the screenshot is damaged: %v", err)
	}
	want := []agent.Message{
		{Role: agent.RoleUser, Text: "What is on the screen?"},
		{Role: agent.RoleAssistant, Text: "Let me look.", Extra: []byte(`{"reasoning_content":"The screen first."}`), Calls: []agent.Call{
			{ID: "call_1", Name: "look_screen", Args: []byte(`{"message":"屏幕"}`), Extra: []byte(`{"extra_content":{"google":{"thought_signature":"c2lnbmVk"}}}`)},
			{ID: "call_2", Name: "turn_on_lamp1", Args: []byte(`"{\"brightness\": oops"`)},
		}},
		{
			Role: agent.RoleTool, CallID: "call_1", Name: "look_screen", Images: []agent.Image{{MIMEType: "image/jpeg", Data: picture}},
			Text: "The desktop area 16x16 at (0,0), shown at 16x16.\nSimulated: an image file stands in for the screen.",
		},
		{Role: agent.RoleTool, CallID: "call_2", Name: "turn_on_lamp1", IsError: true, Text: `Not run: the arguments are not one whole JSON object: {"brightness": oops`},
		{Role: agent.RoleAssistant, Text: "The screen is grey, and", Truncated: true},
	}
	if diff := cmp.Diff(want, saved.Messages); diff != "" {
		t.Errorf("-saved +opened:\n%s", diff)
	}

	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, part := range []string{
			"What is on the screen?", `"reasoning_content":"The screen first."`, `"thought_signature":"c2lnbmVk"`, "屏幕",
			`"tool_call_id":"call_1"`, base64.StdEncoding.EncodeToString(picture), "Not run: the arguments", "The screen is grey, and",
		} {
			if !strings.Contains(string(body), part) {
				t.Errorf("the model was not sent %.80s", part)
			}
		}
		io.WriteString(w, `{"choices":[{"message":{"content":"empty."},"finish_reason":"stop"}]}`) //nolint:errcheck // Continue would fail
	}))
	defer provider.Close()
	model, err := openai.NewClient("scripted", &openai.Options{BaseURL: provider.URL, APIKey: "key", HTTPClient: provider.Client()})
	check(t, err)
	longer, err := (&agent.Agent{Model: model}).Continue(t.Context(), &saved, "Go on.")
	if err != nil || longer.Text() != "empty." || len(longer.Messages) != len(want)+2 {
		t.Errorf("got %+v, %v", longer.Messages, err)
	}
}

type playerFunc func(command string) (*gametcp.Reply, error)

func (f playerFunc) Send(_ context.Context, command string) (*gametcp.Reply, error) {
	return f(command)
}

// Replay fails on any difference, so it passes only if it has read every line.
func TestAPlayThroughReplays(t *testing.T) {
	const shore = `The Dark Lighthouse
A storm is rising, a ship is due, and the lamp on the cliff is out.
0: Knock at the keeper's cottage
1: Climb the tower
2: Go home to bed`
	replies := map[string]*gametcp.Reply{
		"system_launch_program": {Text: shore},
		"game_select_option 9":  {Text: "[EXCEPTION] game_select_option 9: the options are 0 to 2", Failed: true},
		"give_item oil":         {Text: "Your bag holds: oil\n" + shore},
		"show_node_tree": {Text: `root (Window)
  shore (Scene)
    Lamp (Light) lit=false
    Player (Actor)
      Bag (Inventory)
        oil (Item)
  Dialogue (Panel)
    Option0 (Button) "Knock at the keeper's cottage"
    Option1 (Button) "Climb the tower"
    Option2 (Button) "Go home to bed"`},
		"show_picture": {Images: []gametcp.Image{{MIMEType: "image/png"}}},
		"game_select_option 1": {Text: `You chose: Climb the tower
Two hundred steps up, the great lamp stands dry.
0: Fill the lamp and light it
1: Go down and ask the keeper`},
	}
	var sent []string
	gametest.Replay(t, playerFunc(func(command string) (*gametcp.Reply, error) {
		if sent = append(sent, command); replies[command] == nil {
			return nil, errors.New(`gametcp.Send: outcome unknown: no reply to "game_select_option 0": the game exited (signal: killed)`)
		}
		return replies[command], nil
	}), stored(t, "game.txt"), nil)
	want := []string{"system_launch_program", "game_select_option 9", "give_item oil", "show_node_tree", "show_picture", "game_select_option 1", "game_select_option 0"}
	if diff := cmp.Diff(want, sent); diff != "" {
		t.Errorf("-recorded +sent:\n%s", diff)
	}
}
