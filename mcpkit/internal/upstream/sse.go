package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// sse is the transport of 2024-11-05: one event stream carries all that the
// server says, and its first event names the URL to POST to.
type sse struct {
	session  *session
	endpoint string
}

func openSSE(ctx context.Context, s *session) error {
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()
	resp, err := s.server.fetch(s.ctx, http.MethodGet, s.server.cfg.URL, nil, nil)
	if err != nil {
		return err
	}
	if !isEventStream(resp) {
		e, _ := s.server.refusal(resp)
		return fmt.Errorf("no event stream: %w", e)
	}
	events := wire.NewReader(resp.Body, 64<<10, wire.MaxMessage)
	endpoint, err := readEndpoint(events, resp.Request.URL)
	if err != nil {
		return errors.Join(err, resp.Body.Close())
	}
	s.transport = &sse{s, endpoint}
	s.tasks.Go(func() {
		defer resp.Body.Close()
		s.lose(fmt.Errorf("the event stream ended: %w", s.readEvents(events, nil)))
	})
	return nil
}

func readEndpoint(events *wire.Reader, base *url.URL) (string, error) {
	for {
		name, data, err := events.Event()
		if err != nil {
			return "", fmt.Errorf("waiting for the POST endpoint: %w", err)
		}
		if name != "endpoint" {
			continue
		}
		u, err := base.Parse(string(data))
		if err != nil || !sameOrigin(u, base) { // it would be sent the secret headers
			return "", errors.New("the POST endpoint is not a URL on the server's own origin")
		}
		u.User = base.User
		return u.String(), nil
	}
}

// readEvents receives messages until the stream ends, and returns why it did.
func (s *session) readEvents(events *wire.Reader, tied *exchange) error {
	for {
		name, data, err := events.Event()
		if s.skipped(err) {
			continue
		}
		if err != nil {
			return err
		}
		if name == "" || name == "message" {
			s.receiveData(data, tied)
		}
	}
}

func (t *sse) send(ctx context.Context, m wire.Message) error {
	resp, err := t.session.server.fetch(ctx, http.MethodPost, t.endpoint, nil, m.Append(nil))
	if err != nil {
		return err
	}
	e, _ := t.session.server.refusal(resp)
	switch {
	case e.status < 300:
		return nil
	case e.status == http.StatusNotFound:
		t.session.end(e)
		return failure{errSessionLost, e}
	}
	return t.session.server.httpFailure(e)
}

func (t *sse) start(_ context.Context, m wire.Message, x *exchange) {
	// In the background, since some servers answer the POST only when the call has ended.
	started := t.session.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(t.session.ctx, t.session.server.cfg.Timeout)
		defer cancel()
		if err := t.send(ctx, m); err != nil {
			x.finish(nil, err)
		}
	})
	if !started {
		x.fail(errSessionLost, context.Cause(t.session.ctx))
	}
}

func (*sse) close() {} // ending the session's context closes the stream
