// Ownloop is a user's own model loop over a hub with a watched screen. It
// answers one question a line.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
	"github.com/gomcpkit/go-mcpkit/vision"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	model, err := openai.FromEnv(nil)
	if err != nil {
		return err
	}
	screen, err := vision.NewScreen(&vision.Options{Analyzer: model})
	if err != nil {
		return err
	}
	defer screen.Close()
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{
		OnNotify: func(n vision.Notification) { fmt.Println(n.Message) },
		OnReset:  func(reason string) { log.Println("next check put off:", reason) },
	})
	if err != nil {
		return err
	}
	go sched.Run(ctx) //nolint:errcheck // it ends with the screen

	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount(vision.Service, screen); err != nil {
		return err
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		answer, err := ask(ctx, model, hub.View, lines.Text())
		if err != nil {
			return err
		}
		fmt.Println(answer)
	}
	return lines.Err()
}
