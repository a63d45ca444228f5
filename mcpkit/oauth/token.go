package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// The grants, and the ways in which a client proves itself.
const (
	authorizationCode = "authorization_code"
	clientCredentials = "client_credentials"

	authBasic = "basic"
	authPost  = "post"
)

// lastAnswer is how long a token is still awaited when its caller has left, since it may have replaced the stored one.
const lastAnswer = time.Second

func (r *record) isRenewable() bool { return r.RefreshToken != "" || r.Grant == clientCredentials }

func (r *record) setToken(token *oauth2.Token) {
	r.AccessToken, r.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, r.RefreshToken)
	if r.Expiry, r.RefreshAt = token.Expiry.Round(0), (time.Time{}); !token.Expiry.IsZero() {
		r.RefreshAt = r.Expiry.Add(-min(time.Until(r.Expiry)/10, time.Minute))
	}
	if granted, _ := token.Extra("scope").(string); granted != "" {
		r.Scopes = strings.Fields(granted)
	}
}

// newRecord returns that of a sign-in that has yet to get its token.
func (a *account) newRecord(found *authority, grant string, scopes []string) record {
	public, _ := url.Parse(a.server.URL) // discovery has
	public.User, public.RawQuery = nil, ""
	return record{
		Name: a.server.Name, URL: public.String(), SignIn: rand.Text(), Grant: grant, Scopes: scopes, ClientID: a.server.OAuthClient.ID,
		Issuer: found.Issuer, Resource: found.resource, TokenURL: found.TokenEndpoint, RevocationURL: found.RevocationEndpoint,
	}
}

// mayActAlone reports whether the config allows a token that no person has granted.
func (a *account) mayActAlone() bool {
	client := a.server.OAuthClient
	return client.Grant == clientCredentials || client.Grant == "" && client.Secret != "" && client.CallbackPort == 0
}

func (a *account) actsAlone(found *authority) bool {
	return a.server.OAuthClient.Grant == clientCredentials || a.mayActAlone() && slices.Contains(found.GrantTypesSupported, clientCredentials)
}

// signInAlone stores a token for the client's own credentials, unless the one that is stale has been replaced.
func (a *account) signInAlone(ctx context.Context, found *authority, challenged []string, stale string) error {
	next := a.newRecord(found, clientCredentials, a.scopes(found, challenged))
	if next.ClientAuth = authBasic; found.TokenEndpointAuthMethodsSupported != nil && !slices.Contains(found.TokenEndpointAuthMethodsSupported, "client_secret_basic") {
		next.ClientAuth = authPost
	}
	_, err := a.file.update(ctx, func(r *record) error {
		if a.isUsable(*r) && r.AccessToken != stale && stale != anyToken {
			return nil
		}
		if stale != anyToken && r.Grant != authorizationCode { // the same user as before, so hubs keep their sessions
			next.SignIn = r.SignIn
		}
		err := a.requestToken(ctx, &next)
		if err == nil {
			*r = next
		}
		return err
	})
	return err
}

// anyToken is stale whatever is stored.
const anyToken = "\x00"

// scopes returns those of the config, or else those that the server has named.
func (a *account) scopes(found *authority, challenged []string) []string {
	switch configured := a.server.OAuthClient.Scopes; {
	case len(configured) > 0:
		return configured
	case len(challenged) > 0:
		return challenged
	}
	return found.scopes
}

// requestToken gives r a new token, by its refresh token or the client's credentials.
func (a *account) requestToken(ctx context.Context, r *record) error {
	client := a.authorityClient(ctx)
	defer client.CloseIdleConnections()
	asking, cancel := context.WithCancel(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastAnswer, cancel) })()
	// Also for a refresh: oauth2.Config cannot add the resource, which MCP requires.
	request := clientcredentials.Config{
		ClientID: r.ClientID, ClientSecret: a.secret(r), TokenURL: r.TokenURL, EndpointParams: url.Values{"resource": {r.Resource}},
		AuthStyle: map[string]oauth2.AuthStyle{authBasic: oauth2.AuthStyleInHeader, authPost: oauth2.AuthStyleInParams}[r.ClientAuth],
	}
	if r.Grant == clientCredentials {
		request.Scopes = r.Scopes
	} else {
		request.EndpointParams.Set("grant_type", "refresh_token")
		request.EndpointParams.Set("refresh_token", r.RefreshToken)
	}
	token, err := request.Token(asking)
	if err == nil {
		r.setToken(token)
		a.store.opts.Logger.Info("got a new token", "server", a.server.Name)
	}
	return err
}

func (a *account) secret(r *record) string {
	if r.Registered {
		return r.ClientSecret
	}
	return a.server.OAuthClient.Secret
}

// isRefusal tells an authorization server's no from its being out of order.
func isRefusal(err error) bool {
	e, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || e.ErrorCode == "temporarily_unavailable" || e.ErrorCode == "server_error" {
		return false
	}
	status := e.Response.StatusCode
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || e.ErrorCode != "" && status < http.StatusRequestTimeout
}

// revoke asks the authorization server to end a record's tokens (RFC 7009), if it has a place for that.
func (a *account) revoke(ctx context.Context, r *record) error {
	client := a.authorityClient(ctx)
	defer client.CloseIdleConnections()
	var errs []error
	for _, token := range [][2]string{{"refresh_token", r.RefreshToken}, {"access_token", r.AccessToken}} {
		if r.RevocationURL == "" || token[1] == "" {
			continue
		}
		form := url.Values{"token_type_hint": {token[0]}, "token": {token[1]}, "client_id": {r.ClientID}}
		if r.ClientAuth == authPost && a.secret(r) != "" {
			form.Set("client_secret", a.secret(r))
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.RevocationURL, strings.NewReader(form.Encode()))
		if err != nil {
			return err
		}
		if req.Header.Set("Content-Type", "application/x-www-form-urlencoded"); r.ClientAuth != authPost {
			req.SetBasicAuth(url.QueryEscape(r.ClientID), url.QueryEscape(a.secret(r)))
		}
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		// Many revoke refresh tokens only, and let the others run out.
		if _ = resp.Body.Close(); resp.StatusCode >= http.StatusMultipleChoices && token[1] == cmp.Or(r.RefreshToken, r.AccessToken) {
			errs = append(errs, fmt.Errorf("the authorization server answered %s", resp.Status))
		}
	}
	return errors.Join(errs...)
}
