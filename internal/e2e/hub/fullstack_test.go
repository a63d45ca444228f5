//go:build unix

package hub_test

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// redWindow starts an X server with a red window over its middle.
func redWindow(t *testing.T) (display string) {
	display, _ = testenv.Xvfb(t, "800x600")
	cmd := exec.Command(testenv.Program(t, "xterm"), "-bg", "red", "-geometry", "100x35+50+50", "-e", "sleep", "600")
	cmd.Env = testenv.Environ("DISPLAY=" + display)
	testenv.Start(t, cmd)
	return display
}

func showsRedWindow(r result) bool {
	for _, c := range r.Content {
		if img, _, err := image.Decode(bytes.NewReader(c.Data)); err == nil {
			r, g, _, _ := img.At(400, 300).RGBA()
			corner, _, _, _ := img.At(10, 10).RGBA()
			return r > 0xe000 && g < 0x2000 && corner < 0x2000
		}
	}
	return false
}

func TestFullstackWithTheTypeScriptClient(t *testing.T) {
	node, fullstack, display, files := testenv.Program(t, "node"), testenv.Build(t, "./examples/fullstack"), redWindow(t), t.TempDir()
	note := filepath.Join(files, "note.txt")
	if err := os.WriteFile(note, []byte("buy lamp oil"), 0o600); err != nil {
		t.Fatal(err)
	}
	config := testenv.ConfigFile(t, object{"mcpServers": object{
		"everything": object{"command": node, "args": []string{npmBin(t, "mcp-server-everything"), "stdio"}},
		"files":      object{"command": node, "args": []string{npmBin(t, "mcp-server-filesystem"), files}},
	}})
	for _, kind := range clientKinds {
		for _, transport := range []string{"http", "stdio"} {
			t.Run(kind+"/"+transport, func(t *testing.T) {
				addr := testenv.FreeAddr(t)
				args := []string{"-addr", addr, "-state", t.TempDir(), "-config", config, "-vision-interval", "1h", "-analyzer", "none"}
				s := &testenv.Server{URL: "http://" + addr}
				target := object{"command": fullstack, "args": append(args, "-stdio"), "env": object{"DISPLAY": display}}
				if transport == "http" {
					s, target = testenv.Serve(t, fullstack, []string{"DISPLAY=" + display}, args...), object{"url": s.URL + "/mcp"}
				}
				c := newTSClient(t, kind, target)
				testenv.Eventually(t, "the tools of both servers", func() bool {
					tools := c.tools()
					return slices.Contains(tools, "everything__echo") && slices.Contains(tools, "files__read_text_file")
				})
				c.want("everything__get-sum", object{"a": 2, "b": 40}, "42")
				c.want("files__read_text_file", object{"path": note}, "buy lamp oil")

				c.want("turn_on_lamp1", object{"brightness": 180}, "imulated")
				c.want("ha_get", object{"targets": []string{"lamp1"}}, "180")
				c.want("turn_off_lamp1", none, "confirmed")

				c.want("system_launch_program", none, "The Dark Lighthouse")
				c.want("game_select_option", object{"option_index": 2}, "The end")
				c.want("show_node_tree", none, "Dialogue")
				c.want("game_quit", none, "")

				var before, after vision.Status
				s.GetJSON(t, "/proactive_vision/status", &before)
				testenv.Eventually(t, "the window", func() bool { return showsRedWindow(c.want("look_screen", none, "")) })
				s.GetJSON(t, "/proactive_vision/status", &after)
				if !after.NextCheck.After(before.NextCheck) || after.LastReset != "mcp_call_screen_vision" {
					t.Errorf("the look did not delay the check: %+v, then %+v", before, after)
				}
				c.quit()
			})
		}
	}
}

func TestTheDocumentedCurl(t *testing.T) {
	s := testenv.Fullstack(t, []string{"DISPLAY=" + redWindow(t)}, "-vision-interval", "1h")
	out, err := exec.Command(testenv.Program(t, "curl"), "-X", "POST", s.URL+"/call", "-H", "Content-Type: application/json",
		"-d", `{"service_name":"screen_vision","tool_name":"look_screen","message":"测试"}`).Output()
	if err != nil || !bytes.HasPrefix(out, []byte(`{"status":"ok","result":`)) {
		t.Errorf("%v: %.200s", err, out)
	}
	testenv.Eventually(t, "the reset in the log", func() bool { return strings.Contains(s.Output(), "mcp_call_screen_vision") })
}

