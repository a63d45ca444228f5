// Gateway serves the MCP servers of a config file as one, and reloads the file
// when it changes. MCPKIT_TOKEN, if set, is the operator's bearer token.
// The console at / chats with the model that MCPKIT_MODEL names as openai/NAME.
// Anthropic's SDK is left out, to keep the program small.
package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/gomcpkit/go-mcpkit/examples/internal/cli"
	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/examples/internal/program"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

var (
	configPath = flag.String("config", "", "the `file` that lists the servers (required)")
	addr       = flag.String("addr", "", "serve HTTP on this `address` (default 127.0.0.1:8003, or none with -stdio)")
	stdio      = flag.Bool("stdio", false, "serve standard input and output")
	check      = flag.Bool("check", false, "connect, print a status table, and exit 1 if a server failed")
)

func main() {
	flag.Parse()
	// A gateway mostly waits, and waking more threads costs more than they do.
	// Standard input is the exception: a read of it holds its thread.
	if os.Getenv("GOMAXPROCS") == "" && !*stdio {
		runtime.GOMAXPROCS(1)
	}
	cli.Main("gateway", run)
}

func run(ctx context.Context) error {
	if *configPath == "" || flag.NArg() > 0 {
		return errors.New("name the config file with -config")
	}
	if login.Asked() {
		return login.Run(ctx, *configPath)
	}
	cfg, err := mcpkit.ReadConfig(*configPath)
	if err != nil {
		return err
	}
	p := program.New(*configPath)
	defer p.Tokens.Close()
	if *check {
		return checkServers(ctx, cfg, mcpkit.Options{Authorizer: p.Tokens})
	}
	if *addr == "" && !*stdio {
		*addr = "127.0.0.1:8003"
	}
	if model, err := openai.FromEnv(&openai.Options{Logger: p.Log, OnUsage: p.Count}); err == nil {
		p.Console.Agent.Model = model
	} else if !errors.Is(err, openai.ErrNoModel) {
		return err
	} else if os.Getenv("MCPKIT_MODEL") != "" {
		p.Log.Warn("the console has no chat: gateway has only openai/ models, and fullstack has both")
	}
	return p.Host(*addr, *stdio, func(site *mcpkit.Site) error {
		if err := p.Begin(site, cfg); err != nil {
			return err
		}
		p.Finish(cfg)
		go func() { // an idle program would keep the garbage of its start for minutes
			_ = site.Hub.Wait(ctx)
			debug.FreeOSMemory()
		}()
		if site.URL != "" {
			p.Log.Info("serving", "url", site.URL+"/mcp", "console", site.URL+"/", "servers", len(cfg.Servers))
		}
		return nil
	}).Run(ctx)
}
