package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const maxMetadata = 1 << 20

// A challenge is what a server's 401 or 403 says of signing in.
type challenge struct {
	metadataURL string
	scopes      []string
	lacksScope  bool
}

func readChallenge(resp *http.Response) (c challenge) {
	all, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // a malformed one leaves the well-known places
	for _, one := range all {
		if c.metadataURL = cmp.Or(c.metadataURL, one.Params["resource_metadata"]); one.Scheme == "bearer" {
			c.scopes, c.lacksScope = strings.Fields(one.Params["scope"]), one.Params["error"] == "insufficient_scope"
		}
	}
	return c
}

// An authority is the authorization server of an MCP server, with what the latter says of itself.
type authority struct {
	oauthex.AuthServerMeta
	resource    string
	metadataURL string // empty for a server of 2025-03-26, which is its own authority
	scopes      []string
}

// discover finds the server's authority. The SDK does so again for a sign-in, but
// keeps the result to itself, and accepts only a resource that is spelt as the URL is.
func (a *account) discover(ctx context.Context, c challenge) (*authority, error) {
	server, err := url.Parse(a.server.URL)
	if err != nil {
		return nil, errors.New("the url is malformed")
	}
	client := a.authorityClient(ctx)
	defer client.CloseIdleConnections()
	origin, path := server.Scheme+"://"+server.Host, strings.TrimSuffix(server.EscapedPath(), "/")
	found, issuer := &authority{resource: origin + server.EscapedPath()}, origin
	const wellKnown = "/.well-known/oauth-protected-resource"
	for _, place := range slices.Compact([]string{c.metadataURL, origin + wellKnown + path, origin + wellKnown}) {
		about, err := readMetadata(ctx, client, place)
		if err != nil {
			return nil, err
		}
		if about == nil {
			continue
		}
		if !covers(about.Resource, server) {
			return nil, fmt.Errorf("the server's OAuth metadata is about another server, %.200q", about.Resource)
		}
		found, issuer = &authority{resource: about.Resource, metadataURL: place, scopes: about.ScopesSupported}, about.AuthorizationServers[0]
		break
	}
	meta, err := auth.GetAuthServerMetadata(ctx, issuer, client)
	switch {
	case meta != nil:
		found.AuthServerMeta = *meta
		return found, nil
	case found.metadataURL == "": // many answer every path with a page
		return nil, rpc.ErrNoOAuth
	}
	return nil, fmt.Errorf("reading the metadata of the authorization server %.200s: %w", issuer, cmp.Or(err, errors.New("it has none")))
}

// readMetadata returns nil if there is none at that place.
func readMetadata(ctx context.Context, client *http.Client, place string) (*oauthex.ProtectedResourceMetadata, error) {
	if place == "" {
		return nil, nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	about := new(oauthex.ProtectedResourceMetadata)
	if resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, maxMetadata)).Decode(about) != nil || len(about.AuthorizationServers) == 0 {
		return nil, nil //nolint:nilerr // whatever else is there is no metadata
	}
	return about, nil
}

// covers reports whether a resource's identifier stands for the server: it has its origin, and its path or a parent.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && u.Scheme == server.Scheme && strings.EqualFold(u.Host, server.Host) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// probe has the server state its challenge. One that lets a stranger in gives none.
func (a *account) probe(ctx context.Context) (challenge, error) {
	client := *cmp.Or(a.server.HTTPClient, http.DefaultClient)
	client.Timeout, client.CheckRedirect = requestTimeout, stayAtOrigin
	for _, method := range []string{http.MethodPost, http.MethodGet} { // the second for a server of the SSE transport
		var body io.Reader
		if method == http.MethodPost {
			body = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		}
		req, err := http.NewRequestWithContext(ctx, method, a.server.URL, body)
		if err != nil {
			return challenge{}, err
		}
		for name, value := range a.server.Headers {
			req.Header.Set(name, value)
		}
		req.Close = true
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		resp, err := client.Do(req)
		if err != nil {
			return challenge{}, err
		}
		if _ = resp.Body.Close(); resp.StatusCode != http.StatusNotFound && resp.StatusCode != http.StatusMethodNotAllowed {
			return readChallenge(resp), nil
		}
	}
	return challenge{}, nil
}
