package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/metrics"
)

func Example() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	m := metrics.New(hub)
	server := httptest.NewServer(m.Handler())
	defer server.Close()

	_ = hub.Mount("home", mcpkit.ToolsetFunc(func(s *mcp.Server) {
		mcp.AddTool(s, &mcp.Tool{Name: "dim"}, func(context.Context, *mcp.CallToolRequest, struct{ Level int }) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	}))
	for _, level := range []any{1, 2, "dark"} {
		_, _ = hub.CallTool(context.Background(), &mcp.CallToolParams{Name: "dim", Arguments: map[string]any{"Level": level}})
	}
	m.HomeFailure(errors.New("timeout"))
	m.VisionSkip("unchanged")
	m.ModelUsage(900, 40, 800, 25)

	resp, err := http.Get(server.URL)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	for _, line := range regexp.MustCompile(`(?m)^(ha|mcp|model|vision)_\w*(total|count|up)\b.*`).FindAll(page, -1) {
		fmt.Printf("%s\n", line)
	}
	// Output:
	// ha_api_failures_total 1
	// mcp_requests_total{method="tools/call",outcome="error"} 1
	// mcp_requests_total{method="tools/call",outcome="ok"} 2
	// mcp_server_up{server="home"} 1
	// mcp_tool_calls_total{name="dim",status="error"} 1
	// mcp_tool_calls_total{name="dim",status="ok"} 2
	// mcp_tool_latency_ms_count{name="dim"} 3
	// model_tokens_total{kind="cached"} 800
	// model_tokens_total{kind="input"} 900
	// model_tokens_total{kind="output"} 40
	// model_tokens_total{kind="reasoning"} 25
	// vision_checks_skipped_total{reason="unchanged"} 1
}
