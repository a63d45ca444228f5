// Package home tests the homeassistant package against a real Home Assistant,
// and holds hatest to the same contract.
package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

const isolatedVar = "MCPKIT_E2E_ISOLATED"

// TestMain runs the tests again in a network namespace with loopback alone,
// because Home Assistant probes whatever network it finds.
func TestMain(m *testing.M) {
	unshare := []string{"--net"}
	if os.Geteuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	if os.Getenv(isolatedVar) != "" || exec.Command("unshare", append(unshare, "true")...).Run() != nil {
		os.Exit(m.Run())
	}
	// Inside, building the examples could download nothing.
	fetch := exec.Command("go", "list", "-deps", "-e", "./examples/...")
	fetch.Dir, fetch.Stderr = testenv.Root(), os.Stderr
	err := fetch.Run()
	if err == nil {
		script := `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`
		cmd := exec.Command("unshare", append(append(unshare, "sh", "-c", script, "sh"), os.Args...)...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVar+"=1"), os.Stdout, os.Stderr
		var p *procgroup.Process
		if p, err = procgroup.Start(cmd); err == nil {
			err = p.Wait()
		}
	}
	if _, failed := errors.AsType[*exec.ExitError](err); err != nil {
		if !failed {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(1)
	}
}

// A realHome is a Home Assistant process with the demo devices.
type realHome struct {
	t       *testing.T // that it lives as long as
	URL     string
	tokens  struct{ Admin, User, Guest string }
	dir     string
	port    string
	process *testenv.Process
}

func startReal(t *testing.T) *realHome {
	t.Helper()
	if os.Getenv(isolatedVar) == "" {
		testenv.Missing(t, "a network namespace (unshare --net)")
	}
	addr := testenv.FreeAddr(t)
	h := &realHome{t: t, URL: "http://" + addr, dir: t.TempDir()}
	_, h.port, _ = net.SplitHostPort(addr)
	h.start(t)
	data, err := os.ReadFile(filepath.Join(h.dir, "tokens.json"))
	check(t, err)
	check(t, json.Unmarshal(data, &h.tokens))
	return h
}

func (h *realHome) start(t *testing.T) {
	t.Helper()
	testenv.Installed(t, "home", ".packages")
	cmd := exec.Command(testenv.Installed(t, "home", "bin", "python"), "testdata/launch.py", h.dir, h.port)
	cmd.Env = testenv.Environ()
	h.process = testenv.Start(h.t, cmd)
	// The first start compiles a great deal of Python.
	for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(h.process.Output(), "serving\n"); {
		select {
		case <-h.process.Done():
			t.Fatalf("Home Assistant exited: %v", h.process.Wait())
		case <-time.After(50 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			t.Fatal("Home Assistant did not start")
		}
	}
}

func (h *realHome) stop() { h.process.Stop(30 * time.Second) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
