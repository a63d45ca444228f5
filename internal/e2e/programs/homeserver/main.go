// Homeserver is a user's own MCP server, on stdio, with only the home's tools.
package main

import (
	"context"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var cfg homeassistant.Config
	if err := cfg.ReadEnv(); err != nil {
		return err
	}
	home, err := homeassistant.Open(cfg)
	if err != nil {
		return err
	}
	defer home.Close()

	server := mcp.NewServer(&mcp.Implementation{Name: "my-home", Version: "1"}, nil)
	home.AddTools(server)
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
