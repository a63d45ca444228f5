package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

// A Process is a program that ends with its test.
type Process struct {
	*procgroup.Process
	Cmd *exec.Cmd

	mu  sync.Mutex
	out bytes.Buffer
}

// Start runs cmd and collects the output streams that the caller has not set.
// They are printed if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd}
	if cmd.Stdout == nil {
		cmd.Stdout = p
	}
	if cmd.Stderr == nil {
		cmd.Stderr = p
	}
	var err error
	if p.Process, err = procgroup.Start(cmd); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Stop(10 * time.Second)
		if t.Failed() {
			t.Logf("output of %s:\n%s", filepath.Base(cmd.Path), p.Output())
		}
	})
	return p
}

func (p *Process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.Write(b)
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.String()
}

// Environ returns the environment plus extra, without the variables that would
// point an example at the developer's own home, model or screen.
func Environ(extra ...string) []string {
	private := []string{"HA_", "SUPERVISOR_", "OPENAI_", "ANTHROPIC_", "MCPKIT_MODEL=", "MCPKIT_TOKEN=", "MCPKIT_BRIDGE_TOKEN=", "DISPLAY=", "WAYLAND_DISPLAY=", "XDG_SESSION_TYPE="}
	return append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return slices.ContainsFunc(private, func(p string) bool { return strings.HasPrefix(v, p) })
	}), extra...)
}

// Xvfb starts an X server of the given size, such as "1920x1080", and returns
// its DISPLAY value.
func Xvfb(t testing.TB, size string) (display string, server *Process) {
	t.Helper()
	cmd := exec.Command(Program(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", size+"x24")
	number := new(Process)
	cmd.Stdout = number
	server = Start(t, cmd)
	Eventually(t, "Xvfb", func() bool { return strings.HasSuffix(number.Output(), "\n") })
	return ":" + strings.TrimSpace(number.Output()), server
}
