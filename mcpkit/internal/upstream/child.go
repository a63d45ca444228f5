package upstream

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

// stopGrace is waited after EOF, and again after SIGTERM: desktop clients allow the hub about two seconds.
const stopGrace = 700 * time.Millisecond

func openChild(s *session) error {
	cfg := &s.server.cfg
	if info, err := os.Stat(cfg.Dir); cfg.Dir != "" && (err != nil || !info.IsDir()) { // exec would blame the program
		return fmt.Errorf("its working folder %s is missing, or is no folder", cfg.Dir)
	}
	cmd := exec.Command(lookPath(cfg.Command, cfg.Env["PATH"]), cfg.Args...)
	s.server.output.restart()
	cmd.Dir, cmd.Stderr = cfg.Dir, &s.server.output
	var stripped []string
	if cmd.Env, stripped = childEnv(cfg.Env); stripped != nil {
		s.server.notes.add("it gets " + strings.Join(stripped, ", ") + ` without the user and password: to pass those on, set the variable in its "env"`)
	}
	// Not StdoutPipe, which Wait closes before the last response has been read.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childOut.Close()
	cmd.Stdout = childOut
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return errors.Join(err, stdout.Close())
	}
	child, err := procgroup.Start(cmd)
	if err != nil {
		return errors.Join(err, stdout.Close())
	}
	exited := func() bool {
		select {
		case <-child.Done():
			return true
		case <-time.After(stopGrace):
			return false
		}
	}
	stop := func() {
		_ = stdin.Close()
		if !exited() {
			child.Stop(stopGrace)
		}
		_ = stdout.Close()
	}
	why := func() error {
		if !exited() {
			return errors.New("the server closed its end of the connection")
		}
		return fmt.Errorf("the server exited: %s", cmd.ProcessState)
	}
	startLines(s, stdout, stdin, stop, why)
	s.tasks.Go(func() { // a process that left the group may still hold stdout open
		<-child.Done()
		if sleep(s.ctx, stopGrace) {
			s.lose(why())
		}
	})
	return nil
}

// lookPath searches the server's own PATH, which exec.Command would not.
func lookPath(command, path string) string {
	if filepath.Base(command) == command {
		for _, dir := range filepath.SplitList(path) {
			if found, err := exec.LookPath(filepath.Join(dir, command)); err == nil && filepath.IsAbs(found) {
				return found
			}
		}
	}
	return command
}
