package gametcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// A session is one life of the game, from its build to its exit.
type session struct {
	opts   *LauncherOptions
	cancel context.CancelCauseFunc // stops a launch, or kills the game
	ready  chan struct{}           // closed when the launch is over, with client or err set
	done   chan struct{}           // closed when nothing of it is left, with exit set

	client   *Client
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
		s.exit = p.finish()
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
		if len(o.Build) > 0 {
			if err := build(ctx, o, progress); err != nil {
				return nil, err
			}
		}
		addr, err := freeAddr()
		if err != nil {
			return nil, err
		}
		if o.RandomToken {
			token = rand.Text()
		}
		// An empty token is set too: the game must not inherit one that the client lacks.
		if p, err = startProcess(o, o.Command, o.LogPath, strconv.Itoa(addr.Port), envToken+"="+token); err != nil {
			return nil, fmt.Errorf("the game did not start: %w", err)
		}
		s.redactor = p.log.redactor
		o.Logger.Info("game started", "pid", p.cmd.Process.Pid, "addr", addr, "log", p.log.Name())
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
			if err := p.log.trim(); err != nil {
				s.opts.Logger.Warn("trimming the game's log", "error", err)
			}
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
	return isClosed(s.ready) && (s.err != nil || isClosed(s.client.done) || s.client.toldToQuit())
}

func (s *session) send(ctx context.Context, command string) (*Reply, error) {
	reply, err := s.client.send(ctx, command)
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
	case errors.Is(err, ErrOutcomeUnknown):
		return nil, unanswered(command, s.exit)
	}
	return nil, fmt.Errorf("%w: %w", ErrNotRunning, s.exit)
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
	if !isClosed(s.ready) {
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
	if err == nil && s.exit != nil && (s.exit.Code != 0 || s.exit.Killed) {
		return reply, s.exit
	}
	return reply, err
}
