// Package catalogue_test runs the hub on the tools and tasks of LiveMCPBench
// (icip-cas, Apache-2.0), whose authors labelled which tools each task needs.
package catalogue_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func read(t *testing.T, name string, v any) {
	data, err := os.ReadFile(testenv.Shared(t, "data", "tool-catalogue", name))
	if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// catalogue returns a hub with a server for each of the catalogue's.
func catalogue(t *testing.T) *mcpkit.Hub {
	var servers map[string][]json.RawMessage
	read(t, "servers.json", &servers)
	hub := mcpkit.NewHub(nil)
	t.Cleanup(func() { hub.Close() })
	want := 0
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var tools []mcpkittest.Tool
		for _, def := range servers[name] {
			tools = append(tools, mcpkittest.Tool{Definition: string(def)})
		}
		want += len(tools)
		if err := hub.Add(mcpkittest.NewServer(t, nil, tools...).Config(name)); err != nil {
			t.Fatal(err)
		}
	}
	if tools, err := hub.Tools(t.Context()); len(tools) != want {
		t.Fatalf("the hub lists %d of %d tools (%v): %+v", len(tools), want, err, hub.Status())
	}
	return hub
}

// The ranking was developed with these tasks, so this guards against a decline
// and does not predict the recall on others.
func TestSearchRecall(t *testing.T) {
	hub := catalogue(t)
	var tasks []struct{ Steps, Tools []string }
	read(t, "tasks.json", &tasks)
	tools, _ := hub.Tools(t.Context())
	original := map[string]string{}
	for _, tool := range tools {
		original[tool.Name] = tool.Original
	}
	for _, separator := range []string{" ", "\n"} {
		var mean float64
		var hits, needed int
		for _, task := range tasks {
			res, err := hub.Search().CallTool(t.Context(), &mcp.CallToolParams{Name: "search_tools", Arguments: map[string]any{"query": strings.Join(task.Steps, separator), "limit": 10}})
			if err != nil {
				t.Fatal(err)
			}
			var found struct{ Tools []struct{ Name string } }
			if err := json.Unmarshal([]byte(res.Content[0].(*mcp.TextContent).Text), &found); err != nil {
				t.Fatal(err)
			}
			want := slices.Compact(slices.Sorted(slices.Values(task.Tools)))
			for _, name := range want {
				if slices.ContainsFunc(found.Tools, func(f struct{ Name string }) bool { return original[f.Name] == name }) {
					hits++
					mean += 1 / float64(len(want)*len(tasks))
				}
			}
			needed += len(want)
		}
		t.Logf("steps joined by %q: recall at 10 is %.3f a task, and %.3f over all %d needed tools of %d tasks", separator, mean, float64(hits)/float64(needed), needed, len(tasks))
		if mean < 0.82 {
			t.Errorf("recall is %.3f, want at least 0.82", mean)
		}
	}
}
