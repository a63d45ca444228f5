package compat_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// Files that were written for other clients, or with a slip, in the example programs.

func readyServers(t *testing.T, s *testenv.Server) []mcpkit.ServerStatus {
	var status struct{ Servers []mcpkit.ServerStatus }
	testenv.Eventually(t, "the servers", func() bool {
		s.GetJSON(t, "/status", &status)
		return !slices.ContainsFunc(status.Servers, func(s mcpkit.ServerStatus) bool { return s.State == mcpkit.StateConnecting })
	})
	return status.Servers
}

func TestAServerNamedLikeAToolset(t *testing.T) {
	config := testenv.ConfigFile(t, object{"mcpServers": object{"browser": object{"type": "sse", "url": serveDocs(t) + "/sse"}}})
	s := testenv.Fullstack(t, nil, "-config", config)
	servers := readyServers(t, s)
	if last := servers[len(servers)-1]; last.Name != "config-browser" || last.ToolCount != 1 {
		t.Errorf("got %+v", servers)
	}
	var names []string
	for tool, err := range s.Connect(t, nil).Tools(t.Context(), nil) {
		check(t, err)
		names = append(names, tool.Name)
	}
	if !slices.Contains(names, "browser__read") {
		t.Errorf("got the tools %q", names)
	}
}

func TestFullstackDoesNotStartWithoutARestriction(t *testing.T) {
	fullstack := testenv.Build(t, "./examples/fullstack")
	for text, want := range map[string]string{
		`{"Home":{"policy":{"read_only":true}}}`:             `did you mean "home"?`,
		`{"home":{"policy":{"read_only":true},"policy":{}}}`: "policy: it appears twice",
		`{"home":{},"policy":{"read_only":true}}`:            `"policy" looks like a restriction`,
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "c.json"), []byte(text), 0o600))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		cmd := exec.CommandContext(ctx, fullstack, "-dir", dir, "-state", dir, "-config", "c.json", "-addr", testenv.FreeAddr(t))
		cmd.Env = testenv.Environ()
		out, _ := cmd.CombinedOutput() // the exit code tells
		if cancel(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", text, cmd.ProcessState, out)
		}
	}
}

func TestCheckRunsAProjectsServerFromItsFolder(t *testing.T) {
	project := t.TempDir()
	check(t, os.Mkdir(filepath.Join(project, ".vscode"), 0o700))
	check(t, os.Rename(testenv.Build(t, "./examples/lamp"), filepath.Join(project, "lamp")))
	config := filepath.Join(project, ".vscode", "mcp.json")
	check(t, os.WriteFile(config, []byte(`{"theme":1,"servers":{"lamp":{"command":"./lamp","retries":1,"excludeTools":["turn_of"]}}}`), 0o600))
	cmd := exec.Command(testenv.Build(t, "./examples/gateway"), "-config", config, "-check")
	cmd.Env = testenv.Environ()
	out, err := cmd.CombinedOutput()
	for _, want := range []string{"ready", `"retries" is ignored`, `ignored: "theme"`, `"turn_of" matches none`} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("want %s; got %v\n%s", want, err, out)
		}
	}
}
