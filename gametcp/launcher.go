package gametcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
)

// ErrAlreadyRunning is the error of a launch while the game is starting or running.
var ErrAlreadyRunning = errors.New("the game is already running")

var errClosed = errors.New("the launcher is closed")

// A Launcher is the agent's side: it builds and starts a game, or attaches to
// one, sends it commands, and offers all that as MCP tools. It runs one game at
// a time, and is safe for concurrent use.
type Launcher struct {
	opts     LauncherOptions
	tools    toolTable
	recorder recorder
	wg       sync.WaitGroup

	mu        sync.Mutex
	session   *session // the latest
	abandoned error    // why the latest was given up, which says more than how it then exits
	late      []*Reply
	closed    bool
}

// NewLauncher checks the options. It starts nothing.
func NewLauncher(opts *LauncherOptions) (*Launcher, error) {
	o, err := cmp.Or(opts, new(LauncherOptions)).resolved()
	if err != nil {
		return nil, wrap("NewLauncher", err)
	}
	l := &Launcher{opts: o, recorder: recorder{path: o.TranscriptPath, log: o.Logger}}
	l.tools.launcher = l
	return l, nil
}

// Launch builds and starts the game, or attaches to it, and returns its reply
// to system_launch_program. If an earlier game is on its way out, it waits for
// that first. ctx bounds the launch, not the game's life.
//
// A failed build's error has the compiler's output, and that of a game that
// exited is an [*ExitError].
func (l *Launcher) Launch(ctx context.Context) (*Reply, error) {
	reply, err := l.do(ctx, CommandLaunch, nil)
	return reply, wrap("Launch", err)
}

// Send is [Client.Send] for the running game. If that has exited, the error is
// also an [*ExitError]; but a game that exits with status 0 during the command,
// as by its own Quit button, gives a reply that says so. system_launch_program
// and game_quit do what Launch and Quit do, so that a list of commands is a
// whole play-through.
func (l *Launcher) Send(ctx context.Context, command string) (*Reply, error) {
	reply, err := l.do(ctx, command, nil)
	return reply, wrap("Send", err)
}

// Quit sends game_quit, ahead of any command that is waiting, and returns when
// the game has exited. One that takes longer than QuitTimeout is killed. After
// that, or a status other than 0, there is an [*ExitError], beside the reply
// if there was one. During a launch, Quit cancels it.
func (l *Launcher) Quit(ctx context.Context) (*Reply, error) {
	reply, err := l.do(ctx, CommandQuit, nil)
	return reply, wrap("Quit", err)
}

// Late is [Client.Late], for this launch and earlier ones. The tools report
// late replies by themselves.
func (l *Launcher) Late() []*Reply {
	l.collectLate()
	l.mu.Lock()
	defer l.mu.Unlock()
	late := l.late
	l.late = nil
	return late
}

// Close quits a game that the launcher started, and disconnects from one that
// it attached to.
func (l *Launcher) Close() error {
	l.mu.Lock()
	s := l.session
	l.closed = true
	l.mu.Unlock()
	if s != nil {
		if l.opts.Attach == "" {
			_, _ = s.quit() // OnExit and the log tell how it went
		}
		s.cancel(errClosed)
	}
	l.wg.Wait()
	return l.recorder.close()
}

func (l *Launcher) do(ctx context.Context, command string, progress func(string)) (reply *Reply, err error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("not sent: %w", err)
	}
	l.mu.Lock()
	s := l.session
	l.mu.Unlock()
	switch command = strings.TrimSpace(command); {
	case command == CommandLaunch:
		reply, err = l.launch(ctx, progress)
	case s == nil || chans.IsClosed(s.ready) && s.err != nil:
		err = ErrNotRunning
	case command == CommandQuit:
		reply, err = l.quit(ctx, s)
	case !chans.IsClosed(s.ready):
		err = fmt.Errorf("%w starting, so this command was not sent", ErrBusy)
	default:
		reply, err = s.send(ctx, command)
	}
	l.collectLate()
	l.adopt(reply)
	l.recorder.record(command, reply, err)
	return reply, err
}

