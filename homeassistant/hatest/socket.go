package hatest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	version    = "2026.12.2" // the release that the fake is checked against
	maxBacklog = 4096        // a client that is further behind is dropped
)

// A socket is an authenticated WebSocket. Server.mu guards its fields.
type socket struct {
	user       *user
	drop       context.CancelFunc
	out        chan []byte
	lastID     int
	coalesce   bool
	frozen     bool
	entitySubs map[int]bool
	eventSubs  map[int]string
}

type command struct {
	ID             int
	Type           string
	Features       map[string]int
	EventType      string `json:"event_type"`
	Subscription   int
	EntityIDs      []string `json:"entity_ids"`
	Domain         string
	Service        string
	Target         object
	ServiceData    object   `json:"service_data"`
	ReturnResponse bool     `json:"return_response"`
	EntityID       string   `json:"entity_id"`
	ItemID         string   `json:"item_id"`
	StatisticID    string   `json:"statistic_id"`
	StatisticIDs   []string `json:"statistic_ids"`
	Period         struct {
		Start time.Time `json:"start_time"`
		End   time.Time `json:"end_time"`
	} `json:"fixed_period"`
}

func (c *socket) send(message object) {
	if c.frozen {
		return
	}
	select {
	case c.out <- encode(message):
	default:
		c.drop()
	}
}

func (c *socket) answer(id int, result any, err *failure) {
	if err != nil {
		c.send(object{"id": id, "type": "result", "success": false, "error": err})
		return
	}
	c.send(object{"id": id, "type": "result", "success": true, "result": result})
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if s.noWebSocket {
		reply(w, http.StatusBadRequest, nil)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxBody)
	ctx, drop := context.WithCancel(s.ctx)
	defer drop()

	var auth struct {
		Token string `json:"access_token"`
	}
	if wsjson.Write(ctx, conn, object{"type": "auth_required", "ha_version": version}) != nil || wsjson.Read(ctx, conn, &auth) != nil {
		return
	}
	by := s.login(auth.Token)
	if by == nil {
		_ = wsjson.Write(ctx, conn, object{"type": "auth_invalid", "message": "Invalid access token or password"})
		return
	}
	c := &socket{user: by, drop: drop, out: make(chan []byte, maxBacklog), entitySubs: map[int]bool{}, eventSubs: map[int]string{}}
	s.mu.Lock()
	if s.stopped || by.admin && auth.Token != s.token { // since the checks above
		drop()
	}
	s.sockets[c] = true
	c.send(object{"type": "auth_ok", "ha_version": version})
	s.mu.Unlock()
	defer func() {
		defer s.lock()()
		delete(s.sockets, c)
	}()

	s.wg.Go(func() { s.write(ctx, conn, c) })
	for {
		var cmd command
		if wsjson.Read(ctx, conn, &cmd) != nil {
			return
		}
		s.dispatch(c, cmd)
	}
}

func (s *Server) write(ctx context.Context, conn *websocket.Conn, c *socket) {
	defer c.drop()
	for {
		select {
		case <-ctx.Done():
			return
		case frame := <-c.out:
			s.mu.Lock()
			batch := [][]byte{frame}
			for c.coalesce && len(c.out) > 0 {
				batch = append(batch, <-c.out)
			}
			s.mu.Unlock()
			if len(batch) > 1 {
				frame = fmt.Appendf(nil, "[%s]", bytes.Join(batch, []byte(",")))
			}
			if conn.Write(ctx, websocket.MessageText, frame) != nil {
				return
			}
		}
	}
}

func (s *Server) dispatch(c *socket, cmd command) {
	defer s.lock()()
	if c.frozen || !s.sockets[c] {
		return
	}
	if cmd.ID <= c.lastID {
		c.answer(cmd.ID, nil, &failure{"id_reuse", "Identifier values have to increase."})
		return
	}
	c.lastID = cmd.ID
	if cmd.Type == "ping" {
		c.send(object{"id": cmd.ID, "type": "pong"})
		return
	}
	s.requests++
	switch cmd.Type {
	case "call_service":
		s.wg.Go(func() { s.callFromSocket(c, cmd) })
	case "subscribe_entities":
		c.entitySubs[cmd.ID] = true
		c.answer(cmd.ID, nil, nil)
		all := object{}
		for id, e := range s.entities {
			all[id] = e.compressed()
		}
		c.send(object{"id": cmd.ID, "type": "event", "event": object{"a": all}})
	default:
		result, err := s.query(c, cmd)
		c.answer(cmd.ID, result, err)
	}
}

func (s *Server) callFromSocket(c *socket, cmd command) {
	data := cloneObject(cmd.ServiceData)
	maps.Copy(data, cmd.Target)
	_, response, err := s.call(cmd.Domain+"."+cmd.Service, data, cmd.ReturnResponse, c.user)
	result := object{"context": newContext(rand.Text())}
	if cmd.ReturnResponse {
		result["response"] = response
	}
	defer s.lock()()
	c.answer(cmd.ID, result, err)
}
