package access_test

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

func Example() {
	ctx, hub := context.Background(), mcpkit.NewHub(nil)
	defer hub.Close()
	_ = hub.Mount("home", mcpkit.ToolsetFunc(func(s *mcp.Server) {
		mcp.AddTool(s, &mcp.Tool{Name: "door"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	}))

	gate := access.New(hub, nil)
	defer gate.Close()
	if err := gate.Set(access.Policy{Ask: []access.Rule{{Tool: "door", Arguments: map[string]any{"action": "open*"}}}}); err != nil {
		panic(err)
	}
	events := hub.Events(ctx)
	go func() {
		for e := range events {
			if step, ok := e.Data.(access.Approval); ok && step.Status == "waiting" {
				_ = gate.Decide(step.ID, false) // a person would look at gate.Approvals()
			}
		}
	}()

	for _, action := range []string{"close", "open"} {
		fmt.Println(action, mcpkit.OutcomeOf(hub.CallTool(ctx, &mcp.CallToolParams{Name: "door", Arguments: map[string]any{"action": action}})))
	}
	// Output:
	// close ok
	// open refused
}
