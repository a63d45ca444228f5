package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// When a server challenges the credentials they are renewed, once for all the
// requests that met the challenge. If that takes a person, the server needs a
// sign-in, and is left alone until the credentials change or a client calls it.

// signInRetry is the pause after a refusal that may not need a person after all.
const signInRetry = 5 * time.Minute

// errOtherSignIn ends a session whose user may have changed.
var errOtherSignIn = errors.New("someone has signed in or out")

// A storedHandler is an OAuth handler that never asks a person, as those of package oauth are.
type storedHandler interface {
	// Watch calls changed after each sign-in and sign-out, by any process, until ctx ends.
	Watch(ctx context.Context, changed func())
}

// A renewal is where a server's credentials stand.
type renewal struct {
	round   atomic.Int64                // how many renewals have ended
	headers atomic.Pointer[http.Header] // what the helper printed last
	changed chan struct{}
	watch   sync.Once

	mu       sync.Mutex
	renewing chan struct{} // closed when the renewal under way ends
	err      error         // of the last renewal
	refused  bool          // that needs a person, who is not asked again for the hub's own requests
}

// A signInError says that a server needs a sign-in.
type signInError struct {
	status *httpError
	cause  error
	retry  time.Duration // after which to try again unasked, or 0
}

func (e *signInError) Error() string {
	if errors.Is(e.cause, rpc.ErrNeedsSignIn) {
		return e.cause.Error()
	}
	return fmt.Sprintf("%v: %v: %v", rpc.ErrNeedsSignIn, e.status, e.cause)
}

func (e *signInError) Unwrap() []error { return []error{rpc.ErrNeedsSignIn, e.status, e.cause} }

// A challenge is a response that asks for other credentials, with its body read.
type challenge struct {
	req  *http.Request
	resp *http.Response
	body []byte
}

func isChallenge(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden && challengeHas(resp, "insufficient_scope")
}

func challengeHas(resp *http.Response, text string) bool {
	return strings.Contains(strings.Join(resp.Header.Values("WWW-Authenticate"), ","), text)
}

func newChallenge(req *http.Request, resp *http.Response) challenge {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status says enough
	return challenge{req, resp, body}
}

func (c challenge) response() *http.Response {
	resp := *c.resp
	resp.Body = io.NopCloser(bytes.NewReader(c.body))
	return &resp
}

func (c challenge) status() *httpError { return &httpError{status: c.resp.StatusCode} }

func (s *Supervisor) setToken(req *http.Request) error {
	if s.cfg.OAuth == nil || s.helperAuthorizes() {
		return nil
	}
	source, err := s.cfg.OAuth.TokenSource(s.ctx) // it keeps the context for refreshing
	if err != nil || source == nil {
		return err
	}
	token, err := source.Token()
	if err == nil && token != nil {
		token.SetAuthHeader(req)
		s.learn(token.AccessToken)
		s.learn(token.RefreshToken)
		s.watchSignIns()
	} else if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && e.ErrorCode == "invalid_grant" {
		return nil // the server's 401 starts a new authorization
	}
	return err
}

// renew returns once the credentials are newer than those of the given round.
// The renewal itself has no deadline, and goes on if ctx ends.
func (s *Supervisor) renew(ctx context.Context, round int64, c challenge) error {
	cr := &s.credentials
	cr.mu.Lock()
	if cr.renewing == nil && cr.round.Load() == round && !cr.refused {
		done := make(chan struct{})
		if !s.tasks.Go(func() { cr.finish(s.obtain(task.WithValues(s.ctx, ctx), c)); close(done) }) {
			cr.mu.Unlock()
			return errClosed
		}
		cr.renewing = done
	}
	renewing := cr.renewing
	cr.mu.Unlock()
	if renewing != nil {
		select {
		case <-renewing:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the sign-in: %w", context.Cause(ctx))
		}
	}
	cr.mu.Lock()
	defer cr.mu.Unlock()
	return cr.err
}

func (cr *renewal) finish(err error) {
	cr.mu.Lock()
	defer cr.mu.Unlock()
	cr.renewing, cr.err, cr.refused = nil, err, errors.Is(err, rpc.ErrNeedsSignIn)
	cr.round.Add(1)
}

func (cr *renewal) allowRenewal() {
	cr.mu.Lock()
	defer cr.mu.Unlock()
	cr.refused = false
}

func (cr *renewal) renewingSince(round int64) bool {
	cr.mu.Lock()
	defer cr.mu.Unlock()
	return cr.renewing != nil || cr.round.Load() != round
}

