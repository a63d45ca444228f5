package downstream

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// SSE returns the handlers of the transport of 2024-11-05: a session lasts as
// long as its event stream, and the client POSTs to the URL in the first event.
func (e *Endpoint) SSE() (open, post Handler) {
	h := &sse{e, e.newSessionTable()}
	return h.open, h.post
}

type sse struct {
	endpoint *Endpoint
	sessions *sessionTable
}

func (h *sse) open(w http.ResponseWriter, r *http.Request, v View) {
	if !Usable(w, v) || !h.sessions.hasRoom(w) {
		return
	}
	stream := NewEventStream(w)
	defer stream.StopKeepAlive()
	c := h.endpoint.newClient(context.Background(), v)
	defer context.AfterFunc(r.Context(), c.end)()
	conn := newConn(c, func(m wire.Message) error { stream.message(m); return nil })
	conn.oldOnly, c.sse = true, conn
	defer conn.send(wire.Message{}) // writes nothing by then, but waits for a write in progress
	defer c.end()
	if err := conn.connect(); err != nil {
		httpguard.Error(w, http.StatusInternalServerError, err.Error())
		return
	}
	id := rand.Text()
	defer h.sessions.add(id, rpc.UserOf(r.Context()), c)()
	query := r.URL.Query()
	query.Set("sessionid", id)
	// The path as the client wrote it, which http.StripPrefix leaves alone.
	path, _, _ := strings.Cut(r.RequestURI, "?")
	stream.Send(fmt.Appendf(nil, "event: endpoint\ndata: %s?%s\n\n", path, query.Encode()))
	<-c.ctx.Done()
}

func (h *sse) post(w http.ResponseWriter, r *http.Request, v View) {
	c, leave, err := h.sessions.enter(r.Context(), r.URL.Query().Get("sessionid"), v)
	if err != nil {
		claim := h.endpoint.cfg.Budget.ForRequest()
		defer claim.Release()
		body, _ := ReadBody(w, r, claim) // only for the record
		m, _ := wire.Decode(body, 0)
		denySession(w, r, v, post{Message: m}, err)
		return
	}
	defer leave()
	p, ok := h.endpoint.readPost(w, r, v)
	if !ok {
		return
	}
	defer p.claim.Release()
	if err := c.sse.receive(r.Context(), p.Message, p.body, p.claim); err != nil {
		writeMessage(w, http.StatusBadRequest, malformed(p.body, err))
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
