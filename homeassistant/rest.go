package homeassistant

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/internal/sendonce"
)

// get reads a path under /api into out, with retries.
func (c *Client) get(ctx context.Context, path string, out any) error {
	return c.retry(ctx, true, func() error { return c.rest(ctx, http.MethodGet, path, nil, out) })
}

// rest makes one request and records what it shows about the link.
func (c *Client) rest(ctx context.Context, method, path string, body []byte, out any) error {
	token, epoch, err := c.credentials()
	if err != nil {
		return err
	}
	err = c.roundTrip(ctx, token, method, path, body, out)
	// A service answers 401 to a good token too, if it needs an administrator.
	if method == http.MethodPost && errors.Is(err, ErrAuth) && asError(err).Status == http.StatusUnauthorized {
		if probe := c.roundTrip(ctx, token, http.MethodGet, "", nil, new(any)); !errors.Is(probe, ErrAuth) {
			e := errorf(ErrRejected, "Home Assistant refused the request (HTTP 401): the token's user lacks the privilege, which is usually an administrator's")
			if e.Status, err = http.StatusUnauthorized, e; probe == nil {
				err = e.also(errForbidden)
			}
		}
	}
	if !errors.Is(err, ErrNotFound) { // that is an answer
		c.failed(ctx, err)
	}
	if errors.Is(err, ErrAuth) {
		c.refuse(epoch, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, ErrUnreachable):
		c.restErr = err
	default:
		c.restErr = nil
		if err == nil && errors.Is(c.linkErr, ErrUnreachable) {
			signal(c.wake) // it is back, so do not sit out the back-off
		}
	}
	return err
}

func (c *Client) roundTrip(ctx context.Context, token, method, path string, body []byte, out any) error {
	ctx, cancel := c.attempt(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()

	// Only a transport that is known to trace can show that nothing was sent.
	var dialing, connected atomic.Bool
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { dialing.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}
	if method == http.MethodPost {
		ctx = new(sendonce.Guard).Watch(ctx, trace)
	} else {
		ctx = httptrace.WithClientTrace(ctx, trace)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base.String()+"/api/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err == nil {
		defer resp.Body.Close()
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxMessage))
	}
	if cause := context.Cause(ctx); errors.Is(cause, sendonce.ErrStopped) {
		err = cause
	} else if err != nil {
		err = withoutToken(err, token)
	}
	switch raw, wantsBytes := out.(*[]byte); {
	case err != nil && (connected.Load() || !dialing.Load()):
		return c.unreachable(err).also(errSent)
	case err != nil:
		return c.unreachable(err)
	case resp.StatusCode/100 != 2:
		return c.statusError(resp, body, token)
	case wantsBytes:
		*raw = body
	case json.Unmarshal(body, out) != nil:
		return errorf(ErrUnreachable, "%s did not answer as Home Assistant does; check the URL, and any login page in front of it", c.base).also(errSent)
	}
	return nil
}

// A redacted is an error whose text has been cleaned.
type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string { return e.text }

func (e redacted) Is(target error) bool { return errors.Is(e.cause, target) }

// withoutToken cleans a network error, which may quote what the server sent.
func withoutToken(err error, token string) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if text := redact.New(token).String(err.Error()); text != err.Error() {
		return redacted{text, err}
	}
	return err
}

// unreachable explains a network error.
func (c *Client) unreachable(err error) *Error {
	switch {
	case c.ctx.Err() != nil:
		return errorf(ErrClosed, "the client is closed")
	case errors.Is(err, context.Canceled):
		return errorf(err, "the request was cancelled")
	case errors.Is(err, context.DeadlineExceeded):
		return errorf(ErrUnreachable, "Home Assistant at %s timed out", c.base).also(err)
	}
	hint := ""
	if c.base.Scheme == "http" && c.base.Port() == "" && c.base.Path == "" {
		hint = " (the URL has no port; many installations use :8123)"
	}
	return errorf(ErrUnreachable, "cannot reach Home Assistant at %s: %v%s", c.base, err, hint).also(err)
}

func (c *Client) statusError(resp *http.Response, body []byte, token string) *Error {
	var answer struct{ Message string }
	_ = json.Unmarshal(body, &answer) // many refusals are bare text
	hide := redact.New(token).String  // a proxy's error may repeat the request
	answer.Message = hide(answer.Message)
	var e *Error
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized:
		e = errorf(ErrAuth, "authentication failed (HTTP 401): the token is wrong or revoked, or its user lacks a privilege; a person must supply a new one")
	case status == http.StatusForbidden:
		e = errorf(ErrAuth, "authentication failed (HTTP 403): this address may be banned; a person must check ip_bans.yaml and the token")
	case status == http.StatusServiceUnavailable:
		e = errorf(ErrUnreachable, "Home Assistant at %s is stopping or down (HTTP 503)", c.base)
	case status > http.StatusNotImplemented: // a proxy, which may have passed the request on
		e = errorf(ErrUnreachable, "Home Assistant did not answer the proxy at %s (HTTP %d)", c.base, status).also(errSent)
	case status/100 == 3:
		to, _, _ := strings.Cut(hide(resp.Header.Get("Location")), "?")
		e = errorf(ErrUnreachable, "%s redirects to %s; give Home Assistant's own address as the URL", c.base, clip(to, maxValue))
	case status == http.StatusNotFound && answer.Message != "":
		e = errorf(ErrNotFound, "%s", clip(answer.Message, maxReason))
	case status == http.StatusNotFound:
		e = errorf(ErrRejected, "%s is not served (HTTP 404); check the URL, and that its integration is loaded", resp.Request.URL.Path)
	case status == http.StatusBadRequest:
		e = errorf(ErrRejected, "Home Assistant refused the request (HTTP 400): %s", cmp.Or(clip(answer.Message, maxReason), "an unknown service or invalid data"))
	default:
		e = errorf(ErrRejected, "Home Assistant reported an error (HTTP %d): %s", status, cmp.Or(clip(answer.Message, maxReason), "see its log"))
	}
	e.Status = resp.StatusCode
	return e
}
