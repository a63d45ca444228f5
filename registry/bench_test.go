package registry_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func definitions(n int) (defs []json.RawMessage) {
	for i := range n {
		defs = append(defs, fmt.Appendf(nil, `{"name":"tool%d","description":"Searches the mailbox, newest first.","inputSchema":{"type":"object",`+
			`"properties":{"query":{"type":"string","description":"Words to look for"},"limit":{"type":"integer","minimum":1}},"required":["query"]}}`, i))
	}
	return defs
}

// BenchmarkUnchanged repeats a registration, beside other sources of ten tools each.
func BenchmarkUnchanged(b *testing.B) {
	run := func(form string, tools, others int) {
		b.Run(fmt.Sprintf("%s/tools=%d/others=%d", form, tools, others), func(b *testing.B) {
			r := registry.New(nil)
			defer r.Close()
			add := func(name string, defs []json.RawMessage) *registry.Source {
				s, err := r.Add(name, &registry.SourceOptions{Prefix: name})
				if err != nil {
					b.Fatal(err)
				}
				s.SetJSON(defs)
				return s
			}
			for i := range others {
				add(fmt.Sprint("other", i), definitions(10))
			}
			defs := definitions(tools)
			source := add("site", defs)
			repeat := func() registry.Receipt { return source.SetJSON(defs) }
			if form == "typed" {
				typed := make([]*mcp.Tool, tools)
				for i, def := range defs {
					if err := json.Unmarshal(def, &typed[i]); err != nil {
						b.Fatal(err)
					}
				}
				repeat = func() registry.Receipt { return source.Set(typed) }
			}
			r.Flush()
			for b.Loop() {
				if receipt := repeat(); receipt.Changed || receipt.Count != tools {
					b.Fatalf("a repeat gave %+v", receipt)
				}
			}
		})
	}
	for _, tools := range []int{10, 100, 1000, 10000} {
		run("json", tools, 0)
	}
	run("json", 10, 1000)
	run("typed", 10, 0)
}
