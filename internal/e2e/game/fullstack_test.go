package game

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

type agent struct {
	*mcp.ClientSession
	t *testing.T
}

func fullstack(t *testing.T, section map[string]any) *testenv.Server {
	return testenv.Fullstack(t, nil, "-config", testenv.ConfigFile(t, map[string]any{"game": section}))
}

func (a agent) call(name string, args map[string]any, wantError bool, parts ...string) string {
	a.t.Helper()
	text, res := testenv.Call(a.t, a.ClientSession, name, args)
	if res.IsError != wantError {
		a.t.Fatalf("%s: IsError is %t:\n%s", name, res.IsError, text)
	}
	wantContains(a.t, text, parts...)
	return text
}

func (a agent) awaitTool(name string) {
	a.t.Helper()
	testenv.Eventually(a.t, "the tool "+name, func() bool {
		for tool, err := range a.Tools(a.t.Context(), nil) {
			if err == nil && tool.Name == name {
				return true
			}
		}
		return false
	})
}

func (a agent) playToTheEnd() {
	a.t.Helper()
	for range 10 {
		if strings.Contains(a.call("game_select_option", map[string]any{"option_index": 0}, false), "The end") {
			return
		}
	}
	a.t.Fatal("the game does not end")
}

func TestSampleThroughFullstack(t *testing.T) {
	eachGodot(t, sampleProject, func(t *testing.T, e engine) {
		dir := t.TempDir()
		log, transcript := filepath.Join(dir, "game.log"), filepath.Join(dir, "play.txt")
		a := agent{fullstack(t, map[string]any{
			"command": append(e.command, "--", "--port={port}"), "env": e.env,
			"discover": true, "random_token": true, "log_path": log, "transcript_path": transcript,
		}).Connect(t, nil), t}

		a.call("system_launch_program", nil, false, "0: Step inside", "add_gold")
		a.call("system_launch_program", nil, true, "already running")
		a.awaitTool("add_gold")
		a.call("add_gold", map[string]any{"amount": 3}, false, "Gold: 3")
		a.call("show_node_tree", nil, false, "Option0 (Button)")
		a.call("debug_script_error", nil, true, "Opening a chest", "SCRIPT ERROR", "main.gd")
		a.playToTheEnd()
		a.call("debug_crash", nil, true, "outcome unknown", "signal: killed", "The floor gives way.")
		a.call("show_node_tree", nil, true, "not running")
		a.call("system_launch_program", nil, false, "0: Step inside")
		a.call("game_quit", nil, false)
		crashed, _ := os.ReadFile(log + ".1")
		wantContains(t, string(crashed), "Gold: 3", "The floor gives way.")

		// What the agent did, crash and all, is now a test; so is a transcript from another engine.
		for _, path := range []string{transcript, "testdata/vault.txt"} {
			l, err := gametcp.NewLauncher(&gametcp.LauncherOptions{Command: e.command, Env: e.env})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { l.Close() })
			gametest.Replay(t, l, path, nil)
		}
	})
}

func TestDemoGame(t *testing.T) {
	t.Parallel()
	t.Run("built in", func(t *testing.T) {
		a := agent{testenv.Fullstack(t, nil).Connect(t, nil), t}
		a.call("system_launch_program", nil, false, "Lighthouse")
		a.playToTheEnd()
		a.awaitTool("show_picture")
		if _, res := testenv.Call(t, a.ClientSession, "show_picture", nil); len(res.Content) != 1 || fmt.Sprintf("%T", res.Content[0]) != "*mcp.ImageContent" {
			t.Errorf("got %+v", res)
		}
	})
	t.Run("by flag", func(t *testing.T) {
		a := agent{testenv.Fullstack(t, nil, "-game", `"`+testenv.Build(t, "./examples/demogame")+`" --keep-running`).Connect(t, nil), t}
		a.call("system_launch_program", nil, false, "Lighthouse")
		a.call("game_quit", nil, false, "Goodbye")
	})
}

func TestRealCompiler(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module broken\n", "main.go": "package main\n\nfunc main() { missing() }\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var progress sync.Map
	a := agent{fullstack(t, map[string]any{
		"build": []string{"sh", "-c", "echo warming up; sleep 3; go build -o game ."}, "command": []string{"./game"}, "dir": dir,
	}).Connect(t, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			progress.Store(strings.HasSuffix(req.Params.Message, "warming up"), true)
		},
	}), t}
	params := &mcp.CallToolParams{Name: "system_launch_program"}
	params.SetProgressToken("build")
	res, err := a.CallTool(t.Context(), params)
	if err != nil || !res.IsError {
		t.Fatalf("got %+v, %v", res, err)
	}
	wantContains(t, res.Content[0].(*mcp.TextContent).Text, "the build failed", "main.go:3:15: undefined: missing")
	if _, ok := progress.Load(true); !ok {
		t.Error("no progress with the build's output")
	}
}

func TestGameEndsWithItsHost(t *testing.T) {
	t.Parallel()
	// With --keep-running, and a helper beside it, hanging up would end neither.
	pids := filepath.Join(t.TempDir(), "pids")
	host := fullstack(t, map[string]any{"command": []string{
		"sh", "-c", `sleep 600 & echo $$ $! >"$1"; exec "$2" --keep-running --port={port}`, "sh", pids, testenv.Build(t, "./examples/demogame"),
	}})
	agent{host.Connect(t, nil), t}.call("system_launch_program", nil, false)
	data, _ := os.ReadFile(pids)
	alive := func() (n int) {
		for pid := range strings.FieldsSeq(string(data)) {
			if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z") {
				n++
			}
		}
		return n
	}
	if alive() != 2 {
		t.Fatalf("%d of the processes %s are running", alive(), data)
	}
	// The test's own group would clean up after the host, but the game's is another.
	if err := host.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the game's processes to end", func() bool { return alive() == 0 })
}

func TestTheManualsHandlerInPython(t *testing.T) {
	command := []string{testenv.Program(t, "python3"), "-c", testenv.ManualBlock(t, "game-protocol.md", "python")}
	a := agent{fullstack(t, map[string]any{"command": command}).Connect(t, nil), t}
	a.call("system_launch_program", nil, false, "You said: system_launch_program")
	a.call("game_quit", nil, false, "You said: game_quit")
}
