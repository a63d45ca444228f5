package hatest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// targets returns the available entities of the service's domain that a call
// selects. The others are passed over in silence.
func (s *Server) targets(call Call) []*entity {
	return slices.DeleteFunc(s.selected(call), func(e *entity) bool { return !strings.HasPrefix(call.Service, e.domain()+".") })
}

// selected returns the available entities of any domain, with groups before their members.
func (s *Server) selected(call Call) []*entity {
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
	if all := slices.Contains(call.EntityIDs, "all"); all || slices.ContainsFunc(selectors, func(field string) bool { return call.Data[field] != nil }) {
		for id, e := range s.entities {
			if all || s.home.selects(call.Data, &e.Entity) {
				add(id)
			}
		}
	}
	var groups, others []*entity
	for _, id := range slices.Sorted(maps.Keys(selected)) {
		switch e := s.entities[id]; {
		case e.State == "unavailable":
		case e.Attributes["entity_id"] != nil:
			groups = append(groups, e)
		default:
			others = append(others, e)
		}
	}
	return append(groups, others...)
}

// selects reports whether a call's devices, areas, floors or labels reach e.
// Only a label of its own reaches a setting.
func (h *Home) selects(data object, e *Entity) bool {
	has := func(field, id string) bool { return id != "" && slices.Contains(ids(data[field]), id) }
	if slices.ContainsFunc(e.Labels, func(id string) bool { return has("label_id", id) }) {
		return true
	}
	area := h.areaOf(e)
	return e.Category == "" && (has("area_id", area) || has("device_id", e.DeviceID) ||
		slices.ContainsFunc(h.Areas, func(a Area) bool { return a.ID == area && has("floor_id", a.FloorID) }) ||
		slices.ContainsFunc(h.Labels, func(l Label) bool {
			return has("label_id", l.ID) && (slices.Contains(l.AreaIDs, area) || slices.Contains(l.DeviceIDs, e.DeviceID))
		}))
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
