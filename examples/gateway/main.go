// Gateway serves the MCP servers of a config file as one, and reloads the file
// when it changes. MCPKIT_TOKEN, if set, is the operator's bearer token.
// The console at / chats with the model that MCPKIT_MODEL names as openai/NAME.
// Anthropic's SDK is left out, to keep the program small.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/examples/internal/logbatch"
	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
	"github.com/gomcpkit/go-mcpkit/mcpkit/metrics"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

var (
	configPath = flag.String("config", "", "the `file` that lists the servers (required)")
	addr       = flag.String("addr", "", "serve HTTP on this `address` (default 127.0.0.1:8003, or none with -stdio)")
	hosts      = flag.String("allow-hosts", "", "host `names`, separated by commas, under which a proxy serves it; needs MCPKIT_TOKEN")
	stdio      = flag.Bool("stdio", false, "serve standard input and output")
	check      = flag.Bool("check", false, "connect, print a status table, and exit 1 if a server failed")
	nameLength = flag.Int("max-name-length", 64, "shorten tools' names to this `length`, from 24, for a client that adds a prefix")
	payloads   = flag.Bool("log-payloads", false, "log the arguments and results of calls")
)

func main() {
	flag.Parse()
	// A gateway mostly waits, and waking more threads costs more than they do.
	// Standard input is the exception: a read of it holds its thread.
	if os.Getenv("GOMAXPROCS") == "" && !*stdio {
		runtime.GOMAXPROCS(1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	stderr := logbatch.New(os.Stderr)
	err := run(ctx, slog.New(slog.NewTextHandler(stderr, nil)))
	stop()
	if err != nil {
		fmt.Fprintln(stderr, "gateway:", err)
	}
	if stderr.Close(); err != nil {
		os.Exit(1)
	}
}

func run(ctx context.Context, log *slog.Logger) error {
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
	tokens := login.NewStore(*configPath, log)
	defer tokens.Close()
	if *check {
		return checkServers(ctx, cfg, mcpkit.Options{Authorizer: tokens})
	}
	if *addr == "" && !*stdio {
		*addr = "127.0.0.1:8003"
	}
	var chat console.Options
	var counters *metrics.Metrics
	count := func(u agent.Usage) { counters.ModelUsage(u.Input, u.Output, u.Cached, u.Reasoning) }
	if model, err := openai.FromEnv(&openai.Options{Logger: log, OnUsage: count}); err == nil {
		chat.Agent.Model = model
	} else if !errors.Is(err, openai.ErrNoModel) {
		return err
	} else if os.Getenv("MCPKIT_MODEL") != "" {
		log.Warn("the console has no chat: gateway has only openai/ models, and fullstack has both")
	}
	host := mcpkit.Host{
		Addr: *addr, Stdio: *stdio,
		Guard: mcpkit.GuardOptions{
			Token: os.Getenv("MCPKIT_TOKEN"), AllowedHosts: strings.Split(*hosts, ","),
			Public: []string{"/", "/console/assets/*"},
		},
		Options: &mcpkit.Options{Logger: log, LogPayloads: *payloads, MaxNameLength: *nameLength, Authorizer: tokens},
		Setup: func(site *mcpkit.Site) error {
			if _, err := access.Install(site, cfg, &access.Options{StateDir: *login.StateDir, Logger: log}); err != nil {
				return err
			}
			counters = metrics.New(site.Hub)
			site.Mux.Handle("GET /metrics", counters.Handler())
			site.Mux.Handle("/oauth/", tokens.Handler(site.Hub))
			page := console.New(site.Hub.View, &chat)
			site.Mux.Handle("GET /{$}", page)
			site.Mux.Handle("/console/", page)
			if err := site.Hub.Load(cfg); err != nil {
				log.Error("some servers were not loaded", "error", err)
			}
			site.Hub.Watch(cfg)
			go func() { // an idle program would keep the garbage of its start for minutes
				_ = site.Hub.Wait(ctx)
				debug.FreeOSMemory()
			}()
			if site.URL != "" {
				log.Info("serving", "url", site.URL+"/mcp", "console", site.URL+"/", "servers", len(cfg.Servers))
			}
			return nil
		},
	}
	return host.Run(ctx)
}
