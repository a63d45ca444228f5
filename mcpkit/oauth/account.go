package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// An account is the credentials for one server: one name with one URL. It is
// that server's [auth.OAuthHandler], and never involves a person.
type account struct {
	store  *Store
	server mcpkit.ServerConfig
	key    string
	file   file

	firstRead sync.Once
	noticing  sync.Mutex
	noticed   string // the sign-in that the hub knows of

	refreshing sync.Mutex // spares the calls of one process from polling the file's lock
	failure    error      // of the last refresh, for those that waited behind it
	failedAt   time.Time
}

// failureMemory is how long a refresh that failed is not tried again.
const failureMemory = 2 * time.Second

func (s *Store) account(server mcpkit.ServerConfig) *account {
	sum := sha256.Sum256([]byte(server.Name + "\x00" + server.URL))
	a := &account{store: s, server: server, key: hex.EncodeToString(sum[:16])}
	if s.stateDir != "" {
		a.file.path = filepath.Join(s.stateDir, "oauth", a.key+".json")
	}
	return a
}

// TokenSource returns the stored token, refreshed if it is due. Without one the
// request goes as it is, and [account.Authorize] hears of the server's challenge.
func (a *account) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	r, err := a.file.read(ctx)
	a.firstRead.Do(func() { a.notice(r, func() {}) })
	if err != nil || !a.isUsable(r) {
		return nil, nil //nolint:nilerr // Authorize reports it, if the server needs a token at all
	}
	if !r.RefreshAt.IsZero() && time.Now().After(r.RefreshAt) && r.isRenewable() {
		stale := r
		if r, err = a.refresh(ctx, stale.AccessToken); r.AccessToken == "" && err == nil {
			return nil, nil
		} else if err != nil && (r.AccessToken == "" || r.AccessToken == stale.AccessToken) {
			if r = stale; time.Now().After(r.Expiry) {
				return nil, err
			}
		}
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: r.AccessToken, RefreshToken: r.RefreshToken}), nil
}

// isUsable reports whether a record has a token for the client that the config names now.
func (a *account) isUsable(r record) bool {
	client := a.server.OAuthClient
	return r.AccessToken != "" && cmp.Or(client.Grant, r.Grant) == r.Grant &&
		(r.ClientID == client.ID || r.Registered && (client.ID == "" || isDocument(client)))
}

// Authorize answers a challenge with a new token if that takes no person.
func (a *account) Authorize(ctx context.Context, req *http.Request, resp *http.Response) error {
	_ = resp.Body.Close()
	c := readChallenge(resp)
	a.store.mu.Lock()
	a.store.challenges[a.key] = c
	a.store.mu.Unlock()
	rejected := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
	r, unreadable := a.file.read(ctx)
	if a.isUsable(r) && r.AccessToken != rejected { // another process has seen to it
		return nil
	}
	if c.lacksScope && a.isUsable(r) && r.Grant != clientCredentials {
		_, err := a.file.update(ctx, func(r *record) error { // for a sign-in by another process
			r.MissingScopes = union(r.MissingScopes, c.scopes)
			return nil
		})
		return errors.Join(a.needsSignIn("the token lacks the scope %q", strings.Join(c.scopes, " ")), err)
	}
	found, err := a.discover(ctx, c)
	switch {
	case err == nil && r.Issuer != "" && r.Issuer != found.Issuer:
		return a.needsSignIn("the server now trusts %s, and no longer %s", found.Issuer, r.Issuer)
	case err == nil && a.actsAlone(found) && (!a.isUsable(r) || r.Grant == clientCredentials):
		err = a.signInAlone(ctx, found, union(r.Scopes, c.scopes), rejected)
		if isRefusal(err) && a.server.OAuthClient.Grant == "" { // the client may be one for people
			return a.needsSignIn("%v", a.redact(err, &r))
		}
		return a.redact(err, &r)
	case a.isUsable(r):
		if r, err = a.refresh(ctx, rejected); r.AccessToken != "" && r.AccessToken != rejected {
			return nil
		} else if err != nil {
			return err
		}
	case unreadable != nil:
		return a.needsSignIn("%v", unreadable)
	case err != nil && (c.metadataURL == "" || a.mayActAlone()):
		return a.redact(err, &r)
	}
	if r.SignIn != "" {
		return a.needsSignIn("the last one has expired or was revoked")
	}
	return fmt.Errorf("%w: %s", mcpkit.ErrNeedsSignIn, a.store.opts.Remedy(a.server.Name))
}

func (a *account) needsSignIn(format string, args ...any) error {
	return fmt.Errorf("%w (%s): %s", mcpkit.ErrNeedsSignIn, fmt.Sprintf(format, args...), a.store.opts.Remedy(a.server.Name))
}

// refresh replaces an access token, unless someone has already, and returns the
// record as it is then. That has no token if the grant has ended.
func (a *account) refresh(ctx context.Context, stale string) (record, error) {
	a.refreshing.Lock()
	defer a.refreshing.Unlock()
	if time.Since(a.failedAt) < failureMemory {
		return record{}, a.failure
	}
	var before record
	r, err := a.file.update(ctx, func(r *record) error {
		if before = *r; r.AccessToken != stale {
			return nil
		}
		if r.isRenewable() {
			if err := a.requestToken(ctx, r); !isRefusal(err) {
				return err
			}
		}
		r.AccessToken, r.RefreshToken = "", ""
		return nil
	})
	if err != nil {
		err = fmt.Errorf("refreshing the token: %w", a.redact(err, &before))
		a.failure, a.failedAt = err, time.Now()
		a.store.opts.Logger.Warn("token not refreshed, or not stored", "server", a.server.Name, "error", err)
	}
	return r, err
}

// redact hides the credentials in an error, which an authorization server may have echoed.
func (a *account) redact(err error, r *record, more ...string) error {
	if err == nil {
		return nil
	}
	r = cmp.Or(r, &record{})
	secrets := append(redact.URL(a.server.URL), a.server.OAuthClient.Secret, r.ClientSecret, r.AccessToken, r.RefreshToken)
	if secret := cmp.Or(r.ClientSecret, a.server.OAuthClient.Secret); secret != "" {
		user := url.QueryEscape(cmp.Or(r.ClientID, a.server.OAuthClient.ID))
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(user+":"+url.QueryEscape(secret))))
	}
	text := redact.New(append(secrets, more...)...).String(err.Error())
	return redacted{fmt.Sprintf("%.500s", strings.Join(strings.Fields(text), " ")), err}
}

// A redacted error matches what its cause does, and gives no access to that.
type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string        { return e.text }
func (e redacted) Is(target error) bool { return errors.Is(e.cause, target) }

func union(a, b []string) []string {
	for _, s := range b {
		if !slices.Contains(a, s) {
			a = append(slices.Clip(a), s)
		}
	}
	return a
}