// quit lets the caller leave before the game has.
func (l *Launcher) quit(ctx context.Context, s *session) (*Reply, error) {
	var reply *Reply
	result := make(chan error, 1)
	go func() {
		var err error
		reply, err = s.quit()
		result <- err
	}()
	select {
	case err := <-result:
		return reply, err
	case <-ctx.Done():
		return nil, unanswered(CommandQuit, ctx.Err())
	}
}

func (l *Launcher) launch(ctx context.Context, progress func(string)) (*Reply, error) {
	if progress == nil {
		progress = func(message string) { l.opts.Logger.Info("launching the game", "progress", message) }
	}
	s, err := l.begin(ctx, progress)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.ready:
	case <-ctx.Done():
		s.cancel(ctx.Err())
		<-s.done
		return nil, cmp.Or(s.err, ctx.Err())
	}
	if s.err != nil {
		<-s.done
		return nil, l.explain(s.err)
	}
	var list *Reply
	if l.opts.Discover {
		if list, err = s.send(ctx, commandList); err != nil {
			err = fmt.Errorf("asking the game for its commands (turn discover off if it cannot list them): %w", err)
			return nil, l.abandon(s, l.explain(err)) // it may never answer anything again
		}
	}
	reply, err := s.send(ctx, CommandLaunch)
	if err == nil && list != nil {
		reply.catalog = cmp.Or(reply.catalog, list.catalog, "none")
	} else {
		l.adopt(list)
	}
	if err == nil && reply.Text == replyRefused {
		return nil, l.abandon(s, errors.New("the game wants a token: set token"))
	}
	return reply, l.explain(err)
}

// abandon ends a game whose launch has failed after it connected.
func (l *Launcher) abandon(s *session, why error) error {
	l.mu.Lock()
	l.abandoned = why
	l.mu.Unlock()
	s.cancel(nil)
	<-s.done
	return why
}

func (l *Launcher) explain(err error) error {
	if l.opts.Attach != "" && errors.Is(err, errDisconnected) {
		return fmt.Errorf("%w; the game may have another client, or want a token", err)
	}
	return err
}

// begin starts a session once the one before it is done.
func (l *Launcher) begin(ctx context.Context, progress func(string)) (*session, error) {
	l.mu.Lock()
	old := l.session
	l.mu.Unlock()
	if old != nil && old.ending() {
		select {
		case <-old.done:
			l.collectLate()
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the previous game to exit: %w", ctx.Err())
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	if l.session != nil && !chans.IsClosed(l.session.done) {
		return nil, fmt.Errorf("%w: end it with %s first", ErrAlreadyRunning, CommandQuit)
	}
	life, cancel := context.WithCancelCause(context.Background())
	s := &session{opts: &l.opts, cancel: cancel, ready: make(chan struct{}), done: make(chan struct{})}
	l.session, l.abandoned = s, nil
	l.wg.Go(func() {
		defer cancel(nil)
		if s.run(life, progress); s.exit != nil && l.opts.OnExit != nil {
			l.opts.OnExit(s.exit)
		}
	})
	return s, nil
}

func (l *Launcher) collectLate() {
	l.mu.Lock()
	s := l.session
	l.mu.Unlock()
	if s == nil || !chans.IsClosed(s.ready) || s.err != nil {
		return
	}
	for _, reply := range s.client.Late() {
		l.adopt(s.redact(reply))
		l.recorder.recordLate(reply)
		l.mu.Lock()
		l.late = keepLast(append(l.late, reply))
		l.mu.Unlock()
	}
}

// adopt makes tools of the commands that a reply lists, and adds to its text
// what was wrong with them.
func (l *Launcher) adopt(reply *Reply) {
	if reply == nil || reply.catalog == "" || !l.opts.Discover {
		return
	}
	for _, fault := range l.tools.discover(reply.catalog) {
		l.opts.Logger.Warn("discovering the game's commands", "error", fault)
		reply.Text = strings.TrimPrefix(reply.Text+"\n[WARN] discovery: "+fault.Error(), "\n")
	}
}
