//go:build unix

package hub_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

const readOnlyHome = `{"home": {"policy": {"read_only": true}}}`

// A desktop starts fullstack as its clients would: with one address, state folder and config.
type desktop struct {
	t                        *testing.T
	bin, addr, state, config string
}

func newDesktop(t *testing.T, bin string) *desktop {
	return &desktop{t, bin, testenv.FreeAddr(t), t.TempDir(), testenv.ConfigFile(t, none)}
}

func (d *desktop) edit(text string) {
	if err := os.WriteFile(d.config, []byte(text), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desktop) command(env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(d.bin, append([]string{"-stdio", "-addr", d.addr, "-state", d.state, "-config", d.config}, args...)...)
	cmd.Env, cmd.Dir = testenv.Environ(env...), d.t.TempDir()
	return cmd
}

type desktopClient struct {
	*mcp.ClientSession
	*testenv.Process
}

func (d *desktop) start(env ...string) desktopClient {
	d.t.Helper()
	cmd := d.command(env)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	p := testenv.Start(d.t, cmd)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "desktop"}, nil).Connect(d.t.Context(), &mcp.IOTransport{Reader: out, Writer: in}, nil)
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { session.Close() })
	if _, err := session.ListTools(d.t.Context(), nil); err != nil {
		d.t.Fatal(err)
	}
	return desktopClient{session, p}
}

// lamp switches the lamp on, and returns the result or the error as text.
func (c desktopClient) lamp(ctx context.Context) string {
	res, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "turn_on_lamp1"})
	text, _ := json.Marshal(res)
	return fmt.Sprint(string(text), err)
}

// handOver ends the first client's program, and lets next take the address before the relay can.
func (d *desktop) handOver(first, relay desktopClient, next func()) {
	_ = relay.Cmd.Process.Signal(syscall.SIGSTOP)
	defer relay.Cmd.Process.Signal(syscall.SIGCONT) //nolint:errcheck // the test fails if it has gone
	first.Stop(5 * time.Second)
	next()
}

func wantRelay(t *testing.T, cmd *exec.Cmd, differs string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if differs == "" && (err != nil || !strings.Contains(string(out), "relaying")) {
		t.Errorf("%q does not share: %v\n%s", cmd.Args, err, out)
	}
	if differs != "" && (err == nil || !strings.Contains(string(out), differs) || !strings.Contains(string(out), "another address")) {
		t.Errorf("%q should name %s: %v\n%s", cmd.Args, differs, err, out)
	}
}

