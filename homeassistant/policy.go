package homeassistant

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Policy limits what a [Home]'s tools can see and do. The zero value lets them
// read everything but cameras' pictures, and operate everything but locks, alarms,
// garage doors, automations and updates.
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
	// AllowSensitive lists the locks, alarm panels, garage, gate and door covers,
	// automations and updates that may be operated. The others can only be read.
	// A switch that Home Assistant shows as one of those counts as it.
	AllowSensitive []string `json:"allow_sensitive,omitempty"`
	// AllowSecuring lists those that may be locked, closed or armed, and no more.
	AllowSecuring []string `json:"allow_securing,omitempty"`
	// AllowCameras lists the cameras whose pictures ha_get returns.
	AllowCameras []string `json:"allow_cameras,omitempty"`
	// Services lists what ha_call_service may call, such as "notify.*". While it
	// is empty there is no such tool.
	Services []string `json:"services,omitempty"`
}

var patternText = regexp.MustCompile(`^[a-z0-9_.*?\[\]^-]+$`)

// checked returns a copy of p. A pattern that can match nothing is an error, as
// in Deny it would protect nothing.
func (p Policy) checked() (Policy, error) {
	for field, list := range map[string]*[]string{
		"allow": &p.Allow, "deny": &p.Deny, "allow_sensitive": &p.AllowSensitive, "allow_securing": &p.AllowSecuring, "allow_cameras": &p.AllowCameras, "services": &p.Services,
	} {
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
