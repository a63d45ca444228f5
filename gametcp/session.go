package gametcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/freeport"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// A session is one life of the game, from its build to its exit.
type session struct {
	opts   *LauncherOptions
	cancel context.CancelCauseFunc // stops a launch, or kills the game
	ready  chan struct{}           // closed when the launch is over, with client or err set
	done   chan struct{}           // closed when nothing of it is left, with exit set

	client   *Client
	log      *logFile        // nil unless a process was started
	redactor redact.Redactor // of what a launched game inherited
	err      error
	exit     *ExitError // nil unless a process was started
}

// run launches the game and then watches it until it has gone.
func (s *session) run(ctx context.Context, progress func(string)) {
	defer close(s.done)
	p, err := s.start(ctx, progress)
	if err == nil {
		close(s.ready)
		if s.watch(ctx, p); ctx.Err() != nil {
			_ = s.client.Close() // first, or it would take the kill for the game's own hang-up
		}
	}
	if p != nil {
		if errors.Is(err, errDisconnected) {
			s.linger(ctx, p)
		}
		s.exit = p.finish(err != nil)
		s.opts.Logger.Info("game ended", "status", s.exit.Status, "killed", s.exit.Killed)
	}
	if err == nil {
		// The reply of a game that has just exited may still be unread.
		select {
		case <-s.client.Done():
		case <-ctx.Done():
		case <-time.After(stopGrace):
		}
		_ = s.client.Close()
		return
	}
	if s.err = err; s.exit != nil && errors.Is(err, errDisconnected) {
		s.err = fmt.Errorf("the launch failed: %w", s.exit)
	}
	close(s.ready)
}

// start returns the process, if one was started, even with an error.
func (s *session) start(ctx context.Context, progress func(string)) (p *process, err error) {
	o, token := s.opts, s.opts.Token
	var conn net.Conn
	if o.Attach != "" {
		if conn, err = (&net.Dialer{Timeout: o.StartTimeout}).DialContext(ctx, "tcp", o.Attach); err != nil {
			return nil, fmt.Errorf("no game to attach to; start it first: %w", err)
		}
	} else {
		if o.RandomToken {
			token = rand.Text()
		}
		addr, release, err := freeport.Reserve()
		if err != nil {
			return nil, err
		}
		defer release()
		if p, err = startGame(ctx, o, addr.Port, token, progress); err != nil {
			return nil, err
		}
		s.log, s.redactor = p.log, p.log.redactor
		o.Logger.Info("game started", "pid", p.cmd.Process.Pid, "addr", addr, "log", o.LogPath)
		if conn, err = p.connect(ctx, addr.String(), o.StartTimeout, progress); err != nil {
			return p, err
		}
	}
	s.client, err = openClient(ctx, conn, &ClientOptions{CommandTimeout: o.CommandTimeout, Token: token})
	return p, err
}

// watch returns when the game has gone, or has to be made to.
func (s *session) watch(ctx context.Context, p *process) {
	if p == nil {
		select {
		case <-s.client.Done():
		case <-ctx.Done():
		}
		return
	}
	for {
		select {
		case <-time.After(tickInterval):
			s.keepLog()
		case <-s.client.Done():
			s.linger(ctx, p)
			return
		case <-p.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) keepLog() {
	if err := s.log.keepUp(); err != nil {
		s.opts.Logger.Warn("keeping the game's log", "error", err)
	}
}

// linger gives a game that has hung up the time to exit by itself.
func (s *session) linger(ctx context.Context, p *process) {
	select {
	case <-p.Done():
	case <-ctx.Done():
	case <-time.After(s.opts.QuitTimeout):
	}
}

// ending reports whether the session will be done without anybody's help.
func (s *session) ending() bool {
	return chans.IsClosed(s.ready) && (s.err != nil || chans.IsClosed(s.client.done) || s.client.toldToQuit())
}

func (s *session) send(ctx context.Context, command string) (*Reply, error) {
	reply, err := s.client.send(ctx, command)
	if s.log != nil && s.opts.LogPath != "" {
		s.keepLog()
	}
	if err == nil && strings.HasSuffix("\n"+reply.Text, "\n"+lineEnded) {
		return s.redact(reply), s.awaitEnd(ctx, reply)
	}
	if !errors.Is(err, errDisconnected) {
		return s.redact(reply), err
	}
	select {
	case <-s.done:
	case <-ctx.Done():
		return nil, err
	}
	switch {
	case s.exit == nil:
		return nil, err
	case errors.Is(err, ErrNotRunning) && s.client.toldToQuit():
		return nil, ErrNotRunning // how it ended was game_quit's to report
	case errors.Is(err, errOversized):
		return nil, errors.Join(err, s.exit)
	case errors.Is(err, ErrOutcomeUnknown) && s.exit.clean() && command != CommandLaunch && command != commandList && !s.client.toldToQuit():
		return &Reply{Command: command, Text: "The game exited with status 0 before it replied.\n" + lineEnded}, nil
	case errors.Is(err, ErrOutcomeUnknown):
		return nil, unanswered(command, s.exit)
	}
	return nil, fmt.Errorf("%w: %w", ErrNotRunning, s.exit)
}

// awaitEnd waits for a game that has said that it ended, so that whatever is
// sent next finds it gone. One that keeps its connection only logged those words.
func (s *session) awaitEnd(ctx context.Context, reply *Reply) error {
	select {
	case <-s.client.Done():
	case <-time.After(stopGrace):
		return nil
	}
	select {
	case <-s.done:
		if s.exit != nil && !s.exit.clean() && !reply.Failed {
			return s.exit
		}
	case <-ctx.Done():
	}
	return nil
}

// redact hides secrets in a reply, which is what the game logged.
func (s *session) redact(reply *Reply) *Reply {
	if reply != nil {
		reply.Text = s.redactor.String(reply.Text)
	}
	return reply
}

// quit returns when the session is done, which takes at most QuitTimeout and stopGrace.
func (s *session) quit() (*Reply, error) {
	if !chans.IsClosed(s.ready) {
		s.cancel(errInterrupted)
		<-s.done
		return &Reply{Command: CommandQuit, Text: "The launch was cancelled."}, nil
	}
	if s.err != nil {
		return nil, ErrNotRunning
	}
	kill := time.AfterFunc(s.opts.QuitTimeout, func() { s.cancel(nil) })
	defer kill.Stop()
	reply, err := s.send(context.Background(), CommandQuit)
	<-s.done
	if err == nil && s.exit != nil && !s.exit.clean() {
		return reply, s.exit
	}
	return reply, err
}
