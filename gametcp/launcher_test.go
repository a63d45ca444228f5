package gametcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
)

func play(t *testing.T, l *Launcher, command string) string {
	t.Helper()
	reply, err := l.Send(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Text
}

func failure(t *testing.T, l *Launcher, command string) error {
	_, err := l.Send(t.Context(), command)
	return err
}

func exitOf(t *testing.T, err error) *ExitError {
	t.Helper()
	exit, ok := errors.AsType[*ExitError](err)
	if !ok {
		t.Fatalf("got %v, want an ExitError", err)
	}
	return exit
}

func wantHealth(t *testing.T, l *Launcher, want string) {
	t.Helper()
	summary, fault := l.Health()
	wantContains(t, fmt.Sprint(summary, fault), want)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLaunch(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	log := filepath.Join(dir, "logs", "game.log")
	exits := make(chan *ExitError, 2)
	l := launcherOf(t, LauncherOptions{
		Build: childCommand("succeed"), Dir: dir, LogPath: log, RandomToken: true,
		OnExit: func(e *ExitError) { exits <- e },
	})
	wantError(t, failure(t, l, "where"), ErrNotRunning)
	wantError(t, failure(t, l, CommandQuit), ErrNotRunning)

	a := async(func() (*Reply, error) { return l.Launch(t.Context()) })
	b := async(func() (*Reply, error) { return l.Launch(t.Context()) })
	first, second := <-a, <-b
	if first.err != nil {
		first, second = second, first
	}
	wantError(t, second.err, ErrAlreadyRunning)
	wantHealth(t, l, "running<nil>")
	if got := play(t, l, "where"); got != dir+" true 26" {
		t.Errorf("the folder, whether Env arrived, and the token's length: %s", got)
	}
	play(t, l, CommandQuit)
	wantError(t, failure(t, l, "where"), ErrNotRunning)
	wantHealth(t, l, "ended<nil>")

	again := play(t, l, CommandLaunch)
	if err := l.Close(); err != nil {
		t.Error(err)
	}
	for range 2 {
		if e := <-exits; e.Code != 0 || e.Killed {
			t.Errorf("exit: %+v", e)
		}
	}
	wantContains(t, readFile(t, log+".1"), first.reply.Text)
	if got := readFile(t, log); got != again+"\n" {
		t.Errorf("the log has %q, want %q", got, again)
	}
	wantError(t, failure(t, l, CommandLaunch), errClosed)
}

func TestLaunchFailures(t *testing.T) {
	t.Parallel()
	const soon = 50 * time.Millisecond
	for name, tc := range map[string]struct {
		opts LauncherOptions
		want []string
	}{
		"build":         {LauncherOptions{Build: childCommand("fail")}, []string{"the build failed (exit status 3)", "the first error", "\n…\na warning\n", "the last error"}},
		"slow build":    {LauncherOptions{Build: childCommand("stall"), BuildTimeout: soon}, []string{"build_timeout"}},
		"no compiler":   {LauncherOptions{Build: []string{"./no-such-compiler"}}, []string{"the build did not start", "no-such-compiler"}},
		"no game":       {LauncherOptions{Command: []string{"./no-such-game"}}, []string{"the game did not start", "no-such-game"}},
		"no folder":     {LauncherOptions{Dir: "no-such-folder"}, []string{"dir: ", "no-such-folder"}},
		"early exit":    {LauncherOptions{Command: childCommand("fail")}, []string{"the game exited (exit status 3)", "the last error"}},
		"never listens": {LauncherOptions{Command: childCommand("stall"), StartTimeout: soon}, []string{"did not listen", "start_timeout"}},
		"cannot list":   {LauncherOptions{Command: childCommand("plain"), Discover: true, CommandTimeout: soon}, []string{"turn discover off"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := launcherOf(t, tc.opts)
			for range 2 { // a failure leaves nothing in the way
				err := failure(t, l, CommandLaunch)
				if wantError(t, err, nil, tc.want...); len(err.Error()) > 3*maxOutputBytes {
					t.Errorf("an error of %d bytes", len(err.Error()))
				}
			}
			if summary, fault := l.Health(); fault == nil || !strings.Contains(fault.Error(), tc.want[0]) {
				t.Errorf("its health is %q, %v", summary, fault)
			}
			wantError(t, failure(t, l, "where"), ErrNotRunning)
		})
	}
}

func TestLaunchIsInterrupted(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"context", "quit", "close"} {
		l := launcherOf(t, LauncherOptions{Build: childCommand("stall")})
		ctx, cancel := context.WithCancel(t.Context())
		building := make(chan string, 100)
		launch := async(func() (*Reply, error) { return l.do(ctx, CommandLaunch, func(s string) { building <- s }) })
		<-building
		wantError(t, failure(t, l, "where"), ErrBusy, "starting")
		switch by {
		case "context":
			cancel()
		case "quit":
			wantContains(t, play(t, l, CommandQuit), "cancelled")
		case "close":
			l.Close()
		}
		wantError(t, launch.err(), nil, "the build was stopped")
		cancel()
	}
}

func TestCrash(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{})
	play(t, l, CommandLaunch)
	for _, kind := range []error{ErrOutcomeUnknown, ErrNotRunning} {
		err := failure(t, l, "crash")
		if wantError(t, err, kind, "exit status 7", "out of luck"); exitOf(t, err).Code != 7 {
			t.Errorf("got %+v", exitOf(t, err))
		}
	}
	wantContains(t, play(t, l, CommandLaunch), "ready")
}

