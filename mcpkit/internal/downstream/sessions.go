package downstream

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const maxSessions = 4096 // of one handler

// A sessionTable holds the HTTP sessions of older clients. The SDK's own expiry
// would drop a client that only listens, or that only uses the fast path.
type sessionTable struct {
	timeout time.Duration

	mu   sync.Mutex
	byID map[string]*session
}

type session struct {
	client    *client
	owner     string // the user who opened it, if known
	busy      int    // requests and open streams
	idleSince time.Time
	expiry    *time.Timer
}

func (e *Endpoint) newSessionTable() *sessionTable {
	return &sessionTable{timeout: e.cfg.SessionTimeout, byID: map[string]*session{}}
}

// hasRoom makes room for a session by ending the one that has been idle
// longest. If none is idle, it refuses the request.
func (t *sessionTable) hasRoom(w http.ResponseWriter) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byID) < maxSessions {
		return true
	}
	oldest := ""
	for id, s := range t.byID {
		if s.busy == 0 && (oldest == "" || s.idleSince.Before(t.byID[oldest].idleSince)) {
			oldest = id
		}
	}
	if oldest == "" {
		Fail(w, http.StatusServiceUnavailable, rpc.NotSent, "too many sessions")
		return false
	}
	t.byID[oldest].client.end()
	delete(t.byID, oldest)
	return true
}

// add keeps a session until its client ends. It counts as busy until leave is called.
func (t *sessionTable) add(id, owner string, c *client) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &session{client: c, owner: owner, busy: 1}
	t.byID[id] = s
	s.expiry = time.AfterFunc(t.timeout, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		switch left := t.timeout - time.Since(s.idleSince); {
		case c.ctx.Err() != nil:
		case s.busy > 0:
			s.expiry.Reset(t.timeout)
		case left > 0:
			s.expiry.Reset(left)
		default:
			c.end()
		}
	})
	context.AfterFunc(c.ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		s.expiry.Stop()
		delete(t.byID, id)
	})
	return func() { t.leave(s) }
}

// enter returns the client of a session, if that was opened on the same view and by the same user.
func (t *sessionTable) enter(ctx context.Context, id string, v View) (_ *client, leave func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.byID[id]
	switch {
	case s == nil || s.client.view.Key() != v.Key() || s.client.ctx.Err() != nil:
		return nil, nil, errNoSession
	case s.owner != "" && s.owner != rpc.UserOf(ctx):
		return nil, nil, errNotOwner
	}
	s.busy++
	return s.client, func() { t.leave(s) }, nil
}

// denySession answers a request, which brought p, with the error of [sessionTable.enter].
func denySession(w http.ResponseWriter, r *http.Request, v View, p post, why error) {
	status := http.StatusNotFound
	if errors.Is(why, errNotOwner) {
		status = http.StatusForbidden
	}
	Fail(w, status, rpc.Refused, p.refuse(r.Context(), v, why).Error())
}

func (t *sessionTable) leave(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.busy--
	s.idleSince = time.Now()
}
