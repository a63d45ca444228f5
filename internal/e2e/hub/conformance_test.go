// Package hub_test runs the hub between real MCP clients and real MCP servers.
package hub_test

import (
	"bytes"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

type object = map[string]any

// npmBin returns the script of a program that an installed package provides.
func npmBin(t *testing.T, name string) string {
	return testenv.Installed(t, "node", "node_modules", ".bin", name)
}

func listening(t *testing.T, addr string) {
	testenv.Eventually(t, addr, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
}

// score counts the scored scenarios that pass, and names those that fail.
func score(summary []byte) (passed int, failed []string) {
	// It lists every scenario, and then again those that are not scored.
	all, unscored, _ := strings.Cut(string(summary), "Not scored for")
	for _, m := range regexp.MustCompile(`([✓✗]) (\S+): \d+ passed`).FindAllStringSubmatch(all, -1) {
		switch {
		case strings.Contains(unscored, " "+m[2]+" ("):
		case m[1] == "✓":
			passed++
		default:
			failed = append(failed, m[2])
		}
	}
	return passed, failed
}

func conformance(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "node"), append([]string{npmBin(t, "conformance")}, args...)...)
	cmd.Dir, cmd.Env = t.TempDir(), testenv.Environ()
	return cmd
}

func gatewayFor(t *testing.T, servers object) *testenv.Server {
	return testenv.Serve(t, testenv.Build(t, "./examples/gateway"), nil, "-state", t.TempDir(), "-config", testenv.ConfigFile(t, object{"mcpServers": servers}))
}

func TestConformance(t *testing.T) {
	reference := testenv.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	for era, scenarios := range map[string]int{"2025-11-25": 30, "2026-07-28": 37} {
		t.Run(era, func(t *testing.T) {
			addr := testenv.FreeAddr(t)
			testenv.Start(t, exec.Command(reference, "-http="+addr, "-stateless="+strconv.FormatBool(era == "2026-07-28")))
			listening(t, addr)
			hub := gatewayFor(t, object{"reference": object{"url": "http://" + addr, "prefix": ""}})
			out, err := conformance(t, "server", "--url", hub.URL+"/mcp", "--requirements", era).CombinedOutput()
			if passed, failed := score(out); err != nil || passed != scenarios || failed != nil {
				t.Errorf("%d of %d pass, and %q fail (%v):\n%s", passed, scenarios, failed, err, out)
			}
		})
	}
}

func TestConformanceAsAClient(t *testing.T) {
	client := buildHere(t, "../programs/conformant")
	// The suite's servers listen on every interface, so it gets a network with only loopback.
	run := func(args ...string) ([]byte, error) {
		cmd := conformance(t, append([]string{"client", "--command", client}, args...)...)
		cmd.Path, cmd.Args = testenv.Program(t, "unshare"), append([]string{"unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, cmd.Args...)
		return cmd.CombinedOutput()
	}
	for era, scenarios := range map[string]int{"2025-11-25": 18, "2026-07-28": 32} {
		out, _ := run("--requirements", era) // the score says more than the status
		passed, failed := score(out)
		if slices.Equal(failed, []string{"sse-retry"}) { // it measures a delay, while all the others start beside it
			if _, err := run("--scenario", "sse-retry"); err == nil {
				passed, failed = passed+1, nil
			}
		}
		if passed != scenarios || failed != nil || !bytes.Contains(out, []byte("✓ auth/client-credentials-basic")) {
			t.Errorf("%s: %d of %d pass, and %q fail:\n%s", era, passed, scenarios, failed, out)
		}
	}
}

func TestConformanceOfTasks(t *testing.T) {
	hub := gatewayFor(t, object{"fastmcp": object{"url": fastMCP(t), "prefix": ""}})
	for scenario, passes := range map[string]bool{
		"lifecycle": true, "capability-negotiation": true, "wire-fields": true, "request-state-removal": true,
		"mrtr-input": true, "request-headers": true, "dispatch-and-envelope": true, "status-notifications": true,
		"required-task-error": false, // it wants a refusal where the hub follows the task for the client
	} {
		if out, err := conformance(t, "server", "--url", hub.URL+"/mcp", "--scenario", "tasks-"+scenario).CombinedOutput(); (err == nil) != passes {
			t.Errorf("tasks-%s: %v\n%s", scenario, err, out)
		}
	}
}
