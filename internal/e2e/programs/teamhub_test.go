package programs_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// testTeamHub runs the program in front of the TypeScript SDK's own server.
func testTeamHub(t *testing.T, program string) {
	everything := testenv.Installed(t, "node", "node_modules", ".bin", "mcp-server-everything")
	config := filepath.Join(t.TempDir(), "mcp.json")
	point := func(stage string) {
		entry := fmt.Sprintf(`{"command":%q,"args":[%q,"stdio"],"env":{"STAGE":%q}}`, testenv.Program(t, "node"), everything, stage)
		if err := os.WriteFile(config, []byte(`{"mcpServers":{"s":`+entry+`}}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	point("staging")
	addr := testenv.FreeAddr(t)
	cmd := exec.Command(program, "-addr", addr, config)
	person, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p := testenv.Start(t, cmd)
	post := func(user, path, body string) string {
		req, _ := http.NewRequest(http.MethodPost, "http://"+addr+path, strings.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+user)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err.Error()
		}
		defer resp.Body.Close()
		text, _ := io.ReadAll(resp.Body)
		return resp.Header.Get("Mcpkit-Outcome") + " " + strings.TrimSpace(string(text))
	}
	const env = `{"tool_name":"s__get-env"}`
	testenv.Eventually(t, "the server", func() bool { return strings.Contains(post("ann", "/call", env), "staging") })
	if got := post("guest", "/call", env); got != `refused {"detail":"guests may only look"}` {
		t.Errorf("a guest's call: %s", got)
	}

	for i, want := range []string{" ok false", " refused true"} {
		answer := make(chan string, 1)
		go func() { answer <- post("ann", "/confirm?tool=get-env", "") }()
		testenv.Eventually(t, "the question", func() bool { return strings.Count(p.Output(), "Run get-env of s for ann?") > i })
		if i == 1 { // the same tools, somewhere else
			point("production")
			testenv.Eventually(t, "the reload", func() bool { return strings.Contains(post("ann", "/call", env), "production") })
		}
		fmt.Fprintln(person)
		if got := <-answer; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, line := range []string{`guest tools/call "s__get-env": refused`, `ann tools/call "s__get-env": refused`, `ann tools/call "s__get-env": ok`} {
		testenv.Eventually(t, line, func() bool { return strings.Contains(p.Output(), line) })
	}
}
