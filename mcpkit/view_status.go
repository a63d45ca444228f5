package mcpkit

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
)

// What a view may know of servers: which are its own, and what of their status.

// An offer is what a server brings to a view. It is never modified.
type offer struct {
	prefix string
	tools  []string // the exposed names of its last list, kept while it is down
}

func (h *Hub) newOffer(prefix string, defs []json.RawMessage) *offer {
	tools := make([]string, len(defs))
	for i, def := range defs {
		tools[i] = h.exposedName(prefix, rawjson.Split(def).String("name"))
	}
	slices.Sort(tools)
	return &offer{prefix, slices.Compact(tools)}
}

// offerOf returns an empty offer if there is no such server.
func (h *Hub) offerOf(server string) *offer {
	if s := h.servers.Load().byName[server]; s != nil {
		return s.offer.Load()
	}
	return new(offer)
}

// owns reports whether a server is one of the view's own. Those of [View.Match]
// are the ones that it has a tool of, or that its patterns are meant for.
func (v *View) owns(server string, o *offer) bool {
	return v.has(server) && (v.aimsAt(o.prefix) || slices.ContainsFunc(o.tools, func(name string) bool {
		if !v.showsName(server, name) {
			return false
		}
		holder := v.hub.registry.Lookup(name)
		return holder == nil || holder.Source == server
	}))
}

// aimsAt reports whether the patterns alone tell that the view is for a prefix,
// as those of a server that has never listed its tools must. Patterns that leave
// tools out could leave out all of a server's, so then one has to spell the prefix.
func (v *View) aimsAt(prefix string) bool {
	if prefix != "" {
		prefix += "__"
	}
	spelt, excludes := false, false
	for _, f := range v.allFilters() {
		spells := prefix != "" && slices.ContainsFunc(f.include, func(p string) bool { return strings.HasPrefix(p, prefix) })
		if !spells && !matchAny(f.include, prefix) || matchAny(f.exclude, prefix) {
			return false
		}
		spelt, excludes = spelt || spells, excludes || f.exclude != nil
	}
	return spelt || !excludes
}

func (v *View) isWhole() bool { return v.selected == nil && v.filters == nil && v.bounds == nil }

// narrowStatus takes from the status of one of the view's servers what is about other tools and servers.
func (v *View) narrowStatus(st ServerStatus, o *offer) ServerStatus {
	if v.isWhole() {
		return st
	}
	if v.allFilters() != nil {
		shown := 0
		for _, name := range o.tools {
			if t := v.hub.registry.Lookup(name); t != nil && t.Source == st.Name && v.shows(t) {
				shown++
			}
		}
		st.ToolCount = min(st.ToolCount, shown) // an event may be older than the list
	}
	all := st.Warnings
	st.Warnings = nil
	for _, w := range all {
		if w, ok := v.narrowWarning(w, st.Name, o.prefix); ok {
			st.Warnings = append(st.Warnings, w)
		}
	}
	return st
}

// toolWarning reads the registry's warnings: a tool's name, and the server that holds it in a clash.
var toolWarning = regexp.MustCompile(`^[a-z ]+ ("(?:[^"\\]|\\.)*")(?:: its name belongs to (".*")$)?`)

func (v *View) narrowWarning(warning, server, prefix string) (_ string, shown bool) {
	if strings.HasPrefix(warning, aboutFile) || strings.HasPrefix(warning, config.AboutTools) {
		return "", false // it names other servers, or tools that no view has
	}
	m := toolWarning.FindStringSubmatch(warning)
	if m == nil {
		return warning, v.allFilters() == nil // it may quote any tool
	}
	tool, _ := strconv.Unquote(m[1]) // written with %q
	if holder, err := strconv.Unquote(m[2]); err != nil {
		tool = v.hub.exposedName(prefix, tool) // only a clash gives the exposed name
	} else if !v.showsName(holder, tool) {
		warning = strings.TrimSuffix(warning, m[2]) + "another server"
	}
	return warning, v.showsName(server, tool)
}
