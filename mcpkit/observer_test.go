package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

type traceKey struct{}

// authenticated admits each token as the user of that name, and puts the header X-Trace in the context.
func authenticated(h http.Handler) http.Handler {
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}, nil
	}
	return auth.RequireBearerToken(verify, nil)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if trace := r.Header.Get("X-Trace"); trace != "" {
			r = r.WithContext(context.WithValue(r.Context(), traceKey{}, trace))
		}
		h.ServeHTTP(w, r)
	}))
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A journal is what an observer has been told.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func observe(hub *mcpkit.Hub) *journal {
	j := new(journal)
	hub.Observe(mcpkit.Observer{After: func(_ context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, _ error) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.lines = append(j.lines, strings.Join(strings.Fields(fmt.Sprintln(req.Method, req.Name, req.Server, outcome)), " "))
	}})
	return j
}

func (j *journal) take() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	text := strings.Join(j.lines, "; ")
	j.lines = nil
	return text
}

func TestAnObserverSeesAndRefusesEveryRequest(t *testing.T) {
	for _, era := range eras {
		synctest.Test(t, func(t *testing.T) {
			reached := 0
			server := library("a")
			server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
					if !strings.HasSuffix(method, "/list") && !strings.Contains(method, "initialize") && method != "resources/unsubscribe" {
						reached++
					}
					return next(ctx, method, req)
				}
			})
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "a", Server: server})
			plain, search := connectRaw(t, hub.View, era), connectRaw(t, hub.Search(), era)
			seen, deny := observe(hub), false
			hub.Observe(mcpkit.Observer{Before: func(context.Context, *mcpkit.Request) error {
				if deny {
					return errors.New("not today")
				}
				return nil
			}})
			for _, c := range []struct {
				client               *rawClient
				method, params, want string
			}{
				{plain, "tools/call", `"name":"a__echo"`, " a__echo a"},
				{search, "tools/call", `"name":"call_tool","arguments":{"name":"a__echo"}`, " a__echo a"},
				{search, "tools/call", `"name":"search_tools","arguments":{"query":"echo"}`, " search_tools"},
				{plain, "prompts/get", `"name":"a__greet"`, " a__greet a"},
				{plain, "resources/read", `"uri":"a://index"`, " a://index a"},
				{plain, "resources/read", `"uri":"a://pages/1"`, " a://pages/1 a"},
				{plain, "completion/complete", `"ref":{"type":"ref/prompt","name":"a__greet"},"argument":{"name":"x","value":""}`, " a__greet a"},
				{plain, "resources/subscribe", `"uri":"a://index"`, " a://index a"},
				{plain, "tools/list", "", ""},
				{plain, "prompts/list", "", ""},
				{plain, "resources/list", "", ""},
				{plain, "resources/templates/list", "", ""},
			} {
				if c.method == "resources/subscribe" && era == newEra {
					continue
				}
				before := reached
				deny = true
				contains(t, c.client.do(c.method, c.params), "not today", `"go-mcpkit/outcome":"refused"`)
				equal(t, "requests that arrived for "+c.method, reached, before)
				deny = false
				contains(t, c.client.do(c.method, c.params), `"result"`)
				equal(t, "seen", seen.take(), c.method+c.want+" refused; "+c.method+c.want+" ok")
			}

			plain.do("tools/call", `"name":"nope"`)
			plain.do("tools/call", `"name":"a__echo","requestState":7`)
			synctest.Wait() // what the SDK rejects is reported after its answer
			plain.do("resources/read", `"uri":"b://none"`)
			equal(t, "seen", seen.take(), "tools/call nope refused; tools/call a__echo refused; resources/read b://none a error")
			deny = true
			_, err := hub.Tools(t.Context())
			contains(t, err, "not today")
		})
	}
}

func TestAnObserverThatPanicsRefuses(t *testing.T) {
	hub, files := twoServers(t, nil)
	hub.Observe(mcpkit.Observer{
		Before: func(context.Context, *mcpkit.Request) error { panic("oops") },
		After:  func(context.Context, *mcpkit.Request, mcpkit.Outcome, error) { panic("again") },
	})
	seen := observe(hub)
	contains(t, call(t, hub, "read_file"), "an observer panicked: oops")
	equal(t, "seen", seen.take(), "tools/call files__read_file files refused")
	equal(t, "calls", len(files.Calls()), 0)
}

