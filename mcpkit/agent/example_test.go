package agent_test

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

func Example() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	err := hub.Mount("clock", mcpkit.ToolsetFunc(func(s *mcp.Server) {
		mcp.AddTool(s, &mcp.Tool{Name: "now"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "noon"}}}, nil, nil
		})
	}))
	if err != nil {
		panic(err)
	}
	// A real program would use openai.FromEnv here.
	model := agent.ModelFunc(func(_ context.Context, req *agent.Request) (agent.Message, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == agent.RoleTool {
			return agent.Message{Text: "It is " + last.Text + "."}, nil
		}
		return agent.Message{Calls: []agent.Call{{Name: "now"}}}, nil
	})

	a := agent.Agent{Model: model, Tools: hub.Select("clock")}
	answer, err := a.Run(context.Background(), "What time is it?")
	fmt.Println(answer.Text(), err)
	// Output: It is noon. <nil>
}

func ExampleParseCalls() {
	calls, err := agent.ParseCalls(`One moment. {"action":"call_tool","tool":"turn_on_lamp1","args":{"brightness":180}}`)
	fmt.Println(calls[0].Name, string(calls[0].Args), err)
	// Output: turn_on_lamp1 {"brightness":180} <nil>
}
