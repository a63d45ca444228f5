package mcpkit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
)

// filterState is what a server's tool patterns made of its latest list.
type filterState struct{ warnings []string }

// filterTools leaves out the tools that the config does not allow. The caller holds s.mu.
func (s *server) filterTools(defs []json.RawMessage) []json.RawMessage {
	c := &s.cfg
	if c.IncludeTools == nil && c.alsoInclude == nil && c.ExcludeTools == nil && c.withheld == nil {
		return defs
	}
	names := make([]string, len(defs))
	for i, def := range defs {
		names[i] = rawjson.Split(def).String("name")
	}
	warnings := c.idlePatterns(names)
	for _, w := range warnings {
		if !slices.Contains(s.filter.warnings, w) {
			s.hub.log.Warn(w, "server", c.Name)
		}
	}
	s.filter.warnings = warnings
	return slices.DeleteFunc(defs, func(def json.RawMessage) bool { return !c.allows(rawjson.Split(def).String("name")) })
}

func (c *ServerConfig) allows(tool string) bool {
	includes := func(patterns []string) bool { return patterns == nil || matchAny(patterns, tool) }
	excludes := func(pattern string) bool { return matchAny([]string{pattern, c.unprefixed(pattern)}, tool) }
	return includes(c.IncludeTools) && includes(c.alsoInclude) && !matchAny(c.withheld, tool) && !slices.ContainsFunc(c.ExcludeTools, excludes)
}

// unprefixed returns a pattern without the prefix that the hub or Claude Code shows the server's tools under.
func (c *ServerConfig) unprefixed(pattern string) string {
	for _, prefix := range []string{c.prefix(), c.Name, "mcp__" + c.Name} {
		if own, ok := strings.CutPrefix(pattern, prefix+"__"); ok {
			return own
		}
	}
	return pattern
}

// idlePatterns warns of the patterns that match none of the server's tools, as a misspelt one does not.
func (c *ServerConfig) idlePatterns(tools []string) (warnings []string) {
	matches := func(pattern string) bool {
		return pattern == "*" || slices.ContainsFunc(tools, func(tool string) bool { return matchAny([]string{pattern}, tool) })
	}
	warn := func(key, pattern, remedy string) {
		warnings = append(warnings, fmt.Sprintf("%sthe %s pattern %q matches none of the server's own names%s", config.AboutTools, key, pattern, remedy))
	}
	for _, p := range slices.Concat(c.IncludeTools, c.alsoInclude) {
		if own := c.unprefixed(p); !matches(p) && matches(own) {
			warn("includeTools", p, fmt.Sprintf(": write %q", own))
		} else if !matches(p) {
			warn("includeTools", p, "")
		}
	}
	for _, p := range c.ExcludeTools {
		if own := c.unprefixed(p); !matches(p) && matches(own) {
			warn("excludeTools", p, fmt.Sprintf(", and is read as %q", own))
		} else if !matches(p) {
			warn("excludeTools", p, "")
		}
	}
	return warnings
}
