package hatest

import (
	"math"
	"slices"
)

// follow updates the groups, wrappers and automations that depend on an entity.
func (s *Server) follow(old, now *entity) {
	moved := old.State != now.State
	if wrapped := s.entities[now.Wraps]; moved && wrapped != nil && isOn(wrapped.State) != isOn(now.State) && now.State != "unavailable" {
		s.setPower(wrapped, isOn(now.State))
	}
	for id := range s.followers {
		switch f := s.entities[id]; {
		case f == nil || f == now:
		case f.lists("entity_id", now.ID) && f.domain() != "scene":
			s.updateGroup(f)
		case !moved:
		case f.Wraps == now.ID && isOn(f.State) != isOn(now.State):
			s.setPower(f, isOn(now.State))
		case f.Trigger == now.ID && f.State == "on" && isOn(now.State) && s.ctx.Err() == nil:
			s.wg.Go(func() { _ = s.run(id, "state of "+now.ID, cause{}) }) // its trace has any error
		}
	}
}

func isOn(state string) bool {
	return slices.Contains([]string{"on", "open", "opening", "unlocked", "unlocking"}, state)
}

func (s *Server) setPower(e *entity, on bool) {
	states, special := map[string][2]string{"lock": {"locked", "unlocked"}, "cover": {"closed", "open"}, "valve": {"closed", "open"}}[e.domain()]
	if !special {
		states = [2]string{"off", "on"}
	}
	next := e.Entity
	if next.State = states[0]; on {
		next.State = states[1]
	}
	s.store(next)
}

// updateGroup keeps a group on while any member is, and averages their brightness.
func (s *Server) updateGroup(group *entity) {
	var states []string
	var sum, lit float64
	for _, id := range ids(group.Attributes["entity_id"]) {
		if m := s.entities[id]; m != nil && m != group && m.State != "unavailable" {
			if states = append(states, m.State); m.number("brightness") > 0 {
				sum, lit = sum+m.number("brightness"), lit+1
			}
		}
	}
	next := group.clone()
	switch players := group.domain() == "media_player"; {
	case players && len(slices.Compact(slices.Clone(states))) == 1:
		next.State = states[0]
	case players:
		next.State = "on"
	case group.State != "on" && group.State != "off":
		return
	case slices.ContainsFunc(states, isOn):
		next.State = "on"
	default:
		next.State = "off"
	}
	if group.domain() == "light" && lit > 0 {
		next.Attributes["brightness"] = math.Trunc(sum / lit)
	}
	s.store(next)
}
