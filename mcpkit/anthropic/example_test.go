package anthropic_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/anthropic"
)

func Example() {
	model, err := anthropic.NewClient("claude-sonnet-4-6", &anthropic.Options{
		APIKey: os.Getenv("ANTHROPIC_API_KEY"),
		Params: map[string]any{"thinking": map[string]any{"type": "adaptive"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := (&agent.Agent{Model: model}).Run(context.Background(), "Say hello.")
	fmt.Println(answer, answer.Usage(), err)
}
