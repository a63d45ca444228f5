// Package program is what gateway and fullstack share: flags, a log, and a host
// with a gate, metrics, sign-in and the console.
package program

import (
	"flag"
	"log/slog"
	"os"
	"strings"

	"github.com/gomcpkit/go-mcpkit/examples/internal/cli"
	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
	"github.com/gomcpkit/go-mcpkit/mcpkit/metrics"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

var (
	hosts      = flag.String("allow-hosts", "", "host `names`, separated by commas, under which a proxy serves it; needs MCPKIT_TOKEN")
	nameLength = flag.Int("max-name-length", 64, "shorten tools' names to this `length`, from 24, for a client that adds a prefix")
	payloads   = flag.Bool("log-payloads", false, "log the arguments and results of calls, and show them in the console")
)

// A Program holds the shared parts. Its Site, Gate and Metrics are there from [Program.Begin] on.
type Program struct {
	*mcpkit.Site
	Log     *slog.Logger
	Tokens  *oauth.Store
	Gate    *access.Gate
	Metrics *metrics.Metrics
	Console console.Options
}

// New returns a program whose Tokens the caller closes.
func New(configPath string) *Program {
	log := slog.New(slog.NewTextHandler(cli.Stderr, nil))
	return &Program{Log: log, Tokens: login.NewStore(configPath, log)}
}

// Count adds what a model has used to the metrics.
func (p *Program) Count(u agent.Usage) {
	p.Metrics.ModelUsage(u.Input, u.Output, u.Cached, u.Reasoning)
}

// Host returns a host as the flags and MCPKIT_TOKEN describe it. The public paths need no token.
func (p *Program) Host(addr string, stdio bool, setup func(*mcpkit.Site) error, public ...string) *mcpkit.Host {
	return &mcpkit.Host{
		Addr: addr, Stdio: stdio, Setup: setup,
		Guard: mcpkit.GuardOptions{
			Token: os.Getenv("MCPKIT_TOKEN"), AllowedHosts: strings.Split(*hosts, ","), Public: append(public, "/", "/console/assets/*"),
		},
		Options: &mcpkit.Options{Logger: p.Log, LogPayloads: *payloads, MaxNameLength: *nameLength, Authorizer: p.Tokens},
	}
}

// Begin is the first step of a host's Setup: it adds the gate, the metrics and sign-in.
func (p *Program) Begin(site *mcpkit.Site, cfg *mcpkit.Config) (err error) {
	if p.Gate, err = access.Install(site, cfg, &access.Options{StateDir: *login.StateDir, Logger: p.Log}); err != nil {
		return err
	}
	p.Site, p.Metrics = site, metrics.New(site.Hub)
	p.Console.Approvals, p.Console.SignIn = p.Gate.Handler(), p.Tokens.Handler(site.Hub)
	p.Mux.Handle("GET /metrics", p.Metrics.Handler())
	p.Mux.Handle("/oauth/", p.Console.SignIn)
	return nil
}

// Finish is the last step: it serves the console, starts the config's servers, and follows the file.
func (p *Program) Finish(cfg *mcpkit.Config) {
	page := console.New(p.Hub.View, &p.Console)
	p.Mux.Handle("GET /{$}", page)
	p.Mux.Handle("/console/", page)
	if err := p.Hub.Load(cfg); err != nil {
		p.Log.Error("some servers were not loaded", "error", err)
	}
	p.Hub.Watch(cfg)
}
