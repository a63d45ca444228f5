package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

// A program that signs in to a server at the terminal if it has to, and then lists its tools.
func Example() {
	ctx := context.Background()
	store := oauth.NewStore("state", nil)
	defer store.Close()
	hub := mcpkit.NewHub(&mcpkit.Options{Authorizer: store})
	defer hub.Close()

	server := mcpkit.ServerConfig{Name: "notes", URL: "https://notes.example.com/mcp"}
	err := errors.Join(hub.Add(server), hub.Wait(ctx))
	if err == nil && hub.Status()[0].State == mcpkit.StateNeedsSignIn {
		var signIn *oauth.SignIn
		if signIn, err = store.Begin(ctx, server); err == nil {
			err = signIn.Prompt(os.Stdin, os.Stderr)
		}
	}
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(hub.Tools(ctx))
}
