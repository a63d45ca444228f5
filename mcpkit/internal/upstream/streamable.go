package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	maxResumes  = 5 // of one response stream, with no new event and no retry field
	resumeDelay = 250 * time.Millisecond
	drainTime   = time.Second // for a server to end a stream after its response
)

// lostSession is how servers word a 400 that the specification wants to be a
// 404. It only ever decides to connect again, never that a call did not run.
var lostSession = regexp.MustCompile(`(?i)session|not initialized|protocol version`)

func (e *httpError) saysSessionIsLost() bool {
	return e.status == http.StatusNotFound || e.status == http.StatusBadRequest && lostSession.MatchString(e.body)
}

// streamable is the streamable HTTP transport. Each request has a connection of
// its own, so it runs to its own end even when the session is lost.
type streamable struct {
	session *session
	id      atomic.Pointer[string]
	pings   *rate.Limiter
}

func (t *streamable) fetch(ctx context.Context, r httpRequest) (*http.Response, error) {
	s := t.session
	if r.url = s.server.cfg.URL; r.header == nil {
		r.header = http.Header{protocol.HeaderVersion: {s.version}}
	}
	if id := t.id.Load(); id != nil {
		r.header.Set(protocol.HeaderSession, *id)
	}
	resp, err := s.fetch(ctx, r)
	if e, ok := errors.AsType[unreachable](err); ok && ctx.Err() == nil {
		if s.end(e); outcomeOf(nil, err) == rpc.NotSent {
			err = sessionLost(e)
		}
	}
	return resp, err
}

func (t *streamable) send(ctx context.Context, m wire.Message) error {
	resp, err := t.fetch(ctx, httpRequest{method: http.MethodPost, body: m.Encode("", "")})
	if err != nil {
		return err
	}
	if resp.StatusCode >= 300 {
		return t.session.server.refusal(resp)
	}
	return resp.Body.Close()
}

// postContext returns the context of a request's POST. It has the caller's
// values, and ends with life, or soon after the caller has left.
func postContext(life, caller context.Context, x *exchange) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(task.WithValues(life, caller))
	stop := context.AfterFunc(caller, func() {
		if x.answered() { // reading the response to its end keeps the connection reusable
			time.AfterFunc(drainTime, func() { cancel(nil) })
		} else {
			cancel(context.Cause(caller))
		}
	})
	return ctx, func() { stop(); cancel(nil) }
}

func (t *streamable) start(caller context.Context, m wire.Message, x *exchange) {
	server := t.session.server
	started := server.tasks.Go(func() {
		ctx, cancel := postContext(server.ctx, caller, x)
		defer cancel()
		err := t.post(ctx, m, x)
		if _, ok := errors.AsType[failure](err); !ok {
			err = failure{rpc.Unknown, cmp.Or(context.Cause(ctx), err, errors.New("the server sent no response"))}
		}
		if caller.Err() == nil { // otherwise the caller cancels the request properly
			x.finish(err)
		}
	})
	if !started {
		x.finish(failure{rpc.NotSent, errClosed})
	}
}

