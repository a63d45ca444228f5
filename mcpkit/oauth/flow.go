package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// signIn runs a sign-in to its end.
func (a *account) signIn(ctx context.Context, in *SignIn) (err error) {
	var next record
	var code string
	defer func() { err = a.redact(err, &next, code) }()
	found, c, err := a.prepare(ctx)
	if err != nil {
		return err
	}
	if a.actsAlone(found) {
		if err := a.signInAlone(ctx, found, c.scopes, anyToken); !isRefusal(err) || a.server.OAuthClient.Grant != "" {
			return err
		}
	}
	if in.callback, err = listen(a.server.OAuthClient.CallbackPort); err != nil {
		return err
	}
	client := a.authorityClient(ctx)
	defer client.CloseIdleConnections()
	config := a.sdkConfig(ctx, found, c, in.callback.url)
	config.Client = client
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" { // it may be handed to the system to open
			return nil, errors.New("the authorization server's page is not on the web")
		}
		in.URL, in.state = args.URL, page.Query().Get("state")
		if slices.Contains(strings.Fields(page.Query().Get("scope")), "offline_access") {
			in.URL += "&prompt=consent" // or OpenID Connect ignores that scope, and gives no refresh token
		}
		close(in.shown)
		in.callback.serve(in, a.server.Name)
		select {
		case answer := <-in.answers:
			if code = answer.Get("code"); answer.Has("error") {
				return nil, fmt.Errorf("access was not given: %.300q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
			}
			return &auth.AuthorizationResult{Code: code, State: answer.Get("state"), Iss: answer.Get("iss")}, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	config.NewTokenSource = func(_ context.Context, used *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		if used.Endpoint.TokenURL != found.TokenEndpoint {
			return nil, errors.New("the server changed its authorization server meanwhile")
		}
		next = a.newRecord(found, authorizationCode, used.Scopes)
		next.setClient(used, a.server.OAuthClient)
		next.setToken(token)
		return oauth2.StaticTokenSource(token), nil
	}
	if err := authorize(ctx, config, found); err != nil {
		return err
	}
	_, err = a.file.update(context.WithoutCancel(ctx), func(r *record) error { *r = next; return nil })
	return err
}

// prepare finds out where to sign in, and what the server has asked for.
func (a *account) prepare(ctx context.Context) (*authority, challenge, error) {
	if a.server.URL == "" {
		return nil, challenge{}, errors.New("only a server with a url can be signed in to")
	}
	for name := range a.server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return nil, challenge{}, errors.New("its entry has an Authorization header, which is sent in place of any token: remove that first")
		}
	}
	c, err := a.probe(ctx)
	if err != nil {
		return nil, c, err
	}
	a.store.mu.Lock()
	met := a.store.challenges[a.key] // by a request that a stranger cannot make
	a.store.mu.Unlock()
	c.metadataURL, c.scopes = cmp.Or(c.metadataURL, met.metadataURL), union(c.scopes, met.scopes)
	found, err := a.discover(ctx, c)
	return found, c, err
}

// sdkConfig says who the client is, and what it asks for.
func (a *account) sdkConfig(ctx context.Context, found *authority, c challenge, redirect string) *auth.AuthorizationCodeHandlerConfig {
	scopes := a.scopes(found, c.scopes)
	if last, _ := a.file.read(ctx); last.Issuer == found.Issuer && last.MissingScopes != nil { // a step up loses nothing
		scopes = union(union(scopes, last.Scopes), last.MissingScopes)
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func([]string) []string { return slices.Clone(scopes) },
	}
	client := a.server.OAuthClient
	if client.ID != "" && !isDocument(client) {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: client.ID}
		if client.Secret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: client.Secret}
		}
		return config
	}
	if client.ID != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: client.ID}
	}
	about := &oauthex.ClientRegistrationMetadata{
		ClientName: a.store.opts.ClientName, RedirectURIs: []string{redirect}, Scope: strings.Join(scopes, " "),
		GrantTypes: []string{authorizationCode, "refresh_token"}, ResponseTypes: []string{"code"},
	}
	if slices.Contains(found.ScopesSupported, "offline_access") && scopes != nil { // which the SDK will ask for
		about.Scope = strings.Join(union(scopes, []string{"offline_access"}), " ")
	}
	for _, method := range []string{"client_secret_basic", "client_secret_post", "none"} { // the last that it has
		if slices.Contains(found.TokenEndpointAuthMethodsSupported, method) {
			about.TokenEndpointAuthMethod = method
		}
	}
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: about}
	return config
}

// isDocument reports whether a client's id is the URL of a Client ID Metadata Document.
func isDocument(client mcpkit.OAuthClient) bool {
	return strings.HasPrefix(client.ID, "https://") && client.Secret == ""
}

// authorize runs the SDK's handler on a challenge that leads it to what has been found.
func authorize(ctx context.Context, config *auth.AuthorizationCodeHandlerConfig, found *authority) error {
	if client := config.DynamicClientRegistrationConfig; client != nil && found.RegistrationEndpoint == "" &&
		(config.ClientIDMetadataDocumentConfig == nil || !found.ClientIDMetadataDocumentSupported) {
		return fmt.Errorf(`%s does not register clients by itself: register one there, with a port of your choice in the redirect URL http://localhost:PORT%s, and put "oauth": {"client_id": …, "callback_port": PORT} into the server's entry`, found.Issuer, callbackPath)
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, found.resource, nil)
	if err != nil {
		return err
	}
	resp := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}, Body: http.NoBody}
	resp.Header.Set("WWW-Authenticate", fmt.Sprintf("Bearer realm=\"mcp\", resource_metadata=%q", found.metadataURL))
	return handler.Authorize(ctx, req, resp)
}

func (r *record) setClient(used *oauth2.Config, configured mcpkit.OAuthClient) {
	if r.ClientID, r.Registered = used.ClientID, used.ClientID != configured.ID; r.Registered {
		r.ClientSecret = used.ClientSecret
	}
	if used.Endpoint.AuthStyle == oauth2.AuthStyleInParams || used.ClientSecret == "" {
		r.ClientAuth = authPost
	} else if used.Endpoint.AuthStyle == oauth2.AuthStyleInHeader {
		r.ClientAuth = authBasic
	}
}
