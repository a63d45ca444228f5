//go:build unix

package procgroup

import (
	"os"
	"os/exec"
	"syscall"
)

// watchScript kills its own group when the host's end of its stdin closes.
// Unlike Pdeathsig, that reaches grandchildren and works on macOS.
const watchScript = `trap '' TERM INT HUP; read _; kill -s KILL 0`

type group struct {
	leader  *os.Process
	watcher *exec.Cmd
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{leader: cmd.Process}
	w := exec.Command("/bin/sh", "-c", watchScript)
	w.Env = []string{}
	w.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: cmd.Process.Pid}
	// On a system with no shell the group still ends on Stop and on exit.
	if _, err := w.StdinPipe(); err == nil && w.Start() == nil {
		g.watcher = w
	}
	return g, nil
}

// Signalling fails only when the group is gone already.

func (g *group) terminate() { _ = syscall.Kill(-g.leader.Pid, syscall.SIGTERM) }

func (g *group) kill() {
	_ = syscall.Kill(-g.leader.Pid, syscall.SIGKILL)
	_ = g.leader.Kill() // it may have moved to another group
}

func (g *group) release() {
	if g.watcher != nil {
		_ = g.watcher.Wait() // killed with its group
	}
}
