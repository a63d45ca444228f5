package hatest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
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

// call runs a service and returns the states that it changed at once.
func (s *Server) call(name string, data object, wantResponse bool) (changed []object, response any, err *failure) {
	call := Call{Service: name, EntityIDs: ids(data["entity_id"]), Data: cloneObject(data)}
	delete(call.Data, "entity_id")
	s.mu.Lock()
	s.calls = append(s.calls[max(0, len(s.calls)-maxCalls+1):], call)
	handler, delay := s.handlers[name], s.delay
	s.mu.Unlock()
	if delay > 0 && !s.sleep(delay) {
		return nil, nil, &failure{codeFailed, "Home Assistant is stopping"}
	}
	changed = []object{}
	if handler != nil {
		response, err := handler(call)
		if err != nil {
			return nil, nil, &failure{codeFailed, err.Error()}
		}
		return changed, response, nil
	}

	svc, ok := services[name]
	switch {
	case !ok:
		return nil, nil, &failure{codeNotFound, "Service " + name + " not found."}
	case wantResponse && svc.respond == nil:
		return nil, nil, invalid("An action which does not return responses can't be called with return_response=True")
	case !wantResponse && svc.respond != nil:
		return nil, nil, invalid("The action requires responses and must be called with return_response=True")
	}
	if err := svc.validate(data); err != nil {
		return nil, nil, err
	}

	defer s.lock()()
	targets := s.targets(call)
	for _, e := range targets {
		if svc.features != 0 && int(e.number("supported_features"))&svc.features == 0 {
			return nil, nil, invalid("Entity %s does not support action %s", e.ID, name)
		}
	}
	responses := object{}
	for _, e := range targets {
		if svc.respond != nil {
			responses[e.ID] = svc.respond(&e.Entity)
			continue
		}
		if err := s.apply(svc, e, call.Data); err != nil {
			return nil, nil, err // earlier targets stay changed
		}
		if now := s.entities[e.ID]; now.context != e.context {
			changed = append(changed, now.full())
		}
	}
	if wantResponse && len(responses) == 0 {
		return nil, nil, &failure{codeFailed, "Service call requested response data but did not match any entities"}
	}
	return changed, responses, nil
}

func (s *Server) apply(svc service, e *entity, data object) *failure {
	next := e.clone()
	if err := svc.apply(&next, data); err != nil || e.Stuck {
		return err
	}
	if e.Lag == 0 {
		s.store(next)
		return nil
	}
	if passing := passingState(&e.Entity, &next); passing != "" {
		moving := e.clone()
		moving.State = passing
		s.store(moving)
	}
	s.wg.Go(func() {
		if !s.sleep(e.Lag) {
			return
		}
		defer s.lock()()
		if now := s.entities[e.ID]; now != nil && now.State != "unavailable" {
			next := now.clone()
			_ = svc.apply(&next, data) // checked above
			s.store(next)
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

// targets returns the available entities of the service's domain that a call
// selects. The others are passed over in silence.
func (s *Server) targets(call Call) []*entity {
	selected := map[string]bool{}
	var add func(id string)
	add = func(id string) {
		if e := s.entities[id]; e != nil && !selected[id] {
			selected[id] = true
			if e.domain() != "scene" {
				for _, member := range ids(e.Attributes["entity_id"]) {
					add(member)
				}
			}
		}
	}
	for _, id := range call.EntityIDs {
		add(strings.ToLower(id))
	}
	if all, areas := slices.Contains(call.EntityIDs, "all"), ids(call.Data["area_id"]); all || len(areas) > 0 {
		for id, e := range s.entities {
			if all || e.Category == "" && slices.Contains(areas, s.home.areaOf(&e.Entity)) {
				add(id)
			}
		}
	}
	var targets []*entity
	for _, id := range slices.Sorted(maps.Keys(selected)) {
		if e := s.entities[id]; strings.HasPrefix(call.Service, e.domain()+".") && e.State != "unavailable" {
			targets = append(targets, e)
		}
	}
	return targets
}

// ids reads a list, or a string with commas.
func ids(v any) (out []string) {
	switch v := v.(type) {
	case string:
		for id := range strings.SplitSeq(v, ",") {
			out = append(out, strings.TrimSpace(id))
		}
	case []any:
		for _, item := range v {
			out = append(out, fmt.Sprint(item))
		}
	}
	return out
}
