package mcpkit

import (
	"encoding/json"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// filterState is what a server's tool patterns made of its latest list.
type filterState struct{ warnings []string }

// filterTools leaves out the tools that the config does not allow. The caller holds s.mu.
func (s *server) filterTools(defs []json.RawMessage) []json.RawMessage {
	if s.cfg.IncludeTools == nil && s.cfg.alsoInclude == nil && s.cfg.ExcludeTools == nil {
		return defs
	}
	return slices.DeleteFunc(defs, func(def json.RawMessage) bool { return !s.cfg.allows(rawjson.Split(def).String("name")) })
}

// configWarnings says what of the config has no effect. The caller holds s.mu.
func (s *server) configWarnings() []string { return slices.Concat(s.cfg.warnings, s.filter.warnings) }
