package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/oauth2"
)

// newHTTPClient follows redirects only where the headers, which may be secret,
// stay with the same server and the request stays what it was.
func newHTTPClient(base *http.Client) *http.Client {
	var client http.Client
	if base != nil {
		client = *base
	} else if t, ok := http.DefaultTransport.(*http.Transport); ok {
		t = t.Clone()
		t.MaxIdleConnsPerHost = 64
		client.Transport = t
	}
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if len(via) > 3 || req.Method != via[0].Method || !sameOrigin(req.URL, via[0].URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &client
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// fetch makes one HTTP request. Its error is a [failure].
func (s *Supervisor) fetch(ctx context.Context, method, target string, header http.Header, body []byte) (*http.Response, error) {
	for authorized := false; ; authorized = true {
		var connected atomic.Bool
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
		req, err := http.NewRequestWithContext(traced, method, target, bytes.NewReader(body))
		if err == nil {
			err = s.setHeaders(req, header)
		}
		if err != nil {
			return nil, failure{ErrNotSent, withoutURL(err)}
		}
		resp, err := s.client.Do(req)
		if err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			// Only the standard transport is known to report its connections.
			if _, standard := s.client.Transport.(*http.Transport); standard && !connected.Load() {
				return nil, failure{ErrNotSent, unreachable{withoutURL(err)}}
			}
			return nil, failure{ErrOutcomeUnknown, withoutURL(err)}
		}
		if authorized || s.cfg.OAuth == nil || resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
			return resp, nil
		}
		err = s.cfg.OAuth.Authorize(ctx, req, resp)
		_ = resp.Body.Close()
		if err != nil {
			return nil, failure{ErrNotSent, fmt.Errorf("%w: authorizing: %w", &httpError{status: resp.StatusCode}, err)}
		}
	}
}

// unreachable is a failure to connect.
type unreachable struct{ error }

func (e unreachable) Unwrap() error { return e.error }

func (s *Supervisor) setHeaders(req *http.Request, header http.Header) error {
	for name, value := range s.cfg.Headers {
		req.Header.Set(name, value)
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Accept", "text/event-stream")
	if req.Method == http.MethodPost {
		req.Header.Set("Accept", "application/json, text/event-stream")
		req.Header.Set("Content-Type", "application/json")
	}
	if s.cfg.OAuth == nil {
		return nil
	}
	source, err := s.cfg.OAuth.TokenSource(s.ctx) // it keeps the context for refreshing
	if err != nil || source == nil {
		return err
	}
	token, err := source.Token()
	if err == nil && token != nil {
		token.SetAuthHeader(req)
	} else if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && e.ErrorCode == "invalid_grant" {
		return nil // the server's 401 starts a new authorization
	}
	return err
}

func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// refusal reads and closes a response that is not the one hoped for.
func (s *Supervisor) refusal(resp *http.Response) (*httpError, []byte) {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20)) // the status says enough
	text := strings.Join(strings.Fields(s.Redact(string(body))), " ")
	return &httpError{resp.StatusCode, fmt.Sprintf("%.200s", text)}, body
}

// httpFailure notes a refused request in the status. Only a 4xx says that it did not run.
func (s *Supervisor) httpFailure(e *httpError) error {
	s.mu.Lock()
	s.lastErr = e
	s.mu.Unlock()
	if e.status < 500 && e.status != http.StatusRequestTimeout {
		return failure{ErrNotSent, e}
	}
	return failure{ErrOutcomeUnknown, e}
}

func isEventStream(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}
