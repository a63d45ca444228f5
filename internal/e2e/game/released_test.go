package game

import (
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
)

// The transcripts were recorded with the addon of commit 7606a76. Never update them.
func TestAReleasedTranscriptReplays(t *testing.T) {
	project := func(t *testing.T) string {
		dir := sampleProject(t)
		writeFiles(t, dir, map[string]string{
			"main.gd":   readFile(t, "testdata/released/main.gd"),
			"main.tscn": readFile(t, "testdata/released/main.tscn"),
		})
		return dir
	}
	eachGodot(t, project, func(t *testing.T, e engine) {
		transcript := "testdata/released/godot3.txt"
		if e.isGodot4() {
			transcript = "testdata/released/godot4.txt"
		}
		p := e.player(t, gametcp.LauncherOptions{})
		// Sizes and the engine's own nodes depend on its version.
		gametest.Replay(t, p, transcript, &gametest.ReplayOptions{Mask: []string{`size = .*`}, Ignore: []string{`^ +_`}})

		// A newer command ends the basic replies, and with them the numbers of paused buttons.
		p.does("settle")
		p.fails("game_select_option 0", "paused by the game")
		p.does("game_click Resume", "The options have new numbers.")
		p.does("settle")
		p.does("game_input ui_page_up", "~ Score: 1 -> Score: 2")
	})
}
