package upstream

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

// stopGrace is waited after EOF, and again after SIGTERM: desktop clients allow the hub about two seconds.
const stopGrace = 700 * time.Millisecond

// inherited is what a child gets of the hub's environment: enough to find
// programs, caches and certificates, and nothing that holds a secret.
var inherited = strings.Fields(`PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR LANG LC_ALL LC_CTYPE
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES
	SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR`)

func openChild(s *session) error {
	cfg := &s.server.cfg
	cmd := exec.Command(lookPath(cfg.Command, cfg.Env["PATH"]), cfg.Args...)
	s.server.output.restart()
	cmd.Dir, cmd.Stderr = cfg.Dir, &s.server.output
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return !slices.Contains(inherited, strings.ToUpper(name))
	})
	for name, value := range cfg.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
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
