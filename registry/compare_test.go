package registry_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func withSchema(s any) []*mcp.Tool {
	if text, ok := s.(string); ok {
		s = json.RawMessage(text)
	}
	return []*mcp.Tool{{Name: "t", InputSchema: s}}
}

func TestEqualSchemas(t *testing.T) {
	typed := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{"n": {Maximum: new(100.0)}, "any": {}},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, c := range []struct {
		a, b any
		want bool
	}{
		{`{"a":1,"b":[2]}`, "{ \"b\": [2],\n\"a\": 1 }", true},
		{`{"a":1}`, `{"a":1.0}`, true},
		{`{"a":1200}`, `{"a":0.12E4}`, true},
		{`{"a":0}`, `{"a":-0.0}`, true},
		{`{"a":"é<"}`, `{"a":"\u00e9\u003c"}`, true},
		{`{"a":9007199254740993}`, map[string]any{"a": int64(9007199254740993)}, true},
		{`{"type":"object","additionalProperties":{"not":{}},"properties":{"any":{},"n":{"maximum":1e2}}}`, typed, true},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":0.1}`, `{"a":0.10000000000000000001}`, false},
		{`{"a":1e999999999999}`, `{"a":1e999999999998}`, false},
		{`{"a":1}`, `{"a":-1}`, false},
		{`{"a":1}`, `{"a":"1e0"}`, false},
		{`{"a":null}`, `{}`, false},
		{`{"enum":[1,2]}`, `{"enum":[2,1]}`, false},
		{`{"default":{}}`, `{"default":true}`, false},
		{map[string]any{"a": math.NaN()}, map[string]any{"b": math.NaN()}, false},
	} {
		if got := registry.Equal(withSchema(c.a), withSchema(c.b)); got != c.want {
			t.Errorf("Equal(%v, %v) = %v", c.a, c.b, got)
		}
	}
}

func TestEveryVisibleFieldCounts(t *testing.T) {
	for field, changed := range map[string]mcp.Tool{
		"description":  {Description: "x"},
		"title":        {Title: "x"},
		"inputSchema":  {InputSchema: map[string]any{"type": "object"}},
		"outputSchema": {OutputSchema: map[string]any{"type": "object"}},
		"annotations":  {Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		"icons":        {Icons: []mcp.Icon{{Source: "x"}}},
		"_meta":        {Meta: mcp.Meta{"x": 1}},
	} {
		changed.Name = "t"
		if got := registry.Diff([]*mcp.Tool{{Name: "t"}}, []*mcp.Tool{&changed}).String(); got != "~t" {
			t.Errorf("a new %s gives %q", field, got)
		}
	}
}

// TestEqualAgainstOracle draws lists from so few tools that many pairs are equal.
func TestEqualAgainstOracle(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func() (tools []*mcp.Tool) {
		for range rng.IntN(4) {
			tools = append(tools, &mcp.Tool{Name: string(rune('a' + rng.IntN(2))), InputSchema: map[string]any{"const": rng.IntN(2)}})
		}
		return tools
	}
	encode := func(tools []*mcp.Tool) (defs []string) {
		for _, tool := range tools {
			def, _ := json.Marshal(tool)
			defs = append(defs, string(def))
		}
		return defs
	}
	sorted := func(s []string) []string { return slices.Sorted(slices.Values(s)) }
	for range 2000 {
		a, b := draw(), draw()
		was, wasB := encode(a), encode(b)
		if got, want := registry.Equal(a, append(b, nil)), cmp.Equal(sorted(was), sorted(wasB)); got != want {
			t.Fatalf("Equal(%s, %s) = %v", was, wasB, got)
		}
		if !cmp.Equal(was, encode(a)) || !cmp.Equal(wasB, encode(b)) {
			t.Fatal("Equal modified its input")
		}
	}
}