func TestTheCurrentRequestsContextReachesTheServer(t *testing.T) {
	describe := func(ctx context.Context) string {
		return fmt.Sprint(auth.TokenInfoFromContext(ctx).UserID, " ", ctx.Value(traceKey{}))
	}
	mounted := sdkServer(nil)
	addTool(mounted, "who", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		equal(t, "the caller beside the request", req.Extra.TokenInfo, auth.TokenInfoFromContext(ctx))
		return text(describe(ctx)), nil
	})
	var tripped atomic.Value
	wrapper := &http.Client{Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
		if auth.TokenInfoFromContext(r.Context()) != nil {
			tripped.Store(describe(r.Context()))
		}
		return http.DefaultTransport.RoundTrip(r)
	})}
	remote := sdkServer(nil)
	hub := newHub(t, nil,
		mcpkit.ServerConfig{Name: "mounted", Server: mounted},
		mcpkit.ServerConfig{Name: "http", HTTPClient: wrapper, URL: serve(t, sdkHandler(remote, newEra))},
		mcpkit.ServerConfig{Name: "sse", HTTPClient: wrapper, Transport: "sse", URL: serve(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return remote }, nil))})
	must(t, hub.Wait(t.Context()))
	url := serve(t, authenticated(hub.Handler()))

	var trace atomic.Value
	client := &http.Client{Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer ann")
		r.Header.Set("X-Trace", trace.Load().(string))
		return http.DefaultTransport.RoundTrip(r)
	})}
	trace.Store("handshake")
	for way, session := range map[string]*session{
		"old":      connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: client}, oldEra, nil),
		"SDK path": connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: client}, oldEra, answering("")),
		"new":      connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: client}, newEra, nil),
		"parked":   connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: client}, newEra, answering("")),
		"SSE":      connect(t, &mcp.SSEClientTransport{Endpoint: url + "/sse", HTTPClient: client}, "2024-11-05", nil),
	} {
		for sent, want := range map[string]string{way: "ann " + way, "": "ann <nil>"} {
			trace.Store(sent)
			equal(t, way+" to a handler", call(t, session, "mounted__who"), want)
			for _, name := range []string{"http__echo", "sse__echo"} {
				tripped.Store("")
				call(t, session, name)
				equal(t, way+" to the RoundTripper of "+name, tripped.Load(), any(want))
			}
		}
	}
	contains(t, status(t, post, url+"/call", `{"tool_name":"who"}`, "Authorization: Bearer bob", "X-Trace: route"), "bob route")
}

func TestASessionStaysWithItsUser(t *testing.T) {
	hub, files := twoServers(t, nil)
	seen, url := observe(hub), serve(t, authenticated(hub.Handler()))
	const ann, bob = "Authorization: Bearer ann", "Authorization: Bearer bob"
	read := request(oldEra, 1, "tools/call", `"name":"files__read_file"`)
	resp, _ := fetch(t, post, url+"/mcp", initialize, ann) //nolint:bodyclose // fetch has
	session := "Mcp-Session-Id: " + resp.Header.Get("Mcp-Session-Id")
	for _, method := range []string{post, get, http.MethodDelete} {
		contains(t, status(t, method, url+"/mcp", read, session, bob), "403", "another user")
	}

	req, err := http.NewRequestWithContext(t.Context(), get, url+"/sse", nil)
	must(t, err)
	req.Header.Set("Authorization", "Bearer ann")
	stream, err := http.DefaultClient.Do(req)
	must(t, err)
	defer stream.Body.Close()
	var endpoint string
	_, err = fmt.Fscanf(stream.Body, "event: endpoint\ndata: %s\n", &endpoint)
	must(t, err)
	contains(t, status(t, post, url+endpoint, read, bob), "403")
	contains(t, status(t, post, url+endpoint, initialize, ann), "202")

	equal(t, "calls", len(files.Calls()), 0)
	equal(t, "seen", seen.take(), "tools/call files__read_file refused; tools/call files__read_file refused")
	contains(t, status(t, post, url+"/mcp", read, session, ann), `"text":"text"`)
}

func TestMiddlewareSeesTheEnvelope(t *testing.T) {
	hub := newHub(t, nil, mcpkittest.NewServer(t, nil, tool{Name: "params", Handle: func(_ context.Context, c *handled) (string, error) {
		return mcpkittest.Text(string(c.Params)), nil
	}}).Config("s"))
	var ids []string
	hub.Observe(mcpkit.Observer{Before: func(_ context.Context, req *mcpkit.Request) error { ids = append(ids, req.ID); return nil }})
	hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
		return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
			ids = append(ids, c.ID)
			c.Meta = fmt.Appendf(nil, `{"user":%q,"was":%s}`, c.Caller.UserID, c.Meta)
			return next(ctx, c)
		}
	})
	url := serve(t, authenticated(hub.Handler())) + "/mcp"
	resp, _ := fetch(t, post, url, initialize, "Authorization: Bearer ann") //nolint:bodyclose // fetch has
	for range 2 {
		contains(t, status(t, post, url, request(oldEra, 1, "tools/call", `"name":"s__params"`, `"n":9007199254740993`),
			"Authorization: Bearer ann", "Mcp-Session-Id: "+resp.Header.Get("Mcp-Session-Id")), `{\"user\":\"ann\",\"was\":{\"n\":9007199254740993}}`)
	}
	if len(ids) != 4 || ids[0] != ids[1] || ids[2] != ids[3] || ids[0] == ids[2] {
		t.Errorf("ids: %q", ids)
	}
}

