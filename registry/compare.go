package registry

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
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
			entry.sum = digest(entry.JSON)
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

// digest hashes a valid definition in a form that all its spellings share.
func digest(def json.RawMessage) [sha256.Size]byte {
	tool, _ := schema.Decode(def).(map[string]any)
	for _, key := range []string{"inputSchema", "outputSchema"} {
		if s, ok := tool[key]; ok {
			tool[key] = schema.Rewrite(s, booleanForm)
		}
	}
	data, _ := json.Marshal(exactNumbers(tool)) // sorts keys; decoded JSON always encodes
	return sha256.Sum256(data)
}

// booleanForm follows *jsonschema.Schema, which writes {} as true and {"not":{}} as false.
func booleanForm(s map[string]any) any {
	if len(s) == 0 || len(s) == 1 && s["not"] == true {
		return len(s) == 0
	}
	return s
}

func exactNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = exactNumbers(item)
		}
	case []any:
		for i, item := range v {
			v[i] = exactNumbers(item)
		}
	case json.Number:
		return scientific(v)
	}
	return v
}

// scientific writes n as significant digits and an exponent, with no rounding.
func scientific(n json.Number) json.Number {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(string(n)), "e")
	exp, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 32)
	if err != nil {
		return n
	}
	sign := ""
	if mantissa[0] == '-' {
		sign, mantissa = "-", mantissa[1:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(all, "0")
	if digits == "" {
		return "0"
	}
	return json.Number(sign + digits + "e" + strconv.FormatInt(exp+int64(len(all)-len(digits)-len(fraction)), 10))
}
