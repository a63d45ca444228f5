// Butler is an assistant in a terminal. A line is a message, and "/build failed" is an event.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	model, err := openai.FromEnv(nil)
	if err != nil {
		return err
	}
	hub := mcpkit.NewHub(nil) // add the servers whose tools it should have
	defer hub.Close()
	a, err := assistant.New(hub, model, &assistant.Options{
		File:      "butler.db",
		On:        []assistant.Trigger{{Event: "build", Match: map[string]string{"result": "fail*"}, Prompt: "Console me."}},
		OnMessage: func(m assistant.Message) { fmt.Println(m.Text) },
	})
	if err != nil {
		return err
	}
	go listen(a)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return errors.Join(a.Run(ctx), a.Close())
}

func listen(a *assistant.Assistant) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var err error
		if result, isEvent := strings.CutPrefix(lines.Text(), "/build "); isEvent {
			err = a.Notify("build", map[string]string{"result": result})
		} else {
			err = a.Tell(lines.Text())
		}
		if err != nil {
			log.Print(err)
		}
	}
}
