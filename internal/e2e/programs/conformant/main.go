// Conformant is a hub as the client that the official conformance suite runs.
// Whatever the scenario, it connects to the URL in its argument, signs in when
// it has to, and has a client of the hub use all that is listed.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

// A scenario is what the suite tells its client.
type scenario struct {
	ClientID     string                `json:"client_id"`
	ClientSecret string                `json:"client_secret"`
	ToolCalls    []*mcp.CallToolParams `json:"toolCalls"`
}

type client struct {
	hub     *mcpkit.Hub
	store   *oauth.Store
	signIns int
}

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	given := scenario{ClientID: "https://conformance-test.local/client-metadata.json"}
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return err
		}
	}
	state, err := os.MkdirTemp("", "conformant")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)
	c := &client{store: oauth.NewStore(state, &oauth.Options{ClientName: "conformant"})}
	defer c.store.Close()
	c.hub = mcpkit.NewHub(&mcpkit.Options{Authorizer: c.store})
	defer c.hub.Close()
	server := mcpkit.ServerConfig{Name: "suite", URL: url, Prefix: new(""), OAuthClient: mcpkit.OAuthClient{ID: given.ClientID, Secret: given.ClientSecret}}
	if err := c.hub.Add(server); err != nil {
		return err
	}
	if err := c.getReady(ctx); err != nil {
		return err
	}
	return c.useEverything(ctx, given.ToolCalls)
}

// getReady signs in until the server is ready, and plays the person whose browser follows the redirect.
func (c *client) getReady(ctx context.Context) error {
	for {
		if err := c.hub.Wait(ctx); err != nil {
			return err
		}
		switch status := c.hub.Status()[0]; {
		case status.State == mcpkit.StateReady:
			return nil
		case status.State != mcpkit.StateNeedsSignIn || c.signIns == 3:
			return errors.New(status.LastError)
		}
		c.signIns++
		server, err := c.hub.Server("suite")
		if err != nil {
			return err
		}
		signIn, err := c.store.Begin(ctx, server)
		if err != nil {
			return err
		}
		resp, err := http.Get(signIn.URL)
		if err != nil {
			return err
		}
		if err := errors.Join(resp.Body.Close(), signIn.Wait()); err != nil {
			return err
		}
	}
}

func (c *client) useEverything(ctx context.Context, calls []*mcp.CallToolParams) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "conformant"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirmed": true}}, nil
		},
	}).Connect(ctx, c.hub.Transport(), nil)
	if err != nil {
		return err
	}
	defer session.Close()
	if calls == nil {
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			calls = append(calls, &mcp.CallToolParams{Name: tool.Name, Arguments: map[string]any{"a": 5, "b": 3, "region": "west"}})
		}
	}
	for _, call := range calls {
		for {
			res, err := session.CallTool(ctx, call)
			if mcpkit.OutcomeOf(res, err) != mcpkit.OutcomeNotSent || c.hub.Status()[0].State != mcpkit.StateNeedsSignIn {
				break // the suite judges what it got
			}
			if err := c.getReady(ctx); err != nil {
				return err
			}
		}
	}
	for resource, err := range session.Resources(ctx, nil) {
		if err == nil {
			_, _ = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resource.URI})
		}
	}
	for prompt, err := range session.Prompts(ctx, nil) {
		if err == nil {
			_, _ = session.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt.Name})
		}
	}
	return nil
}
