package mcpkit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func TestARestartedHTTPServerIsHealed(t *testing.T) {
	for _, c := range [][2]string{{oldEra, oldEra}, {newEra, newEra}, {oldEra, newEra}, {newEra, oldEra}} {
		t.Run(c[0]+" to "+c[1], func(t *testing.T) {
			t.Parallel()
			var current atomic.Pointer[http.Handler]
			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(w, r) }))
			t.Cleanup(web.Close)
			first := sdkServer(nil)
			current.Store(new(sdkHandler(first, c[0])))
			t.Cleanup(func() {
				for s := range first.Sessions() {
					s.Close()
				}
			})
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: web.URL})
			must(t, hub.Wait(t.Context()))
			equal(t, "call", call(t, hub, "echo"), "{}")
			equal(t, "protocol", hub.Status()[0].Protocol, c[0])

			// Seeing a change shows that the stream is open; with none, only the slow poll would follow.
			addTool(first, "announced", nil)
			eventually(t, "a change", func() bool { return listed(t, hub) == "s__announced s__echo" })

			restarted := sdkServer(nil)
			addTool(restarted, "added_while_away", nil)
			current.Store(new(sdkHandler(restarted, c[1])))
			web.CloseClientConnections()
			eventually(t, "the new list", func() bool { return listed(t, hub) == "s__added_while_away s__echo" })
			equal(t, "call", call(t, hub, "echo"), "{}")
			restarted.RemoveTools("added_while_away")
			eventually(t, "a later change", func() bool { return listed(t, hub) == "s__echo" })
		})
	}
}

func TestABrokenResponseStreamIsResumed(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	server := sdkServer(nil)
	addTool(server, "hangs_up", func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		req.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: time.Millisecond})
		return text(fmt.Sprint("run ", runs.Add(1))), nil
	})
	url := serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}))
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: url})
	must(t, hub.Wait(t.Context()))
	equal(t, "call", call(t, hub, "hangs_up"), "run 1")
}

func TestAnUntypedURLFallsBackToSSE(t *testing.T) {
	server := sdkServer(nil)
	url := serve(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil))
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: url + "/sse"})
	must(t, hub.Wait(t.Context()))
	equal(t, "call", call(t, hub, "echo", `{"n":9007199254740993}`), `{"n":9007199254740993}`)
	contains(t, hub.Status()[0], "Transport:sse", "URL:"+url+"/sse ", "PostEndpoint:"+url+"/sse ", "ToolCount:1")
}

func TestSecretsStayOutOfStatusAndLogs(t *testing.T) {
	t.Setenv("TENANT", "secret-tenant")
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("bad ", r.URL, r.Header.Get("X-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")), http.StatusUnauthorized)
	}))
	cfg, err := mcpkit.ParseConfig("mcp.json", fmt.Appendf(nil, `{"mcpServers":{"s":{"url":"http://secret-user:secret-password@%s/${TENANT}/mcp?key=secret-query",
		"headers":{"X-Key":"secret-header","Authorization":"Bearer secret-token"}}}}`, strings.TrimPrefix(url, "http://")))
	must(t, err)
	var log bytes.Buffer
	hub := newHub(t, &mcpkit.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	must(t, errors.Join(hub.Load(cfg), hub.Wait(t.Context())))
	st := hub.Status()[0]
	must(t, hub.Close())
	contains(t, st, "HTTPStatus:401", "HTTP 401 Unauthorized: bad /[hidden]/mcp", "URL:"+url+"/[hidden]/mcp ")
	if all := fmt.Sprintf("%+v\n%s", st, &log); strings.Contains(all, "secret") || !strings.Contains(all, "server down") {
		t.Errorf("status and log:\n%s", all)
	}
}

func TestHeadersDoNotFollowARedirectElsewhere(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request went to another server") }))
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)), Headers: map[string]string{"X-Key": "k"}})
	must(t, hub.Wait(t.Context()))
	equal(t, "status", hub.Status()[0].HTTPStatus, http.StatusTemporaryRedirect)
}

type login struct{ done atomic.Bool }

func (l *login) TokenSource(context.Context) (oauth2.TokenSource, error) {
	if !l.done.Load() {
		return nil, nil
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "granted"}), nil
}

func (l *login) Authorize(context.Context, *http.Request, *http.Response) error {
	l.done.Store(true)
	return nil
}

func TestCredentials(t *testing.T) {
	url := serve(t, mcpkit.Guard(sdkHandler(sdkServer(nil), newEra), &mcpkit.GuardOptions{Token: "granted"}))
	hub := newHub(t, nil,
		mcpkit.ServerConfig{Name: "header", URL: url, Headers: map[string]string{"Authorization": "Bearer granted"}},
		mcpkit.ServerConfig{Name: "oauth", URL: url, OAuth: new(login)},
		mcpkit.ServerConfig{Name: "none", URL: url})
	must(t, hub.Wait(t.Context()))
	equal(t, "tools", listed(t, hub), "header__echo oauth__echo")
}

func TestParamHeadersAreCheckedAndPassedOn(t *testing.T) {
	server := sdkServer(nil)
	server.AddTool(&mcp.Tool{Name: "routed", InputSchema: map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return text("region " + req.Extra.Header.Get("Mcp-Param-Region")), nil
		})
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: serve(t, sdkHandler(server, newEra))})
	must(t, hub.Wait(t.Context()))
	url := serve(t, hub.Handler()) + "/mcp"
	for region, want := range map[string]string{"eu": "region eu", "us": `400 {"jsonrpc":"2.0","id":1,"error":{"code":-32020`} {
		contains(t, status(t, http.MethodPost, url, request(newEra, 1, "tools/call", `"name":"s__routed","arguments":{"region":"eu"}`),
			"Mcp-Protocol-Version: "+newEra, "Mcp-Method: tools/call", "Mcp-Name: s__routed", "Mcp-Param-Region: "+region), want)
	}
}
