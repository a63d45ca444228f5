package registry_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func TestBadHeaderMarksAreDropped(t *testing.T) {
	const good = `"a":{"type":"string","x-mcp-header":"A"}`
	for properties, kept := range map[string]bool{
		good: true,
		`"o":{"type":"object","properties":{` + good + `}}`: true,
		`"x-mcp-header":{"type":"string"}`:                  true,
		`"a":{"type":"string","x-mcp-header":"a b"}`:        false,
		`"a":{"type":["string"],"x-mcp-header":"A"}`:        false,
		`"a":{"type":"number","x-mcp-header":"A"}`:          false,
		`"l":{"items":{"properties":{` + good + `}}}`:       false,
		good + `,"b":{"type":"string","x-mcp-header":"a"}`:  false,
	} {
		r := registry.New(nil)
		source, _ := r.Add("s", nil)
		receipt := source.SetJSON([]json.RawMessage{json.RawMessage(`{"name":"t","inputSchema":{"type":"object","properties":{` + properties + `}}}`)})
		r.Flush()
		got := string(r.Lookup("t").JSON)
		if strings.Contains(got, properties) != kept || strings.Contains(got, "x-mcp-header") != kept || (receipt.Warnings == nil) != kept {
			t.Errorf("%s became %s, with warnings %q", properties, got, receipt.Warnings)
		}
		r.Close()
	}
}
