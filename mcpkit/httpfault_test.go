package mcpkit_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/internal/freeport"
	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A gatedSite is a server over HTTP in a bubble, behind a gate that may answer in its place.
type gatedSite struct {
	t          *testing.T
	hub        *mcpkit.Hub
	sent, runs atomic.Int32
}

// newGatedSite connects a hub to one that speaks an era or "sse". It offers no
// stream of changes, so the hub learns of a fault from the call.
func newGatedSite(t *testing.T, speaks string, cfg mcpkit.ServerConfig, gate func(http.ResponseWriter, *http.Request) (answered bool)) *gatedSite {
	s := &gatedSite{t: t}
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	addTool(server, "pay", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.runs.Add(1)
		return text("paid"), nil
	})
	t.Cleanup(func() {
		for session := range server.Sessions() {
			session.Close()
		}
	})
	inner := sdkHandler(server, speaks)
	if speaks == "sse" {
		inner, cfg.Transport = mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil), speaks
	}
	cfg.Name, cfg.URL, cfg.HTTPClient = "s", "http://localhost/mcp", memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if peek(r, "tools/call") {
			s.sent.Add(1)
		}
		if r.Method == http.MethodGet && speaks != "sse" {
			w.WriteHeader(http.StatusMethodNotAllowed)
		} else if !gate(w, r) {
			inner.ServeHTTP(w, r)
		}
	}))
	s.hub = newHub(t, nil, cfg)
	time.Sleep(time.Second)
	return s
}

func (s *gatedSite) pay(want mcpkit.Outcome, sent, runs int) {
	s.t.Helper()
	res, err := s.hub.CallTool(s.t.Context(), &mcp.CallToolParams{Name: "s__pay"})
	time.Sleep(time.Second)
	const form = "%s, sent %d, ran %d"
	equal(s.t, fmt.Sprint("the call, with error ", err), fmt.Sprintf(form, mcpkit.OutcomeOf(res, err), s.sent.Swap(0), s.runs.Swap(0)), fmt.Sprintf(form, want, sent, runs))
}

// forgetting is a gate that turns away each session that it had seen when forget was called.
func forgetting(status int, body string) (gate func(http.ResponseWriter, *http.Request) bool, forget func()) {
	var last, lost atomic.Value
	return func(w http.ResponseWriter, r *http.Request) bool {
		id := r.Header.Get("Mcp-Session-Id") + r.URL.Query().Get("sessionid")
		if last.Store(id); id != lost.Load() {
			return false
		}
		http.Error(w, body, status)
		return true
	}, func() { lost.Store(last.Load()) }
}

var sessionRefusals = map[int]string{
	http.StatusNotFound:   "session not found",
	http.StatusBadRequest: `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"},"id":null}`,
}

func TestALostSessionIsRenewedBeforeTheCallIsSent(t *testing.T) {
	for status, body := range sessionRefusals {
		bubble(t, fmt.Sprint(status), func(t *testing.T) {
			gate, forget := forgetting(status, body)
			s := newGatedSite(t, oldEra, mcpkit.ServerConfig{}, gate)
			for range 20 {
				forget()
				s.pay(mcpkit.OutcomeOK, 1, 1)
			}
		})
	}
}

func TestAServerThatAnswersNoPingsIsNotWaitedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newGatedSite(t, oldEra, mcpkit.ServerConfig{}, func(_ http.ResponseWriter, r *http.Request) bool {
			isPing := peek(r, `"ping"`)
			if isPing {
				<-r.Context().Done()
			}
			return isPing
		})
		s.pay(mcpkit.OutcomeOK, 1, 1)
		start := time.Now()
		s.pay(mcpkit.OutcomeOK, 1, 1)
		equal(t, "the second call, with pay's pause", time.Since(start), time.Second)
	})
}

// peek reports whether a request's body has a text, and leaves it to be read.
func peek(r *http.Request, text string) bool {
	body, _ := io.ReadAll(r.Body) // the server refuses half a message
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(text))
}

func TestACallThatEndsItsSessionIsNotSentAgain(t *testing.T) {
	for status, body := range sessionRefusals {
		bubble(t, fmt.Sprint(status), func(t *testing.T) {
			gate, forget := forgetting(status, body)
			once := sync.OnceFunc(forget)
			s := newGatedSite(t, oldEra, mcpkit.ServerConfig{}, func(w http.ResponseWriter, r *http.Request) bool {
				if peek(r, "tools/call") {
					once()
				}
				return gate(w, r)
			})
			s.pay(mcpkit.OutcomeError, 1, 0)
			s.pay(mcpkit.OutcomeOK, 1, 1)
		})
	}
	bubble(t, "an SSE server is healed for the next call", func(t *testing.T) {
		gate, forget := forgetting(http.StatusNotFound, "session not found")
		s := newGatedSite(t, "sse", mcpkit.ServerConfig{}, gate)
		forget()
		s.pay(mcpkit.OutcomeError, 1, 0)
		s.pay(mcpkit.OutcomeOK, 1, 1)
	})
}

// A countedLogin's token is how often it has signed in.
type countedLogin struct{ count atomic.Int32 }

func (l *countedLogin) TokenSource(context.Context) (oauth2.TokenSource, error) {
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: fmt.Sprint(l.count.Load())}), nil
}

func (l *countedLogin) Authorize(context.Context, *http.Request, *http.Response) error {
	l.count.Add(1)
	return nil
}

