package hatest

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// A Call is a service call that the server received.
type Call struct {
	Service   string         // such as "light.turn_on"
	EntityIDs []string       // from entity_id, as sent
	Data      map[string]any // the other fields
}

const (
	codeNotFound   = "not_found"
	codeFormat     = "invalid_format"
	codeValidation = "service_validation_error"
	codeFailed     = "home_assistant_error"

	validationPrefix = "Validation error: "
)

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func malformed(format string, args ...any) *failure {
	return &failure{codeFormat, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *failure {
	return &failure{codeValidation, validationPrefix + fmt.Sprintf(format, args...)}
}

// HandleService adds a service, such as "notify.phone", or replaces a built-in
// one. The handler's value goes to a caller that asks for a response; its error
// is reported as an integration's failure. It may call the server.
func (s *Server) HandleService(name string, handler func(Call) (response any, err error)) {
	defer s.lock()()
	s.handlers[name] = handler
}

var errUnauthorized = &failure{codeFailed, "Unauthorized"}

func newCall(name string, data object) Call {
	call := Call{Service: name, EntityIDs: ids(data["entity_id"]), Data: cloneObject(data)}
	delete(call.Data, "entity_id")
	return call
}

// call records a client's call, and performs it.
func (s *Server) call(name string, data object, wantResponse bool, by *user) (changed []object, response any, err *failure) {
	s.mu.Lock()
	s.calls = append(s.calls[max(0, len(s.calls)-maxCalls+1):], newCall(name, data))
	delay := s.delay
	s.mu.Unlock()
	if delay > 0 && !s.sleep(delay) {
		return nil, nil, &failure{codeFailed, "Home Assistant is stopping"}
	}
	if serviceNeedsAdmin(name) && !by.admin {
		return nil, nil, errUnauthorized
	}
	return s.perform(name, data, wantResponse, cause{user: by, service: name})
}

// perform runs a service and returns the states that it changed at once.
func (s *Server) perform(name string, data object, wantResponse bool, by cause) (changed []object, response any, err *failure) {
	call := newCall(name, data)
	domain, verb := split(name)
	var script *entity
	s.mu.Lock()
	handler := s.handlers[name]
	if domain == "script" {
		script = s.scriptByService(name)
	}
	s.mu.Unlock()

	svc, builtIn := services[name]
	switch {
	case handler != nil:
		response, err := handler(call)
		if err != nil {
			return nil, nil, &failure{codeFailed, err.Error()}
		}
		return []object{}, response, nil
	case script != nil:
		return []object{}, cloneObject(script.Response), s.run(script.ID, "", by)
	case domain == "homeassistant" && slices.Contains([]string{"turn_on", "turn_off", "toggle"}, verb):
		return s.performInEachDomain(verb, call, by)
	case !builtIn:
		return nil, nil, &failure{codeNotFound, "Service " + name + " not found."}
	case wantResponse && svc.respond == nil:
		return nil, nil, invalid("An action which does not return responses can't be called with return_response=True")
	case !wantResponse && svc.respond != nil:
		return nil, nil, invalid("The action requires responses and must be called with return_response=True")
	}
	if err := svc.validate(data); err != nil {
		return nil, nil, err
	}
	if svc.starts {
		s.startAll(call, by)
		return []object{}, nil, nil
	}
	return s.performOnEntities(svc, call, by)
}

func (s *Server) performInEachDomain(verb string, call Call, by cause) (changed []object, _ any, _ *failure) {
	s.mu.Lock()
	byDomain := map[string][]any{}
	for _, e := range s.selected(call) {
		if len(ids(e.Attributes["entity_id"])) == 0 || e.domain() == "scene" { // a group's members are there too
			byDomain[e.domain()] = append(byDomain[e.domain()], e.ID)
		}
	}
	s.mu.Unlock()
	changed = []object{}
	for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
		if _, ok := services[domain+"."+verb]; !ok {
			continue
		}
		data := cloneObject(call.Data)
		maps.DeleteFunc(data, func(field string, _ any) bool { return slices.Contains(selectors, field) })
		data["entity_id"] = byDomain[domain]
		some, _, err := s.perform(domain+"."+verb, data, false, by)
		if err != nil {
			return nil, nil, err
		}
		changed = append(changed, some...)
	}
	return changed, nil, nil
}

func (s *Server) performOnEntities(svc service, call Call, by cause) (changed []object, _ any, _ *failure) {
	defer s.lock()()
	targets := s.targets(call)
	for _, e := range targets {
		if !e.supports(svc.features) && slices.Contains(call.EntityIDs, e.ID) {
			return nil, nil, invalid("Entity %s does not support action %s", e.ID, call.Service)
		}
	}
	data := maps.Clone(call.Data)
	data[zoneField] = s.zone
	changed, responses := []object{}, object{}
	for _, e := range targets {
		var err *failure
		switch {
		case !e.supports(svc.features):
		case svc.respond != nil:
			responses[e.ID], err = svc.respond(&e.Entity, data)
		case e.domain() != "media_player" || e.Attributes["entity_id"] == nil: // a group of players has no values of its own
			err = s.apply(svc, s.entities[e.ID], data, by)
		}
		if err != nil {
			return nil, nil, err // earlier targets stay changed
		}
	}
	for _, e := range targets {
		if now := s.entities[e.ID]; now.context != e.context {
			changed = append(changed, now.full())
		}
	}
	if svc.respond != nil && len(responses) == 0 {
		return nil, nil, &failure{codeFailed, "Service call requested response data but did not match any entities"}
	}
	return changed, responses, nil
}

// A lagged is an effect that is yet to come.
type lagged struct {
	due  time.Time
	done chan struct{}
}

func (s *Server) apply(svc service, e *entity, data object, by cause) *failure {
	next := e.clone()
	if err := svc.apply(&next, data); err != nil || e.Stuck {
		return err
	}
	if e.Lag == 0 || e.domain() == "script" {
		s.storeBy(next, by)
		return nil
	}
	if passing := passingState(&e.Entity, &next); passing != "" {
		moving := e.clone()
		moving.State = passing
		s.storeBy(moving, by)
	}
	earlier, due, done := s.lagging[e.ID], time.Now().Add(e.Lag), make(chan struct{})
	s.lagging[e.ID] = lagged{due, done}
	s.wg.Go(func() {
		defer close(done)
		if !s.sleep(e.Lag) {
			return
		}
		if earlier.done != nil && !earlier.due.After(due) { // timers that are due together fire in any order
			<-earlier.done
		}
		defer s.lock()()
		if now := s.entities[e.ID]; now != nil && now.State != "unavailable" {
			next := now.clone()
			_ = svc.apply(&next, data) // checked above
			s.storeBy(next, by)
		}
	})
	return nil
}

// passingState is what a slow device reports on its way, if anything.
func passingState(from, to *Entity) string {
	travel := to.number("current_position") - from.number("current_position")
	switch {
	case travel > 0:
		return "opening"
	case travel < 0:
		return "closing"
	case from.State == to.State:
		return ""
	}
	return map[string]string{"open": "opening", "closed": "closing", "locked": "locking", "unlocked": "unlocking", "docked": "returning"}[to.State]
}
