// Package programs_test builds and runs a user's programs, in a module of their
// own that gets the library as the README says.
package programs_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

const module = "github.com/gomcpkit/go-mcpkit"

func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, testenv.Environ(env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// publish commits the working tree to a new repository, and returns the
// environment in which the module's path leads there.
func publish(t *testing.T) []string {
	repo := t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + filepath.Join(t.TempDir(), "config"), "GOPRIVATE=" + module}
	for _, args := range [][]string{
		{"config", "--global", "url." + repo + ".insteadOf", "https://" + module},
		{"init", "-q", "-b", "main"},
		{"--work-tree", testenv.Root(), "add", "-A"},
		{"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "Snapshot"},
	} {
		run(t, repo, env, append([]string{"git"}, args...)...)
	}
	return env
}

func TestFromOutside(t *testing.T) {
	env, dir, bin := publish(t), t.TempDir(), t.TempDir()
	env = append(env, "GOBIN="+bin)
	for _, name := range []string{"butler", "errand", "homeserver", "office", "ownloop", "teamhub"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(name)); err != nil {
			t.Fatal(err)
		}
	}
	run(t, dir, env, "go", "mod", "init", "example.com/user")
	run(t, dir, env, "go", "get", module+"@main")
	run(t, dir, env, "go", "mod", "tidy")
	run(t, dir, env, "go", "install", "./...")

	t.Run("a server with only the home", func(t *testing.T) {
		ha := hatest.NewServer(nil)
		defer ha.Close()
		cmd := exec.Command(filepath.Join(bin, "homeserver"))
		cmd.Env = testenv.Environ("HA_URL="+ha.URL, "HA_TOKEN="+ha.Token, "HA_LIGHTS=desk=light.living_room")
		session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		if text, _ := testenv.Call(t, session, "turn_on_desk", nil); ha.State("light.living_room") != "on" {
			t.Errorf("the lamp is still off: %s", text)
		}
	})

	t.Run("a loop over a hub with vision", func(t *testing.T) {
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			answer := `{"action":"call_tool","tool":"look_screen","args":{"message":"What is open?"}}`
			if strings.Contains(string(body), ";base64,") {
				answer = "A bare desktop."
			} else if strings.Contains(string(body), "A bare desktop.") {
				answer = "Nothing is open."
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, answer)
		}))
		defer model.Close()
		display, _ := testenv.Xvfb(t, "800x600")
		run(t, dir, nil, testenv.Program(t, "xsetroot"), "-display", display, "-mod", "16", "16") // no model is asked about a screen of one colour
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "ownloop"))
		cmd.Env = testenv.Environ("DISPLAY="+display, "OPENAI_MODEL=scripted", "OPENAI_BASE_URL="+model.URL)
		cmd.Stdin = strings.NewReader("What is open?\n")
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "put off: mcp_call_screen_vision\nNothing is open.\n") {
			t.Errorf("%v\n%s", err, out)
		}
	})

	t.Run("a hub with users and approvals", func(t *testing.T) { testTeamHub(t, filepath.Join(bin, "teamhub")) })

	t.Run("an assistant in a terminal", func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		cmd := exec.CommandContext(ctx, filepath.Join(bin, "butler"))
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader("/build passed\n/build failed\n")
		cmd.Env = testenv.Environ(testenv.Model(t, testenv.Calling("list_triggers", `{}`))...)
		out, err := cmd.StdoutPipe()
		if err = errors.Join(err, cmd.Start()); err != nil {
			t.Fatal(err)
		}
		said, err := bufio.NewReader(out).ReadString('\n')
		if err = errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil || said != "Done.\n" {
			t.Errorf("it said %q: %v", said, err)
		}
	})

	t.Run("their unit tests", func(t *testing.T) {
		if out := run(t, dir, env, "go", "test", "-v", "./office", "./ownloop"); !strings.Contains(out, "--- PASS") {
			t.Errorf("no test ran:\n%s", out)
		}
	})

	t.Run("go install of fullstack", func(t *testing.T) {
		run(t, t.TempDir(), env, "go", "install", module+"/examples/fullstack@main")
		fullstack, state := filepath.Join(bin, "fullstack"), t.TempDir()
		if out := run(t, t.TempDir(), nil, fullstack, "-tour"); !strings.Contains(out, "The Dark Lighthouse") {
			t.Errorf("the tour did not play the demo game:\n%s", out)
		}
		s := testenv.Serve(t, fullstack, nil, "-state", state)
		for _, page := range []string{"/", "/demo/"} {
			resp, err := http.Get(s.URL + page)
			if err != nil {
				t.Fatal(err)
			}
			if resp.Body.Close(); resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
				t.Errorf("GET %s: %s, %s", page, resp.Status, resp.Header.Get("Content-Type"))
			}
		}
		if found, _ := filepath.Glob(filepath.Join(state, "*", "manifest.json")); len(found) != 1 {
			t.Errorf("the extension was not written out: %v", found)
		}
	})
}
