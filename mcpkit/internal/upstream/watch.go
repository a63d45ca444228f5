package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const pollInterval = 30 * time.Second

// watch keeps open whatever the server announces list changes on.
func (s *session) watch() {
	if protocol.IsNew(s.version) {
		var filter rawjson.Object
		for _, name := range []string{"tools", "prompts", "resources"} {
			if s.capabilities.Object(name).Bool("listChanged") {
				filter = filter.Set(name+"ListChanged", json.RawMessage("true"))
			}
		}
		if filter != nil {
			s.listen(s.ctx, filter)
		}
	} else if t, ok := s.transport.(*streamable); ok {
		t.watch()
	}
}

// poll stands in for an HTTP server's announcements while no stream carries
// them: the server may have none, or a proxy may refuse, cut or hold it.
func (s *session) poll() {
	for s.kind == HTTP && sleep(s.ctx, pollInterval) {
		if !s.listening.Load() {
			s.markStale(Tools, Prompts, Resources, Templates)
		}
	}
}

// startListening notes that list changes are announced from now on, and catches up on earlier ones.
func (s *session) startListening() {
	s.listening.Store(true)
	s.markStale(Tools, Prompts, Resources, Templates)
}

// listen holds a new-era subscription, and renews it when it ends: a restarted
// server answers calls as before, but has forgotten who listens.
func (s *session) listen(ctx context.Context, filter rawjson.Object) {
	for delay := minBackoff; ; delay = min(2*delay, maxBackoff) {
		opened := time.Now()
		_, err := s.call(ctx, protocol.Listen, rawjson.Object{{Key: "notifications", Value: filter.JSON()}})
		if filter.Get("resourceSubscriptions") == nil {
			s.listening.Store(false)
		}
		if time.Since(opened) > time.Second {
			delay = minBackoff
		}
		if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound {
			return
		}
		if errors.Is(err, rpc.ErrNeedsSignIn) {
			s.markStale(Tools) // which finds out whether all of the server does
			return
		}
		if !sleep(ctx, delay) {
			return
		}
	}
}

// watch holds an older server's notification stream open, until the server
// turns out not to have one or the session ends.
func (t *streamable) watch() {
	s := t.session
	everOpened, retry := false, time.Duration(0)
	for delay := minBackoff; ; delay = min(2*delay, maxBackoff) {
		resp, err := t.fetch(s.ctx, httpRequest{method: http.MethodGet, isOptional: true})
		if errors.Is(err, rpc.ErrNeedsSignIn) {
			s.markStale(Tools) // which finds out whether all of the server does
			return
		}
		if err == nil && !isEventStream(resp) {
			e := s.server.refusal(resp)
			switch {
			case e.status == http.StatusConflict: // it has not yet noticed the end of the last one
			case e.status == http.StatusRequestTimeout, e.status == http.StatusTooManyRequests: // it is busy
			case e.status > http.StatusNotImplemented: // a proxy, while the server is away
			case everOpened:
				s.end(e)
			default:
				s.markStale(Tools) // a 404 may also mean a restart, which this finds out
				return
			}
		} else if err == nil {
			opened := time.Now()
			everOpened = true
			s.startListening()
			events := s.newReader(s.ctx, resp.Body, nil)
			_ = s.readEvents(events, nil)
			retry = cmp.Or(events.Retry, retry)
			_ = resp.Body.Close()
			s.listening.Store(false)
			if retry > 0 || time.Since(opened) > time.Second {
				delay = max(retry, minBackoff)
			}
		}
		if !sleep(s.ctx, delay) {
			return
		}
	}
}
