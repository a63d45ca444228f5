package registry

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
)

// A Change is the difference between two tool lists. Each part is sorted by
// name, and Changed holds the new definitions.
type Change struct {
	Added, Removed, Changed []*Tool
}

// Empty reports whether nothing changed.
func (c Change) Empty() bool { return len(c.Added)+len(c.Removed)+len(c.Changed) == 0 }

// String lists the names, as in "+added -removed ~changed".
func (c Change) String() string {
	var names []string
	for i, tools := range [][]*Tool{c.Added, c.Removed, c.Changed} {
		for _, t := range tools {
			names = append(names, "+-~"[i:i+1]+t.Name)
		}
	}
	return strings.Join(names, " ")
}

func (c Change) sorted() Change {
	for _, tools := range [][]*Tool{c.Added, c.Removed, c.Changed} {
		slices.SortFunc(tools, byName)
	}
	return c
}

func byName(a, b *Tool) int { return cmp.Compare(a.Name, b.Name) }

// Equal reports whether a client would see the same tools in a and b.
func Equal(a, b []*mcp.Tool) bool { return Diff(a, b).Empty() }

// Diff returns what changed from before to after, and modifies neither. It
// ignores nil tools. One that cannot be encoded equals only itself.
func Diff(before, after []*mcp.Tool) Change {
	var c Change
	old := groupByName(before)
	for name, now := range groupByName(after) {
		if was := old[name]; was == nil {
			c.Added = append(c.Added, now[0])
		} else if !slices.EqualFunc(was, now, func(a, b *Tool) bool { return a.sum == b.sum }) {
			c.Changed = append(c.Changed, now[0])
		}
		delete(old, name)
	}
	for _, was := range old {
		c.Removed = append(c.Removed, was[0])
	}
	return c.sorted()
}

// groupByName keeps repeated names, in an order that does not depend on the input's.
func groupByName(tools []*mcp.Tool) map[string][]*Tool {
	groups := make(map[string][]*Tool, len(tools))
	for _, t := range tools {
		if t == nil {
			continue
		}
		entry := &Tool{Name: t.Name, Original: t.Name}
		var err error
		if entry.JSON, err = json.Marshal(t); err == nil {
			entry.sum = schema.Digest(entry.JSON)
		} else {
			entry.sum = sha256.Sum256(fmt.Appendf(nil, "%p", t))
		}
		groups[t.Name] = append(groups[t.Name], entry)
	}
	for _, g := range groups {
		slices.SortFunc(g, func(a, b *Tool) int { return bytes.Compare(a.sum[:], b.sum[:]) })
	}
	return groups
}