func TestMiddlewareIsBuiltOnce(t *testing.T) {
	hub, _ := twoServers(t, nil)
	var order string
	counting := func(name string) mcpkit.Middleware {
		return func(next mcpkit.CallFunc) mcpkit.CallFunc {
			n := 0
			return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
				n++
				order += fmt.Sprint(name, n, " ")
				return next(ctx, c)
			}
		}
	}
	hub.Use(counting("a"))
	call(t, hub, "read_file")
	hub.Use(counting("b"), counting("c"))
	call(t, hub, "read_file")
	equal(t, "calls counted", order, "a1 a2 b1 c1 ")
}

func TestMiddlewareCannotMakeACallLookUnsent(t *testing.T) {
	type next = mcpkit.CallFunc
	for name, c := range map[string]struct {
		act  func(context.Context, *mcpkit.Call, next) error
		want mcpkit.Outcome
		runs int
	}{
		"says so after it ran": {func(ctx context.Context, c *mcpkit.Call, next next) error {
			_, _ = next(ctx, c)
			return mcpkit.ErrNotSent
		}, mcpkit.OutcomeError, 1},
		"rewords a timeout": {func(ctx context.Context, c *mcpkit.Call, next next) error {
			ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
			defer cancel()
			_, _ = next(ctx, c)
			return errors.New("it did not work")
		}, mcpkit.OutcomeUnknown, 1},
		"does not wait": {func(ctx context.Context, c *mcpkit.Call, next next) error {
			go func() { _, _ = next(ctx, c) }()
			synctest.Wait()
			return errors.New("too slow")
		}, mcpkit.OutcomeUnknown, 1},
		"refuses, and sends it later": {func(ctx context.Context, c *mcpkit.Call, next next) error {
			time.AfterFunc(time.Second, func() { _, _ = next(context.WithoutCancel(ctx), c) })
			return errors.New("not now")
		}, mcpkit.OutcomeRefused, 0},
	} {
		bubble(t, name, func(t *testing.T) {
			server := mcpkittest.NewServer(t, nil, tool{Name: "pay", Handle: func(context.Context, *handled) (string, error) {
				time.Sleep(time.Second)
				return mcpkittest.Text("paid"), nil
			}})
			hub := newHub(t, nil, server.Config("s"))
			hub.Use(func(next next) next {
				return func(ctx context.Context, call *mcpkit.Call) (*mcpkit.Result, error) {
					return nil, c.act(ctx, call, next)
				}
			})
			res, err := hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "pay"})
			time.Sleep(time.Minute)
			equal(t, "outcome", mcpkit.OutcomeOf(res, err), c.want)
			equal(t, "safe to repeat", errors.Is(err, mcpkit.ErrNotSent), false)
			equal(t, "runs", len(server.Calls()), c.runs)
		})
	}
}

func TestWhatNeverGetsASessionIsSeenToo(t *testing.T) {
	hub, _ := twoServers(t, nil)
	seen, url := observe(hub), serve(t, hub.Handler())
	read := request(oldEra, 1, "tools/call", `"name":"t"`)
	contains(t, status(t, post, url+"/call?servers=nope", `{"tool_name":"t"}`), "400")
	contains(t, status(t, post, url+"/mcp?servers=nope", read), "400")
	contains(t, status(t, post, url+"/mcp", "["+read+"]", "Mcp-Session-Id: gone"), "404")
	contains(t, status(t, post, url+"/mcp", "["+read+","+read+","+read+"]", openSession(t, url+"/mcp")), "400", "duplicate")
	var all string
	eventually(t, "six refusals", func() bool { all += seen.take(); return strings.Count(all, "refused") == 6 })
}

func TestAnotherCallsMarkIsNotBelieved(t *testing.T) {
	down := mcpkittest.NewServer(t, nil, ping)
	inner := newHub(t, nil, down.Config("mail"))
	session := connect(t, inner.Transport(), oldEra, nil)
	listed(t, session)
	down.Stop()
	eventually(t, "the outage", func() bool { return inner.Status()[0].State == mcpkit.StateFailed })
	proxy := func() *mcp.Server {
		server := sdkServer(nil)
		for name, next := range map[string]string{"pay": "mail__ping", "order": "nope"} { // a marked result, and a marked error
			addTool(server, name, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return session.CallTool(ctx, &mcp.CallToolParams{Name: next})
			})
		}
		return server
	}
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "mounted", Server: proxy()}, mcpkit.ServerConfig{Name: "remote", URL: serve(t, sdkHandler(proxy(), newEra))})
	for _, name := range []string{"mounted__pay", "mounted__order", "remote__pay", "remote__order"} {
		equal(t, name, mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: name})), mcpkit.OutcomeError)
	}
}
