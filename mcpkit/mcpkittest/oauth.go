package mcpkittest

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// OAuthOptions configure an [OAuthServer].
type OAuthOptions struct {
	// ClientID and ClientSecret, if set, are those of its only client: none can
	// register. With a secret, that client can also get tokens with no person.
	ClientID, ClientSecret string
	// TokenLifetime is how long an access token lasts. Zero means an hour.
	TokenLifetime time.Duration
}

// An OAuthServer puts an MCP server behind OAuth, with an authorization server
// at the same address on loopback. It is as strict as real ones are: it checks
// PKCE, the resource and the redirect URL, and ends a grant whose code or refresh
// token is used twice. It is safe for concurrent use.
type OAuthServer struct {
	t    T
	opts OAuthOptions
	web  *httptest.Server

	mu        sync.Mutex
	redirects map[string][]string // of the clients that have registered, by id
	issued    map[string]*credential
	counts    map[string]int
}

// A credential is a code or a token.
type credential struct {
	kind   string // the parameter in which it is sent
	grant  *grant
	expiry time.Time
	spent  bool
}

type grant struct {
	request url.Values
	ended   bool
}

// NewOAuthServer serves h, such as the SDK's handler or a hub's, at /mcp until the test ends. opts may be nil.
func NewOAuthServer(t T, h http.Handler, opts *OAuthOptions) *OAuthServer {
	s := &OAuthServer{t: t, opts: *cmp.Or(opts, &OAuthOptions{}), redirects: map[string][]string{}, issued: map[string]*credential{}, counts: map[string]int{}}
	mux := http.NewServeMux()
	s.web = httptest.NewServer(mux)
	t.Cleanup(func() { s.web.CloseClientConnections(); s.web.Close() })
	const metadata = "/.well-known/oauth-protected-resource/mcp"
	mux.Handle("/mcp", auth.RequireBearerToken(s.verify, &auth.RequireBearerTokenOptions{ResourceMetadataURL: s.web.URL + metadata})(h))
	mux.Handle(metadata, auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{Resource: s.resource(), AuthorizationServers: []string{s.web.URL}}))
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", s.serveMetadata)
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		if to, err := s.decide(r.URL.Query(), true); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			http.Redirect(w, r, to, http.StatusFound)
		}
	})
	mux.HandleFunc("POST /register", s.serveRegistration)
	mux.HandleFunc("POST /token", s.serveToken)
	mux.HandleFunc("POST /revoke", s.serveRevocation)
	return s
}

// Config returns what [mcpkit.Hub.Add] needs to reach the server, with the client of its options.
func (s *OAuthServer) Config(name string) mcpkit.ServerConfig {
	return mcpkit.ServerConfig{Name: name, URL: s.resource(), OAuthClient: mcpkit.OAuthClient{ID: s.opts.ClientID, Secret: s.opts.ClientSecret}}
}

// Approve plays a person who gives access on a sign-in's page, and returns the
// address that their browser is sent to. A GET of the page does the same.
func (s *OAuthServer) Approve(page string) string { return s.play(page, true) }

// Decline is [OAuthServer.Approve] for a person who says no.
func (s *OAuthServer) Decline(page string) string { return s.play(page, false) }

// Expire ends the access tokens before their time. Refresh tokens still work.
func (s *OAuthServer) Expire() {
	s.each(func(c *credential) { c.spent = c.spent || c.kind == "access_token" })
}

// Revoke ends every grant, as a person does who takes access away.
func (s *OAuthServer) Revoke() { s.each(func(c *credential) { c.grant.ended = true }) }

// Count returns how many requests for a token were of a grant type, such as "refresh_token".
func (s *OAuthServer) Count(grantType string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[grantType]
}

func (s *OAuthServer) resource() string { return s.web.URL + "/mcp" }

func (s *OAuthServer) each(edit func(*credential)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.issued {
		edit(c)
	}
}

func (s *OAuthServer) play(page string, approves bool) string {
	s.t.Helper()
	_, query, _ := strings.Cut(page, "?")
	request, _ := url.ParseQuery(query) // decide finds what is missing
	to, err := s.decide(request, approves)
	if err != nil {
		s.t.Errorf("mcpkittest: the sign-in's page says: %v", err)
	}
	return to
}

func (s *OAuthServer) verify(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.issued[token]; c != nil && c.kind == "access_token" && !c.spent && !c.grant.ended {
		return &auth.TokenInfo{Expiration: c.expiry}, nil
	}
	return nil, auth.ErrInvalidToken
}
