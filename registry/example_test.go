package registry_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func ExampleDiff() {
	before := []*mcp.Tool{{Name: "search"}, {Name: "open"}}
	after := []*mcp.Tool{{Name: "send"}, {Name: "search", Description: "Search the mail."}}
	fmt.Println(registry.Diff(before, after))
	// Output: +send -open ~search
}

func ExampleRegistry_AddTools() {
	tools := registry.New(&registry.Options{OnChange: func(c registry.Change) { fmt.Println(c) }})
	defer tools.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "mine"}, nil)
	tools.AddTools(server)

	kettle, err := tools.Add("kitchen kettle", &registry.SourceOptions{
		Prefix: "kettle",
		Call: func(_ context.Context, tool string, _ json.RawMessage) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran " + tool}}}, nil
		},
	})
	if err != nil {
		panic(err)
	}
	for range 2 {
		receipt := kettle.Set([]*mcp.Tool{{Name: "boil"}})
		fmt.Println("changed:", receipt.Changed, "tools:", receipt.Count)
		kettle.Flush()
	}
	// Output:
	// changed: true tools: 1
	// +kettle__boil
	// changed: false tools: 1
}
