package homeassistant

import (
	"fmt"
	"slices"
	"strings"
)

// ungroup replaces groups with their members: those of the group domain, which
// have no services of their own, and those that split accepts. It counts the
// members that are hidden or missing.
func (v *view) ungroup(records []*record, split func(*record) bool) (flat []*record, left int) {
	seen := map[string]bool{}
	var add func(id string)
	add = func(id string) {
		r, again := v.record(id), seen[id]
		seen[id] = true
		switch {
		case again:
		case !v.sees(r):
			left++
		case r.isGroup() && (r.domain() == "group" || holds(split, r)):
			for _, member := range r.members() {
				add(strings.ToLower(member))
			}
		default:
			flat = append(flat, r)
		}
	}
	for _, r := range records {
		add(r.id)
	}
	return flat, left
}

// excluded returns the ids of what names stand for: entities with their
// members, and all in an area, on a floor or under a label. A name that fits
// several means them all, as leaving one alone does no harm.
func (h *Home) excluded(v *view, names []string) (map[string]bool, error) {
	ids := map[string]bool{}
	for _, name := range names {
		named := h.called(v, name, always)
		for _, r := range named {
			if r.isGroup() {
				named = append(named, v.reach(r)...)
			}
		}
		for _, t := range []target{{area: name}, {label: name}} {
			if within, err := v.filter(t, everyNamesake); err == nil && name != wholeHome {
				named = append(named, v.visibleOrNot(within)...)
			}
		}
		if named == nil {
			near, _, _ := v.search(name, always, maxCandidates)
			return nil, &unresolved{fmt.Sprintf("exclude: no entity, area, floor or label is called %q", show(name)), v.rows(near)}
		}
		for _, r := range named {
			ids[r.id] = true
			for _, face := range v.registry.shownAs[r.id] {
				ids[face] = true
			}
			if r.entry != nil && r.entry.wraps != "" {
				ids[r.entry.wraps] = true
			}
		}
	}
	return ids, nil
}

// narrow turns a selection into the entities to send an action to. It splits a
// group whose own call would reach what is excluded, would be unsafe for a
// member that may only be secured, or would do something twice to a member.
func (v *view) narrow(records []*record, excluded map[string]bool, o order) (kept []*record, left int, err error) {
	records, left = v.ungroup(records, nil)
	once := o.action == "toggle" || hasStep(o.params) || slices.ContainsFunc(records, func(r *record) bool {
		a := findAction(r, o.action)
		return a != nil && !a.repeatable
	})
	reached := map[string]int{}
	for _, r := range records {
		if reached[r.id]++; r.isGroup() {
			for _, m := range v.reach(r) {
				reached[m.id]++
			}
		}
	}
	isExcluded := func(r *record) bool { return excluded[r.id] }
	records, more := v.ungroup(records, func(group *record) bool {
		return isExcluded(group) || slices.ContainsFunc(v.reach(group), func(m *record) bool {
			return isExcluded(m) || v.onlySecures(m) || once && reached[m.id] > 1
		})
	})
	records = slices.DeleteFunc(records, isExcluded)
	for _, r := range records {
		if slices.ContainsFunc(v.reach(r), isExcluded) {
			return nil, 0, fmt.Errorf("%s acts on something that is excluded, and cannot be run in part", r.id)
		}
	}
	return records, left + more, nil
}
