package oauth_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/internal/freeport"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprintf("%+v", got); !strings.Contains(text, want) {
		t.Errorf("got %s\nwant it to contain %s", text, want)
	}
}

// notes is an MCP server whose one tool returns the token that it was called with.
func notes() http.Handler {
	s := mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	mcp.AddTool(s, &mcp.Tool{Name: "token"}, func(_ context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Extra.Header.Get("Authorization")}}}, nil, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: true})
}

// A process is a hub with a store of its own, which shares only the folder with others.
type process struct {
	*mcpkit.Hub
	t      *testing.T
	store  *oauth.Store
	server mcpkit.ServerConfig
}

func start(t *testing.T, dir string, server mcpkit.ServerConfig) *process {
	store := oauth.NewStore(dir, &oauth.Options{Remedy: func(name string) string { return "run login " + name }})
	p := &process{mcpkit.NewHub(&mcpkit.Options{Authorizer: store}), t, store, server}
	t.Cleanup(func() { must(t, errors.Join(p.Close(), store.Close())) })
	must(t, errors.Join(p.Add(server), p.Wait(t.Context())))
	return p
}

func (p *process) begin() *oauth.SignIn {
	p.t.Helper()
	in, err := p.store.Begin(p.t.Context(), p.server)
	must(p.t, err)
	return in
}

func (p *process) signIn(at *mcpkittest.OAuthServer) {
	p.t.Helper()
	in := p.begin()
	must(p.t, in.Paste(at.Approve(in.URL)))
}

func (p *process) call() (token string, _ error) {
	res, err := p.CallTool(p.t.Context(), &mcp.CallToolParams{Name: "token"})
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(res.Content[0].(*mcp.TextContent).Text, "Bearer "), nil
}

func (p *process) token() string {
	p.t.Helper()
	token, err := p.call()
	must(p.t, err)
	return token
}

func (p *process) await(state mcpkit.State) (lastError string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if status := p.Status()[0]; status.State == state {
			return status.LastError
		} else if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s: %+v", state, status)
		}
	}
}

// alerts counts those among all the events so far.
func (p *process) alerts() int {
	ctx, cancel := context.WithTimeout(p.t.Context(), 200*time.Millisecond)
	defer cancel()
	req, w := httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/events", nil), httptest.NewRecorder()
	req.RemoteAddr = "127.0.0.1:1"
	req.Header.Set("Last-Event-ID", "0")
	p.Handler().ServeHTTP(w, req)
	return strings.Count(w.Body.String(), "event: system_alert")
}

func storedFile(t *testing.T, dir string) string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "oauth", "*.json"))
	if len(files) != 1 {
		t.Fatalf("stored: %q", files)
	}
	return files[0]
}

func browse(t *testing.T, url string) string {
	t.Helper()
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(url)
	must(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.Header.Get("Content-Type") + " " + string(page)
}

func TestASignInLasts(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	p, other := start(t, dir, at.Config("notes")), start(t, dir, at.Config("notes"))
	wantText(t, p.await(mcpkit.StateNeedsSignIn), "it needs a sign-in: run login notes")
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("before any sign-in, the folder has %v", files)
	}
	in := p.begin()
	wantText(t, browse(t, in.URL), "text/plain; charset=utf-8 Signed in to notes.")
	must(t, in.Wait())
	token := p.token() // at once
	other.await(mcpkit.StateReady)
	if other.token() != token || start(t, dir, at.Config("notes")).token() != token || at.Count("authorization_code") != 1 {
		t.Error("another process does not use the same token")
	}
	info, err := os.Stat(storedFile(t, dir))
	if must(t, err); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file's mode is %v", info.Mode())
	}

	renamed, moved := at.Config("work"), at.Config("notes")
	moved.URL += "?team=other"
	start(t, dir, renamed).await(mcpkit.StateNeedsSignIn)
	start(t, dir, moved).await(mcpkit.StateNeedsSignIn)
}

