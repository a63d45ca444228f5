package registry_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func TestNoDefinitionIsTooDeepForAClient(t *testing.T) {
	nested := func(depth int) string {
		return `{"type":"object","default":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for _, c := range []struct {
		key, value string
		count      int
		warning    string
	}{
		{"inputSchema", nested(59), 1, ""},
		{"inputSchema", nested(60), 0, `left out tool "t": inputSchema is nested more than 60 deep`},
		{"inputSchema", fmt.Sprintf("%q", nested(999)), 0, `left out tool "t": inputSchema is nested more than 60 deep`},
		{"outputSchema", nested(60), 1, `repaired tool "t": dropped outputSchema: nested more than 60 deep`},
		{"x-vendor", nested(999), 1, `repaired tool "t": dropped x-vendor: nested more than 60 deep`},
	} {
		r := registry.New(nil)
		source, _ := r.Add("s", nil)
		got := source.SetJSON([]json.RawMessage{fmt.Appendf(nil, `{"name":"t",%q:%s}`, c.key, c.value)})
		if r.Close(); got.Count != c.count || strings.Join(got.Warnings, "") != c.warning {
			t.Errorf("%s of %d bytes: got %+v", c.key, len(c.value), got)
		}
	}
}
