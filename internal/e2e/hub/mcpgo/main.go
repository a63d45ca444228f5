// Mcpgo is a server on mark3labs/mcp-go: on the address in its argument, or on stdio.
package main

import (
	"context"
	"log"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	s := server.NewMCPServer("mcpgo", "1", server.WithInstructions("Greet in Go."))
	s.AddTool(mcp.NewTool("greet", mcp.WithString("name")), func(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("Hello, " + req.GetString("name", "") + "!"), nil
	})
	if len(os.Args) > 1 {
		log.Fatal(server.NewStreamableHTTPServer(s).Start(os.Args[1]))
	}
	if err := server.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}
