// Errand is an agent that never waits for a person. Each start takes its
// conversation as far as it can, and ends where a call needs approval:
//
//	errand "Water the plants" [photo.png]
//	errand yes
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	model, noModel := openai.FromEnv(nil)
	cfg, noConfig := mcpkit.ReadConfig("mcp.json")
	if err := errors.Join(noModel, noConfig); err != nil {
		return err
	}
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Load(cfg); err != nil {
		return err
	}
	report, err := advance(context.Background(), agent.Agent{Model: model, Tools: hub}, "errand.json", args...)
	fmt.Println(report)
	return err
}

func advance(ctx context.Context, a agent.Agent, file string, args ...string) (report string, _ error) {
	if len(args) == 0 {
		return "", errors.New(`give a request, or "yes"`)
	}
	var earlier agent.Transcript
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &earlier)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var images []agent.Image
	for _, name := range args[1:] {
		if data, err = os.ReadFile(name); err != nil {
			return "", err
		}
		images = append(images, agent.Image{MIMEType: http.DetectContentType(data), Data: data})
	}

	prompt, approved := args[0], args[0] == "yes"
	if approved {
		prompt = ""
	}
	a.MaxTokens, a.MaxToolBytes = 20_000, 8<<10
	a.Approve = func(_ context.Context, call agent.Call, _ *mcp.Tool) error {
		if approved {
			approved = false // one yes, one call
			return nil
		}
		report = fmt.Sprintf("May I run %s %s?", call.Name, call.Args)
		return agent.ErrSuspended
	}
	a.Checkpoint = func(_ context.Context, t *agent.Transcript) error {
		data, err := json.Marshal(t)
		if err != nil {
			return err
		}
		return os.WriteFile(file, data, 0o600)
	}
	switch t, err := a.ContinueWithImages(ctx, &earlier, prompt, images...); {
	case errors.Is(err, agent.ErrSuspended):
		return report, nil
	case errors.Is(err, agent.ErrMaxTokens):
		return fmt.Sprintf("I gave up after %d tokens.", t.Usage().Input+t.Usage().Output), nil
	default:
		return t.Text(), err
	}
}