// obtain gets new credentials from wherever the server's come from.
func (s *Supervisor) obtain(ctx context.Context, c challenge) error {
	if s.cfg.HeadersHelper == "" {
		return s.authorize(ctx, c)
	}
	refused := s.credentials.headers.Load()
	if err := s.runHeadersHelper(ctx); err != nil || s.cfg.OAuth == nil || s.helperAuthorizes() {
		return err
	}
	// Its other headers may be the credentials, as an API key is, or may go with a token.
	mayBeNewKey := c.req.Header.Get("Authorization") == "" && !reflect.DeepEqual(refused, s.credentials.headers.Load())
	err := s.authorize(ctx, c)
	if errors.Is(err, rpc.ErrNoOAuth) || mayBeNewKey {
		return nil
	}
	return err
}

func (s *Supervisor) authorize(ctx context.Context, c challenge) error {
	if s.cfg.OAuth == nil {
		if c.req.Header.Get("Authorization") != "" || c.req.URL.User != nil || s.cfg.HTTPClient != nil || !challengeHas(c.resp, "resource_metadata") {
			return rpc.ErrNoOAuth
		}
		return &signInError{c.status(), errors.New("give the hub an Authorizer, from package oauth, or the server a token in its headers"), 0}
	}
	s.watchSignIns()
	err := s.cfg.OAuth.Authorize(ctx, c.req, c.response()) //nolint:bodyclose // it is in memory
	_, stored := s.cfg.OAuth.(storedHandler)
	_, asksAPerson := s.cfg.OAuth.(*auth.AuthorizationCodeHandler)
	_, offline := errors.AsType[*net.OpError](err)
	switch {
	case err == nil || errors.Is(err, rpc.ErrNoOAuth):
		return err
	case errors.Is(err, rpc.ErrNeedsSignIn) || asksAPerson && !offline:
		return &signInError{c.status(), err, 0}
	case stored || offline:
		return fmt.Errorf("%w: authorizing: %w", c.status(), err)
	}
	return &signInError{c.status(), err, signInRetry}
}

// challengedAgain returns what it means that the server refuses new credentials too.
func (s *Supervisor) challengedAgain(c challenge) error {
	if s.cfg.OAuth == nil || s.helperAuthorizes() || s.cfg.HeadersHelper != "" && c.req.Header.Get("Authorization") == "" {
		return rpc.ErrNoOAuth
	}
	need := &signInError{c.status(), errors.New("the server refuses a token that was just issued"), signInRetry}
	if _, asksAPerson := s.cfg.OAuth.(*auth.AuthorizationCodeHandler); asksAPerson {
		need.retry = 0
	}
	s.credentials.mu.Lock()
	defer s.credentials.mu.Unlock()
	s.credentials.err, s.credentials.refused = need, true
	return need
}

func (s *Supervisor) setSignInNeed(need error) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.mu.Lock()
	changed := (need == nil) != (s.signInNeed == nil)
	s.signInNeed = need
	s.mu.Unlock()
	if changed && s.ctx.Err() == nil {
		if need != nil {
			need = errors.New(s.Redact(need.Error()))
		}
		s.cfg.OnSignIn(need)
	}
}

// awaitSignIn waits for a reason to connect again, and reports whether the supervisor is still open.
func (s *Supervisor) awaitSignIn(need *signInError) bool {
	var retry <-chan time.Time
	if need.retry > 0 {
		retry = time.After(need.retry)
	}
	select {
	case <-s.credentials.changed:
	case <-s.hurry:
		sleep(s.ctx, hurriedBackoff)
	case <-retry:
		s.credentials.allowRenewal()
	case <-s.ctx.Done():
	}
	return s.ctx.Err() == nil
}

// watchSignIns notices sign-ins and sign-outs from now on. Most servers never need it.
func (s *Supervisor) watchSignIns() {
	if h, ok := s.cfg.OAuth.(storedHandler); ok {
		s.credentials.watch.Do(func() { s.tasks.Go(func() { h.Watch(s.ctx, s.credentialsChanged) }) })
	}
}

// credentialsChanged starts afresh: a session and its cookies stand for the user who opened it.
func (s *Supervisor) credentialsChanged() {
	s.resetCookies()
	s.credentials.allowRenewal()
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.mu.Lock()
	sess := s.current
	s.instructions, s.signInNeed, s.ready = "", nil, false
	s.mu.Unlock()
	if sess != nil {
		sess.end(errOtherSignIn)
	}
	if s.ctx.Err() == nil {
		s.cfg.OnSignIn(nil) // while it is not connected, so that the hub waits for it
	}
	signal(s.credentials.changed)
	signal(s.hurry)
}

// isOutdated reports whether a sign-in has overtaken the attempt or the session that ended with err.
func (s *Supervisor) isOutdated(err error) bool {
	return s.ctx.Err() == nil && (errors.Is(err, errOtherSignIn) || len(s.credentials.changed) > 0)
}

// Retry has a server that needs a sign-in try again, as a call to it does.
func (s *Supervisor) Retry() {
	s.credentials.allowRenewal()
	signal(s.hurry)
}
