// Lamp serves a home's tools over stdio, for an MCP client to start.
//
// It takes Home Assistant from HA_URL, HA_TOKEN and HA_LIGHTS. Without them it
// serves a simulated home.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
)

const usage = `Usage: lamp [-read-only]

Serves Home Assistant tools to an MCP client over stdio.

  HA_URL     Home Assistant's address; without it the home is simulated
  HA_TOKEN   a long-lived access token
  HA_LIGHTS  lights with tools of their own, such as lamp1=light.living_room

`

func main() {
	var cfg homeassistant.Config
	flag.BoolVar(&cfg.Policy.ReadOnly, "read-only", false, "offer no tool that changes anything")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(cfg); err != nil {
		fmt.Fprintln(os.Stderr, "lamp:", err)
		os.Exit(1)
	}
}

func run(cfg homeassistant.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	cfg.Logger = slog.Default()
	if err := cfg.ReadEnv(); err != nil {
		return err
	}
	home, err := homeassistant.Open(cfg)
	if err != nil {
		return err
	}
	defer home.Close()
	context.AfterFunc(ctx, func() { home.Close() }) // ends the calls that Run waits for

	server := mcp.NewServer(&mcp.Implementation{Name: "lamp", Version: "1.0.0"}, nil)
	home.AddTools(server)
	slog.Info("serving " + home.String())
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}
