// Assistant turns a lamp on when the door opens, gives the day ahead each morning,
// and answers at POST /assistant/messages. It prints what it says.
//
// It reads MCPKIT_MODEL and its provider's usual variables, and HA_URL and
// HA_TOKEN, without which the home is simulated.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
)

var (
	addr = flag.String("addr", "127.0.0.1:8004", "serve HTTP on this `address`")
	file = flag.String("file", "assistant.db", "keep the conversation and the triggers in this `file`")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	host := mcpkit.Host{Addr: *addr, Setup: setup, Options: &mcpkit.Options{Logger: slog.Default()}}
	if err := host.Run(ctx); err != nil {
		log.Fatal(err)
	}
	stop()
}

func setup(site *mcpkit.Site) error {
	llm, err := model.FromEnv(slog.Default(), nil)
	if err != nil {
		return err
	}
	gate, err := access.Install(site, site.Config, &access.Options{Logger: slog.Default()})
	if err != nil {
		return err
	}
	var cfg homeassistant.Config
	if err := cfg.ReadEnv(); err != nil {
		return err
	}
	home, err := homeassistant.Open(cfg)
	if err != nil {
		return err
	}
	site.Own(home)
	a, err := assistant.Install(site, llm, &assistant.Options{
		File: *file, Gate: gate, Allow: []string{"turn_o*_lamp1"},
		On: []assistant.Trigger{
			{Event: "home_changed", Match: map[string]string{"entity_id": "binary_sensor.*door", "to": "on"}, Prompt: "Turn lamp1 on."},
			{Cron: "0 7 * * *", Prompt: "Give me the day ahead."},
		},
		OnMessage: func(m assistant.Message) { fmt.Println(m.Text) },
	})
	if err != nil {
		return err
	}
	site.Go(assistant.Feed(a, "home_changed", home.Changes))
	return site.Hub.Mount("home", home)
}
