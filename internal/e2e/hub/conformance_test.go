// Package hub_test runs the hub between real MCP clients and real MCP servers.
package hub_test

import (
	"net"
	"os/exec"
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

func TestConformance(t *testing.T) {
	node, suite := testenv.Program(t, "node"), npmBin(t, "conformance")
	gateway := testenv.Build(t, "./examples/gateway")
	reference := testenv.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	for era, scenarios := range map[string]int{"2025-11-25": 30, "2026-07-28": 37} {
		t.Run(era, func(t *testing.T) {
			addr := testenv.FreeAddr(t)
			testenv.Start(t, exec.Command(reference, "-http="+addr, "-stateless="+strconv.FormatBool(era == "2026-07-28")))
			listening(t, addr)
			hub := testenv.Serve(t, gateway, nil, "-config", testenv.ConfigFile(t, object{"mcpServers": object{"reference": object{"url": "http://" + addr, "prefix": ""}}}))
			cmd := exec.CommandContext(t.Context(), node, suite, "server", "--url", hub.URL+"/mcp", "--requirements", era)
			cmd.Dir = t.TempDir()
			out, err := cmd.CombinedOutput()
			// The summary lists every scenario, and then again those that are not scored.
			all, unscored, _ := strings.Cut(string(out), "Not scored for")
			passed := strings.Count(all, "✓ ") - strings.Count(unscored, "✓ ")
			failed := strings.Count(all, "✗ ") - strings.Count(unscored, "✗ ")
			if t.Logf("%d of %d scored scenarios pass", passed, passed+failed); err != nil || passed != scenarios || failed != 0 {
				t.Errorf("want %d of %[1]d (%v):\n%s", scenarios, err, out)
			}
		})
	}
}
