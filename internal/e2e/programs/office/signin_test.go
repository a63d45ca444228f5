package main

import (
	"errors"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

// A laptop reaches the office through its single sign-on, and has no browser of its own.
func TestASignInLastsUntilItIsRevoked(t *testing.T) {
	sso := mcpkittest.NewOAuthServer(t, start(t, "").hub.Handler(), &mcpkittest.OAuthOptions{TokenLifetime: 8 * time.Hour})
	store := oauth.NewStore(t.TempDir(), nil)
	defer store.Close()
	laptop := mcpkit.NewHub(&mcpkit.Options{Authorizer: store})
	defer laptop.Close()
	signIn := func(person func(page string) string) error {
		attempt, err := store.Begin(t.Context(), sso.Config("office"))
		must(t, err)
		return attempt.Paste(person(attempt.URL))
	}
	balance := func() error {
		_, err := laptop.CallTool(t.Context(), &mcp.CallToolParams{Name: "office__bank__balance"})
		return err
	}

	if signIn(sso.Decline) == nil {
		t.Fatal("it signed in although the person said no")
	}
	must(t, signIn(sso.Approve))
	must(t, laptop.Add(sso.Config("office")))
	must(t, balance())
	sso.Expire()
	if must(t, balance()); sso.Count("refresh_token") != 1 {
		t.Errorf("%d refreshes", sso.Count("refresh_token"))
	}
	sso.Revoke()
	if err := balance(); !errors.Is(err, mcpkit.ErrNeedsSignIn) {
		t.Errorf("after the revocation: %v", err)
	}
}
