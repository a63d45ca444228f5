package hatest

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// This file gives entities and registries the shapes that they have on the wire.

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func newContext(id string) object { return object{"id": id, "parent_id": nil, "user_id": nil} }

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// list encodes as [] where a nil slice would be null.
func list(items []string) []string { return append([]string{}, items...) }

// shown returns the attributes that clients see. A player that is off keeps its own to itself.
func (e *entity) shown() object {
	if e.domain() != "media_player" || e.State != "off" {
		return e.Attributes
	}
	shown := maps.Clone(e.Attributes)
	maps.DeleteFunc(shown, func(name string, _ any) bool {
		return strings.HasPrefix(name, "media_") ||
			slices.Contains([]string{"volume_level", "is_volume_muted", "source", "sound_mode", "shuffle", "repeat", "app_name", "entity_picture"}, name)
	})
	return shown
}

func (e *entity) full() object {
	if e == nil {
		return nil
	}
	return object{
		"entity_id": e.ID, "state": e.State, "attributes": e.shown(), "context": newContext(e.context),
		"last_changed": stamp(e.changed), "last_updated": stamp(e.updated), "last_reported": stamp(e.updated),
	}
}

func (e *entity) compressed() object {
	o := object{"s": e.State, "a": e.shown(), "c": e.context, "lc": seconds(e.changed)}
	if !e.updated.Equal(e.changed) {
		o["lu"] = seconds(e.updated)
	}
	return o
}

// diff is the subscribe_entities event for one change.
func diff(id string, old, next *entity) object {
	switch {
	case next == nil:
		return object{"r": []string{id}}
	case old == nil:
		return object{"a": object{id: next.compressed()}}
	}
	plus, added, removed := object{"c": next.context}, object{}, []string{}
	if old.State != next.State {
		plus["s"], plus["lc"] = next.State, seconds(next.changed)
	} else {
		plus["lu"] = seconds(next.updated)
	}
	before, after := old.shown(), next.shown()
	for key, value := range after {
		if was, ok := before[key]; !ok || !reflect.DeepEqual(was, value) {
			added[key], plus["a"] = value, added
		}
	}
	change := object{"+": plus}
	for key := range before {
		if _, ok := after[key]; !ok {
			removed = append(removed, key)
			change["-"] = object{"a": removed}
		}
	}
	return object{"c": object{id: change}}
}

// entry is the registry entry. Only the extended form has aliases, among which
// null stands for the entity's own name.
func (e *entity) entry(extended bool) object {
	if e == nil || e.Unregistered {
		return nil
	}
	options := object{}
	if e.Exposed != nil {
		options["conversation"] = object{"should_expose": *e.Exposed}
	}
	platform := "hatest"
	if strings.HasPrefix(e.Wraps, "switch.") {
		platform, options["switch_as_x"] = "switch_as_x", object{"entity_id": e.Wraps, "invert": false}
	} else if e.domain() == "script" || e.domain() == "automation" {
		platform = e.domain()
	}
	o := object{
		"entity_id": e.ID, "area_id": orNull(e.AreaID), "device_id": orNull(e.DeviceID), "entity_category": orNull(e.Category),
		"labels": list(e.Labels), "hidden_by": nil, "disabled_by": nil, "name": nil, "platform": platform, "unique_id": e.uniqueID(), "options": options,
	}
	if extended {
		aliases := []any{nil}
		for _, alias := range e.Aliases {
			aliases = append(aliases, alias)
		}
		o["aliases"] = aliases
	}
	return o
}

func (f Floor) wire() object {
	return object{"floor_id": f.ID, "name": f.Name, "aliases": list(f.Aliases), "level": nil}
}

func (a Area) wire() object {
	return object{"area_id": a.ID, "name": a.Name, "floor_id": orNull(a.FloorID), "aliases": list(a.Aliases)}
}

func (d Device) wire() object {
	return object{"id": d.ID, "name": d.Name, "name_by_user": nil, "area_id": orNull(d.AreaID), "parent_device_id": orNull(d.ParentID)}
}

func (l Label) wire() object { return object{"label_id": l.ID, "name": l.Name} }

func wires[T interface{ wire() object }](items []T) []object {
	out := []object{}
	for _, item := range items {
		out = append(out, item.wire())
	}
	return out
}

// labelled adds their labels to the entries of areas or devices.
func (h *Home) labelled(entries []object) []object {
	for _, entry := range entries {
		labels := []string{}
		for _, l := range h.Labels {
			if device, isDevice := entry["id"].(string); slices.Contains(l.DeviceIDs, device) || !isDevice && slices.Contains(l.AreaIDs, entry["area_id"].(string)) {
				labels = append(labels, l.ID)
			}
		}
		entry["labels"] = labels
	}
	return entries
}