func TestQuitKillsAFrozenGame(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{QuitTimeout: 50 * time.Millisecond})
	play(t, l, CommandLaunch)
	play(t, l, "freeze")
	if err := failure(t, l, CommandQuit); !exitOf(t, err).Killed {
		t.Errorf("got %v", err)
	}
}

func TestRelaunchWaitsForTheOldProcess(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{})
	play(t, l, CommandLaunch)
	old := l.session
	play(t, l, "dawdle")
	<-old.client.Done()
	play(t, l, CommandLaunch)
	if !chans.IsClosed(old.done) || old.exit.Killed {
		t.Errorf("the old game: %+v", old.exit)
	}
}

func TestPlainGame(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{Command: childCommand("plain")})
	for _, command := range []string{CommandLaunch, "game_select_option 1", CommandNodeTree} {
		if got := play(t, l, command); got != "did "+command {
			t.Errorf("%s: got %q", command, got)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if reply, err := l.Send(ctx, "unknown"); err == nil {
		t.Errorf("got %+v", reply)
	}
	if got := play(t, l, CommandQuit); got != "bye" {
		t.Errorf("got %q", got)
	}
}

func TestAttachFailures(t *testing.T) {
	t.Parallel()
	h := NewHandler(&HandlerOptions{Token: "right"})
	defer h.Close()
	addr, err := h.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	attach := func(token string) error {
		return failure(t, launcherOf(t, LauncherOptions{Attach: addr.String(), Token: token}), CommandLaunch)
	}
	wantError(t, attach(""), nil, "wants a token")
	wantError(t, attach("wrong"), nil, "refused the token")
	if err := attach("right"); err != nil {
		t.Fatal(err)
	}
	wantError(t, attach("right"), nil, "another client")
}

func TestLogIsBounded(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "game.log")
	for _, path := range []string{path, ""} {
		f, err := openLog(path)
		if err != nil {
			t.Fatal(err)
		}
		f.limit = 8
		_, _ = f.WriteString("old text, the end")
		if err := f.keepUp(); err != nil {
			t.Error(err)
		}
		_, _ = f.WriteString("new")
		if got := readFile(t, f.path); got != "new" {
			t.Errorf("got %q", got)
		}
		f.close()
		if _, err := os.Stat(f.Name()); err == nil {
			t.Errorf("%s is left", f.Name())
		}
	}
	if old, now := readFile(t, path+".1"), readFile(t, path); old != " the end" || now != "new" {
		t.Errorf("kept %q and %q", old, now)
	}
}

func TestAGameEndsByItself(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{})
	for command, want := range map[string]string{
		"leave":      "The game exited with status 0 before it replied.\nThe game ended.",
		"farewell 0": "Saved.\nThe game ended.",
	} {
		play(t, l, CommandLaunch)
		if got := play(t, l, command); got != want {
			t.Errorf("%s: got %q", command, got)
		}
		if err := failure(t, l, "where"); !errors.Is(err, ErrNotRunning) || errors.Is(err, ErrOutcomeUnknown) {
			t.Errorf("after %s: %v", command, err)
		}
	}
	play(t, l, CommandLaunch)
	if reply, err := l.Send(t.Context(), "farewell 4"); exitOf(t, err).Code != 4 || !strings.HasPrefix(reply.Text, "Saved.") {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestFreshUserData(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{FreshUserData: true})
	for range 2 {
		play(t, l, CommandLaunch)
		dir := play(t, l, "user_data")
		if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 || dir == os.Getenv(userDataVariables()[0]) {
			t.Fatalf("%q has %v, %v", dir, entries, err)
		}
		if err := os.WriteFile(filepath.Join(dir, "save"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		play(t, l, CommandQuit)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s is left", dir)
		}
	}
}