func TestOneRefreshServesAllCallsAndProcesses(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	first := start(t, dir, at.Config("notes"))
	first.signIn(at)
	all := []*process{first, start(t, dir, at.Config("notes")), start(t, dir, at.Config("notes"))}
	for round := 1; round <= 3; round++ {
		first.token()
		at.Expire()
		var calls sync.WaitGroup
		for i := range 30 {
			calls.Go(func() {
				if _, err := all[i%len(all)].call(); err != nil {
					t.Error(err)
				}
			})
		}
		if calls.Wait(); at.Count("refresh_token") != round {
			t.Fatalf("%d refreshes after %d expiries", at.Count("refresh_token"), round)
		}
	}
}

// edit changes the stored record as time or an accident would.
func edit(t *testing.T, dir, pattern, replacement string) {
	t.Helper()
	data, err := os.ReadFile(storedFile(t, dir))
	must(t, err)
	must(t, os.WriteFile(storedFile(t, dir), regexp.MustCompile(pattern).ReplaceAll(data, []byte(replacement)), 0o600))
}

// intercept lets a function answer in the place of the server, which it is given.
type intercept func(*http.Request) *http.Response

func (f intercept) RoundTrip(r *http.Request) (*http.Response, error) {
	if resp := f(r); resp != nil {
		return resp, nil
	}
	r = r.Clone(r.Context())
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func respond(status int, body string, header ...string) *http.Response {
	h := http.Header{"Content-Type": {"application/json"}, "Www-Authenticate": header}
	return &http.Response{StatusCode: status, Status: http.StatusText(status), Header: h, Body: io.NopCloser(strings.NewReader(body))}
}

func TestATokenIsRefreshedWhenDueAndKeptThroughAnOutage(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	var down atomic.Bool
	server := at.Config("notes")
	server.HTTPClient = &http.Client{Transport: intercept(func(r *http.Request) *http.Response {
		if r.URL.Path != "/token" || !down.Load() {
			return nil
		}
		echo, _ := io.ReadAll(r.Body)
		return respond(http.StatusServiceUnavailable, string(echo))
	})}
	p := start(t, dir, server)
	p.signIn(at)
	old := p.token()
	must(t, p.Close())

	down.Store(true)
	edit(t, dir, `("refresh_at": ")\d+`, "${1}2001")
	if p = start(t, dir, server); p.token() != old {
		t.Error("a token that is still good was not used")
	}
	must(t, p.Close())
	edit(t, dir, `("expiry": ")\d+`, "${1}2001")
	p = start(t, dir, server)
	wantText(t, p.await(mcpkit.StateFailed), "refresh_token=[hidden]")
	down.Store(false)
	if p.await(mcpkit.StateReady); p.token() == old || at.Count("refresh_token") != 1 {
		t.Errorf("%d refreshes", at.Count("refresh_token"))
	}
}

func TestARevokedTokenIsOneAlert(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	start(t, dir, at.Config("notes")).signIn(at)
	p := start(t, dir, at.Config("notes"))
	at.Revoke()
	for range 3 {
		if _, err := p.call(); !errors.Is(err, mcpkit.ErrNeedsSignIn) || !errors.Is(err, mcpkit.ErrNotSent) {
			t.Errorf("a call: %v", err)
		}
	}
	wantText(t, p.await(mcpkit.StateNeedsSignIn), "(the last one has expired or was revoked): run login notes")
	if p.alerts() != 1 || at.Count("refresh_token") != 1 {
		t.Errorf("%d alerts and %d refreshes", p.alerts(), at.Count("refresh_token"))
	}
	p.signIn(at)
	p.token()
}

func TestSignOut(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	p := start(t, dir, at.Config("notes"))
	must(t, p.store.SignOut(t.Context(), p.server))
	p.signIn(at)
	stolen := at.Config("thief")
	stolen.Headers = map[string]string{"Authorization": "Bearer " + p.token()}
	other := start(t, dir, at.Config("notes"))
	must(t, p.store.SignOut(t.Context(), p.server))
	p.await(mcpkit.StateNeedsSignIn)
	other.await(mcpkit.StateNeedsSignIn)
	thief := start(t, dir, stolen)
	wantText(t, thief.await(mcpkit.StateFailed), "HTTP 401")
	_, err := thief.store.Begin(t.Context(), stolen)
	wantText(t, err, "has an Authorization header")
}

func TestAFileThatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	for replacement, want := range map[string]string{`"version": 2`: "is of a newer release", `"version": ]`: "is damaged"} {
		at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
		first := start(t, dir, at.Config("notes"))
		first.signIn(at)
		must(t, first.Close())
		edit(t, dir, `"version": 1`, replacement)
		p := start(t, dir, at.Config("notes"))
		wantText(t, p.await(mcpkit.StateNeedsSignIn), storedFile(t, dir)+" "+want)
		p.signIn(at)
		p.token()
	}
}

