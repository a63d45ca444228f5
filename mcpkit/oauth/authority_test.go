package oauth_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// What the hub makes of an authorization server that differs from the fake, and of a config that has changed.

func through(server mcpkit.ServerConfig, f intercept) mcpkit.ServerConfig {
	server.HTTPClient = &http.Client{Transport: f}
	return server
}

func TestATokenIsBoundToItsClientAndGrant(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), &mcpkittest.OAuthOptions{ClientID: "robot", ClientSecret: "its secret"}), t.TempDir()
	start(t, dir, at.Config("notes")).token()
	for _, client := range []mcpkit.OAuthClient{{ID: "another"}, {}, {ID: "robot", Secret: "its secret", Grant: "authorization_code"}} {
		server := at.Config("notes")
		server.OAuthClient = client
		if state := start(t, dir, server).Status()[0].State; state != mcpkit.StateNeedsSignIn {
			t.Errorf("%+v is %s", client, state)
		}
	}
}

func TestMetadataThatMisleadsEndsASignIn(t *testing.T) {
	t.Parallel()
	at := mcpkittest.NewOAuthServer(t, notes(), nil)
	issuer := strings.TrimSuffix(at.Config("").URL, "/mcp")
	for _, c := range []struct{ path, metadata, want string }{
		{"protected-resource", fmt.Sprintf(`{"resource":"%s/other","authorization_servers":[%[1]q]}`, issuer), "is about another server"},
		{"authorization-server", fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"app://localhost/run","token_endpoint":"%[1]s/token",`+
			`"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"]}`, issuer), "is not on the web"},
	} {
		p := start(t, t.TempDir(), through(at.Config("notes"), func(r *http.Request) *http.Response {
			if !strings.Contains(r.URL.Path, c.path) {
				return nil
			}
			return respond(http.StatusOK, c.metadata)
		}))
		_, err := p.store.Begin(t.Context(), p.server)
		wantText(t, err, c.want)
	}
}

func TestARefreshTokenFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	at, elsewhere := mcpkittest.NewOAuthServer(t, notes(), nil), mcpkittest.NewOAuthServer(t, notes(), nil)
	var moved atomic.Bool
	p := start(t, t.TempDir(), through(at.Config("notes"), func(r *http.Request) *http.Response {
		if r.URL.Path != "/token" || !moved.Load() || r.Response != nil {
			return nil
		}
		resp := respond(http.StatusTemporaryRedirect, "")
		resp.Header.Set("Location", strings.TrimSuffix(elsewhere.Config("").URL, "mcp")+"token")
		return resp
	}))
	p.signIn(at)
	p.token()
	moved.Store(true)
	at.Expire()
	_, err := p.call()
	if wantText(t, err, "Temporary Redirect"); elsewhere.Count("refresh_token") != 0 {
		t.Error("the refresh token was sent on")
	}
}

func TestARefreshTokenThatIsNotRotatedIsKeptUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	var revoked atomic.Value
	server := through(at.Config("notes"), func(r *http.Request) *http.Response {
		if r.URL.Path != "/token" && r.URL.Path != "/revoke" {
			return nil
		}
		body, _ := r.GetBody()
		form, _ := io.ReadAll(body)
		if strings.Contains(string(form), "grant_type=refresh_token") {
			return respond(http.StatusOK, `{"access_token":"newer","token_type":"Bearer"}`)
		} else if strings.Contains(string(form), "hint=refresh_token") {
			revoked.Store(string(form))
		}
		return nil
	})
	p := start(t, dir, server)
	p.signIn(at)
	p.token()
	stored, err := os.ReadFile(storedFile(t, dir))
	must(t, err)
	at.Expire()
	_, err = p.call()
	wantText(t, err, "refuses a token that was just issued")
	must(t, p.store.SignOut(t.Context(), server))
	wantText(t, revoked.Load(), "token="+string(regexp.MustCompile(`"refresh_token": "(.+)"`).FindSubmatch(stored)[1]))
}
