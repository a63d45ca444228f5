package mcpkit

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

// A catalog is a server's lists other than its tools, by exposed name or URI.
// The maps are never modified.
type catalog [upstream.Templates + 1]map[string]entry

type entry struct {
	original string
	def      json.RawMessage
	template *uritemplate.Template
}

var catalogs = [...]struct {
	id, changed string
	typed       func() any
}{
	upstream.Prompts:   {"name", protocol.PromptsChanged, func() any { return new(mcp.Prompt) }},
	upstream.Resources: {"uri", protocol.ResourcesChanged, func() any { return new(mcp.Resource) }},
	upstream.Templates: {"uriTemplate", protocol.ResourcesChanged, func() any { return new(mcp.ResourceTemplate) }},
}

// A catalogChange is a change of one list that has yet to be announced.
type catalogChange struct {
	method   string
	server   *server
	expected bool // every list waits for it, so it is no news to a client that came after its server
}

// setCatalog replaces a list, and returns the change if it differs. The caller holds s.mu.
func (s *server) setCatalog(l upstream.List, items []json.RawMessage) []catalogChange {
	entries := map[string]entry{}
	for _, item := range items {
		def := slices.DeleteFunc(rawjson.Split(item), func(m rawjson.Member) bool { return rawjson.Kind(m.Value) == 'n' })
		id := def.String(catalogs[l].id)
		if id == "" || def.String("name") == "" || rawjson.Depth(item) > protocol.MaxDefinitionDepth || json.Unmarshal(item, catalogs[l].typed()) != nil {
			s.hub.log.Warn("left out a malformed entry", "server", s.cfg.Name, "list", l.Key())
			continue // clients would reject the other servers' entries with it
		}
		e := entry{original: id}
		switch l {
		case upstream.Prompts:
			id = s.hub.exposedName(s.cfg.prefix(), id)
		case upstream.Templates:
			e.template, _ = uritemplate.New(id) // a bad one is listed, and matches nothing
			fallthrough
		default:
			id = s.pageURI(id)
		}
		if id != e.original {
			def = def.Set(catalogs[l].id, rawjson.Quote(id))
		}
		e.def = def.JSON()
		entries[id] = e
	}
	if maps.EqualFunc(s.catalog[l], entries, func(a, b entry) bool { return reflect.DeepEqual(schema.Decode(a.def), schema.Decode(b.def)) }) {
		return nil
	}
	s.catalog[l] = entries
	return []catalogChange{{catalogs[l].changed, s, s.pending(l) && s.unseen}}
}

func (s *server) clearCatalog() (changes []catalogChange) {
	for l := upstream.Prompts; l <= upstream.Templates; l++ {
		changes = append(changes, s.setCatalog(l, nil)...)
	}
	return changes
}

// announceCatalogs sends a client one notification of each kind that concerns it.
func (h *Hub) announceCatalogs(changes []catalogChange) {
	if changes == nil {
		return
	}
	for _, method := range []string{protocol.PromptsChanged, protocol.ResourcesChanged} {
		h.announce(downstream.Notice{Method: method}, func(v *View, joinedAt int64) bool {
			return slices.ContainsFunc(changes, func(c catalogChange) bool {
				return c.method == method && v.hasCatalogOf(c.server) && (!c.expected || joinedAt < c.server.addedAt)
			})
		})
	}
}

func (s *server) currentCatalog() catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalog
}

func (v *View) hasCatalogOf(s *server) bool {
	return v.allFilters() == nil && s.up != nil && v.has(s.cfg.Name)
}

// listCatalog merges the servers' lists. A clash goes to the server declared first.
func (v *View) listCatalog(ctx context.Context, l upstream.List) (rawjson.Object, error) {
	if err := v.await(ctx, l, nil); err != nil {
		return nil, err
	}
	merged := map[string]entry{}
	for _, s := range slices.Backward(v.hub.servers.Load().ordered) {
		if v.hasCatalogOf(s) {
			maps.Copy(merged, s.currentCatalog()[l])
		}
	}
	var defs []json.RawMessage
	for _, id := range slices.Sorted(maps.Keys(merged)) {
		defs = append(defs, merged[id].def)
	}
	return rawjson.Object{{Key: l.Key(), Value: rawjson.Array(defs)}}, nil
}
