package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// kettle is a device adapter: anything with AddTools can be mounted.
type kettle struct{}

func (kettle) AddTools(server *mcp.Server) {
	type args struct {
		Celsius int `json:"celsius" jsonschema:"the temperature to reach"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "heat_water", Description: "Heat the kettle."},
		func(_ context.Context, _ *mcp.CallToolRequest, in args) (*mcp.CallToolResult, any, error) {
			text := fmt.Sprintf("The water is at %d °C.", in.Celsius)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		})
}

func ExampleHub_Mount() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount("kitchen", kettle{}); err != nil {
		panic(err)
	}
	res, err := hub.CallTool(context.Background(), &mcp.CallToolParams{Name: "heat_water", Arguments: map[string]any{"celsius": 80}})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Content[0].(*mcp.TextContent).Text)
	// Output: The water is at 80 °C.
}

func ExampleHub_Use() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount("kitchen", kettle{}); err != nil {
		panic(err)
	}
	hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
		return func(ctx context.Context, call *mcpkit.Call) (*mcpkit.Result, error) {
			if call.Server == "kitchen" {
				return nil, errors.New("nobody is at home")
			}
			return next(ctx, call)
		}
	})
	_, err := hub.CallTool(context.Background(), &mcp.CallToolParams{Name: "heat_water"})
	fmt.Println(err)
	// Output: mcpkit.CallTool: nobody is at home
}

func ExampleHub_Load() {
	cfg, err := mcpkit.ParseConfig("mcp.json", []byte(`{"mcpServers": {
		"notes": {"command": "notes-server", "disabled": true},
		"docs":  {"url": "${UNSET_DOCS_URL}"}, // comments and trailing commas are fine
	}}`))
	if err != nil {
		panic(err)
	}
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if hub.Load(cfg) != nil { // the good entries are loaded all the same
		for _, s := range hub.Status() {
			fmt.Printf("%s is %s %q\n", s.Name, s.State, s.LastError)
		}
	}
	// Output:
	// notes is disabled ""
	// docs is failed "${UNSET_DOCS_URL} needs the environment variable UNSET_DOCS_URL, which is not set"
}

func ExampleHost() {
	ctx, stop := context.WithCancel(context.Background()) // in a program, signal.NotifyContext
	host := mcpkit.Host{
		Addr:  "127.0.0.1:0",
		Guard: mcpkit.GuardOptions{Token: os.Getenv("MCPKIT_TOKEN")},
		Setup: func(site *mcpkit.Site) error {
			defer stop()
			return site.Hub.Mount("kitchen", kettle{})
		},
	}
	fmt.Println(host.Run(ctx))
	// Output: <nil>
}
