// Package snippet tells a user how to connect MCP clients to the running program.
package snippet

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

// sessionVars lead to a Wayland desktop, and to the bus that tells of the lock screen.
const sessionVars = "WAYLAND_DISPLAY XDG_SESSION_TYPE XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS"

// Variables that the program reads. The secret ones are never printed.
var (
	plainVars  = strings.Fields("PATH HA_URL HA_LIGHTS MCPKIT_MODEL OPENAI_MODEL OPENAI_BASE_URL OPENAI_API ANTHROPIC_BASE_URL DISPLAY XAUTHORITY " + sessionVars)
	secretVars = strings.Fields("HA_TOKEN SUPERVISOR_TOKEN OPENAI_API_KEY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN MCPKIT_TOKEN MCPKIT_BRIDGE_TOKEN")
	pathFlags  = []string{"config", "screen"}
)

type entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// Welcome returns the text that says where to connect. Its snippet for desktop
// clients depends on neither the folder nor the environment that they start it in.
func Welcome(url, stateDir string, flags *flag.FlagSet) string {
	text := fmt.Sprintf("\nConsole:  %s/\nMCP:      %s/mcp\n\n", url, url)
	e, err := desktopEntry(strings.TrimPrefix(url, "http://"), stateDir, flags)
	if err != nil {
		return text + fmt.Sprintf("There is no snippet for desktop clients: %v\n\n", err)
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(map[string]any{"mcpServers": map[string]entry{"go-mcpkit": e}}) // only strings
	return text + "For a desktop client's MCP config. It shares this instance while it runs, and starts its own otherwise:\n\n" + b.String() + "\n"
}

func desktopEntry(bound, stateDir string, flags *flag.FlagSet) (e entry, err error) {
	if stateDir, err = filepath.Abs(stateDir); err != nil {
		return e, err
	}
	if e.Command, err = lastingExecutable(stateDir); err != nil {
		return e, err
	}
	e.Args, e.Env = []string{"-stdio", "-state=" + stateDir}, map[string]string{}
	secret := secretVars
	flags.Visit(func(f *flag.Flag) {
		value := flagValue(f)
		switch {
		case f.Name == "stdio" || f.Name == "state" || f.Name == "dir":
			return
		case f.Name == "addr" && strings.HasSuffix(value, ":0"):
			value = strings.TrimSuffix(value, ":0") + bound[strings.LastIndex(bound, ":"):]
		case f.Name == "config":
			secret = slices.Concat(secretVars, optionalVars(value))
		}
		e.Args = append(e.Args, "-"+f.Name+"="+value)
	})
	if dir := workingDir(); dir != "" && slices.ContainsFunc(e.Args, func(arg string) bool {
		return strings.HasPrefix(arg, "-config=") || strings.HasPrefix(arg, "-game=") // both may hold relative paths
	}) {
		e.Args = append(e.Args, "-dir="+dir)
	}
	for _, name := range slices.Concat(plainVars, secret) {
		value := os.Getenv(name)
		if !slices.Contains(plainVars, name) || strings.HasSuffix(name, "_URL") && strings.ContainsAny(value, "@?") {
			value = "<your " + name + ">"
		}
		if os.Getenv(name) != "" && (!strings.HasPrefix(name, "ANTHROPIC_") || provider() == "anthropic") {
			e.Env[name] = value
		}
	}
	return e, nil
}

func flagValue(f *flag.Flag) string {
	if value := f.Value.String(); value == "" || !slices.Contains(pathFlags, f.Name) {
		return value
	}
	return absolute(f.Value.String())
}

// workingDir returns the working folder by the one name that it has for every process.
func workingDir() string {
	dir, _ := filepath.EvalSymlinks(absolute(".")) // it is empty if the folder has gone
	return dir
}

// lastingExecutable returns this program's path, or that of a copy if "go run"
// built it, since Go deletes those.
func lastingExecutable(stateDir string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cache := os.Getenv("GOCACHE")
	if !strings.Contains(self, "go-build") && !strings.HasPrefix(self, os.TempDir()) && (cache == "" || !strings.HasPrefix(self, cache)) &&
		!strings.HasSuffix(filepath.Dir(self), "-d") { // how the build cache names its folders, wherever it is
		return self, nil
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	path := filepath.Join(stateDir, "bin", filepath.Base(self))
	return path, atomicfile.Replace(path, program, 0o700) // the old copy may be running
}
