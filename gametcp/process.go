package gametcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

const (
	tickInterval = time.Second // of progress reports and checks of the log's size
	dialInterval = 20 * time.Millisecond
	stopGrace    = time.Second // between SIGTERM and SIGKILL
)

// withheld are the hub's own tokens, with which a game could call every tool or pose as a browser.
var withheld = []string{"MCPKIT_TOKEN", "MCPKIT_BRIDGE_TOKEN"}

// An ExitError tells how a launched game ended.
type ExitError struct {
	Code   int    // the exit code, or -1 after a signal
	Status string // such as "exit status 2" or "signal: segmentation fault"
	Killed bool   // the launcher ended it, because it did not exit by itself
	Output string // the last 8 KiB of its stdout and stderr, and of a failed launch the first, without secrets
}

func (e *ExitError) Error() string {
	if e.Killed {
		return withOutput("the game did not exit by itself and was stopped", e.Output)
	}
	return withOutput("the game exited ("+e.Status+")", e.Output)
}

func (e *ExitError) clean() bool { return e.Code == 0 && !e.Killed }

// A process is a build or a game, with its output.
type process struct {
	*procgroup.Process
	cmd      *exec.Cmd
	log      *logFile
	userData string // a folder to remove, or empty
}

// userDataVariables name the folders in which games keep saves and settings.
func userDataVariables() []string {
	switch runtime.GOOS {
	case "windows":
		return []string{"APPDATA", "LOCALAPPDATA"}
	case "darwin":
		return []string{"HOME"}
	}
	return []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME"}
}

// startGame builds and imports the game as need be, and starts it.
func startGame(ctx context.Context, o *LauncherOptions, port int, token string, progress func(string)) (p *process, err error) {
	if len(o.Build) > 0 {
		if err := prepare(ctx, o, o.Build, "build", progress); err != nil {
			return nil, err
		}
	}
	argv := o.Command
	if godot := findGodot(o); godot != nil {
		argv = godot.command()
		if importer := godot.importCommand(); importer != nil {
			// What it leaves counts, not its status.
			if err := prepare(ctx, o, importer, "import", progress); err != nil && (ctx.Err() != nil || godot.importCommand() != nil) {
				return nil, err
			}
		}
	}
	// An empty token is set too: the game must not inherit one that the client lacks.
	env, userData := []string{envToken + "=" + token}, ""
	if o.FreshUserData {
		if userData, err = os.MkdirTemp("", "gametcp-user-"); err != nil {
			return nil, fmt.Errorf("fresh_user_data: %w", err)
		}
		for _, name := range userDataVariables() {
			env = append(env, name+"="+userData)
		}
	}
	p, err = startProcess(o, argv, o.LogPath, strconv.Itoa(port), env...)
	if err != nil {
		_ = os.RemoveAll(userData) // it is empty
		return nil, fmt.Errorf("the game did not start: %w", err)
	}
	p.userData = userData
	return p, nil
}

// startProcess starts argv. With a port it is the game, which gets env too.
func startProcess(o *LauncherOptions, argv []string, logPath, port string, env ...string) (*process, error) {
	if o.Dir != "" {
		if _, err := os.Stat(o.Dir); err != nil { // exec would blame the program
			return nil, fmt.Errorf("dir: %w", err)
		}
	}
	log, err := openLog(logPath)
	if err != nil {
		return nil, fmt.Errorf("opening the log: %w", err)
	}
	fill := strings.NewReplacer(portPlaceholder, port).Replace
	cmd := exec.Command(argv[0])
	for _, arg := range argv[1:] {
		cmd.Args = append(cmd.Args, fill(arg))
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = o.Dir, log.File, log.File
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(withheld, strings.ToUpper(name))
	})
	for name, value := range o.Env {
		cmd.Env = append(cmd.Env, name+"="+fill(value))
	}
	if port != "" {
		cmd.Env = append(append(cmd.Env, env...), envLog+"="+log.path)
	}
	log.redactor = redact.New(redact.Environ(slices.Concat(os.Environ(), cmd.Env))...)
	p, err := procgroup.Start(cmd)
	if err != nil {
		log.close()
		return nil, err
	}
	return &process{Process: p, cmd: cmd, log: log}, nil
}

// finish stops the process if it still runs, and reports how it ended.
// With head, the output has its start too.
func (p *process) finish(head bool) *ExitError {
	killed := !chans.IsClosed(p.Done())
	p.Stop(stopGrace)
	defer p.log.close()
	_ = os.RemoveAll(p.userData) // what is left is among the system's temporary files
	state := p.cmd.ProcessState
	return &ExitError{Code: state.ExitCode(), Status: state.String(), Killed: killed, Output: p.log.excerpt(head)}
}

// report sends progress that ends with the last line of output.
func (p *process) report(progress func(string), doing string, since time.Time) {
	message := fmt.Sprintf("%s (%v)", doing, time.Since(since).Round(time.Second))
	if out := p.log.excerpt(false); out != "" {
		message += fmt.Sprintf(": %.200s", out[strings.LastIndexAny(out, "\r\n")+1:])
	}
	progress(message)
	_ = p.log.keepUp() // a failure is logged once the game is up
}

// prepare runs the "build" or the "import" to its end.
func prepare(ctx context.Context, o *LauncherOptions, argv []string, job string, progress func(string)) error {
	p, err := startProcess(o, argv, "", "")
	if err != nil {
		return fmt.Errorf("the %s did not start: %w", job, err)
	}
	defer p.log.close()
	defer p.Stop(stopGrace)
	ctx, cancel := context.WithTimeoutCause(ctx, o.BuildTimeout, fmt.Errorf("it took more than %v (build_timeout)", o.BuildTimeout))
	defer cancel()
	for start := time.Now(); ; {
		p.report(progress, strings.ToUpper(job[:1])+job[1:]+"ing", start)
		select {
		case <-time.After(tickInterval):
		case <-ctx.Done():
			return fmt.Errorf("the %s was stopped: %w%s", job, context.Cause(ctx), withOutput("", p.log.excerpt(true)))
		case <-p.Done():
			if err := p.Wait(); err != nil {
				// A compiler's first errors matter as much as its last.
				return errors.New(withOutput("the "+job+" failed ("+err.Error()+")", p.log.excerpt(true)))
			}
			return nil
		}
	}
}

// connect dials until the game listens. The first connection is the one that
// is kept: a game may take a probe that hangs up for its client leaving.
func (p *process) connect(ctx context.Context, addr string, timeout time.Duration, progress func(string)) (net.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it did not listen on %s within %v (start_timeout); check that it reads the port from its arguments", addr, timeout))
	defer cancel()
	tick := time.NewTicker(tickInterval)
	defer tick.Stop()
	for start := time.Now(); ; {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr); err == nil {
			return conn, nil
		}
		select {
		case <-time.After(dialInterval):
		case <-tick.C:
			p.report(progress, "Waiting for the game to listen", start)
		case <-ctx.Done():
			return nil, fmt.Errorf("the game was stopped: %w%s", context.Cause(ctx), withOutput("", p.log.excerpt(true)))
		case <-p.Done():
			return nil, errDisconnected
		}
	}
}
