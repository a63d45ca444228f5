package oauth_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// remembering is an older MCP server that sets a cookie. Its one tool says what stands for its caller, beside the token.
func remembering() http.Handler {
	s := mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{Instructions: "Your notes."})
	mcp.AddTool(s, &mcp.Tool{Name: "token"}, func(_ context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Session.ID() + " " + req.Extra.Header.Get("Cookie")}}}, nil, nil
	})
	h, visitors := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, nil), new(atomic.Int32)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "" {
			w.Header().Set("Set-Cookie", fmt.Sprint("visitor=", visitors.Add(1)))
		}
		if r.Header.Get("Mcp-Method") == "server/discover" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		h.ServeHTTP(w, r)
		if r.Method == http.MethodGet { // the hub has left the session
			for session := range s.Sessions() {
				if session.ID() == r.Header.Get("Mcp-Session-Id") {
					_ = session.Close()
				}
			}
		}
	})
}

func (p *process) identity() (session, cookie string) {
	p.t.Helper()
	_, err := fmt.Sscan(p.token(), &session, &cookie)
	must(p.t, err)
	return session, cookie
}

func TestNothingOfOneSignInServesTheNext(t *testing.T) {
	t.Parallel()
	at := mcpkittest.NewOAuthServer(t, remembering(), nil)
	p := start(t, t.TempDir(), at.Config("notes"))
	p.signIn(at)
	session, cookie := p.identity()
	at.Expire()
	if s, c := p.identity(); s != session || c != cookie {
		t.Errorf("a refresh has changed %s %s to %s %s", session, cookie, s, c)
	}
	p.signIn(at)
	if must(t, p.Wait(t.Context())); p.Status()[0].State != mcpkit.StateReady || p.Status()[0].Restarts != 1 {
		t.Errorf("Wait has returned before the next session: %+v", p.Status())
	}
	if s, c := p.identity(); s == session || c == cookie {
		t.Errorf("the next user has %s %s, after %s %s", s, c, session, cookie)
	}
	must(t, p.store.SignOut(t.Context(), p.server))
	p.await(mcpkit.StateNeedsSignIn)
	if text, err := p.Instructions(t.Context()); text != "" || err != nil {
		t.Errorf("instructions after a sign-out: %q, %v", text, err)
	}
}

func TestAClientsOwnNewTokenKeepsItsSession(t *testing.T) {
	t.Parallel()
	at := mcpkittest.NewOAuthServer(t, remembering(), &mcpkittest.OAuthOptions{ClientID: "robot", ClientSecret: "its secret"})
	dir := t.TempDir()
	p := start(t, dir, at.Config("notes"))
	signIn := func() string {
		data, err := os.ReadFile(storedFile(t, dir))
		must(t, err)
		return signInField.FindString(string(data))
	}
	before, first := p.token(), signIn()
	at.Expire()
	if after := p.token(); after != before || signIn() != first || at.Count("client_credentials") != 2 {
		t.Errorf("%s %s became %s %s, in %d grants", before, first, after, signIn(), at.Count("client_credentials"))
	}
}

var signInField = regexp.MustCompile(`"sign_in": "\w+"`)

func TestAHeadersHelperThatPrintsAKeyIsRunAgain(t *testing.T) {
	t.Parallel()
	for _, offersOAuth := range []bool{false, true} {
		file, server := filepath.Join(t.TempDir(), "headers"), notes()
		var valid atomic.Value
		rotate := func(key string) {
			valid.Store(key)
			must(t, os.WriteFile(file, fmt.Appendf(nil, `{"X-Api-Key": %q}`, key), 0o600))
		}
		rotate("first-key")
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Api-Key") == valid.Load() {
				server.ServeHTTP(w, r)
				return
			}
			if offersOAuth {
				w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/metadata"`)
			}
			http.Error(w, "bad key", http.StatusUnauthorized)
		}))
		t.Cleanup(web.Close)
		show := map[bool]string{false: "cat", true: "type"}[runtime.GOOS == "windows"]
		cfg, err := mcpkit.ParseConfig("mcp.json", fmt.Appendf(nil, `{"mcpServers":{"s":{"url":%q,"headersHelper":%q}}}`, web.URL, show+` "`+file+`"`))
		must(t, err)
		p := start(t, t.TempDir(), cfg.Servers[0])
		rotate("second-key")
		p.token()
		valid.Store("a key that the helper lacks")
		_, err = p.call()
		wantText(t, err, map[bool]string{false: "HTTP 401 Unauthorized: bad key", true: "needs a sign-in"}[offersOAuth])
	}
}