func TestACallIsSentAgainOnceAfterAChallenge(t *testing.T) {
	for _, c := range []struct {
		name, challenge string
		status          int
		logins          int32 // that the server comes to ask for
		want            mcpkit.Outcome
		sent, runs      int
	}{
		{"expired", "Bearer", http.StatusUnauthorized, 1, mcpkit.OutcomeOK, 2, 1},
		{"more scope", `Bearer error="insufficient_scope"`, http.StatusForbidden, 1, mcpkit.OutcomeOK, 2, 1},
		{"never satisfied", "Bearer", http.StatusUnauthorized, 100, mcpkit.OutcomeNotSent, 2, 0},
		{"forbidden is no challenge", "", http.StatusForbidden, 1, mcpkit.OutcomeError, 1, 0},
	} {
		for _, speaks := range []string{oldEra, newEra, "sse"} {
			bubble(t, c.name+" "+speaks, func(t *testing.T) {
				var valid atomic.Int32
				s := newGatedSite(t, speaks, mcpkit.ServerConfig{OAuth: new(countedLogin)}, func(w http.ResponseWriter, r *http.Request) bool {
					if r.Header.Get("Authorization") == fmt.Sprint("Bearer ", valid.Load()) {
						return false
					}
					w.Header().Set("WWW-Authenticate", c.challenge)
					w.WriteHeader(c.status)
					return true
				})
				valid.Store(c.logins)
				s.pay(c.want, c.sent, c.runs)
			})
		}
	}
}

func TestACallGoesWhereTheHandshakeWasRedirected(t *testing.T) {
	for _, speaks := range []string{oldEra, newEra, "sse"} {
		bubble(t, speaks, func(t *testing.T) {
			var path atomic.Value
			path.Store("/mcp/") // as FastMCP has it
			s := newGatedSite(t, speaks, mcpkit.ServerConfig{}, func(w http.ResponseWriter, r *http.Request) bool {
				to := *r.URL
				if to.Path = path.Load().(string); to.Path != r.URL.Path {
					http.Redirect(w, r, to.String(), http.StatusTemporaryRedirect)
				}
				return to.Path != r.URL.Path
			})
			s.pay(mcpkit.OutcomeOK, 1, 1)
			path.Store("/moved")
			if speaks != oldEra { // where the ping ahead of the call finds the way
				s.pay(mcpkit.OutcomeUnknown, 1, 0)
			}
			s.pay(mcpkit.OutcomeOK, 1, 1)
		})
	}
}

func TestAnSSEEndpointMustBeOnTheServersOrigin(t *testing.T) {
	// The client takes every URL to this one handler, in memory.
	for _, endpoint := range []string{"http://other.test/post", "//other.test/post", "http://localhost:81/post", "https://localhost/post"} {
		bubble(t, endpoint, func(t *testing.T) {
			client := memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet {
					t.Errorf("%s was sent the key %q", r.Host, r.Header.Get("X-Key"))
					return
				}
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", endpoint)
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}))
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: "http://localhost/sse", Transport: "sse", HTTPClient: client, Headers: map[string]string{"X-Key": "secret"}})
			must(t, hub.Wait(t.Context()))
			contains(t, hub.Status()[0], "State:failed", "not a URL on the server's own origin")
		})
	}
}

func TestAnAnswerFromSomewhereElseIsNotTheCalls(t *testing.T) {
	for status, body := range map[int]string{
		http.StatusOK:             `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`,
		http.StatusGatewayTimeout: `{"jsonrpc":"2.0","id":ID,"error":{"code":-32603,"message":"timed out"}}`,
	} {
		bubble(t, fmt.Sprint(status), func(t *testing.T) {
			newGatedSite(t, newEra, mcpkit.ServerConfig{}, func(w http.ResponseWriter, r *http.Request) bool {
				var call struct{ ID json.RawMessage }
				if !peek(r, "tools/call") || json.NewDecoder(r.Body).Decode(&call) != nil {
					return false
				}
				http.Error(w, strings.Replace(body, "ID", string(call.ID), 1), status)
				return true
			}).pay(mcpkit.OutcomeUnknown, 1, 0)
		})
	}
}

func TestAWrapperThatLogsRequestsChangesNoOutcome(t *testing.T) {
	addr, release, err := freeport.Reserve() // which stays nobody's once it is closed
	must(t, err)
	defer release()
	l, err := net.ListenTCP("tcp", addr)
	must(t, err)
	web := &httptest.Server{Listener: l, Config: &http.Server{Handler: sdkHandler(sdkServer(nil), newEra)}}
	web.Config.SetKeepAlivesEnabled(false)
	web.Start()
	t.Cleanup(web.Close)
	logging := roundTripFunc(func(r *http.Request) (*http.Response, error) {
		if _, err := httputil.DumpRequestOut(r, true); err != nil {
			return nil, err
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: web.URL, Headers: map[string]string{"Idempotency-Key": "k"}, HTTPClient: &http.Client{Transport: logging}})
	equal(t, "call", call(t, hub, "echo"), "{}")
	must(t, web.Listener.Close())
	equal(t, "once it is down", mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo"})), mcpkit.OutcomeNotSent)
}

// A mortalConn fails its writes once its server is down, before any read has noticed.
type mortalConn struct {
	net.Conn
	down *atomic.Bool
}

func (c mortalConn) Write(p []byte) (int, error) {
	if c.down.Load() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func TestACallThatADeadConnectionTookNothingOfIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		site := sdkHandler(sdkServer(nil), newEra)
		transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			if down.Load() {
				return nil, &net.OpError{Op: "dial", Net: "pipe", Err: net.ErrClosed}
			}
			return mortalConn{memhttp.Dial(site), &down}, nil
		}}
		t.Cleanup(transport.CloseIdleConnections)
		hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: "http://localhost/mcp", HTTPClient: &http.Client{Transport: transport}})
		equal(t, "call", call(t, hub, "echo"), "{}")
		time.Sleep(time.Second)
		down.Store(true)
		equal(t, "once it is down", mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo"})), mcpkit.OutcomeNotSent)
	})
}
