package main

import (
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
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

// The company has registered one client, which a nightly job uses alone and a person through a browser.
func TestARegisteredClient(t *testing.T) {
	sso := mcpkittest.NewOAuthServer(t, start(t, "").hub.Handler(), &mcpkittest.OAuthOptions{ClientID: "books", ClientSecret: "the-books-secret"})
	store := oauth.NewStore(t.TempDir(), nil)
	defer store.Close()
	job := sso.Config("office")
	job.OAuthClient = mcpkit.OAuthClient{ID: "books", Secret: "the-books-secret", Grant: "client_credentials"}
	job.Capabilities = []string{} // nobody is there to answer a question
	hub := mcpkit.NewHub(&mcpkit.Options{Authorizer: store})
	defer hub.Close()
	must(t, hub.Add(job))
	if got := mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "office__bank__balance"})); got != mcpkit.OutcomeOK {
		t.Errorf("the job's call: %s", got)
	}

	desk := sso.Config("desk")
	desk.OAuthClient = mcpkit.OAuthClient{ID: "books", Secret: "the-books-secret", Grant: "authorization_code", Scopes: []string{"ledger"}}
	attempt, err := store.Begin(t.Context(), desk)
	must(t, err)
	if must(t, attempt.Paste(sso.Approve(attempt.URL))); !strings.Contains(attempt.URL, "ledger") {
		t.Errorf("the person was asked at %s", attempt.URL)
	}

	other := httptest.NewServer(nil)
	defer other.Close()
	desk.OAuthClient.CallbackPort = other.Listener.Addr().(*net.TCPAddr).Port
	if _, err := store.Begin(t.Context(), desk); !strings.Contains(fmt.Sprint(err), other.Listener.Addr().String()) {
		t.Errorf("with another program on the registered port: %v", err)
	}
}
