// Package game runs gametcp against real engines and real processes.
//
// GODOT names the engine to use. Without it the tests use godot3-server and
// godot4.
package game

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"image/png"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// patience bounds waits that only a fault makes long.
const patience = 40 * time.Second

// An engine is a way to run a game: its command lacks only the game's flags.
type engine struct {
	command []string
	env     map[string]string
}

// eachGodot runs f for each engine, with the command for a headless run of a project.
func eachGodot(t *testing.T, project func(*testing.T) string, f func(*testing.T, engine)) {
	programs := []string{os.Getenv("GODOT")}
	if programs[0] == "" {
		programs = []string{testenv.Program(t, "godot3-server"), testenv.Program(t, "godot4")}
	}
	for _, program := range programs {
		out, _ := exec.Command(program, "--version").Output() // Godot 3 exits with 255
		version, _, _ := strings.Cut(strings.TrimSpace(string(out)), ".stable")
		if version == "" {
			t.Fatalf("%s --version printed nothing", program)
		}
		t.Run("godot"+version, func(t *testing.T) {
			t.Parallel()
			headless := "--headless"
			if version[0] == '3' {
				headless = "--no-window"
			}
			f(t, godot(t, program, headless, "--path", project(t)))
		})
	}
}

// godot gives the engine a fresh profile, in which Godot 3 writes no log of its own.
func godot(t *testing.T, command ...string) engine {
	var picture bytes.Buffer
	if err := png.Encode(&picture, testPicture()); err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	return engine{command, map[string]string{
		"XDG_DATA_HOME": home, "XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home,
		"FIXTURE_PNG": base64.StdEncoding.EncodeToString(picture.Bytes()),
	}}
}

// copyOf copies a folder of the repository, since an engine writes to its project.
func copyOf(t *testing.T, elem ...string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), filepath.Join(elem...)))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sampleProject(t *testing.T) string { return copyOf(t, "gametcp", "godot") }

func fixtureProject(t *testing.T) string {
	dir := sampleProject(t)
	writeFiles(t, dir, map[string]string{"main.gd": readFile(t, "testdata/fixture.gd")})
	return dir
}

// A game is a process that the test talks to without gametcp's client, as a
// client written from the protocol's page would.
type game struct {
	*testenv.Process
	t    *testing.T
	addr string
}

func (e engine) cmd(args ...string) *exec.Cmd {
	cmd := exec.Command(e.command[0], append(e.command[1:len(e.command):len(e.command)], args...)...)
	cmd.Env = testenv.Environ()
	for name, value := range e.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// start takes flags, and variables as NAME=value.
func (e engine) start(t *testing.T, settings ...string) *game {
	addr := testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := e.cmd("--port=" + port)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(cmd.Env, "GAMETCP_LOG="+log.Name())
	for _, s := range settings {
		if strings.HasPrefix(s, "-") {
			cmd.Args = append(cmd.Args, s)
		} else {
			cmd.Env = append(cmd.Env, s)
		}
	}
	t.Cleanup(func() {
		if out, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the game's log:\n%.3000s", out)
		}
	})
	return &game{testenv.Start(t, cmd), t, addr}
}

func (g *game) wantExit() {
	g.t.Helper()
	select {
	case <-g.Done():
		if err := g.Wait(); err != nil {
			g.t.Errorf("the game exited with %v", err)
		}
	case <-time.After(patience):
		g.t.Error("the game did not exit")
	}
}

type conn struct {
	*net.TCPConn
	t *testing.T
	r *bufio.Reader
}

func (g *game) dial() *conn {
	g.t.Helper()
	var c net.Conn
	testenv.Eventually(g.t, "the game's port", func() bool {
		select {
		case <-g.Done():
			g.t.Fatalf("the game exited: %v", g.Wait())
		default:
		}
		c, _ = net.Dial("tcp", g.addr)
		return c != nil
	})
	g.t.Cleanup(func() { c.Close() })
	_ = c.SetDeadline(time.Now().Add(2 * patience))
	return &conn{c.(*net.TCPConn), g.t, bufio.NewReader(c)}
}

// redial returns a client once the game has noticed that the last one left.
func (g *game) redial() (c *conn, reply string) {
	g.t.Helper()
	testenv.Eventually(g.t, "the game to take a new client", func() bool {
		c = g.dial()
		_, _ = c.Write(frame("echo again"))
		var err error
		reply, err = c.next()
		return err == nil
	})
	return c, reply
}

func frame(text string) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(text))), text...)
}

func (c *conn) write(b []byte) {
	c.t.Helper()
	if _, err := c.Write(b); err != nil {
		c.t.Fatal(err)
	}
}

func (c *conn) next() (string, error) {
	size, err := binary.ReadUvarint(c.r)
	if err != nil {
		return "", err
	}
	b := make([]byte, size)
	_, err = io.ReadFull(c.r, b)
	return string(b), err
}

func (c *conn) read() string {
	c.t.Helper()
	reply, err := c.next()
	if err != nil {
		c.t.Fatalf("reading a reply: %v", err)
	}
	return reply
}

func (c *conn) ask(command string) string {
	c.t.Helper()
	c.write(frame(command))
	return c.read()
}

func (c *conn) want(command, reply string) {
	c.t.Helper()
	if got := c.ask(command); got != reply {
		c.t.Errorf("%.80s: got %.300q, want %.300q", command, got, reply)
	}
}

func (c *conn) wantClosed() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.r); len(rest) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Errorf("got %.200q, %v; want the connection closed", rest, err)
	}
}

func wantContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%.2000s", part, got)
		}
	}
}
