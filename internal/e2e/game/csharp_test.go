package game

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// dotnet returns a copy of gametcp/csharp, the commands that build and run its
// sample there, and their variables.
func dotnet(t *testing.T) (dir string, build []string, e engine) {
	root := testenv.Installed(t, "dotnet", "lib", "dotnet")
	program := filepath.Join(root, "dotnet")
	dir = copyOf(t, "gametcp", "csharp")
	e = godot(t, program, filepath.Join(dir, "out", "Sample.dll"))
	maps.Copy(e.env, map[string]string{
		"DOTNET_ROOT": root, "DOTNET_CLI_HOME": t.TempDir(), "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
		"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_EnableDiagnostics": "0",
	})
	return dir, []string{program, "build", filepath.Join(dir, "Sample"), "-o", filepath.Join(dir, "out"), "--disable-build-servers"}, e
}

// csharpFixture builds the contract suite's game in place of the sample.
func csharpFixture(t *testing.T) engine {
	dir, build, e := dotnet(t)
	writeFiles(t, dir, map[string]string{"Sample/Program.cs": readFile(t, "testdata/csharp/Program.cs")})
	if out, err := (engine{build, e.env}).cmd().CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return e
}

// csharpOnly is what the C# handler has beyond the protocol.
func csharpOnly(t *testing.T, e engine) {
	c := e.start(t).dial()
	c.want("swap left right", "right left")
	wantContains(t, c.ask("swap left right now"), "unknown command")
	// The first ends the command. The rest, which come between commands, are counted.
	const thrown = "[EXCEPTION] NullReferenceException: no door"
	c.want("engine_errors", thrown+"\n  at Door.Update()")
	c.want("echo next", "[EARLIER] "+thrown+" (59 times)\n[EARLIER]   at Door.Update()\nnext")
}

func TestCSharpSampleThroughFullstack(t *testing.T) {
	t.Parallel()
	_, build, e := dotnet(t)
	a := agent{fullstack(t, map[string]any{"build": build, "command": e.command, "env": e.env, "discover": true, "random_token": true}).Connect(t, nil), t}
	a.call("system_launch_program", nil, false, "The ferry is at the mill.\n0: Row on", "add_coins")
	a.awaitTool("add_coins")
	a.call("add_coins", map[string]any{"amount": 3}, false, "Coins: 3")
	a.call("add_coins", map[string]any{"amount": int64(1<<63 - 1)}, true, "System.OverflowException", "Program.cs")
	a.call("game_select_option", map[string]any{"option_index": 1}, true, "no such option")
	a.call("game_select_option", map[string]any{"option_index": 0}, false, "You push off.\nThe ferry is at the weir.")
	a.playToTheEnd()
	a.call("game_quit", nil, false, "The ferry ties up.")
}
