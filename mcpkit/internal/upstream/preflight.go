package upstream

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// A server that has lost a session says so by refusing the next request. If that
// is a call, nothing shows whether it ran first. So a ping goes ahead of a call,
// except in a rush of calls, where the session has just been seen alive.
const (
	pingsPerSecond = 5
	pingBurst      = 10
	pingDrain      = 50 * time.Millisecond
	pingWait       = 2 * time.Second
)

// preflight fails if the HTTP session that a call would go to is over.
func (s *session) preflight(ctx context.Context, req *rpc.Request) error {
	t, ok := s.transport.(*streamable)
	if !ok || req.Method != protocol.CallTool || t.id.Load() == nil || !t.pings.Allow() {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, pingWait)
	defer cancel()
	ping := wire.Message{ID: rawjson.Quote(rand.Text()), Method: protocol.Ping}
	resp, err := t.fetch(waiting, httpRequest{method: http.MethodPost, body: ping.Encode("", ""), noSignIn: true})
	switch {
	case errors.Is(err, errSessionLost):
		return err
	case err != nil: // the call finds out about anything else
		if waiting.Err() != nil && ctx.Err() == nil { // it answers no pings, or none while it works
			t.pings.SetBurst(0)
		}
		return nil
	}
	defer time.AfterFunc(pingDrain, cancel).Stop() // the status is enough, but the end frees the connection for the call
	e := s.server.refusal(resp)
	if answer := answerIn(e); e.saysSessionIsLost() && (answer == nil || answer.Code != jsonrpc.CodeMethodNotFound) {
		s.end(e)
		return sessionLost(e)
	}
	return nil
}
