package mcpkit

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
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

// setCatalog replaces a list, and announces it if it differs. The caller holds s.mu.
func (s *server) setCatalog(l upstream.List, items []json.RawMessage) {
	entries := map[string]entry{}
	for _, item := range items {
		def := slices.DeleteFunc(rawjson.Split(item), func(m rawjson.Member) bool { return rawjson.Kind(m.Value) == 'n' })
		id := def.String(catalogs[l].id)
		if id == "" || def.String("name") == "" || json.Unmarshal(item, catalogs[l].typed()) != nil {
			s.hub.log.Warn("left out a malformed entry", "server", s.cfg.Name, "list", l.Key())
			continue // clients would reject the other servers' entries with it
		}
		e := entry{original: id}
		switch l {
		case upstream.Prompts:
			id = toolname.Join(s.cfg.prefix(), id)
			def = def.Set("name", rawjson.Quote(id))
		case upstream.Templates:
			e.template, _ = uritemplate.New(id) // a bad one is listed, and matches nothing
		}
		e.def = def.JSON()
		entries[id] = e
	}
	if maps.EqualFunc(s.catalog[l], entries, func(a, b entry) bool { return reflect.DeepEqual(schema.Decode(a.def), schema.Decode(b.def)) }) {
		return
	}
	s.catalog[l] = entries
	for _, c := range s.hub.front.listeners() {
		if expected := s.pending(l) && s.unseen && s.addedAt < c.joinedAt; !expected && c.view.hasCatalogOf(s) {
			c.announce(announcement{method: catalogs[l].changed})
		}
	}
}

func (s *server) clearCatalog() {
	for l := upstream.Prompts; l <= upstream.Templates; l++ {
		s.setCatalog(l, nil)
	}
}

func (s *server) currentCatalog() catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalog
}

func (v *View) hasCatalogOf(s *server) bool {
	return v.filters == nil && s.up != nil && v.has(s.cfg.Name)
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

// owner returns the first server that lists id, and its own name for it.
func (v *View) owner(ctx context.Context, l upstream.List, id string) (owner *server, original string) {
	find := func() bool {
		for s := range v.eachServer {
			if !v.hasCatalogOf(s) {
				continue
			}
			entries := s.currentCatalog()[l]
			if e, ok := entries[id]; ok {
				owner, original = s, e.original
				return true
			}
			for _, e := range entries {
				if e.template != nil && e.template.Regexp().MatchString(id) {
					owner, original = s, id
					return true
				}
			}
		}
		return false
	}
	if v.await(ctx, l, find) == nil {
		find()
	}
	return owner, original
}

func (v *View) getPrompt(ctx context.Context, req *upstream.Request) (rawjson.Object, error) {
	s, original := v.owner(ctx, upstream.Prompts, req.Params.String("name"))
	if s == nil {
		return nil, protocol.InvalidParams("unknown prompt %.128q", req.Params.String("name"))
	}
	req.Params = req.Params.Set("name", rawjson.Quote(original))
	return s.up.Do(ctx, req)
}

// withResource runs try on the server that lists a URI or a template for it.
// Tools also hand out URIs that nobody lists, so otherwise each server with
// resources is tried in turn.
func (v *View) withResource(ctx context.Context, uri string, try func(*server) error) error {
	for _, l := range []upstream.List{upstream.Resources, upstream.Templates} {
		if s, _ := v.owner(ctx, l, uri); s != nil {
			return try(s)
		}
	}
	err := mcp.ResourceNotFoundError(uri)
	for s := range v.eachServer {
		if v.hasCatalogOf(s) && s.up.Offers("resources") {
			if err = try(s); err == nil {
				break
			}
		}
	}
	return err
}

func (v *View) readResource(ctx context.Context, req *upstream.Request) (result rawjson.Object, err error) {
	req.Params = req.Params.Set("uri", req.Params.Get("uri"))
	err = v.withResource(ctx, req.Params.String("uri"), func(s *server) (err error) {
		result, err = s.up.Do(ctx, req)
		return err
	})
	return result, err
}

func (v *View) complete(ctx context.Context, req *upstream.Request) (rawjson.Object, error) {
	ref := req.Params.Object("ref")
	l, key := upstream.Prompts, "name"
	if ref.String("type") == "ref/resource" {
		l, key = upstream.Templates, "uri"
	}
	nothing := rawjson.Object{{Key: "completion", Value: json.RawMessage(`{"values":[]}`)}}
	s, original := v.owner(ctx, l, ref.String(key))
	if s == nil && l == upstream.Prompts {
		return nil, protocol.InvalidParams("unknown prompt %.128q", ref.String(key))
	}
	if s == nil {
		return nothing, nil
	}
	req.Params = req.Params.Set("ref", ref.Set(key, rawjson.Quote(original)).JSON())
	result, err := s.up.Do(ctx, req)
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound {
		return nothing, nil // it is the hub that promised completions
	}
	return result, err
}
