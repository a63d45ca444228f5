// Package access_test runs the gate in the example programs, and sends traces to Jaeger.
package access_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

var tokens = []string{"MCPKIT_TOKEN=operator-token", "TABLET_TOKEN=tablet-token"}

// fetch makes a request such as "GET /status", and returns the status code and the body.
func fetch(s *testenv.Server, who, route, body string) string {
	method, path, _ := strings.Cut(route, " ")
	req, _ := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+who+"-token")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, answer)
}

func has(t *testing.T, got, want string) {
	if t.Helper(); !strings.Contains(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func save(t *testing.T, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func waiting(t *testing.T, s *testenv.Server) []access.Approval {
	var answer struct{ Approvals []access.Approval }
	testenv.Eventually(t, "an approval", func() bool {
		return json.Unmarshal([]byte(strings.TrimPrefix(fetch(s, "operator", "GET /approvals", ""), "200")), &answer) == nil && len(answer.Approvals) > 0
	})
	return answer.Approvals
}

func TestFullstackWithTheSectionOfTheManual(t *testing.T) {
	config, section := filepath.Join(t.TempDir(), "mcp.json"), testenv.ManualBlock(t, "access.md", "json")
	save(t, config, section)
	s := testenv.Fullstack(t, tokens, "-config", config)
	for _, route := range []string{"GET /metrics", "GET /approvals", "GET /proactive_vision/status", "GET /console/api/state", "POST /oauth/sign-out"} {
		has(t, fetch(s, "tablet", route, ""), "403")
	}
	has(t, fetch(s, "tablet", "POST /call", `{"tool_name":"turn_on_lamp1"}`), "404")

	answer := make(chan string)
	go func() {
		answer <- fetch(s, "tablet", "POST /call", `{"tool_name":"ha_control","params":{"targets":["cover.hall_window"],"action":"open"}}`)
	}()
	asked := waiting(t, s)[0]
	has(t, asked.Kind+" "+asked.Caller+" "+asked.Name, access.KindCall+" tablet ha_control")
	has(t, fetch(s, "operator", "POST /approvals/"+asked.ID, `{"approve":false}`), "200")
	has(t, <-answer, "declined")

	save(t, config, strings.Replace(section, `"deny"`, `"denny"`, 1))
	testenv.Eventually(t, "the alert", func() bool { return strings.Contains(s.Output(), "denny: unknown field") })
	has(t, fetch(s, "tablet", "GET /status", ""), "200")
	save(t, config, `{}`)
	testenv.Eventually(t, "the reload", func() bool { return strings.HasPrefix(fetch(s, "tablet", "GET /status", ""), "401") })
}

func TestTheGatewayRefusesToStartWithABrokenSection(t *testing.T) {
	config := testenv.ConfigFile(t, json.RawMessage(`{"mcpServers":{},"access":{"clients":{"a":{"token":"x"}}}}`))
	for _, args := range [][]string{{"-addr", testenv.FreeAddr(t)}, {"-check"}} {
		cmd := exec.CommandContext(t.Context(), testenv.Build(t, "./examples/gateway"), append(args, "-config", config, "-state", t.TempDir())...)
		cmd.Env = testenv.Environ()
		out, err := cmd.CombinedOutput()
		has(t, fmt.Sprint(string(out), err), "set MCPKIT_TOKEN\nexit status 1")
	}
}

// The last start gives the server's name to another program, as an update might.
func TestPinsAndTheAuditOutlastAKill(t *testing.T) {
	dir := t.TempDir()
	config := filepath.Join(dir, "mcp.json")
	start := func(command ...string) *testenv.Server {
		entry, _ := json.Marshal(map[string]any{"command": command[0], "args": command[1:]})
		save(t, config, `{"mcpServers":{"s":`+string(entry)+`},"access":{"pin":true,"audit":"audit.jsonl"}}`)
		return testenv.Serve(t, testenv.Build(t, "./examples/gateway"), tokens, "-config", config, "-state", dir)
	}
	kill := func(s *testenv.Server) {
		if err := s.Cmd.Process.Kill(); err != nil || s.Wait() == nil {
			t.Fatalf("it was not killed: %v", err)
		}
	}
	audit := func() string { data, _ := os.ReadFile(filepath.Join(dir, "audit.jsonl")); return string(data) }
	everything := []string{testenv.Program(t, "node"), testenv.Installed(t, "node", "node_modules", ".bin", "mcp-server-everything"), "stdio"}
	const echo, lamp = `{"tool_name":"s__echo","params":{"message":"hi"}}`, `{"tool_name":"s__turn_on_lamp1"}`

	s := start(everything...)
	testenv.Eventually(t, "the server", func() bool { return strings.HasPrefix(fetch(s, "operator", "POST /call", echo), "200") })
	has(t, fetch(s, "operator", "POST /call", `{"tool_name":"s__toggle-simulated-logging"}`), "200")
	kill(s)
	has(t, audit(), `"name":"s__toggle-simulated-logging","server":"s","status":"sending"}`)

	s = start(everything...)
	testenv.Eventually(t, "the server", func() bool { return strings.HasPrefix(fetch(s, "operator", "POST /call", echo), "200") })
	has(t, fetch(s, "operator", "GET /approvals", ""), `"approvals":[]`)
	kill(s)

	s = start(testenv.Build(t, "./examples/lamp"))
	has(t, fetch(s, "operator", "POST /call", lamp), "404")
	for _, held := range waiting(t, s) {
		if held.Kind == access.KindDefinition && held.Name == "s__turn_on_lamp1" {
			has(t, held.Diff, "+ description: ")
			fetch(s, "operator", "POST /approvals/"+held.ID, `{"approve":true}`)
		}
	}
	has(t, fetch(s, "operator", "POST /call", lamp), "200")
	for line := range strings.Lines(audit()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the audit has the line %q", line)
		}
	}
}
