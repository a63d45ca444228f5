package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file applies a Policy to what the tools would send.

var errOnlySecuring = errors.New("the home's policy lets it only be locked, closed or armed, and no alarm be weakened; its owner can list it in allow_sensitive")

// mayOperate says why an action must not be done to r, or returns nil. Every
// write passes it. The action is empty if it is not one of r's own.
func (v *view) mayOperate(r *record, action string) error {
	switch {
	case v.policy.ReadOnly:
		return errors.New("the home's policy is read-only")
	case !v.sees(r):
		return errors.New("the home's policy does not allow it")
	case v.guards(r, action) && v.onlySecures(r):
		return errOnlySecuring
	case v.guards(r, action):
		return errors.New("the home's policy keeps locks, alarms, garage doors, automations and updates read-only, under any name; its owner can list this one in allow_sensitive")
	}
	if a := findAction(r, action); a != nil && r.isGroup() {
		action = a.name // what a toggle comes to for the group
	} else {
		action = "" // a scene may put its members in any state
	}
	// Exposure is not asked of members: people expose a group in their place.
	for _, m := range v.reach(r) {
		if !v.lists(m.id) {
			return errors.New("it reaches an entity that the home's policy does not allow")
		}
		if v.guards(m, action) {
			return errors.New("it reaches a lock, alarm, garage door, automation or update that the home's policy does not list in allow_sensitive")
		}
	}
	return nil
}

// reach returns the members of r at every depth.
func (v *view) reach(r *record) (members []*record) {
	seen := map[string]bool{r.id: true}
	for queue := r.members(); len(queue) > 0; queue = queue[1:] {
		if id := strings.ToLower(queue[0]); !seen[id] {
			m := v.recordOrBlank(id)
			seen[id], members, queue = true, append(members, m), append(queue, m.members()...)
		}
	}
	return members
}

func (v *view) recordOrBlank(id string) *record {
	if r := v.record(id); r != nil {
		return r
	}
	return &record{id: id, label: new(label)}
}

// guards reports whether r is sensitive, and the action is not opted in.
func (v *view) guards(r *record, action string) bool {
	if matches(v.policy.AllowSensitive, r.id) {
		return false
	}
	if a := findAction(r, action); holds(r.kind().guarded, r) && (a == nil || !holds(a.secures, r) || !v.onlySecures(r)) {
		return true
	}
	return slices.ContainsFunc(v.faces(r), func(id string) bool {
		face, guarded := v.record(id), domainOf(id).guarded
		// One that is disabled has no class to go by.
		return id != r.id && guarded != nil && (face == nil || guarded(face)) && !matches(v.policy.AllowSensitive, id)
	})
}

// onlySecures reports whether r is sensitive, and opted in for securing alone.
func (v *view) onlySecures(r *record) bool {
	return holds(r.kind().guarded, r) && matches(v.policy.AllowSecuring, r.id) && !matches(v.policy.AllowSensitive, r.id)
}

// faces returns the entities that stand for the same switch as r. A switch that
// is shown as a lock opens the same door.
func (v *view) faces(r *record) (ids []string) {
	switch {
	case r.entry != nil && r.entry.wraps != "":
		return v.registry.shownAs[r.entry.wraps]
	case r.entry == nil && !v.registry.known && r.domain() == "switch": // such a lock starts with the name of its switch
		for _, other := range v.records {
			if other.name == r.name && (other.domain() == "lock" || other.domain() == "cover") {
				ids = append(ids, other.id)
			}
		}
		return ids
	}
	return v.registry.shownAs[r.id]
}

// mayRunScript reports whether the policy allows the script behind a service.
func (h *Home) mayRunScript(ctx context.Context, v *view, service string) bool {
	var services map[string]scriptService
	if !v.registry.known {
		services, _ = h.client.scriptServices(ctx) // without them no script is identified
	}
	identified, allowed, allAllowed := false, true, true
	for _, r := range v.records {
		if r.domain() == "script" {
			ok := v.mayOperate(r, "") == nil
			if "script."+serviceOf(r, services) == service {
				identified, allowed = true, allowed && ok
			}
			allAllowed = allAllowed && ok
		}
	}
	return identified && allowed || allAllowed
}

var selectors = []string{"entity_id", "device_id", "area_id", "floor_id", "label_id", "target", "entities"}

// checkData refuses service data that picks targets of its own, or that names
// an entity which may not be operated, at any depth. Prose acts on nothing, so
// it may name what can be read.
func (v *view) checkData(data any, prose bool, depth int) error {
	switch data := data.(type) {
	case object:
		for _, field := range slices.Sorted(maps.Keys(data)) {
			name := strings.ToLower(strings.TrimSpace(field))
			// A notification's target is its recipient, and an entity_id in its data is a camera to attach.
			harmless := prose && (depth == 0 && name == "target" || depth > 0 && name == "entity_id")
			if !harmless && (slices.Contains(selectors, strings.TrimSuffix(name, "s")) || slices.Contains(selectors, name)) {
				return fmt.Errorf("%q selects entities, which only targets may do", clip(field, maxValue))
			}
			// Such a field also takes "all" and registry ids.
			if strings.HasSuffix(name, "entity_id") && !dotted.MatchString(show(data[field])) {
				return fmt.Errorf("%q must be one entity id", clip(field, maxValue))
			}
			if err := v.checkData([]any{field, data[field]}, prose, depth+1); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range data {
			if err := v.checkData(item, prose, depth); err != nil {
				return err
			}
		}
	case string:
		for _, id := range mentions(data) {
			if r := v.record(id); v.hides(id) || r != nil && !prose && v.mayOperate(r, "") != nil {
				return fmt.Errorf("the home's policy does not allow %s to be named here", id)
			}
		}
	}
	return nil
}
