package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/sendonce"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const maxRedirects = 3

func newHTTPClient(base *http.Client) *http.Client {
	var client http.Client
	if base != nil {
		client = *base
	} else if t, ok := http.DefaultTransport.(*http.Transport); ok {
		t = t.Clone()
		t.MaxIdleConnsPerHost = 64
		client.Transport = t
	}
	client.Transport = sendonce.Wrap(client.Transport)
	return &client
}

// resetCookies gives the server an empty jar. A balancer may keep a session on one machine by a cookie.
func (s *Supervisor) resetCookies() {
	jar, _ := cookiejar.New(nil) // it never fails
	s.cookies.Store(jar)
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// An httpRequest is what [session.fetch] sends.
type httpRequest struct {
	method, url string
	header      http.Header
	body        wire.Encoding
	isCall      bool // it may have an effect
	noSignIn    bool // it is not worth one
	isOptional  bool // it only listens, so the server may well work without it
}

// fetch makes one HTTP request. Its error is a [failure].
//
// It makes it again only where the server has challenged the credentials, which
// by HTTP's definition means that the request was not applied.
func (s *session) fetch(ctx context.Context, r httpRequest) (*http.Response, error) {
	for renewed := false; ; renewed = true {
		round := s.server.credentials.round.Load()
		req, resp, err := s.fetchOnce(ctx, r)
		if err != nil || r.noSignIn || !isChallenge(resp) {
			if renewed && err == nil {
				s.server.setSignInNeed(nil)
			}
			return resp, err
		}
		c := newChallenge(req, resp)
		if renewed {
			err = s.server.challengedAgain(c)
		} else {
			err = s.server.renew(ctx, round, c)
		}
		if errors.Is(err, rpc.ErrNoOAuth) {
			return c.response(), nil
		}
		if errors.Is(err, rpc.ErrNeedsSignIn) && !r.isOptional {
			s.server.setSignInNeed(err)
			if r.isCall {
				s.markStale(Tools) // which finds out whether all of the server needs it
			}
		}
		if err != nil {
			return nil, failure{rpc.NotSent, err}
		}
	}
}

// fetchOnce follows redirects only where the headers, which may be secret, stay
// with the same server and the request stays what it was. A call follows none:
// it goes straight to where the last harmless POST ended up.
func (s *session) fetchOnce(ctx context.Context, r httpRequest) (*http.Request, *http.Response, error) {
	client, target := *s.server.client, r.url
	if client.Jar == nil {
		client.Jar = s.server.cookies.Load()
	}
	if moved := s.postURL.Load(); r.isCall && moved != nil {
		target = *moved
	}
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if r.isCall || len(via) > maxRedirects || req.Method != via[0].Method || !sameOrigin(req.URL, via[0].URL) {
			return http.ErrUseLastResponse
		}
		to := *req.URL
		to.User = via[0].URL.User
		target = to.String()
		return nil
	}
	d := newDelivery(client.Transport, r)
	req, err := d.request(ctx, target, func(req *http.Request) error { return s.server.setHeaders(req, r.header) })
	if err != nil {
		return nil, nil, failure{rpc.NotSent, withoutURL(err)}
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, nil, d.failure(withoutURL(cmp.Or(context.Cause(req.Context()), err)))
	}
	if !r.isCall && r.method == http.MethodPost && resp.StatusCode < 300 {
		s.postURL.Store(&target)
	}
	return req, resp, nil
}

func (s *Supervisor) setHeaders(req *http.Request, header http.Header) error {
	for name, value := range s.cfg.Headers {
		req.Header.Set(name, value)
	}
	if printed := s.credentials.headers.Load(); printed != nil {
		maps.Copy(req.Header, *printed)
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Accept", "text/event-stream")
	if req.Method == http.MethodPost {
		req.Header.Set("Accept", "application/json, text/event-stream")
		req.Header.Set("Content-Type", "application/json")
	}
	return s.setToken(req)
}

func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// refusal reads and closes a response that is not the one hoped for.
func (s *Supervisor) refusal(resp *http.Response) *httpError {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20)) // the status says enough
	body, _ = wire.RepairText(body)
	text := strings.Join(strings.Fields(s.Redact(string(body))), " ")
	reply, _ := wire.Decode(body, 0) // most error pages are not JSON-RPC
	return &httpError{resp.StatusCode, fmt.Sprintf("%.200s", text), reply, rpc.Outcome(resp.Header.Get(protocol.HeaderOutcome))}
}

// httpFailure notes a refused request in the status, and sorts it. No status
// proves that a request did not run: a 4xx is the server's own error, and the
// rest may come from something in between. Only another hub says so in words.
func (s *session) httpFailure(e *httpError) error {
	s.server.mu.Lock()
	s.server.lastErr = &httpError{status: e.status, body: e.body}
	s.server.mu.Unlock()
	switch {
	case rpc.DidNotRun(e.outcome) && s.isHub():
		return failure{e.outcome, e}
	case e.status >= 400 && e.status < 500 && e.status != http.StatusRequestTimeout:
		return failure{rpc.Error, e}
	}
	return failure{rpc.Unknown, e}
}

func isEventStream(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}
