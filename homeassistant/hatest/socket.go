package hatest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	version    = "2026.12.2" // the release that the fake is checked against
	maxBacklog = 4096        // a client that is further behind is dropped
)

// A socket is an authenticated WebSocket. Server.mu guards its fields.
type socket struct {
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
	ServiceData    object `json:"service_data"`
	ReturnResponse bool   `json:"return_response"`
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
	if !s.login(auth.Token) {
		_ = wsjson.Write(ctx, conn, object{"type": "auth_invalid", "message": "Invalid access token or password"})
		return
	}
	c := &socket{drop: drop, out: make(chan []byte, maxBacklog), entitySubs: map[int]bool{}, eventSubs: map[int]string{}}
	s.mu.Lock()
	if s.stopped || auth.Token != s.token { // since the checks above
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
	_, response, err := s.call(cmd.Domain+"."+cmd.Service, data, cmd.ReturnResponse)
	result := object{"context": newContext(rand.Text())}
	if cmd.ReturnResponse {
		result["response"] = response
	}
	defer s.lock()()
	c.answer(cmd.ID, result, err)
}

// query runs a command that is answered at once.
func (s *Server) query(c *socket, cmd command) (any, *failure) {
	switch cmd.Type {
	case "supported_features":
		c.coalesce = cmd.Features["coalesce_messages"] == 1
		return nil, nil
	case "subscribe_events":
		c.eventSubs[cmd.ID] = cmd.EventType
		return nil, nil
	case "unsubscribe_events":
		if _, ok := c.eventSubs[cmd.Subscription]; !ok && !c.entitySubs[cmd.Subscription] {
			return nil, &failure{codeNotFound, "Subscription not found."}
		}
		delete(c.eventSubs, cmd.Subscription)
		delete(c.entitySubs, cmd.Subscription)
		return nil, nil
	case "get_states":
		return s.states(), nil
	case "config/floor_registry/list":
		return wires(s.home.Floors), nil
	case "config/area_registry/list":
		return wires(s.home.Areas), nil
	case "config/device_registry/list":
		return wires(s.home.Devices), nil
	case "config/entity_registry/list":
		entries := []object{}
		for _, e := range s.entities {
			if !e.Unregistered {
				entries = append(entries, e.entry(false))
			}
		}
		return entries, nil
	case "config/entity_registry/get_entries":
		entries := object{}
		for _, id := range cmd.EntityIDs {
			entries[id] = s.entities[id].entry(true)
		}
		return entries, nil
	case "homeassistant/expose_new_entities/get":
		return object{"expose_new": true}, nil
	case "homeassistant/expose_entity/list":
		exposed := object{}
		for id, e := range s.entities {
			if e.Exposed != nil && *e.Exposed {
				exposed[id] = object{"conversation": true}
			}
		}
		return object{"exposed_entities": exposed}, nil
	}
	return nil, &failure{"unknown_command", "Unknown command."}
}
