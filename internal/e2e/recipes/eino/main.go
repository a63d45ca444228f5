// Eino has eino's ReAct agent use a hub with a simulated home.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A hubTool is one of a view's tools, as eino wants it.
type hubTool struct {
	view *mcpkit.View
	info *schema.ToolInfo
}

func (t hubTool) Info(context.Context) (*schema.ToolInfo, error) { return t.info, nil }

func (t hubTool) InvokableRun(ctx context.Context, arguments string, _ ...tool.Option) (string, error) {
	res, err := t.view.CallTool(ctx, &mcp.CallToolParams{Name: t.info.Name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "Error: " + err.Error(), nil //nolint:nilerr // an error would end eino's run, and the model can often mend its call
	}
	result, err := mcpkit.NewResult(res)
	if err != nil {
		return "", err
	}
	return result.Text(), nil
}

func toolsOf(ctx context.Context, view *mcpkit.View) (tools []tool.BaseTool, _ error) {
	listed, err := view.Tools(ctx)
	for _, t := range listed {
		var definition struct {
			Description string
			InputSchema *jsonschema.Schema
		}
		if err := json.Unmarshal(t.JSON, &definition); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name, err)
		}
		params := schema.NewParamsOneOfByJSONSchema(definition.InputSchema)
		tools = append(tools, hubTool{view, &schema.ToolInfo{Name: t.Name, Desc: definition.Description, ParamsOneOf: params}})
	}
	return tools, err
}

func ask(ctx context.Context, hub *mcpkit.Hub, prompt string) error {
	tools, err := toolsOf(ctx, hub.View)
	if err != nil {
		return err
	}
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{
		Model: os.Getenv("OPENAI_MODEL"), BaseURL: os.Getenv("OPENAI_BASE_URL"), APIKey: os.Getenv("OPENAI_API_KEY"),
	})
	if err != nil {
		return err
	}
	agent, err := react.NewAgent(ctx, &react.AgentConfig{ToolCallingModel: model, ToolsConfig: compose.ToolsNodeConfig{Tools: tools}})
	if err != nil {
		return err
	}
	answer, err := agent.Generate(ctx, []*schema.Message{schema.UserMessage(prompt)})
	if err == nil {
		fmt.Println(answer.Content)
	}
	return err
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	home, err := homeassistant.Open(homeassistant.Config{})
	if err != nil {
		return err
	}
	defer home.Close()
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount("home", home); err != nil {
		return err
	}
	return ask(context.Background(), hub, "Set lamp1 to brightness 180.")
}