func (t *streamable) post(ctx context.Context, m wire.Message, x *exchange) error {
	resp, err := t.fetch(ctx, httpRequest{
		method: http.MethodPost, header: x.header, body: m.Encode("", ""),
		isCall: m.Method == protocol.CallTool, isOptional: m.Method == protocol.Listen,
	})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 300 {
		return t.refused(t.session.server.refusal(resp), m, x)
	}
	if id := resp.Header.Get(protocol.HeaderSession); id != "" && m.Method == protocol.Initialize {
		t.id.Store(&id)
	}
	if isEventStream(resp) {
		return t.follow(ctx, resp, x)
	}
	claim := t.session.server.cfg.Budget.ForResult()
	defer claim.Release()
	body, err := wire.ReadAll(ctx, resp.Body, cmp.Or(resp.ContentLength, -1), wire.Limits{Size: wire.MaxMessage, Claim: claim, Wait: ownWait})
	if err != nil {
		return fmt.Errorf("the server's answer could not be read: %w", err)
	}
	body = t.session.repair(body)
	if reply, err := wire.Decode(body, crowdedFrom); err == nil && reply.Method == "" {
		if x.req.Peer != nil && reply.ID != nil && t.session.find(reply.ID) != x {
			return fmt.Errorf("the answer is to another request, %.100s", reply.ID)
		}
		x.answer(reply.Result, reply.Err(), claim)
	} else if m.Method == protocol.ListTools && rawjson.Check(body) == nil {
		x.answer(body, nil, claim) // some servers answer with the bare list
	} else {
		return fmt.Errorf("the answer (HTTP %d, %s) is not a JSON-RPC response", resp.StatusCode, resp.Header.Get("Content-Type"))
	}
	return nil
}

// refused sorts out an HTTP error: the server's answer, a lost session, or a failure.
func (t *streamable) refused(e *httpError, m wire.Message, x *exchange) error {
	s := t.session
	if m.Method == protocol.Initialize || m.Method == protocol.Discover {
		return failure{rpc.NotSent, e}
	}
	answer := answerIn(e)
	named := answer != nil && bytes.Equal(e.reply.ID, m.ID)
	wrongEra := named && answer.Code == mcp.CodeUnsupportedProtocolVersion
	isAnswer, hasSession := named && !wrongEra, t.id.Load() != nil
	mayBeLost := (hasSession || !isAnswer) && (e.saysSessionIsLost() || wrongEra)
	switch {
	case mayBeLost && m.Method != protocol.CallTool && (x.req.Peer == nil || !isAnswer):
		s.end(e)
		return sessionLost(e)
	case mayBeLost || e.status < 400:
		s.markStale(Tools) // which finds out whether the session or the URL is gone
	}
	// Some servers give their own errors status 500. The higher ones are a gateway's.
	ownError := e.status >= 400 && e.status <= 500 && !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout}, e.status)
	if isAnswer && ownError {
		x.finish(answer)
		return nil
	}
	return s.httpFailure(e)
}

// follow reads a request's event stream. If the server numbers its events, a
// broken stream is picked up where it stopped, which does not repeat the request.
// One that says when to do so is asked for as long as the request lasts.
func (t *streamable) follow(ctx context.Context, resp *http.Response, x *exchange) error {
	lastID, retry := "", time.Duration(0)
	for idle := 0; ; idle++ {
		events := t.session.newReader(ctx, resp.Body, x)
		events.LastID, events.Retry = lastID, retry
		err := t.session.readEvents(events, x)
		_ = resp.Body.Close()
		if events.LastID != lastID {
			lastID, idle = events.LastID, 0
		}
		delay := resumeDelay << idle
		if retry = events.Retry; retry > 0 {
			delay, idle = max(retry, minBackoff), 0
		}
		if x.finished() || lastID == "" || idle == maxResumes || protocol.IsNew(x.header.Get(protocol.HeaderVersion)) || !sleep(ctx, delay) {
			return fmt.Errorf("the response stream ended: %w", err)
		}
		header := x.header.Clone()
		header.Set("Last-Event-ID", lastID)
		if resp, err = t.fetch(ctx, httpRequest{method: http.MethodGet, header: header}); err != nil {
			return errors.New(err.Error()) // without its category: the request itself was sent
		}
		if !isEventStream(resp) {
			return fmt.Errorf("resuming the response stream: %w", t.session.server.refusal(resp))
		}
	}
}

func (t *streamable) close() {
	if t.id.Load() == nil || t.session.server.ctx.Err() == nil {
		return // a session that the server has lost needs no ending
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if resp, err := t.fetch(ctx, httpRequest{method: http.MethodDelete}); err == nil {
		_ = resp.Body.Close()
	}
}
