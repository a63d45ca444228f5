//go:build unix

package procgroup_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

// stubborn ignores SIGTERM, and so does the grandchild that shares its stdout.
const stubborn = `trap '' TERM; sleep 60 & echo ready; wait`

func TestMain(m *testing.M) {
	if os.Getenv("PROCGROUP_HOST") != "" {
		cmd := exec.Command("sh", "-c", stubborn)
		cmd.Stdout = os.Stdout
		p, err := procgroup.Start(cmd)
		if err != nil {
			panic(err)
		}
		fmt.Println("started")
		_ = p.Wait()
		return
	}
	os.Exit(m.Run())
}

// start runs cmd through run, reads that many lines of its output, and returns
// a check that every process holding its stdout has ended.
func start(t *testing.T, cmd *exec.Cmd, lines int, run func() error) (allEnded func()) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	if err := errors.Join(run(), w.Close(), r.SetReadDeadline(time.Now().Add(20*time.Second))); err != nil {
		t.Fatal(err)
	}
	out := bufio.NewReader(r)
	for range lines {
		if _, err := out.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	return func() {
		t.Helper()
		if _, err := io.ReadAll(out); err != nil {
			t.Fatalf("a descendant is still running: %v", err)
		}
	}
}

func TestStopEndsAGroupThatIgnoresSIGTERM(t *testing.T) {
	var p *procgroup.Process
	cmd := exec.Command("sh", "-c", stubborn)
	allEnded := start(t, cmd, 1, func() (err error) { p, err = procgroup.Start(cmd); return err })
	p.Stop(10 * time.Millisecond)
	allEnded()
}

func TestExitEndsTheGroupAndKeepsTheStatus(t *testing.T) {
	var p *procgroup.Process
	cmd := exec.Command("sh", "-c", `sleep 60 & echo ready; exit 3`)
	allEnded := start(t, cmd, 1, func() (err error) { p, err = procgroup.Start(cmd); return err })
	if exit, ok := errors.AsType[*exec.ExitError](p.Wait()); !ok || exit.ExitCode() != 3 {
		t.Errorf("Wait = %v, want exit status 3", p.Wait())
	}
	allEnded()
}

func TestGroupEndsWithAKilledHost(t *testing.T) {
	host := exec.Command(os.Args[0])
	host.Env = append(os.Environ(), "PROCGROUP_HOST=1")
	allEnded := start(t, host, 2, host.Start)
	if err := host.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = host.Wait()
	allEnded()
}
