// Fullstack serves everything in go-mcpkit from one hub: the screen, a home, a
// game, browser tabs, and the servers of a config file. It needs no set-up. With
// an "assistant" section in that file, an assistant runs on top of them.
//
// It reads HA_URL, HA_TOKEN and HA_LIGHTS for the home; MCPKIT_MODEL and its
// provider's usual variables for the model; and MCPKIT_TOKEN and
// MCPKIT_BRIDGE_TOKEN.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/examples/internal/demogame"
	"github.com/gomcpkit/go-mcpkit/examples/internal/logbatch"
	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/examples/internal/snippet"
	"github.com/gomcpkit/go-mcpkit/examples/internal/tour"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/metrics"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

var (
	addr       = flag.String("addr", "127.0.0.1:8003", "serve HTTP on this `address`; any but loopback needs MCPKIT_TOKEN")
	hosts      = flag.String("allow-hosts", "", "host `names`, separated by commas, under which a proxy serves it; needs MCPKIT_TOKEN")
	stdio      = flag.Bool("stdio", false, "serve standard input and output as well")
	configPath = flag.String("config", "", "a `file` with servers, and optional access, home, game, vision, browser and assistant sections")
	stateDir   = login.StateDir
	workDir    = flag.String("dir", ".", "change to this `folder` first")
	nameLength = flag.Int("max-name-length", 64, "shorten tools' names to this `length`, from 24, for a client that adds a prefix")
	payloads   = flag.Bool("log-payloads", false, "log the arguments and results of calls")
	takeTour   = flag.Bool("tour", false, "walk through every part as an MCP client, print what happens, and exit")
)

// stderr never blocks, so a client that does not read it holds nothing up.
var stderr = logbatch.New(os.Stderr)

// A system is what the parts are wired to.
type system struct {
	*mcpkit.Site
	metrics *metrics.Metrics
	tokens  *oauth.Store
	model   model.Model // nil if no variable names one
	log     *slog.Logger

	gate      *access.Gate
	home      *homeassistant.Home
	assistant *assistant.Assistant // nil if it is off
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == demoGameArg {
		os.Exit(demogame.Main(os.Args[2:]))
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(stderr, "fullstack:", err)
	}
	if stderr.Close(); err != nil {
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	if flag.NArg() > 0 || *stateDir == "" {
		return errors.New("it takes only flags, and needs a -state folder: see -h")
	}
	if *takeTour {
		return tour.Run(ctx, os.Stdout, os.Args[1:], *screenFile)
	}
	if err := os.Chdir(*workDir); err != nil {
		return err
	}
	if login.Asked() {
		return login.Run(ctx, *configPath)
	}
	s := &system{log: slog.New(slog.NewTextHandler(stderr, nil))}
	s.tokens = login.NewStore(*configPath, s.log)
	defer s.tokens.Close()
	count := func(u agent.Usage) { s.metrics.ModelUsage(u.Input, u.Output, u.Cached, u.Reasoning) }
	if s.model, err = model.FromEnv(s.log, count); err != nil && !errors.Is(err, model.ErrNone) {
		return err
	}
	host := mcpkit.Host{
		Addr: *addr, Stdio: *stdio, StateDir: *stateDir, Setup: s.setup,
		Config: *configPath, Sections: []string{"home", "game", "vision", "browser", "assistant"}, Settings: snippet.Settings(flag.CommandLine),
		Guard: mcpkit.GuardOptions{
			Token: os.Getenv("MCPKIT_TOKEN"), AllowedHosts: strings.Split(*hosts, ","),
			Public: []string{"/", "/console/assets/*", "/webmcp", "/demo/*"},
		},
		Options: &mcpkit.Options{Logger: s.log, LogPayloads: *payloads, MaxNameLength: *nameLength, Authorizer: s.tokens},
	}
	return host.Run(ctx)
}

func (s *system) setup(site *mcpkit.Site) (err error) {
	s.Site, s.metrics = site, metrics.New(site.Hub)
	if s.gate, err = access.Install(site, site.Config, &access.Options{StateDir: *stateDir, Logger: s.log}); err != nil {
		return err
	}
	s.Mux.Handle("GET /metrics", s.metrics.Handler())
	s.Mux.Handle("/oauth/", s.tokens.Handler(s.Hub))
	for _, add := range []func() error{s.addVision, s.addHome, s.addGame, s.addBrowser, s.addAssistant, s.addConsole} {
		if err := add(); err != nil {
			return err
		}
	}
	s.renameClashes()
	if err := s.Hub.Load(s.Config); err != nil {
		s.log.Error("some servers were not loaded", "error", err)
	}
	s.Hub.Watch(s.Config)
	if !*stdio {
		fmt.Fprint(stderr, snippet.Welcome(s.URL, *stateDir, flag.CommandLine))
	}
	return nil
}

// renameClashes lets the config have a server named like a toolset, as "browser" often is.
// Its tools keep their names.
func (s *system) renameClashes() {
	for _, toolset := range s.Hub.Status() {
		for i := range s.Config.Servers {
			if c := &s.Config.Servers[i]; c.Name == toolset.Name {
				c.Name, c.Prefix = "config-"+c.Name, cmp.Or(c.Prefix, &toolset.Name)
				s.log.Info("a toolset has the name of a server of the config", "name", toolset.Name, "server", c.Name)
			}
		}
	}
}
