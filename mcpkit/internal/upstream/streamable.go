package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	maxResumes  = 5 // of one response stream, with no new event
	resumeDelay = 250 * time.Millisecond
	drainTime   = time.Second // for a server to end a stream after its response
)

// lostSession is how servers word a 400 that the specification wants to be a 404.
var lostSession = regexp.MustCompile(`(?i)session|not initialized|protocol version`)

// streamable is the streamable HTTP transport. Each request has a connection of
// its own, so it runs to its own end even when the session is lost.
type streamable struct {
	session *session
	id      atomic.Pointer[string]
}

func (t *streamable) fetch(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	s := t.session
	if header == nil {
		header = http.Header{protocol.HeaderVersion: {s.version}}
	}
	if id := t.id.Load(); id != nil {
		header.Set(protocol.HeaderSession, *id)
	}
	resp, err := s.server.fetch(ctx, method, s.server.cfg.URL, header, body)
	if e, ok := errors.AsType[unreachable](err); ok && ctx.Err() == nil {
		s.end(e)
		err = failure{errSessionLost, e}
	}
	return resp, err
}

func (t *streamable) send(ctx context.Context, m wire.Message) error {
	resp, err := t.fetch(ctx, http.MethodPost, nil, m.Append(nil))
	if err != nil {
		return err
	}
	if resp.StatusCode >= 300 {
		e, _ := t.session.server.refusal(resp)
		return e
	}
	return resp.Body.Close()
}

func (t *streamable) start(caller context.Context, m wire.Message, x *exchange) {
	server := t.session.server
	started := server.tasks.Go(func() {
		ctx, cancel := context.WithCancelCause(server.ctx)
		defer cancel(nil)
		defer context.AfterFunc(caller, func() {
			if x.answered() { // reading the stream to its end keeps the connection reusable
				time.AfterFunc(drainTime, func() { cancel(nil) })
			} else {
				cancel(context.Cause(caller))
			}
		})()
		err := t.post(ctx, m, x)
		if _, ok := errors.AsType[failure](err); !ok {
			err = failure{ErrOutcomeUnknown, cmp.Or(context.Cause(ctx), err, errors.New("the server sent no response"))}
		}
		if caller.Err() == nil { // otherwise the caller cancels the request properly
			x.finish(nil, err)
		}
	})
	if !started {
		x.fail(ErrNotSent, errClosed)
	}
}

func (t *streamable) post(ctx context.Context, m wire.Message, x *exchange) error {
	resp, err := t.fetch(ctx, http.MethodPost, x.header, m.Append(nil))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 300 {
		return t.refused(resp, m, x)
	}
	if id := resp.Header.Get(protocol.HeaderSession); id != "" && m.Method == protocol.Initialize {
		t.id.Store(&id)
	}
	if isEventStream(resp) {
		return t.follow(ctx, resp, x)
	}
	var body bytes.Buffer
	body.Grow(int(min(max(resp.ContentLength, 0), wire.MaxMessage)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(resp.Body, wire.MaxMessage+1)); err != nil {
		return err
	}
	if body.Len() > wire.MaxMessage {
		return &wire.TooLargeError{Limit: wire.MaxMessage}
	}
	if reply, err := wire.Decode(body.Bytes()); err == nil && reply.Method == "" {
		x.finish(reply.Result, reply.Err())
	} else if m.Method == protocol.ListTools && rawjson.Check(body.Bytes()) == nil {
		x.finish(body.Bytes(), nil) // some servers answer with the bare list
	} else {
		return fmt.Errorf("the answer (HTTP %d, %s) is not a JSON-RPC response", resp.StatusCode, resp.Header.Get("Content-Type"))
	}
	return nil
}

// refused sorts out an HTTP error: the server's answer, a lost session, or a failure.
func (t *streamable) refused(resp *http.Response, m wire.Message, x *exchange) error {
	e, body := t.session.server.refusal(resp)
	if m.Method == protocol.Initialize || m.Method == protocol.Discover {
		return failure{ErrNotSent, e}
	}
	reply, _ := wire.Decode(body) // most error pages are not JSON-RPC
	answer, _ := errors.AsType[*jsonrpc.Error](reply.Err())
	isAnswer := answer != nil && bytes.Equal(reply.ID, m.ID) && answer.Code != mcp.CodeUnsupportedProtocolVersion
	switch {
	case e.status == http.StatusNotFound && (t.id.Load() != nil || !isAnswer),
		e.status == http.StatusBadRequest && !isAnswer && lostSession.Match(body):
		t.session.end(e)
		return failure{errSessionLost, e}
	case isAnswer && e.status != http.StatusUnauthorized && e.status != http.StatusForbidden:
		x.finish(nil, answer)
		return nil
	}
	return t.session.server.httpFailure(e)
}

// follow reads a request's event stream. If the server numbers its events, a
// broken stream is picked up where it stopped, which does not repeat the request.
func (t *streamable) follow(ctx context.Context, resp *http.Response, x *exchange) error {
	lastID := ""
	for idle := 0; ; idle++ {
		events := wire.NewReader(resp.Body, 4<<10, wire.MaxMessage)
		events.LastID = lastID
		err := t.session.readEvents(events, x)
		_ = resp.Body.Close()
		if events.LastID != lastID {
			lastID, idle = events.LastID, 0
		}
		if x.finished() || lastID == "" || idle == maxResumes || protocol.IsNew(x.header.Get(protocol.HeaderVersion)) || !sleep(ctx, resumeDelay<<idle) {
			return fmt.Errorf("the response stream ended: %w", err)
		}
		header := x.header.Clone()
		header.Set("Last-Event-ID", lastID)
		if resp, err = t.fetch(ctx, http.MethodGet, header, nil); err != nil {
			return errors.New(err.Error()) // without its category: the request itself was sent
		}
		if !isEventStream(resp) {
			e, _ := t.session.server.refusal(resp)
			return fmt.Errorf("resuming the response stream: %w", e)
		}
	}
}

func (t *streamable) close() {
	if t.id.Load() == nil || t.session.server.ctx.Err() == nil {
		return // a session that the server has lost needs no ending
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if resp, err := t.fetch(ctx, http.MethodDelete, nil, nil); err == nil {
		_ = resp.Body.Close()
	}
}
