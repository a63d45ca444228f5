// Agent is a chat in the terminal, with the tools of a config file's servers. The
// model's text goes to standard output, and everything else to standard error.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

var (
	configPath = flag.String("config", "", "the `file` that lists the servers")
	servers    = flag.String("servers", "", "use only the servers of these `names`, separated by commas (default all)")
	textCalls  = flag.Bool("text-calls", false, "for a model without native tool calls")
	yes        = flag.Bool("yes", false, "approve every call")
	window     = flag.Int("context", 0, "the model's context in `tokens`, near which older turns are summarised (default when it overflows)")
	savePath   = flag.String("transcript", "", "continue the conversation in this `file`, and save it there around every call")
)

func main() {
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "Usage: agent [flags] [prompt]\n\nMCPKIT_MODEL names the model, as openai/NAME or anthropic/NAME, with that provider's usual variables.\n\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := run(ctx); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "agent:", plain(err.Error()))
		os.Exit(1)
	}
	stop()
}

func run(ctx context.Context) error {
	if login.Asked() {
		return login.Run(ctx, *configPath)
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	llm, err := model.FromEnv(log, nil)
	if err != nil {
		return err
	}
	cfg, err := mcpkit.ReadConfig(*configPath)
	if err != nil {
		return err
	}
	hub := mcpkit.NewHub(&mcpkit.Options{Logger: log, Authorizer: login.NewStore(*configPath, log)})
	defer hub.Close()
	gate := access.New(hub, &access.Options{Token: os.Getenv("MCPKIT_TOKEN"), StateDir: *login.StateDir, Logger: log})
	defer gate.Close()
	if err := gate.Follow(cfg); err != nil {
		return err
	}
	if err := hub.Load(cfg); err != nil {
		log.Error("some servers were not loaded", "error", err)
	}
	view := hub.View
	if *servers != "" {
		view = hub.Select(strings.Fields(strings.ReplaceAll(*servers, ",", " "))...)
	}
	tools, err := view.Tools(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "%d tools.\n", len(tools))

	term := newTerminal()
	a := &agent.Agent{
		Model: llm, Tools: view, TextCalls: *textCalls, ContextTokens: *window, OnEvent: term.show, Elicit: term.elicit,
		Checkpoint: func(_ context.Context, t *agent.Transcript) error { return save(t) },
	}
	if !*yes {
		a.Approve = term.approve
	}
	return chat(ctx, a, term)
}

func chat(ctx context.Context, a *agent.Agent, term *terminal) error {
	transcript, err := load()
	if err != nil {
		return err
	}
	turn := func(prompt string) (err error) {
		transcript, err = a.Continue(ctx, transcript, prompt)
		term.endLine()
		return errors.Join(err, save(transcript))
	}
	if flag.NArg() > 0 {
		return turn(strings.Join(flag.Args(), " "))
	}
	for {
		prompt, ok := term.ask(ctx, "> ")
		if !ok {
			return err // of the last turn, for a script that pipes its prompts in
		}
		if prompt == "" {
			continue
		}
		if err = turn(prompt); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, plain(err.Error()))
		}
	}
}

func load() (t *agent.Transcript, _ error) {
	data, err := os.ReadFile(*savePath)
	if *savePath == "" || errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &t)
	}
	if err != nil {
		return nil, fmt.Errorf("-transcript %s: %w", *savePath, err)
	}
	return t, nil
}

func save(t *agent.Transcript) error {
	if *savePath == "" {
		return nil
	}
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return atomicfile.Replace(*savePath, data, 0o600)
}
