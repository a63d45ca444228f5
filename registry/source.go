package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// SourceOptions configure a [Source].
type SourceOptions struct {
	// Prefix goes before each tool's name. Without one, names stay bare.
	Prefix string
	// Call runs a tool, given its original name, for [Registry.AddTools]. Its
	// error reaches the model as a tool error.
	Call func(ctx context.Context, tool string, args json.RawMessage) (*mcp.CallToolResult, error)
}

// A Source is one provider of tools, such as a server or a site.
// It is safe for concurrent use.
type Source struct {
	r    *Registry
	name string
	opts SourceOptions
	rank int

	setting sync.Mutex        // taken before r.mu, so that parsing blocks no reader
	parsed  map[string]parsed // the last list by its bytes: a repeat is not parsed again

	// Guarded by r.mu.
	pending, published list
	warnings           []string
	removed            bool
}

type list struct {
	tools     map[string]*Tool // by exposed name; nil before the first registration
	withdrawn bool
}

type parsed struct {
	tool    *Tool
	warning string
}

// A Receipt says what a registration did.
type Receipt struct {
	Changed  bool     // whether the list differs from the source's previous one
	Count    int      // how many tools were accepted
	Warnings []string // tools that were repaired or left out, and why
}

// Add adds a source with no tools yet. opts may be nil.
func (r *Registry) Add(name string, opts *SourceOptions) (*Source, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sources[name] != nil {
		return nil, fmt.Errorf("registry.Add: there is already a source named %q", name)
	}
	s := &Source{r: r, name: name, rank: r.nextRank}
	if opts != nil {
		s.opts = *opts
	}
	r.nextRank++
	r.sources[name] = s
	return s, nil
}

// Set replaces the source's tools; an empty list clears them. It keeps no
// reference to its argument.
func (s *Source) Set(tools []*mcp.Tool) Receipt {
	var defs []json.RawMessage
	var warnings []string
	for _, t := range tools {
		if def, err := json.Marshal(t); err != nil {
			warnings = append(warnings, fmt.Sprintf("left out tool %q: %v", t.Name, err))
		} else if t != nil {
			defs = append(defs, def)
		}
	}
	return s.set(defs, warnings)
}

// SetJSON is [Source.Set] for definitions as they came over the wire. It keeps
// fields that [mcp.Tool] does not have.
func (s *Source) SetJSON(tools []json.RawMessage) Receipt { return s.set(tools, nil) }

func (s *Source) set(defs []json.RawMessage, warnings []string) Receipt {
	s.setting.Lock()
	defer s.setting.Unlock()
	seen := make(map[string]parsed, len(defs))
	tools := make(map[string]*Tool, len(defs))
	for _, def := range defs {
		p, ok := s.parsed[string(def)]
		if !ok {
			p.tool, p.warning = s.parse(def)
		}
		seen[string(def)] = p
		if p.warning != "" {
			warnings = append(warnings, p.warning)
		}
		if p.tool == nil {
			continue
		}
		if twin := tools[p.tool.Name]; twin != nil {
			warnings = append(warnings, fmt.Sprintf("left out a second tool named %q", p.tool.Original))
			if slices.Compare(twin.sum[:], p.tool.sum[:]) <= 0 { // the same one in any order
				continue
			}
		}
		tools[p.tool.Name] = p.tool
	}
	s.parsed = seen

	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	if s.removed {
		return Receipt{Warnings: []string{"the source was removed"}}
	}
	s.warnings = warnings
	changed := s.pending.withdrawn || !maps.EqualFunc(s.pending.tools, tools, func(a, b *Tool) bool { return a.sum == b.sum })
	if changed || s.pending.tools == nil {
		s.pending = list{tools: tools}
		s.r.touch(s)
	}
	return Receipt{Changed: changed, Count: len(tools), Warnings: slices.Clone(warnings)}
}

// Withdraw takes the source's tools off the list until its next registration.
// Unlike a clearing, it keeps their names from other sources. It suits an outage.
func (s *Source) Withdraw() {
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	if s.pending.tools == nil {
		s.pending.tools = map[string]*Tool{} // a later list is not its first
	}
	s.pending.withdrawn = true
	s.r.touch(s)
}

// Remove removes the source and its tools. Its name is free at once.
func (s *Source) Remove() {
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	if !s.removed {
		s.removed, s.pending = true, list{}
		delete(s.r.sources, s.name)
		s.r.touch(s)
	}
}

// Flush publishes the source's list now, without waiting for the settle window.
func (s *Source) Flush() { s.r.publish(s) }

// Status returns how many of the source's tools are published, and what is wrong
// with the others: the last registration's warnings, and names that are taken.
func (s *Source) Status() (listed int, warnings []string) {
	s.r.mu.RLock()
	defer s.r.mu.RUnlock()
	var clashes []string
	for name, t := range s.published.tools {
		if holder := s.r.offers[name][0]; holder != t {
			clashes = append(clashes, fmt.Sprintf("left out tool %q: its name belongs to %q", name, holder.Source))
		} else if !s.published.withdrawn {
			listed++
		}
	}
	slices.Sort(clashes)
	return listed, slices.Concat(s.warnings, clashes)
}
