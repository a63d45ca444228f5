package game

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

func TestAddonCommands(t *testing.T) {
	eachGodot(t, fixtureProject, func(t *testing.T, e engine) {
		c := e.start(t).dial()
		clock := func() (drawn, physics int) {
			if _, err := fmt.Sscan(c.ask("clock"), &drawn, &physics); err != nil {
				t.Fatal(err)
			}
			return drawn, physics
		}
		c.want("game_input ui_accept", "accept down 1\naccept up 0")
		c.want("game_input ui_accept press", "accept down 1")
		c.want("game_input ui_accept release", "accept up 0")
		// A response point ends a press, and waits for the end of a tap.
		c.want("game_input ui_cancel press", "cancel")
		c.want("game_input ui_cancel release", "cancel")
		c.want("game_input ui_cancel", "cancel\ncancel")
		wantContains(t, c.ask("game_input fly"), "[EXCEPTION]", "ui_accept")

		c.want("game_pause true", "Paused.")
		drawn0, _ := clock()
		c.want("game_step 7", "Paused after 7 frames.")
		drawn1, physics1 := clock()
		c.want("game_step 5 true", "Paused after 5 frames.")
		if _, physics2 := clock(); drawn1-drawn0 != 7 || physics2-physics1 != 5 {
			t.Errorf("stepped %d frames and %d physics frames, want 7 and 5", drawn1-drawn0, physics2-physics1)
		}
		c.want("game_input ui_accept", "accept down 1\naccept up 0")
		wantContains(t, c.ask("game_step 99999999"), "[EXCEPTION]", "limit")
		c.want("game_pause false", "Running.")

		wantContains(t, c.ask("show_node_tree"), "\n  Vault (VBoxContainer)\n    Story (Label)")
		wantContains(t, c.ask("show_node /root/Vault"), "script: res://main.gd", "due = 0")
		wantContains(t, c.ask("show_node Nowhere"), "[EXCEPTION]", "no such node")
		wantContains(t, c.ask("game_select_option 2"), "[EXCEPTION]", "0 to 1")
		wantContains(t, c.ask("game_screenshot"), "[EXCEPTION]", "headless")
		// The script that fails is the one that would have responded.
		wantContains(t, c.ask("boom_later"), "before\n[EXCEPTION] SCRIPT ERROR", "main.gd")

		c.ask("system_list_commands")
		c.ask("learn")
		c.ask("usurp")
		c.want("show_node_tree", "")
		if commands := catalog(t, c.ask("forget")); commands["learnt"].Name != "" {
			t.Error("a command outlived its target")
		}
		wantContains(t, c.ask("show_node_tree"), "Vault")
	})
}

func TestAddonIsInertWithoutPort(t *testing.T) {
	eachGodot(t, sampleProject, func(t *testing.T, e engine) {
		out, _ := e.cmd("--quit").CombinedOutput() // Godot 3 has no steady exit status here
		if text := string(out); !strings.Contains(text, "Godot Engine") || strings.Contains(text, "gametcp") || strings.Contains(text, "SCRIPT ERROR") {
			t.Errorf("output:\n%s", out)
		}
	})
}

func TestAddonReportsATakenPort(t *testing.T) {
	eachGodot(t, sampleProject, func(t *testing.T, e engine) {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		out, err := e.cmd(fmt.Sprint("--port=", l.Addr().(*net.TCPAddr).Port)).CombinedOutput()
		if err == nil {
			t.Error("the game exited with status 0")
		}
		wantContains(t, string(out), "gametcp: cannot listen on "+l.Addr().String())
	})
}

// A game that somebody else started has only the engine's own log to read.
func TestAttach(t *testing.T) {
	eachGodot(t, sampleProject, func(t *testing.T, e engine) {
		_ = e.cmd("--quit").Run() // makes the profile, without which Godot 3 has no log
		g := e.start(t, "GAMETCP_LOG=", "--keep-running")
		g.dial().Close()
		l, err := gametcp.NewLauncher(&gametcp.LauncherOptions{Attach: g.addr})
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		if _, err := l.Launch(t.Context()); err != nil {
			t.Fatal(err)
		}
		reply, err := l.Send(t.Context(), "debug_script_error")
		if err != nil || !reply.Failed || !strings.HasPrefix(reply.Text, "Opening a chest") {
			t.Errorf("got %+v, %v", reply, err)
		}
		l.Close()
		c, _ := g.redial()
		c.want("add_gold 2", "Gold: 2")
	})
}
