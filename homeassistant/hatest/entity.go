package hatest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	maxHistory = 1000 // states kept for each entity
	maxCalls   = 10000
)

type object = map[string]any

// An Entity is a state with its registry entry, and how its device behaves.
type Entity struct {
	ID         string
	State      string
	Attributes map[string]any // anything that encodes as JSON; read back as decoded JSON

	AreaID       string
	DeviceID     string
	Aliases      []string
	Category     string   // "config", "diagnostic" or none
	Exposed      *bool    // to Assist; nil if nobody has decided
	Unregistered bool     // has no registry entry, like a YAML entity without a unique_id
	Labels       []string // ids
	UniqueID     string   // names a script's service; by default the end of ID
	Wraps        string   // the switch that this lock, cover or light stands for; each follows the other

	// Items are a list's items, a calendar's events or what a player's search
	// can find, as Home Assistant's responses have them.
	Items []map[string]any

	Sequence []Call         // what a script or an automation does; it ends at a call that fails
	Trigger  string         // the entity that sets an automation off by turning on
	Fields   map[string]any // of a script, as in its YAML
	Response map[string]any // of a script

	Lag   time.Duration // between a call's answer and its effect; for a script, how long it runs
	Stuck bool          // calls succeed and have no effect
}

func split(id string) (domain, name string) {
	domain, name, _ = strings.Cut(id, ".")
	return domain, name
}

func (e *Entity) domain() string {
	domain, _ := split(e.ID)
	return domain
}

func (e *Entity) name() any {
	_, name := split(e.ID)
	return cmp.Or(e.Attributes["friendly_name"], any(strings.ReplaceAll(name, "_", " ")))
}

// supports reports whether e has one of those feature bits, if there are any.
func (e *Entity) supports(features int) bool {
	return features == 0 || int(e.number("supported_features"))&features != 0
}

func (e *Entity) uniqueID() string {
	return cmp.Or(e.UniqueID, strings.TrimPrefix(e.ID, e.domain()+"."))
}

func (e *Entity) number(attribute string) float64 {
	n, _ := e.Attributes[attribute].(float64)
	return n
}

func (e *Entity) lists(attribute string, value any) bool {
	list, _ := e.Attributes[attribute].([]any)
	return slices.ContainsFunc(list, func(v any) bool { return reflect.DeepEqual(v, value) })
}

// clone shares nothing with e.
func (e Entity) clone() Entity {
	e.Attributes, e.Aliases = cloneObject(e.Attributes), slices.Clone(e.Aliases)
	e.Labels, e.Items, e.Sequence = slices.Clone(e.Labels), slices.Clone(e.Items), slices.Clone(e.Sequence)
	for i, item := range e.Items {
		e.Items[i] = cloneObject(item)
	}
	for i, call := range e.Sequence {
		e.Sequence[i] = Call{call.Service, slices.Clone(call.EntityIDs), cloneOrNil(call.Data)}
	}
	e.Fields, e.Response = cloneOrNil(e.Fields), cloneOrNil(e.Response)
	if e.Exposed != nil {
		e.Exposed = new(*e.Exposed)
	}
	return e
}

func cloneOrNil(o object) object {
	if o == nil {
		return nil
	}
	return cloneObject(o)
}

func cloneObject(o object) object {
	out := object{}
	if len(o) > 0 {
		_ = json.Unmarshal(encode(o), &out) // just encoded
	}
	return out
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("hatest: %v", err))
	}
	return data
}

// An entity is one version of an Entity. It is replaced, never modified.
type entity struct {
	Entity
	changed, updated time.Time
	context          string
	history          []sample
}

type sample struct {
	state string
	at    time.Time
	cause
}

// Entity returns a copy of an entity, or the zero Entity if there is none.
func (s *Server) Entity(id string) Entity {
	defer s.lock()()
	if e := s.entities[id]; e != nil {
		return e.clone()
	}
	return Entity{}
}

// State returns an entity's state, or "" if there is no such entity.
func (s *Server) State(id string) string { return s.Entity(id).State }

// Add adds an entity, or replaces the one with its ID, and tells the clients.
func (s *Server) Add(e Entity) {
	defer s.lock()()
	s.store(e)
}

// Update changes an entity and tells the clients. change must not call the
// server. Update panics if there is no such entity.
func (s *Server) Update(id string, change func(*Entity)) {
	defer s.lock()()
	e := s.mustHave(id).clone()
	change(&e)
	s.store(e)
}

func (s *Server) mustHave(id string) *entity {
	if s.entities[id] == nil {
		panic("hatest: no entity " + id)
	}
	return s.entities[id]
}

// SetState is [Server.Update] for the state alone.
func (s *Server) SetState(id, state string) {
	s.Update(id, func(e *Entity) { e.State = state })
}

// Remove removes an entity and tells the clients.
func (s *Server) Remove(id string) {
	defer s.lock()()
	if old := s.entities[id]; old != nil {
		delete(s.entities, id)
		s.announce(id, old, nil)
		s.fire("entity_registry_updated", func() any { return object{"action": "remove", "entity_id": id} })
	}
}

// Fire sends an event to the clients that subscribed to it.
func (s *Server) Fire(eventType string, data map[string]any) {
	defer s.lock()()
	s.fire(eventType, func() any { return cloneObject(data) })
}

// storeBy is store, with a cause for the change and for what follows from it.
func (s *Server) storeBy(e Entity, by cause) {
	s.cause = by
	s.store(e)
	s.cause = cause{}
}

func (s *Server) store(e Entity) {
	old, now := s.entities[e.ID], time.Now().UTC().Truncate(time.Microsecond)
	next := new(entity)
	if old != nil {
		*next = *old
	}
	next.Entity = e.clone()
	s.entities[e.ID] = next
	if e.Attributes["entity_id"] != nil || e.Wraps != "" || e.Trigger != "" {
		s.followers[e.ID] = true
	}
	if e.domain() == "todo" {
		for _, item := range next.Items {
			item["uid"], item["status"] = cmp.Or(item["uid"], any(rand.Text())), cmp.Or(item["status"], any("needs_action"))
		}
	}
	if old == nil || !reflect.DeepEqual(old.entry(true), next.entry(true)) {
		action := "update"
		if old == nil {
			action = "create"
		}
		s.fire("entity_registry_updated", func() any { return object{"action": action, "entity_id": e.ID} })
	}
	switch {
	case old == nil || old.State != e.State:
		next.changed = now
		next.history = append(next.history[max(0, len(next.history)-maxHistory+1):], sample{e.State, now, s.cause})
	case reflect.DeepEqual(old.shown(), next.shown()):
		return
	}
	next.updated, next.context = now, rand.Text()
	s.announce(e.ID, old, next)
	s.countDown(next)
	if old != nil {
		s.follow(old, next)
	}
}

func (s *Server) announce(id string, old, next *entity) {
	for c := range s.sockets {
		for sub := range c.entitySubs {
			c.send(object{"id": sub, "type": "event", "event": diff(id, old, next)})
		}
	}
	s.fire("state_changed", func() any { return object{"entity_id": id, "old_state": old.full(), "new_state": next.full()} })
}

func (s *Server) fire(eventType string, data func() any) {
	for c := range s.sockets {
		for sub, want := range c.eventSubs {
			if want == eventType || want == "" {
				event := object{"event_type": eventType, "data": data(), "origin": "LOCAL", "time_fired": stamp(time.Now()), "context": newContext(rand.Text())}
				c.send(object{"id": sub, "type": "event", "event": event})
			}
		}
	}
}
