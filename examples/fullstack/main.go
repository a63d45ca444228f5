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
	"os"

	"github.com/gomcpkit/go-mcpkit/examples/internal/cli"
	"github.com/gomcpkit/go-mcpkit/examples/internal/demogame"
	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/examples/internal/program"
	"github.com/gomcpkit/go-mcpkit/examples/internal/snippet"
	"github.com/gomcpkit/go-mcpkit/examples/internal/tour"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

var (
	addr       = flag.String("addr", "127.0.0.1:8003", "serve HTTP on this `address`; any but loopback needs MCPKIT_TOKEN")
	stdio      = flag.Bool("stdio", false, "serve standard input and output as well")
	configPath = flag.String("config", "", "a `file` with servers, and optional access, home, game, vision, browser and assistant sections")
	stateDir   = login.StateDir
	workDir    = flag.String("dir", ".", "change to this `folder` first")
	takeTour   = flag.Bool("tour", false, "walk through every part as an MCP client, print what happens, and exit")
)

// A system is what the parts are wired to.
type system struct {
	*program.Program
	model         model.Model // nil if no variable names one
	home          *homeassistant.Home
	watchesScreen bool
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == demoGameArg {
		os.Exit(demogame.Main(os.Args[2:]))
	}
	flag.Parse()
	cli.Main("fullstack", run)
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
	s := &system{Program: program.New(*configPath)}
	defer s.Tokens.Close()
	if s.model, err = model.FromEnv(s.Log, s.Count); err != nil && !errors.Is(err, model.ErrNone) {
		return err
	}
	host := s.Host(*addr, *stdio, s.setup, "/webmcp", "/demo/*")
	host.StateDir, host.Settings = *stateDir, snippet.Settings(flag.CommandLine)
	host.ConfigFile, host.Sections = *configPath, []string{"home", "game", "vision", "browser", "assistant"}
	return host.Run(ctx)
}

func (s *system) setup(site *mcpkit.Site) error {
	if err := s.Begin(site, site.Config); err != nil {
		return err
	}
	s.Console.Agent.Model, s.Console.Welcome = s.model, tryFirst
	for _, add := range []func() error{s.addVision, s.addHome, s.addGame, s.addBrowser, s.addAssistant} {
		if err := add(); err != nil {
			return err
		}
	}
	s.renameClashes()
	s.Finish(s.Config)
	if !*stdio {
		fmt.Fprint(cli.Stderr, snippet.Welcome(s.URL, *stateDir, flag.CommandLine))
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
				s.Log.Info("a toolset has the name of a server of the config", "name", toolset.Name, "server", c.Name)
			}
		}
	}
}
