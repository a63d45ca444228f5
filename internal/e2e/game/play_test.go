package game

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// sample returns a project of gametcp/godot/samples, with the addon.
func sample(name string) func(*testing.T) string {
	return func(t *testing.T) string {
		dir := copyOf(t, "gametcp", "godot", "samples", name)
		if err := gametcp.InstallAddon(dir); err != nil {
			t.Fatal(err)
		}
		return dir
	}
}

func (e engine) project() string { return e.command[len(e.command)-1] }

func (e engine) isGodot4() bool { return slices.Contains(e.command, "--headless") }

func (e engine) with(flags ...string) []string {
	return slices.Concat(e.command, []string{"--", "--port={port}"}, flags)
}

// A player plays through a launcher.
type player struct {
	*gametcp.Launcher
	t *testing.T
}

func (e engine) player(t *testing.T, opts gametcp.LauncherOptions, flags ...string) player {
	opts.Command, opts.Env = e.with(flags...), e.env
	l, err := gametcp.NewLauncher(&opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return player{l, t}
}

func (e engine) launch(t *testing.T, flags ...string) player {
	p := e.player(t, gametcp.LauncherOptions{}, flags...)
	p.does(gametcp.CommandLaunch)
	return p
}

func (p player) ask(command string, wantFailure bool, parts ...string) string {
	p.t.Helper()
	reply, err := p.Send(p.t.Context(), command)
	if err != nil {
		p.t.Fatalf("%s: %v", command, err)
	}
	if reply.Failed != wantFailure {
		p.t.Errorf("%s: Failed is %t:\n%.2000s", command, reply.Failed, reply.Text)
	}
	wantContains(p.t, reply.Text, parts...)
	return reply.Text
}

func (p player) does(command string, parts ...string) string {
	p.t.Helper()
	return p.ask(command, false, parts...)
}

func (p player) fails(command string, parts ...string) string {
	p.t.Helper()
	return p.ask(command, true, parts...)
}

func (p player) want(command string, lines ...string) {
	p.t.Helper()
	if got, want := p.does(command), strings.Join(lines, "\n"); got != want {
		p.t.Errorf("%s: got\n%s\nwant\n%s", command, got, want)
	}
}

// playtest runs the example, and returns its output and its exit status.
func playtest(t *testing.T, program string, args ...string) (string, int) {
	cmd := exec.Command(program, args...)
	cmd.Env = testenv.Environ()
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestFormThroughFullstack(t *testing.T) {
	eachGodot(t, sample("form"), func(t *testing.T, e engine) {
		section := map[string]any{"command": e.with("--lockstep"), "env": e.env, "discover": true, "fresh_user_data": true}
		a := agent{fullstack(t, section).Connect(t, nil), t}
		click := func(target string, wantError bool, parts ...string) {
			t.Helper()
			a.call("game_click", map[string]any{"target": target}, wantError, parts...)
		}
		a.call("system_launch_program", nil, false, "Join the guild.\ntab Member (selected)\ntab Pack\n", `field Name: "" (Your name)`, "bar Filled: 0/2\nJoin (disabled)\n0: Smith (menu)")
		a.awaitTool("game_click")
		click("Join", true, `"Join" is disabled (waited 180 frames)`)
		a.call("game_type", map[string]any{"text": "wrong", "target": "Your name"}, false, `~ field Name: "wrong"`, "~ bar Filled: 1/2")
		a.call("game_type", map[string]any{"text": `Åsa "李" مي`, "target": "Name"}, false, `~ field Name: "Åsa \"李\" مي"`)
		a.call("game_key", map[string]any{"key": "Backspace"}, false, `~ field Name: "Åsa \"李\" م"`)
		a.call("game_type", map[string]any{"text": "x", "target": "Join the guild."}, true, "is no field, so nothing was typed")
		click("Smith", false, "+ 2: Sailor")
		click("Sailor", false, "- Menu:", "~ 0: Sailor (menu)")
		a.call("game_drag", map[string]any{"from": "Courage@10%", "to": "Courage@70%"}, false, "~ slider Courage: 7 (0 to 10)")
		a.call("game_sequence", map[string]any{"steps": "click I take the oath; click Pack\nclick Lantern"}, false, "+ item Lantern (selected)")
		click("Join", false, "+ Dialog ", "+ Join as Åsa \"李\" م the Sailor?", ": OK", ": Cancel")
		if screen := a.call("show_screen", nil, false, "Focus: OK"); strings.Contains(screen, "Leave") {
			t.Errorf("a button behind the dialog is offered:\n%s", screen)
		}
		click("Leave", true, `"Leave" is covered by the dialog`)
		click("OK", false, "-> You are a member, with courage 7 and Lantern.")
		a.call("show_node_tree", map[string]any{"class": "HSlider", "properties": "value"}, false, "Pages/Member/Courage (HSlider) value=7")
		a.call("game_eval", map[string]any{"expression": "1"}, true, "--allow-eval")
		a.call("game_sequence", map[string]any{"steps": "click Leave; wait true"}, true, "--allow-eval", "nothing was run")
		click("Leave", false, "Farewell.\nThe game ended.")
		a.call("system_launch_program", nil, false, "Join the guild.") // and not the member that was saved
	})
}

func TestUserDataLastsUnlessFresh(t *testing.T) {
	eachGodot(t, sample("form"), func(t *testing.T, e engine) {
		p := e.launch(t)
		p.does(`game_sequence "type \"Ada\" Name; click oath; click Join; click OK; click Leave"`, "The game ended.")
		p.does(gametcp.CommandLaunch, "Welcome back, Ada.")
	})
}

func TestArenaReplaysExactly(t *testing.T) {
	tool := testenv.Build(t, "./examples/playtest")
	eachGodot(t, func(t *testing.T) string { return copyOf(t, "gametcp", "godot", "samples", "arena") }, func(t *testing.T, e engine) {
		if out, status := playtest(t, tool, "install", e.project()); status != 0 || !strings.Contains(out, `"--lockstep"`) {
			t.Fatalf("install: status %d: %s", status, out)
		}
		transcript := filepath.Join(t.TempDir(), "arena.txt")
		p := e.player(t, gametcp.LauncherOptions{TranscriptPath: transcript}, "--lockstep", "--seed=7", "--allow-eval")
		p.does(gametcp.CommandLaunch)
		p.does("game_click Start")
		for i := range 12 {
			time.Sleep(time.Duration(i%4) * 40 * time.Millisecond) // thinking, which a replay leaves out
			move := []string{"input left 25", "input right+jump 40", "key d 7"}[i%3]
			p.does(`game_sequence "` + move + `; step 9; show_node_tree null null null rocks position; eval [$Player.position, randi()]"`)
		}
		p.does(`game_wait "dodged >= 25 or $HUD/Lines/Health.value == 0" 3000`, "It holds after")
		p.Close()

		replay := func(seed string, times int) (string, int) {
			config := testenv.ConfigFile(t, map[string]any{"game": map[string]any{
				"command": e.with("--lockstep", seed, "--allow-eval"), "env": e.env, "transcript_path": transcript,
			}})
			return playtest(t, tool, append([]string{"replay", "-config", config}, slices.Repeat([]string{transcript}, times)...)...)
		}
		if out, status := replay("--seed=7", 10); status != 0 || strings.Count(out, "ok ") != 10 {
			t.Errorf("status %d:\n%s", status, out)
		}
		if out, status := replay("--seed=8", 1); status != 1 || !strings.Contains(out, "arena.txt:") || !strings.Contains(out, "Rock") {
			t.Errorf("with another seed, status %d:\n%s", status, out)
		}
	})
}

func TestTime(t *testing.T) {
	eachGodot(t, sample("arena"), func(t *testing.T, e engine) {
		for _, flags := range [][]string{{"--lockstep"}, nil} {
			p := e.launch(t, append(flags, "--allow-eval")...)
			p.want("show_screen", "Dodged: 0", "bar Health: 3/3", "0: Start", "Actions: jump, left, menu, right")
			p.does("game_select_option 0")
			if flags == nil {
				p.does("game_pause true")
			} else {
				p.fails("game_pause false", "lockstep")
			}
			const state = `game_eval "[$Spawner.time_left, $Player.position, get_tree().paused]"`
			before := p.does(state, "false]")
			time.Sleep(300 * time.Millisecond)
			p.want(state, before)

			p.want("game_input jump press", "")
			p.does("game_step 20", "You jump.")
			p.does(`game_sequence "input jump release; wait $Player.position.y == 440; input right press; step 15 true; input right release"`)
			p.want("game_eval $Player.position", "(380, 440)") // 4 a frame

			p.does("game_key Escape", "+ 0: Resume")
			p.does(`game_sequence "input left press; step 20; input left release"`)
			p.want(`game_eval "[$Player.position, get_tree().paused]"`, "[(380, 440), true]")
			p.does("game_click Resume")
			p.does("game_input left tap 5")
			p.want("game_eval $Player.position", "(360, 440)")
			p.Close()
		}
	})
}

// The real case is 2,400 frames against the default of 30 s.
func TestALongStepOutlastsTheTimeout(t *testing.T) {
	eachGodot(t, sample("arena"), func(t *testing.T, e engine) {
		p := e.player(t, gametcp.LauncherOptions{CommandTimeout: 4 * time.Second})
		p.does(gametcp.CommandLaunch)
		p.does("game_step 300 true", "Paused after 300 frames.")
	})
}

func TestLockstepNeedsAFixedStep(t *testing.T) {
	eachGodot(t, sample("arena"), func(t *testing.T, e engine) {
		c := e.start(t, "--lockstep").dial() // without the launcher, which adds the flag
		wantContains(t, c.ask(gametcp.CommandLaunch), "[EXCEPTION]", "--fixed-fps 60")
		c.wantClosed()
		out, _ := e.cmd("--port=1", "--lockstep", "--seed=abc").CombinedOutput()
		wantContains(t, string(out), "--seed takes an integer, not abc")
	})
}