func TestFullstackNeedsNoSetUp(t *testing.T) {
	// Built in a temporary folder, as by "go run", so the snippet has to name a copy.
	fullstack := testenv.Build(t, "./examples/fullstack")
	s := testenv.Serve(t, fullstack, nil, "-state", t.TempDir())
	session := s.Connect(t, nil)
	if text, res := testenv.Call(t, session, "look_screen", nil); !res.IsError || !strings.Contains(text, "DISPLAY") {
		t.Errorf("without a display: %s", text)
	}
	testenv.Call(t, session, "system_launch_program", nil)
	if err := s.Cmd.Process.Signal(syscall.SIGINT); err != nil || s.Wait() != nil {
		t.Errorf("on SIGINT: %v, %v", err, s.Wait())
	}

	var snippet struct{ McpServers map[string]object }
	_, text, _ := strings.Cut(s.Output(), "\n{\n")
	if err := json.NewDecoder(strings.NewReader("{" + text)).Decode(&snippet); err != nil || os.Remove(fullstack) != nil {
		t.Fatalf("no snippet: %v", err)
	}
	entry := snippet.McpServers["go-mcpkit"]
	entry["env"] = object{"PATH": "/nowhere"}
	c := newTSClient(t, "v1", entry)
	c.want("system_launch_program", none, "The Dark Lighthouse")
	c.quit()
}

func TestStdioCarriesOnlyTheProtocolAndEndsOnEOF(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testenv.Build(t, "./examples/fullstack"), "-stdio", "-addr", testenv.FreeAddr(t), "-state", t.TempDir())
	cmd.Env = testenv.Environ()
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"system_launch_program"}}
`)
	out, err := cmd.Output()
	if err != nil || !bytes.Contains(out, []byte("The Dark Lighthouse")) {
		t.Fatalf("%v: %s", err, out)
	}
	for line := range bytes.Lines(out) {
		if !json.Valid(line) || !bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0"`)) {
			t.Errorf("on stdout: %s", line)
		}
	}
}

func TestTour(t *testing.T) {
	fullstack := testenv.Build(t, "./examples/fullstack")
	tour := func(env []string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), fullstack, append([]string{"-tour"}, args...)...)
		cmd.Env = testenv.Environ(env...)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	const picture = "[stand-in] A picture"
	if out, err := tour(nil); err != nil || strings.Count(out, "   ok\n") != 6 || !strings.Contains(out, picture) {
		t.Errorf("on a bare machine: %v\n%s", err, out)
	}
	if out, err := tour([]string{"DISPLAY=" + redWindow(t)}); err != nil || strings.Contains(out, picture) {
		t.Errorf("with a display: %v\n%s", err, out)
	}
	if out, err := tour(nil, "-game", "false"); err == nil || !strings.Contains(out, "the tour failed at: Game\n") {
		t.Errorf("with a broken game: %v\n%s", err, out)
	}
	if out, err := tour([]string{"HA_TOKEN=x"}); err == nil || !strings.Contains(out, "HA_URL") {
		t.Errorf("with a token and no address: %v\n%s", err, out)
	}
}

func TestDesktopClientsShareOneSystem(t *testing.T) {
	addr := testenv.FreeAddr(t)
	entry := object{
		"command": testenv.Build(t, "./examples/fullstack"), "env": object{"MCPKIT_TOKEN": "shared-by-all-three"},
		"args": []string{"-stdio", "-addr", addr, "-state", t.TempDir()},
	}
	first := newTSClient(t, "v1", entry)
	first.want("system_launch_program", none, "The Dark Lighthouse")
	others := []*tsClient{newTSClient(t, "v1", entry), newTSClient(t, "v2-new", entry)}
	for _, c := range others {
		if r := c.call("system_launch_program", none); !r.IsError || !strings.Contains(r.String(), "already running") {
			t.Fatalf("a second game: %s", r)
		}
	}
	others[0].want("game_select_option", object{"option_index": 0}, "keeper")
	first.want("game_quit", none, "")
	if a, b := first.tools(), others[0].tools(); !slices.Equal(a, b) {
		t.Errorf("the lists differ:\n%v\n%v", a, b)
	}

	// One of the others takes over, and the last relays to that one.
	first.quit()
	others[0].want("turn_on_lamp1", object{"brightness": 77}, "confirmed")
	others[1].want("turn_on_lamp1", object{"brightness": 77}, "already")
	others[0].Stop(time.Second)
	others[1].want("turn_off_lamp1", none, "is off")
	others[1].quit()
}
