package oauth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

var errReplaced = errors.New("another sign-in has begun, or a sign-out")

// A SignIn is one attempt to sign in to a server. It is safe for concurrent use.
type SignIn struct {
	// URL is the page on which a person gives access. It is empty if the client's
	// own credentials were enough, and the sign-in is over.
	URL string

	state    string
	answers  chan url.Values // the query that the browser came back with
	cancel   context.CancelCauseFunc
	callback *callback
	shown    chan struct{} // closed when URL and state are set
	decided  chan struct{} // closed when err is set
	err      error
	done     chan struct{} // closed when the browser has been told, and the port is free
}

// Begin starts a sign-in to a server, and ends any earlier one to the same server. The
// sign-in waits for a person until ctx ends. When their browser comes back to this
// machine, or [SignIn.Paste] stands in for it, the tokens are stored.
func (s *Store) Begin(ctx context.Context, server mcpkit.ServerConfig) (*SignIn, error) {
	a := s.account(server)
	in := &SignIn{answers: make(chan url.Values), shown: make(chan struct{}), decided: make(chan struct{}), done: make(chan struct{})}
	ctx, in.cancel = context.WithCancelCause(ctx)
	s.replace(a, in)
	run := func() {
		defer close(in.done)
		defer in.cancel(nil)
		defer context.AfterFunc(s.ctx, func() { in.cancel(context.Cause(s.ctx)) })()
		if err := a.signIn(ctx, in); err != nil {
			in.err = fmt.Errorf("signing in to %s: %w", server.Name, err)
		} else {
			s.announce(a.key)
			s.opts.Logger.Info("signed in", "server", server.Name)
		}
		if close(in.decided); in.callback != nil {
			in.callback.close()
		}
	}
	if !s.tasks.Go(run) {
		in.err = context.Cause(s.ctx)
		close(in.done)
	}
	select {
	case <-in.shown:
	case <-in.done:
		if in.err != nil {
			return nil, fmt.Errorf("oauth.Begin: %w", in.err)
		}
	}
	return in, nil
}

// Wait returns when the tokens are stored, or with the reason why they will not
// be. A hub with this store then waits for the server as for one just added.
func (in *SignIn) Wait() error {
	<-in.done
	return in.err
}

// Paste takes the address that the browser was sent to at the end, for a browser
// on another machine, and returns as [SignIn.Wait] does. An address that is not of
// this sign-in is an error, and the sign-in goes on waiting.
func (in *SignIn) Paste(address string) error {
	_, query, _ := strings.Cut(strings.Trim(address, " \t\r\n\"'<>"), "?") // browsers show it without its scheme
	u, err := url.Parse("?" + query)
	if err != nil || errors.Is(in.deliver(u.Query()), errNotTheAnswer) {
		return errNotTheAnswer
	}
	return in.Wait()
}

var errNotTheAnswer = errors.New("that is not the address at which this sign-in ends: copy all of it from the browser, after giving access")

// deliver hands over the query that the browser came back with, and returns what came of the sign-in.
func (in *SignIn) deliver(query url.Values) error {
	select {
	case <-in.shown:
	default:
		return errNotTheAnswer
	}
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(in.state)) != 1 || !query.Has("code") && !query.Has("error") {
		return errNotTheAnswer
	}
	select {
	case in.answers <- query:
	case <-in.decided:
	}
	<-in.decided
	return in.err
}
