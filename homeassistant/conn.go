package homeassistant

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

type object = map[string]any

// A conn is one authenticated WebSocket.
type conn struct {
	client  *Client
	ws      *websocket.Conn
	token   string          // to keep out of errors
	ctx     context.Context // ends, with the cause, when the socket does
	end     context.CancelCauseFunc
	suspect chan struct{} // asks for a ping now
	writing chan struct{} // a lock that can be waited for with a context

	mu       sync.Mutex
	lastID   int
	answers  map[int]chan message
	handlers map[int]func(json.RawMessage) error
}

type message struct {
	ID      int
	Type    string
	Success bool
	Result  json.RawMessage
	Event   json.RawMessage
	Error   struct{ Code, Message string }
}

// dial opens a socket and logs in. The caller must run [conn.read].
func (c *Client) dial(token string) (*conn, error) {
	ctx, cancel := context.WithTimeout(c.ctx, c.opts.Timeout)
	defer cancel()
	ws, resp, err := websocket.Dial(ctx, c.base.String()+"/api/websocket", &websocket.DialOptions{HTTPClient: c.http}) //nolint:bodyclose // Dial closes it
	switch {
	case err != nil && resp == nil:
		return nil, c.unreachable(withoutToken(err, token))
	case err != nil && resp.StatusCode > http.StatusNotImplemented:
		return nil, c.statusError(resp, nil, token)
	case err != nil:
		e := errorf(ErrNoWebSocket, "the WebSocket was refused (HTTP %d); a proxy in front of Home Assistant must pass upgrades on", resp.StatusCode)
		e.Status = resp.StatusCode
		return nil, e
	}
	ws.SetReadLimit(maxMessage)

	var m message
	if err = wsjson.Read(ctx, ws, &m); err == nil && m.Type == "auth_required" {
		if err = wsjson.Write(ctx, ws, object{"type": "auth", "access_token": token}); err == nil {
			err = wsjson.Read(ctx, ws, &m)
		}
	}
	switch {
	case err != nil:
		err = c.unreachable(withoutToken(err, token))
	case m.Type == "auth_invalid":
		err = errorf(ErrAuth, "authentication failed: the token is wrong or revoked; a person must supply a new one")
	case m.Type != "auth_ok":
		err = errorf(ErrNoWebSocket, "the WebSocket at %s is not Home Assistant's", c.base)
	}
	if err != nil {
		_ = ws.CloseNow()
		return nil, err
	}
	n := &conn{
		client: c, ws: ws, token: token, suspect: make(chan struct{}, 1), writing: make(chan struct{}, 1),
		answers: map[int]chan message{}, handlers: map[int]func(json.RawMessage) error{},
	}
	n.ctx, n.end = context.WithCancelCause(c.ctx)
	return n, nil
}

// read delivers messages in order until the socket ends. So when a call's
// answer is delivered, the state changes that preceded it are in the cache.
func (n *conn) read() {
	defer func() { _ = n.ws.CloseNow() }()
	defer n.client.cache.unfeed()
	for {
		_, frame, err := n.ws.Read(n.ctx)
		if err == nil {
			err = n.deliver(frame)
		}
		if err != nil {
			n.end(withoutToken(err, n.token))
			return
		}
	}
}

func (n *conn) deliver(frame []byte) error {
	messages := make([]message, 1)
	into := any(&messages[0])
	if bytes.HasPrefix(bytes.TrimSpace(frame), []byte("[")) { // coalesced
		into = &messages
	}
	if err := json.Unmarshal(frame, into); err != nil {
		return fmt.Errorf("malformed message: %w", err)
	}
	for _, m := range messages {
		n.mu.Lock()
		answer, handler := n.answers[m.ID], n.handlers[m.ID]
		if m.Type != "event" {
			delete(n.answers, m.ID)
		}
		n.mu.Unlock()
		switch {
		case m.Type != "event" && answer != nil:
			if m.Error.Message != "" {
				m.Error.Message = redact.New(n.token).String(m.Error.Message)
			}
			answer <- m
		case m.Type == "event" && handler != nil:
			// Skipping an event would leave the cache wrong; a new socket mends it.
			if err := handler(m.Event); err != nil {
				return fmt.Errorf("malformed event: %w", err)
			}
		}
	}
	return nil
}

// do sends a command and decodes its result into out, unless that is nil.
func (n *conn) do(ctx context.Context, command object, out any) error {
	_, err := n.send(ctx, command, out, nil)
	return err
}

// send is do with a handler for the command's events, which runs on the
// reading goroutine. It returns the command's id.
func (n *conn) send(ctx context.Context, command object, out any, handler func(json.RawMessage) error) (id int, err error) {
	ctx, cancel := n.client.attempt(ctx)
	defer cancel()
	select { // ids must reach the server in order
	case n.writing <- struct{}{}:
	case <-ctx.Done():
		return 0, n.client.unreachable(ctx.Err())
	}
	answer := make(chan message, 1)
	n.mu.Lock()
	n.lastID++
	id = n.lastID
	n.answers[id] = answer
	if handler != nil {
		n.handlers[id] = handler
	}
	n.mu.Unlock()
	defer func() {
		if handler == nil || err != nil {
			n.forget(id)
		}
	}()
	command["id"] = id
	// Not ctx: a write that is cancelled closes the socket, which others share.
	writeCtx, stop := context.WithTimeout(n.ctx, n.client.opts.Timeout)
	if err := wsjson.Write(writeCtx, n.ws, command); err != nil {
		n.end(err)
	}
	stop()
	<-n.writing

	select {
	case m := <-answer:
		return id, m.decode(out)
	case <-ctx.Done():
		signal(n.suspect)
		return id, n.client.unreachable(ctx.Err()).also(errSent)
	case <-n.ctx.Done():
		if len(answer) > 0 {
			return id, (<-answer).decode(out)
		}
		return id, n.lost().also(errSent)
	}
}

func (n *conn) forget(id int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.answers, id)
	delete(n.handlers, id)
}

// lost explains why the socket ended.
func (n *conn) lost() *Error {
	cause := context.Cause(n.ctx)
	if _, explained := errors.AsType[*Error](cause); explained {
		return asError(cause)
	}
	if n.client.ctx.Err() != nil {
		return n.client.unreachable(cause)
	}
	return errorf(ErrUnreachable, "the connection to Home Assistant at %s was lost: %v", n.client.base, cause)
}

func (m message) decode(out any) error {
	if m.Type == "result" && !m.Success {
		e := errorf(ErrRejected, "Home Assistant answered: %s", cmp.Or(clip(m.Error.Message, maxReason), "an error without a message; see its log"))
		if e.Code = m.Error.Code; e.Code == "not_found" {
			return e.also(ErrNotFound)
		}
		return e
	}
	if out != nil && len(m.Result) > 0 {
		if err := json.Unmarshal(m.Result, out); err != nil {
			return errorf(ErrUnreachable, "Home Assistant sent a malformed result: %v", err).also(errSent)
		}
	}
	return nil
}
