// Toolrunner has the tool runner of Anthropic's SDK use a hub with a simulated home.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicmcp "github.com/anthropics/anthropic-sdk-go/v2/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func ask(ctx context.Context, hub *mcpkit.Hub, prompt string) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "my-agent"}, nil).Connect(ctx, hub.Transport(), nil)
	if err != nil {
		return err
	}
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	tools, err := anthropicmcp.NewBetaTools(listed.Tools, session)
	if err != nil {
		return err
	}
	client := anthropic.NewClient()
	answer, err := client.Beta.Messages.NewToolRunner(tools, anthropic.BetaToolRunnerParams{
		BetaMessageNewParams: anthropic.BetaMessageNewParams{
			Model: os.Getenv("ANTHROPIC_MODEL"), MaxTokens: 1024,
			Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock(prompt))},
		},
	}).RunToCompletion(ctx)
	if err != nil {
		return err
	}
	for _, block := range answer.Content {
		fmt.Println(block.Text)
	}
	return nil
}

func main() {
	home, err := homeassistant.Open(homeassistant.Config{})
	if err != nil {
		log.Fatal(err)
	}
	hub := mcpkit.NewHub(nil)
	if err = hub.Mount("home", home); err == nil {
		err = ask(context.Background(), hub, "Set lamp1 to brightness 180.")
	}
	if err = errors.Join(err, hub.Close(), home.Close()); err != nil {
		log.Fatal(err)
	}
}
