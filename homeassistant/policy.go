package homeassistant

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Policy limits what a [Home]'s tools can see and do. The zero value lets them
// read everything, and operate everything but locks, alarms and garage doors.
//
// Patterns are those of [path.Match], such as "light.*" or "*.bedroom_*". To the
// tools, an entity that Allow, Deny or ExposedOnly rules out does not exist.
//
// A policy cannot see inside a script, an automation or most scenes. One that
// the tools may start, or may set off through a button or a helper, can reach
// anything; deny those that should not.
type Policy struct {
	// ReadOnly leaves out every tool that can change something.
	ReadOnly bool `json:"read_only,omitempty"`
	// Allow, unless empty, lists the only entities that the tools know.
	Allow []string `json:"allow,omitempty"`
	// Deny lists entities that they do not know, whatever else allows them.
	Deny []string `json:"deny,omitempty"`
	// ExposedOnly also hides what Home Assistant does not expose to Assist. It
	// needs the WebSocket; until that has connected, the tools fail.
	ExposedOnly bool `json:"exposed_only,omitempty"`
	// AllowSensitive lists the locks, alarm panels, and garage, gate and door
	// covers that may be operated. The others can only be read.
	AllowSensitive []string `json:"allow_sensitive,omitempty"`
	// Services lists what ha_call_service may call, such as "notify.*". While it
	// is empty there is no such tool.
	Services []string `json:"services,omitempty"`
}

var patternText = regexp.MustCompile(`^[a-z0-9_.*?\[\]^-]+$`)

// checked returns a copy of p. A pattern that can match nothing is an error, as
// in Deny it would protect nothing.
func (p Policy) checked() (Policy, error) {
	for field, list := range map[string]*[]string{"allow": &p.Allow, "deny": &p.Deny, "allow_sensitive": &p.AllowSensitive, "services": &p.Services} {
		*list = slices.Clone(*list)
		for i, pattern := range *list {
			pattern = strings.ToLower(strings.TrimSpace(pattern))
			_, err := path.Match(pattern, "")
			if err != nil || !patternText.MatchString(pattern) || !strings.Contains(pattern, "*") && !dotted.MatchString(pattern) && !strings.ContainsAny(pattern, "?[") {
				return p, fmt.Errorf(`policy.%s: %q is not a pattern such as "lock.*" or "lock.front_door"`, field, pattern)
			}
			(*list)[i] = pattern
		}
	}
	return p, nil
}

func matches(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if ok, _ := path.Match(pattern, name); ok { // checked already
			return true
		}
	}
	return false
}

func (p *Policy) lists(id string) bool {
	return (len(p.Allow) == 0 || matches(p.Allow, id)) && !matches(p.Deny, id)
}

// guards reports whether an entity is sensitive and not opted in. r may be nil.
func (p *Policy) guards(id string, r *record) bool {
	domain, _, _ := strings.Cut(id, ".")
	sensitive := domain == "lock" || domain == "alarm_control_panel" ||
		domain == "cover" && r != nil && slices.Contains([]string{"garage", "gate", "door"}, r.class)
	return sensitive && !matches(p.AllowSensitive, id)
}

// guards is [Policy.guards] for an entity and for the other faces of its device:
// a switch that is shown as a lock opens the same door.
func (v *view) guards(id string, r *record) bool {
	if r != nil && r.entry != nil && r.entry.wraps != "" && v.guardsSwitch(r.entry.wraps, nil) && !matches(v.policy.AllowSensitive, id) {
		return true
	}
	return v.policy.guards(id, r) || strings.HasPrefix(id, "switch.") && v.guardsSwitch(id, r)
}

func (v *view) guardsSwitch(id string, r *record) bool {
	faces := v.registry.shownAs[id]
	if !v.registry.known && r != nil { // such a lock starts with the name of its switch
		for _, other := range v.records {
			if other.name == r.name {
				faces = append(faces, other.id)
			}
		}
	}
	return !matches(v.policy.AllowSensitive, id) && slices.ContainsFunc(faces, func(face string) bool { return v.policy.guards(face, v.known()[face]) })
}

// mayOperate says why r must not be acted on, or returns nil. Every write passes it.
func (v *view) mayOperate(r *record) error {
	switch {
	case v.policy.ReadOnly:
		return errors.New("the home's policy is read-only")
	case !v.sees(r):
		return errors.New("the home's policy does not allow it")
	case v.guards(r.id, r):
		return errors.New("the home's policy keeps locks, alarms and garage doors read-only; its owner can list this one in allow_sensitive")
	}
	// Exposure is not asked of members: people expose a group in their place.
	seen := map[string]bool{r.id: true}
	for queue := r.members(); len(queue) > 0; queue = queue[1:] {
		id := strings.ToLower(queue[0])
		if seen[id] {
			continue
		}
		seen[id] = true
		member := v.known()[id]
		if !v.policy.lists(id) {
			return errors.New("it reaches an entity that the home's policy does not allow")
		}
		if v.guards(id, member) {
			return errors.New("it reaches a lock, alarm or garage door that the home's policy does not list in allow_sensitive")
		}
		if member != nil {
			queue = append(queue, member.members()...)
		}
	}
	return nil
}

var (
	selectors = []string{"entity_id", "device_id", "area_id", "floor_id", "label_id", "target", "entities"}
	mention   = regexp.MustCompile(`[a-z0-9_]+\.[a-z0-9_]+`)
)

// checkData refuses service data that picks targets of its own, or that names
// an entity which may not be operated, at any depth.
func (v *view) checkData(data any) error {
	switch data := data.(type) {
	case object:
		for _, field := range slices.Sorted(maps.Keys(data)) {
			name := strings.ToLower(strings.TrimSpace(field))
			if slices.Contains(selectors, strings.TrimSuffix(name, "s")) || slices.Contains(selectors, name) {
				return fmt.Errorf("%q selects entities, which only targets may do", clip(field, maxValue))
			}
			// Such a field also takes "all" and registry ids.
			if strings.HasSuffix(name, "entity_id") && !dotted.MatchString(show(data[field])) {
				return fmt.Errorf("%q must be one entity id", clip(field, maxValue))
			}
			if err := v.checkData([]any{field, data[field]}); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range data {
			if err := v.checkData(item); err != nil {
				return err
			}
		}
	case string:
		for _, id := range mention.FindAllString(strings.ToLower(data), -1) {
			if r := v.known()[id]; r != nil && v.mayOperate(r) != nil {
				return fmt.Errorf("the home's policy does not allow %s to be named here", id)
			}
		}
	}
	return nil
}
