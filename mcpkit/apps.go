package mcpkit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// MCP Apps. A tool names its page by a ui:// URI that is unique only within its
// server, and the page calls tools by the names that they have there.

const pageScheme = "ui://"

// pagePrefix starts the URIs of a server's pages, as its name starts those of its tools.
func (s *server) pagePrefix() string {
	if s.cfg.prefix() == "" {
		return pageScheme
	}
	return pageScheme + toolname.Join(s.cfg.Name, "")
}

// pageURI returns the URI under which clients see one of the server's resources.
func (s *server) pageURI(own string) string {
	if rest, isPage := strings.CutPrefix(own, pageScheme); isPage {
		return s.pagePrefix() + rest
	}
	return own
}

// claimPages gives the tools' pages the URIs that clients see.
func (s *server) claimPages(defs []json.RawMessage) []json.RawMessage {
	found := false
	claim := func(o rawjson.Object, key string) rawjson.Object {
		if uri := o.String(key); strings.HasPrefix(uri, pageScheme) {
			found = true
			return o.Set(key, rawjson.Quote(s.pageURI(uri)))
		}
		return o
	}
	for i, data := range defs {
		def := rawjson.Split(data)
		if meta := def.Object("_meta"); meta != nil {
			if ui := meta.Object("ui"); ui != nil {
				meta = meta.Set("ui", claim(ui, "resourceUri").JSON())
			}
			defs[i] = def.Set("_meta", claim(claim(meta, "ui/resourceUri"), "openai/outputTemplate").JSON()).JSON() // two older spellings
		}
	}
	s.hasPages.Store(found)
	return defs
}

// pageOwner returns the server that a page's URI names, and its own URI for that page.
func (v *View) pageOwner(uri string) (owner *server, own string) {
	if !strings.HasPrefix(uri, pageScheme) {
		return nil, ""
	}
	for s := range v.eachServer {
		prefix := s.pagePrefix()
		longest := owner == nil || len(prefix) > len(owner.pagePrefix())
		if rest, ok := strings.CutPrefix(uri, prefix); ok && prefix != pageScheme && longest && s.up != nil {
			owner, own = s, pageScheme+rest
		}
	}
	if owner != nil && !v.hasCatalogOf(owner) && !slices.ContainsFunc(v.hub.registry.Tools(), func(t *registry.Tool) bool {
		return t.Source == owner.cfg.Name && v.shows(t) && bytes.Contains(rawjson.Split(t.JSON).Get("_meta"), rawjson.Quote(uri))
	}) {
		return nil, "" // a view without resources still has the pages of its tools
	}
	return owner, own
}

// withURI returns the result of reading a page, under the URI that was asked for.
func withURI(result rawjson.Object, own, asked string) rawjson.Object {
	contents := rawjson.Items(result.Get("contents"))
	if own == asked || contents == nil {
		return result
	}
	for i, item := range contents {
		if c := rawjson.Split(item); c.String("uri") == own {
			contents[i] = c.Set("uri", rawjson.Quote(asked)).JSON()
		}
	}
	return result.Set("contents", rawjson.Array(contents))
}

func isFor(audience string, t *registry.Tool) bool {
	return !bytes.Contains(t.JSON, []byte(`"visibility"`)) || protocol.IsFor(audience, rawjson.Split(t.JSON).Object("_meta").Object("ui"))
}

// pageMayCall reports whether t may be what a page means by its bare name.
func (v *View) pageMayCall(t *registry.Tool) bool {
	s := v.hub.servers.Load().byName[t.Source]
	return s != nil && s.hasPages.Load() && isFor(protocol.ForPage, t)
}
