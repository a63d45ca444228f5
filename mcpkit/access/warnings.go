package access

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// reviewAfter gives the servers that come with a policy time to list their tools.
const reviewAfter = 15 * time.Second

const matchesNoTool = "matches no tool; a server's tools are named SERVER__TOOL"

// Warnings lists the names and patterns of the policy that fit no server or tool that
// the hub has now, which are often misspelt. They are also logged a little while after
// each [Gate.Set].
func (g *Gate) Warnings() (warnings []string) {
	var tools []*registry.Tool
	for _, listed := range g.listed.Range {
		tools = append(tools, listed.([]*registry.Tool)...)
	}
	p := g.policy.Load()
	for _, r := range slices.Concat(p.deny, p.ask) {
		if !slices.ContainsFunc(tools, r.names) {
			warnings = append(warnings, fmt.Sprintf("the rule for %q %s", r.tool, matchesNoTool))
		} else if slices.ContainsFunc(tools, func(t *registry.Tool) bool { return r.names(t) && r.misspelt(t) }) {
			warnings = append(warnings, fmt.Sprintf("a rule for %q names an argument that the tool does not have, so every call matches", r.tool))
		}
	}
	servers := g.hub.Status()
	for _, name := range slices.Sorted(maps.Keys(p.clients)) {
		for _, server := range p.clients[name].servers {
			if !slices.ContainsFunc(servers, func(s mcpkit.ServerStatus) bool { return s.Name == server }) {
				warnings = append(warnings, fmt.Sprintf("client %q has the server %q, which is not there", name, server))
			}
		}
		for _, pattern := range p.clients[name].tools {
			if !slices.ContainsFunc(tools, func(t *registry.Tool) bool {
				matched, _ := path.Match(strings.TrimPrefix(pattern, "!"), t.Name) // checkPattern has passed
				return matched
			}) {
				warnings = append(warnings, fmt.Sprintf("client %q has the pattern %q, which %s", name, pattern, matchesNoTool))
			}
		}
	}
	return warnings
}

func (g *Gate) logWarnings() {
	for _, w := range g.Warnings() {
		g.log.Warn("access: " + w)
	}
}
