package otel_test

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/otel"
)

func ExampleTrace() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	otel.Trace(hub, noop.NewTracerProvider()) // or the SDK's, with your exporter

	_ = hub.Mount("clock", mcpkit.ToolsetFunc(func(s *mcp.Server) {
		mcp.AddTool(s, &mcp.Tool{Name: "now"}, func(_ context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
			fmt.Println(req.Params.Meta["traceparent"])
			return nil, nil, nil
		})
	}))
	_, _ = hub.CallTool(context.Background(), &mcp.CallToolParams{Name: "now", Meta: mcp.Meta{"traceparent": "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"}})
	// Output: 00-0123456789abcdef0123456789abcdef-0123456789abcdef-01
}
