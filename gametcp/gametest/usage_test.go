package gametest_test

import (
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
)

// The agent's side: a scripted game behind a real launcher.
func TestAgentSeesAFailure(t *testing.T) {
	fake := gametest.NewGame(t,
		gametest.Step{Command: "system_launch_program", Reply: "0: Open the door"},
		gametest.Step{Command: "game_select_option 0", Reply: "[EXCEPTION] the door is null"},
	)
	game, err := gametcp.NewLauncher(&gametcp.LauncherOptions{Attach: fake.Addr()})
	if err != nil {
		t.Fatal(err)
	}
	defer game.Close()
	if _, err := game.Launch(t.Context()); err != nil {
		t.Fatal(err)
	}
	if reply, err := game.Send(t.Context(), "game_select_option 0"); err != nil || !reply.Failed {
		t.Errorf("got %+v, %v", reply, err)
	}
}
