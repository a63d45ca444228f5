package mcpkittest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

func (s *OAuthServer) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	base := s.web.URL
	meta := oauthex.AuthServerMeta{
		Issuer: base, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RevocationEndpoint: base + "/revoke",
		ResponseTypesSupported: []string{"code"}, CodeChallengeMethodsSupported: []string{"S256"}, AuthorizationResponseIssParameterSupported: true,
		GrantTypesSupported:               []string{"authorization_code", "refresh_token", "client_credentials"},
		TokenEndpointAuthMethodsSupported: []string{"none", "client_secret_basic", "client_secret_post"},
	}
	if s.opts.ClientID == "" {
		meta.RegistrationEndpoint = base + "/register"
	}
	httpguard.JSON(w, http.StatusOK, meta)
}

func refuse(w http.ResponseWriter, code string) {
	httpguard.JSON(w, http.StatusBadRequest, map[string]string{"error": code})
}

func (s *OAuthServer) serveRegistration(w http.ResponseWriter, r *http.Request) {
	var client oauthex.ClientRegistrationMetadata
	if json.NewDecoder(r.Body).Decode(&client) != nil || len(client.RedirectURIs) == 0 || s.opts.ClientID != "" {
		refuse(w, "invalid_client_metadata")
		return
	}
	id := rand.Text()
	s.mu.Lock()
	s.redirects[id] = client.RedirectURIs
	s.mu.Unlock()
	httpguard.JSON(w, http.StatusCreated, map[string]any{"client_id": id, "redirect_uris": client.RedirectURIs, "token_endpoint_auth_method": "none"})
}

// decide answers a request for access with where the browser goes next.
func (s *OAuthServer) decide(request url.Values, approves bool) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, redirect := request.Get("client_id"), request.Get("redirect_uri")
	switch {
	case id == "" || id != s.opts.ClientID && !slices.Contains(s.redirects[id], redirect):
		return "", errors.New("unknown client or redirect URL")
	case request.Get("code_challenge_method") != "S256" || request.Get("resource") != s.resource():
		return "", errors.New("the request lacks PKCE or the resource")
	}
	answer := url.Values{"state": {request.Get("state")}, "iss": {s.web.URL}}
	if approves {
		answer.Set("code", s.issue("code", &grant{request: request}))
	} else {
		answer.Set("error", "access_denied")
	}
	return redirect + "?" + answer.Encode(), nil
}

func (s *OAuthServer) lifetime() time.Duration { return cmp.Or(s.opts.TokenLifetime, time.Hour) }

// issue is called with s.mu held.
func (s *OAuthServer) issue(kind string, g *grant) string {
	value := rand.Text()
	s.issued[value] = &credential{kind: kind, grant: g, expiry: time.Now().Add(s.lifetime())}
	return value
}

// client returns the id of the client that has made a request, or "". The caller holds s.mu.
func (s *OAuthServer) client(r *http.Request) string {
	id, secret := r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(user) // what is malformed matches nothing
		secret, _ = url.QueryUnescape(password)
	}
	if s.redirects[id] != nil || id == s.opts.ClientID && secret == s.opts.ClientSecret {
		return id
	}
	return ""
}

func (s *OAuthServer) serveToken(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	grantType, client := r.PostFormValue("grant_type"), s.client(r)
	s.counts[grantType]++
	var g *grant
	switch {
	case client == "":
		refuse(w, "invalid_client")
		return
	case r.PostFormValue("resource") != s.resource():
		refuse(w, "invalid_target")
		return
	case grantType == "client_credentials" && s.opts.ClientSecret != "":
		g = &grant{request: url.Values{"client_id": {client}}}
	case grantType == "refresh_token":
		g = s.spend(r, "refresh_token")
	case grantType == "authorization_code":
		if g = s.spend(r, "code"); g != nil && (g.request.Get("redirect_uri") != r.PostFormValue("redirect_uri") ||
			g.request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier"))) {
			g = nil
		}
	}
	if g == nil || g.request.Get("client_id") != client {
		refuse(w, "invalid_grant")
		return
	}
	token := map[string]any{"access_token": s.issue("access_token", g), "token_type": "Bearer", "expires_in": int(s.lifetime().Seconds())}
	if grantType != "client_credentials" {
		token["refresh_token"] = s.issue("refresh_token", g)
	}
	httpguard.JSON(w, http.StatusOK, token)
}

// spend returns the grant of a code or a refresh token, the first time.
func (s *OAuthServer) spend(r *http.Request, kind string) *grant {
	c := s.issued[r.PostFormValue(kind)]
	if c == nil || c.kind != kind {
		return nil
	}
	if c.grant.ended, c.spent = c.grant.ended || c.spent, true; c.grant.ended {
		return nil
	}
	return c.grant
}

func (s *OAuthServer) serveRevocation(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if client := s.client(r); client == "" {
		refuse(w, "invalid_client")
	} else if c := s.issued[r.PostFormValue("token")]; c != nil && c.grant.request.Get("client_id") == client {
		c.grant.ended = true
	}
}
