package windows_test

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestUnderWine(t *testing.T) {
	m := boot(t)
	check(t, os.Symlink(testenv.Installed(t, "node-windows"), filepath.Join(m.drive, "Program Files", "nodejs")))
	server, err := os.ReadFile("testdata/server.mjs")
	check(t, err)
	// A package as npm installs one, in a folder with an awkward name.
	m.write(t, "R&D (new)/node_modules/args/server.mjs", string(server))
	m.write(t, "R&D (new)/node_modules/.bin/args.cmd", `@"C:\Program Files\nodejs\node.exe" "%~dp0\..\args\server.mjs" %*`+"\r\n")
	m.write(t, "R&D (new)/node_modules/.bin/args", "")
	m.write(t, "R&D (new)/package.json", "{}")
	m.build(t, "gateway")

	t.Run("the unit tests", m.unitTests)
	t.Run("the tour", m.tour)
	t.Run("batch files", m.batchFiles)
	t.Run("the screen", m.screen)
	t.Run("clean-up by job", m.cleanUp)
}

const (
	project = `C:\R&D (new)`
	shim    = project + `\node_modules\.bin\args.cmd`
)

type entry = map[string]any

func (m *machine) unitTests(t *testing.T) {
	packages := slices.DeleteFunc(strings.Fields(m.goTool(t, "list", "./...")), func(pkg string) bool {
		return strings.HasSuffix(pkg, "/internal/apicheck") || strings.HasSuffix(pkg, "/internal/project") // they run the go command
	})
	t.Log(m.goTool(t, append([]string{"test", "-vet=off", "-exec", m.loader}, packages...)...))
	m.goTool(t, "test", "-vet=off", "-exec", m.loader, "-count=50", "./internal/tokenfile") // a race shows in one run of seven
}

func (m *machine) tour(t *testing.T) {
	out, err := m.command(m.build(t, "fullstack"), "-tour").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "The Dark Lighthouse") {
		t.Errorf("%v\n%s", err, out)
	}
}

func (m *machine) gateway(t *testing.T, entries map[string]entry) (*testenv.Server, *exec.Cmd) {
	return m.serve(t, entry{"mcpServers": entries}, "gateway.exe")
}

// serve runs an example. It is in no process group, which would clean up in the job's place.
func (m *machine) serve(t *testing.T, config entry, args ...string) (*testenv.Server, *exec.Cmd) {
	addr := testenv.FreeAddr(t)
	cmd := m.command(append(args, "-addr", addr, "-config", "Z:"+testenv.ConfigFile(t, config))...)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	cmd.Stderr = log
	check(t, cmd.Start())
	t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close() // it may have been killed already
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the log of %s:\n%s", args[0], text)
		}
	})
	s := &testenv.Server{URL: "http://" + addr}
	testenv.Eventually(t, args[0], func() bool {
		resp, err := http.Get(s.URL + "/healthz")
		return err == nil && resp.Body.Close() == nil
	})
	return s, cmd
}

func (m *machine) batchFiles(t *testing.T) {
	usual := []string{"plain", "two words", "http://127.0.0.1/?a=1&b=2", "pkg@^1.2"}
	awkward := append([]string{
		"", "a|b<c>d", "(x)", "a,b;c=d", "100%", "%PATH%", "!PATH!", "%20a%20", `C:\my files\`, `C:\files\`, "é日本",
		`{"a": "b & c"}`, `\"`, `"&echo cut&"`,
	}, usual...)
	entries := map[string]entry{
		"whole":    {"command": shim, "args": awkward},
		"relative": {"command": "node_modules/.bin/args", "cwd": project, "args": usual},
		"on-path":  {"command": "args", "env": entry{"PATH": project + `\node_modules\.bin`}, "args": usual},
		"npx": {
			"command": `C:\Program Files\nodejs\npx.cmd`, "args": append([]string{"--offline", "--no", "--", "args"}, usual[:2]...),
			"cwd": `C:\plain`,
		},
		"broken": {"command": shim, "args": []string{"two\nlines"}},
	}
	check(t, os.CopyFS(filepath.Join(m.drive, "plain"), os.DirFS(filepath.Join(m.drive, "R&D (new)")))) // npx quotes the rest of the way itself
	gateway, _ := m.gateway(t, entries)
	var status struct {
		Servers []struct {
			Name, State, Stderr string
			LastError           string `json:"last_error"`
		}
	}
	testenv.Eventually(t, "the servers", func() bool {
		gateway.GetJSON(t, "/status", &status)
		for _, s := range status.Servers {
			if s.State == "connecting" {
				return false
			}
		}
		return true
	})
	session := gateway.Connect(t, nil)
	want := map[string][]string{"whole": awkward, "relative": usual, "on-path": usual, "npx": usual[:2]}
	if len(status.Servers) != len(entries) {
		t.Fatalf("got the status %+v", status)
	}
	for _, s := range status.Servers {
		if refused := strings.Contains(s.LastError, "argument 1 has a line break"); refused != (s.Name == "broken") || !refused && s.State != "ready" {
			t.Errorf("got the status %+v", s)
		} else if !refused {
			var got []string
			text, _ := testenv.Call(t, session, s.Name+"__args", entry{})
			if err := json.Unmarshal([]byte(text), &got); err != nil || !slices.Equal(got, want[s.Name]) {
				t.Errorf("%s:\n got %q, %v\nwant %q", s.Name, got, err, want[s.Name])
			}
		}
	}
}

func (m *machine) cleanUp(t *testing.T) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer l.Close()
	deadline := time.Now().Add(time.Minute)
	check(t, l.SetDeadline(deadline))
	_, cmd := m.gateway(t, map[string]entry{"stubborn": {"command": shim, "env": entry{"LIFELINE": strconv.Itoa(l.Addr().(*net.TCPAddr).Port)}}})
	var lifelines [2]net.Conn
	for i := range lifelines {
		lifelines[i], err = l.Accept()
		check(t, err)
		defer lifelines[i].Close()
	}
	check(t, cmd.Process.Kill())
	for _, c := range lifelines {
		check(t, c.SetReadDeadline(deadline))
		if _, err := c.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Error("a process outlived the gateway")
		}
	}
}