func TestATokenIsBoundToItsIssuer(t *testing.T) {
	t.Parallel()
	at, next, dir := mcpkittest.NewOAuthServer(t, notes(), nil), mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	var moved atomic.Bool
	server := at.Config("notes")
	server.HTTPClient = &http.Client{Transport: intercept(func(r *http.Request) *http.Response {
		if !moved.Load() || !strings.Contains(r.URL.Path, "protected-resource") {
			return nil
		}
		return respond(http.StatusOK, fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q]}`, server.URL, strings.TrimSuffix(next.Config("").URL, "/mcp")))
	})}
	p := start(t, dir, server)
	p.signIn(at)
	p.token()
	moved.Store(true)
	at.Expire()
	_, err := p.call()
	if wantText(t, err, "the server now trusts"); at.Count("refresh_token")+next.Count("refresh_token") != 0 {
		t.Error("the refresh token was sent")
	}
}

func TestMissingScopesAreAskedForByAnyProcess(t *testing.T) {
	t.Parallel()
	at, dir := mcpkittest.NewOAuthServer(t, notes(), nil), t.TempDir()
	server := at.Config("notes")
	server.OAuthClient.Scopes = []string{"read"}
	server.HTTPClient = &http.Client{Transport: intercept(func(r *http.Request) *http.Response {
		if r.Header.Get("Mcp-Method") != "tools/call" {
			return nil
		}
		return respond(http.StatusForbidden, "", `Bearer error="insufficient_scope", scope="write"`)
	})}
	p := start(t, dir, server)
	p.signIn(at)
	_, err := p.call()
	wantText(t, err, `the token lacks the scope "write"`)
	if page := start(t, dir, server).begin().URL; !regexp.MustCompile(`scope=(read\+write|write\+read)&`).MatchString(page) { // in the order of a map
		t.Errorf("the next sign-in is at %s", page)
	}
}

func TestConfiguredClients(t *testing.T) {
	t.Parallel()
	const secret = "s3cret: with/odd+signs"
	at := mcpkittest.NewOAuthServer(t, notes(), &mcpkittest.OAuthOptions{ClientID: "robot", ClientSecret: secret})
	with := func(client mcpkit.OAuthClient) (*process, string) {
		server, dir := at.Config("notes"), t.TempDir()
		server.OAuthClient = client
		return start(t, dir, server), dir
	}
	p, dir := with(mcpkit.OAuthClient{ID: "robot", Secret: secret})
	first := p.token()
	at.Expire()
	if stored, _ := os.ReadFile(storedFile(t, dir)); p.token() == first || p.alerts() != 0 || bytes.Contains(stored, []byte("s3cret")) || p.begin().URL != "" {
		t.Errorf("with no person: %d alerts, and stored %s", p.alerts(), stored)
	}

	p, _ = with(mcpkit.OAuthClient{ID: "robot", Secret: "wrong", Grant: "client_credentials"})
	wantText(t, p.await(mcpkit.StateFailed), "invalid_client")

	addr, release, err := freeport.Reserve()
	must(t, err)
	defer release()
	squatter, err := net.ListenTCP("tcp", addr)
	must(t, err)
	p, _ = with(mcpkit.OAuthClient{ID: "robot", Secret: secret, CallbackPort: addr.Port})
	p.await(mcpkit.StateNeedsSignIn)
	_, err = p.store.Begin(t.Context(), p.server)
	wantText(t, err, "listening for the browser")
	must(t, squatter.Close())
	earlier, in := p.begin(), p.begin()
	wantText(t, earlier.Wait(), "another sign-in has begun")
	wantText(t, at.Approve(in.URL), fmt.Sprintf("http://localhost:%d/callback?", addr.Port))
	must(t, in.Paste(at.Approve(in.URL)))
	p.token()
	at.Expire()
	p.token()

	p, _ = with(mcpkit.OAuthClient{})
	_, err = p.store.Begin(t.Context(), p.server)
	wantText(t, err, `does not register clients by itself`)
}

func TestAServerWithoutOAuthJustFails(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad API key", http.StatusUnauthorized) }))
	defer web.Close()
	p := start(t, t.TempDir(), mcpkit.ServerConfig{Name: "keyed", URL: web.URL})
	wantText(t, p.await(mcpkit.StateFailed), "HTTP 401 Unauthorized: bad API key")
	_, err := p.store.Begin(t.Context(), p.server)
	wantText(t, err, "publishes no OAuth metadata")
}

func TestPrompt(t *testing.T) {
	for _, name := range []string{"BROWSER", "DISPLAY", "WAYLAND_DISPLAY"} {
		t.Setenv(name, filepath.Join(t.TempDir(), "none"))
	}
	at := mcpkittest.NewOAuthServer(t, notes(), nil)
	p := start(t, t.TempDir(), at.Config("notes"))
	in := p.begin()
	var out strings.Builder
	forged := regexp.MustCompile(`state=\w+`).ReplaceAllString(at.Approve(in.URL), "state=other")
	wantText(t, browse(t, forged), "Not signed in")
	must(t, in.Prompt(strings.NewReader(in.URL+"\n\n"+forged+"\n \""+strings.TrimPrefix(at.Approve(in.URL), "http://")+"\"\r\n"), &out))
	if wantText(t, out.String(), "\n"+in.URL+"\n"); strings.Count(out.String(), "Not signed in yet") != 2 {
		t.Errorf("it wrote: %s", &out)
	}
	p.token()

	ctx, cancel := context.WithCancel(t.Context())
	in, err := p.store.Begin(ctx, p.server)
	must(t, err)
	if cancel(); !errors.Is(in.Prompt(strings.NewReader(""), &out), context.Canceled) {
		t.Errorf("a sign-in that was given up: %v", in.Wait())
	}
	p.token()
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	at := mcpkittest.NewOAuthServer(t, notes(), nil)
	p := start(t, t.TempDir(), at.Config("notes"))
	post := func(path, body, origin string) (answer struct{ URL, Detail string }, status int) {
		req, w := httptest.NewRequest(http.MethodPost, "http://localhost/oauth/"+path, strings.NewReader(body)), httptest.NewRecorder()
		req.RemoteAddr = "127.0.0.1:1"
		req.Header.Set("Origin", cmp.Or(origin, "http://localhost"))
		p.store.Handler(p.Hub).ServeHTTP(w, req)
		must(t, json.Unmarshal(w.Body.Bytes(), &answer))
		return answer, w.Code
	}
	expect := func(path, body, origin string, want int) string {
		t.Helper()
		answer, status := post(path, body, origin)
		if status != want {
			t.Errorf("%s %s: %d %+v, want %d", path, body, status, answer, want)
		}
		return answer.URL
	}
	const notes = `{"server":"notes"}`
	paste := func(address string) string { return fmt.Sprintf(`{"server":"notes","url":%q}`, address) }
	expect("sign-in", notes, "https://example.com", http.StatusForbidden)
	expect("sign-in", `{"server":"other"}`, "", http.StatusNotFound)
	expect("paste", paste("http://localhost/?code=1"), "", http.StatusBadRequest)
	expect("paste", paste(at.Decline(expect("sign-in", notes, "", http.StatusOK))), "", http.StatusBadGateway)
	if p.await(mcpkit.StateNeedsSignIn); p.alerts() != 2 {
		t.Errorf("%d alerts, want one for the need and one for the refusal", p.alerts())
	}
	expect("paste", paste(at.Approve(expect("sign-in", notes, "", http.StatusOK))), "", http.StatusOK)
	p.token()
	expect("sign-out", notes, "", http.StatusOK)
	p.await(mcpkit.StateNeedsSignIn)
}
