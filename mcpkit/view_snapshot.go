package mcpkit

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/toolsearch"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// maxEncoded bounds the cached lists, since clients choose the views.
const maxEncoded = 32

// A snapshot is one published list of tools, with what is derived from it.
type snapshot struct {
	tools []*registry.Tool
	index func() *toolsearch.Index[*registry.Tool]

	mu      sync.Mutex
	encoded map[listKey]json.RawMessage
}

type listKey struct {
	view              string
	adjusted          int64
	isNew, showsPages bool
}

// current returns the snapshot that a list should show.
func (v *View) current(ctx context.Context) (*snapshot, error) {
	if err := v.await(ctx, upstream.Tools, nil); err != nil {
		return nil, err
	}
	v.hub.listed.Store(true)
	tools := v.hub.registry.Tools() // the same slice until the next change
	snap := v.hub.snapshot.Load()
	if snap == nil || len(snap.tools) != len(tools) || len(tools) > 0 && &snap.tools[0] != &tools[0] {
		snap = &snapshot{tools: tools, encoded: map[listKey]json.RawMessage{}}
		snap.index = sync.OnceValue(func() *toolsearch.Index[*registry.Tool] {
			return toolsearch.New(tools, func(t *registry.Tool) toolsearch.Doc {
				return toolsearch.Doc{Name: t.Original, Server: t.Source, Definition: t.JSON}
			})
		})
		v.hub.snapshot.Store(snap)
	}
	return snap, nil
}

func (v *View) listed(snap *snapshot) []*registry.Tool {
	if v.search {
		return slices.Clone(searchTools)
	}
	return v.filter(snap.tools)
}

// encode returns the view's tools as a JSON array.
func (v *View) encode(snap *snapshot, client *rpc.Peer) json.RawMessage {
	snap.mu.Lock()
	defer snap.mu.Unlock()
	key := listKey{v.key, v.hub.adjustments.Load(), client.New, client.Declares(protocol.ExtensionApps)}
	if snap.encoded[key] == nil {
		var defs []json.RawMessage
		for _, t := range v.listed(snap) {
			if key.showsPages || isFor(protocol.ForModel, t) { // another client would offer a page's tools to its model
				defs = append(defs, definition(t, client.New))
			}
		}
		if len(snap.encoded) == maxEncoded {
			clear(snap.encoded)
		}
		snap.encoded[key] = rawjson.Array(defs)
	}
	return snap.encoded[key]
}

// definition returns that of a tool for a client of either era.
func definition(t *registry.Tool, isNew bool) json.RawMessage {
	def := t.JSON
	// Older clients reject the whole list for an output that is not an object.
	if !isNew && bytes.Contains(def, []byte(`"outputSchema"`)) {
		if o := rawjson.Split(def); o.Object("outputSchema").String("type") != "object" {
			def = o.Without("outputSchema").JSON()
		}
	}
	// Clients refuse a plain call of such a tool, which the hub turns into a task for them.
	if bytes.Contains(def, []byte(`"taskSupport"`)) {
		if o := rawjson.Split(def); o.Object("execution").String("taskSupport") == "required" {
			def = o.Set("execution", o.Object("execution").Set("taskSupport", rawjson.Quote("optional")).JSON()).JSON()
		}
	}
	return def
}
