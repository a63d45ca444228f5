package snippet

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheSnippetLastsAndHoldsNoSecret(t *testing.T) {
	t.Chdir(t.TempDir())
	dir, _ := os.Getwd()
	resolved, _ := filepath.EvalSymlinks(dir)
	t.Setenv("HA_TOKEN", "hunter2")
	t.Setenv("HA_URL", "http://home.example")
	t.Setenv("OPENAI_BASE_URL", "https://user:hunter2@models.example")
	wayland := map[string]string{
		"WAYLAND_DISPLAY": "wayland-1", "XDG_SESSION_TYPE": "wayland", "XDG_RUNTIME_DIR": "/run/user/7", "DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/user/7/bus",
	}
	for name, value := range wayland {
		t.Setenv(name, value)
	}
	flags := flag.NewFlagSet("", flag.PanicOnError)
	flags.String("addr", "", "")
	flags.String("config", "", "")
	_ = flags.Parse([]string{"-addr", "127.0.0.1:0", "-config", "mcp.json"})

	text := Welcome("http://127.0.0.1:4321", "state", flags)
	var config struct{ MCPServers map[string]entry }
	if err := json.Unmarshal([]byte(text[max(0, strings.Index(text, "{")):]), &config); err != nil || strings.Contains(text, "hunter2") {
		t.Fatalf("%v in %s", err, text)
	}
	e, state := config.MCPServers["go-mcpkit"], filepath.Join(dir, "state")
	want := []string{"-stdio", "-state=" + state, "-addr=127.0.0.1:4321", "-config=" + filepath.Join(dir, "mcp.json"), "-dir=" + resolved}
	if !slices.Equal(e.Args, want) || e.Env["HA_URL"] != "http://home.example" || e.Env["HA_TOKEN"] != "<your HA_TOKEN>" {
		t.Errorf("got %q with %q, want %q", e.Args, e.Env, want)
	}
	for name, value := range wayland {
		if _, compared := Settings(flags)[name]; e.Env[name] != value || compared {
			t.Errorf("%s is %q, and compared between instances: %v", name, e.Env[name], compared)
		}
	}
	// Go deletes a test's program, as it does that of "go run".
	if _, err := os.Stat(e.Command); err != nil || !strings.HasPrefix(e.Command, state) {
		t.Errorf("the command %s is no copy in the state folder: %v", e.Command, err)
	}
}
