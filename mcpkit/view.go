package mcpkit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A View is a part of a hub. It follows the hub as servers and tools come and
// go, needs no closing, and is safe for concurrent use.
type View struct {
	scope
	hub     *Hub
	key     string      // equal for views that show the same
	checked atomic.Bool // once valid, a view outlives the removal of one of its servers
}

type scope struct {
	selected []string // nil means every server
	outside  []string // selected from a view that does not have them
	filters  []toolFilter
	search   bool
	bounds   []*bound
}

type toolFilter struct{ include, exclude []string }

func newView(h *Hub, s scope) *View {
	return &View{scope: s, hub: h, key: s.String()}
}

func (s scope) String() string {
	key := fmt.Sprintf("%t%q%q%t", s.selected == nil, s.selected, s.filters, s.search)
	var bounds []byte
	for _, b := range s.bounds {
		bounds = fmt.Append(bounds, " ", b.id)
	}
	return key + string(bounds)
}

// Select returns a view of the named servers. With no names it has no tools.
// An unknown name makes the view's methods fail.
func (v *View) Select(servers ...string) *View {
	s := v.scope
	s.selected, s.outside = []string{}, slices.Clip(s.outside)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(servers))) {
		if v.has(name) {
			s.selected = append(s.selected, name)
		} else {
			s.outside = append(s.outside, name)
		}
	}
	return newView(v.hub, s)
}

// Match returns a view of the tools whose exposed names match one of the
// [path.Match] patterns, and none of those that start with "!". If all start
// with "!", it has the rest. The view has no prompts or resources. Its status
// and events are those of the servers that it has a tool of, or whose prefix a
// pattern is plainly for, as "files__*" is.
func (v *View) Match(patterns ...string) *View {
	var f toolFilter
	for _, p := range patterns {
		if rest, negated := strings.CutPrefix(p, "!"); negated {
			f.exclude = append(f.exclude, rest)
		} else {
			f.include = append(f.include, p)
		}
	}
	if f.include == nil && f.exclude != nil {
		f.include = []string{"*"}
	}
	s := v.scope
	s.filters = append(slices.Clip(s.filters), f)
	return newView(v.hub, s)
}

// Search returns a view that offers just two tools, search_tools and call_tool,
// which reach the tools of v. Its list is small and never changes.
func (v *View) Search() *View {
	s := v.scope
	s.search = true
	return newView(v.hub, s)
}

func (v *View) has(server string) bool {
	_, found := slices.BinarySearch(v.selected, server)
	return (found || v.selected == nil) && !slices.ContainsFunc(v.bounds, func(b *bound) bool { return !b.view.Load().has(server) })
}

func (v *View) shows(t *registry.Tool) bool { return v.showsName(t.Source, t.Name) }

func (v *View) showsName(server, tool string) bool {
	return v.has(server) && !slices.ContainsFunc(v.allFilters(), func(f toolFilter) bool {
		return !matchAny(f.include, tool) || matchAny(f.exclude, tool)
	})
}

func (v *View) filter(tools []*registry.Tool) []*registry.Tool {
	var shown []*registry.Tool
	for _, t := range tools {
		if v.shows(t) {
			shown = append(shown, t)
		}
	}
	return shown
}

func (v *View) eachServer(yield func(*server) bool) {
	for _, s := range v.hub.servers.Load().ordered {
		if v.has(s.cfg.Name) && !yield(s) {
			return
		}
	}
}

// check reports what makes the view unusable.
func (v *View) check() error {
	if v.hub.ctx.Err() != nil {
		return rpc.ErrClosed
	}
	if v.checked.Load() {
		return nil
	}
	for _, name := range slices.Concat(v.outside, v.selected) {
		if !v.has(name) || v.hub.servers.Load().byName[name] == nil && !v.hidesServers() {
			return fmt.Errorf("%w %q", ErrUnknownServer, name)
		}
	}
	for _, f := range v.filters {
		if err := checkPatterns(slices.Concat(f.include, f.exclude)); err != nil {
			return err
		}
	}
	v.checked.Store(true)
	return nil
}

// await waits until the view's starting servers have reported a list, or until
// enough, if it is not nil, reports true.
func (v *View) await(ctx context.Context, l upstream.List, enough func() bool) error {
	if err := v.check(); err != nil {
		return err
	}
	for s := range v.eachServer {
		if l == upstream.Tools {
			s.catchUp(ctx)
		}
	}
	return v.hub.news.Await(ctx, func() bool {
		pending := false
		for s := range v.eachServer {
			pending = pending || s.pending(l)
		}
		if pending && enough == nil {
			return false
		}
		for s := range v.eachServer {
			if s.unflushed.Load() && s.reported[upstream.Tools].Load() {
				v.hub.registry.Flush()
				s.unflushed.Store(false)
			}
		}
		return !pending || enough()
	})
}
