package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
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
	resp, err := s.fetch(s.ctx, httpRequest{method: http.MethodGet, url: s.server.cfg.URL})
	if err != nil {
		return err
	}
	if !isEventStream(resp) {
		return fmt.Errorf("no event stream: %w", s.server.refusal(resp))
	}
	events := s.newReader(s.ctx, resp.Body, nil)
	endpoint, err := readEndpoint(events, resp.Request.URL)
	if err != nil {
		events.Claim().Release()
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
	defer events.Claim().Release()
	for {
		name, data, err := events.Event()
		if s.skipped(err, tied) {
			continue
		}
		if err != nil {
			return err
		}
		if name == "" || name == "message" {
			s.receiveData(data, tied, events.Claim())
		}
	}
}

func (t *sse) send(ctx context.Context, m wire.Message) error { return t.post(ctx, m, nil) }

// post sends a message, which is the request of x if that is not nil.
func (t *sse) post(ctx context.Context, m wire.Message, x *exchange) error {
	s := t.session
	resp, err := s.fetch(ctx, httpRequest{method: http.MethodPost, url: t.endpoint, body: m.Encode("", ""), isCall: m.Method == protocol.CallTool})
	if err != nil {
		return err
	}
	switch e := s.server.refusal(resp); {
	case e.status < 300:
		return nil
	case x != nil && x.req.Peer != nil:
		if e.status == http.StatusNotFound || e.status < 400 {
			s.markStale(Tools) // which finds out whether the session or the URL is gone
		}
		return s.httpFailure(e)
	case e.status == http.StatusNotFound:
		s.end(e)
		return sessionLost(e)
	default:
		return s.httpFailure(e)
	}
}

func (t *sse) start(caller context.Context, m wire.Message, x *exchange) {
	// In the background, since some servers answer the POST only when the call has ended.
	started := t.session.tasks.Go(func() {
		ctx, cancel := postContext(t.session.ctx, caller, x)
		defer cancel()
		if err := t.post(ctx, m, x); err != nil && caller.Err() == nil {
			x.finish(err)
		}
	})
	if !started {
		x.finish(sessionLost(context.Cause(t.session.ctx)))
	}
}

func (*sse) close() {} // ending the session's context closes the stream