func TestSharing(t *testing.T) {
	bin := testenv.Build(t, "./examples/fullstack")

	t.Run("only with the same settings", func(t *testing.T) {
		d := newDesktop(t, bin)
		d.start()
		other := testenv.ConfigFile(t, json.RawMessage(readOnlyHome))
		wantRelay(t, d.command(nil, "-config", other), "the config file")
		wantRelay(t, d.command(nil, "-analyzer", "none"), "(-analyzer)")
		wantRelay(t, d.command([]string{"HA_URL=http://" + testenv.FreeAddr(t), "HA_TOKEN=abcd"}), "(HA_TOKEN, HA_URL)")
		wantRelay(t, d.command([]string{"MCPKIT_TOKEN=abcd"}), "(the token)")
		wantRelay(t, d.command([]string{"PATH=/nowhere", "OPENAI_API_KEY=unused"}, "-log-payloads=false"), "")
		d.edit(`{"theme": "dark", "mcpServers": {"new": {"command": "false", "args": ["${ROOT:-.}"]}}}`)
		wantRelay(t, d.command(nil), "")
		wantRelay(t, d.command([]string{"ROOT=docs"}), "(the variables of server new)")
		d.edit(readOnlyHome)
		wantRelay(t, d.command(nil), "(the config's home section)")
	})

	t.Run("by the printed snippet", func(t *testing.T) {
		dir := t.TempDir()
		config := `{"mcpServers": {"a": {"command": "false", "args": ["${A_KEY}"]}, "b": {"command": "false", "args": ["${B_KEY:-none}"]}}}`
		if err := os.WriteFile(filepath.Join(dir, "mcp.json"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		env := []string{"A_KEY=filled", "B_KEY=filled", "MCPKIT_TOKEN=filled", "HA_LIGHTS=desk=light.desk"}
		s := testenv.Serve(t, bin, env, "-dir", dir, "-state", "state", "-config", "mcp.json", "-screen", "screen.png")
		testenv.Eventually(t, "the snippet", func() bool { return strings.Contains(s.Output(), "\n}\n") })
		var snippet struct {
			McpServers map[string]struct {
				Command string
				Args    []string
				Env     map[string]string
			}
		}
		_, text, _ := strings.Cut(s.Output(), "\n{\n")
		if err := json.NewDecoder(strings.NewReader("{" + text)).Decode(&snippet); err != nil {
			t.Fatal(err)
		}
		entry := snippet.McpServers["go-mcpkit"]
		cmd := exec.Command(entry.Command, entry.Args...)
		for name, value := range entry.Env {
			cmd.Env = append(cmd.Env, name+"="+strings.Replace(value, "<your "+name+">", "filled", 1))
		}
		wantRelay(t, cmd, "")
	})

	t.Run("a takeover reads the file again", func(t *testing.T) {
		d := newDesktop(t, bin)
		d.edit(`{"mcpServers": {"removed": {"command": "false"}}}`)
		first, relays := d.start(), []desktopClient{d.start(), d.start()}
		d.edit(readOnlyHome)
		first.Stop(5 * time.Second)
		for _, relay := range relays {
			testenv.Eventually(t, "a home that is read-only", func() bool {
				list, err := relay.ListTools(t.Context(), nil)
				has := func(name string) bool {
					return slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
				}
				return err == nil && has("ha_get") && !has("turn_on_lamp1")
			})
			if strings.Contains(relay.Output(), "server=removed") {
				t.Error("a removed server was started")
			}
		}
	})

	t.Run("a takeover with other settings is refused", func(t *testing.T) {
		d := newDesktop(t, bin)
		first, relay := d.start(), d.start()
		var other desktopClient
		d.handOver(first, relay, func() { other = d.start("HA_LIGHTS=lamp1=light.other") })
		testenv.Eventually(t, "the refusal", func() bool {
			got := relay.lamp(t.Context())
			if strings.Contains(got, "light.other") {
				t.Fatalf("it switched the other instance's lamp: %s", got)
			}
			return strings.Contains(got, "other settings (HA_LIGHTS)")
		})
		other.Stop(5 * time.Second)
		testenv.Eventually(t, "its own lamp", func() bool { return strings.Contains(relay.lamp(t.Context()), "light.living_room") })
	})

	t.Run("another program gets only challenges", func(t *testing.T) {
		d := newDesktop(t, bin)
		first, relay := d.start("MCPKIT_TOKEN=sesame"), d.start("MCPKIT_TOKEN=sesame")
		var asked atomic.Int32
		other := &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if asked.Add(1); r.URL.Path != "/healthz" || strings.Contains(fmt.Sprint(r.Header), "sesame") {
				t.Errorf("it was sent %s with %v", r.URL, r.Header)
			}
		})}
		defer other.Close()
		d.handOver(first, relay, func() {
			l, err := net.Listen("tcp", d.addr)
			if err != nil {
				t.Fatal(err)
			}
			go other.Serve(l) //nolint:errcheck // it ends with Close
		})
		testenv.Eventually(t, "a few attempts", func() bool { return relay.lamp(t.Context()) != "" && asked.Load() >= 3 })
		other.Close()
		testenv.Eventually(t, "the takeover", func() bool { return strings.Contains(relay.lamp(t.Context()), "light.living_room") })
	})
}
