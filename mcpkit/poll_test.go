package mcpkit_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// behindProxy connects a hub to an HTTP server, and lets streams take the requests for notification streams.
func behindProxy(t *testing.T, era string, streams func(w http.ResponseWriter, r *http.Request, server http.Handler)) (*mcpkit.Hub, *mcp.Server) {
	server := sdkServer(nil)
	inner := sdkHandler(server, era)
	client := memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" {
			streams(w, r, inner)
		} else {
			inner.ServeHTTP(w, r)
		}
	}))
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: "http://localhost", HTTPClient: client})
	must(t, hub.Wait(t.Context()))
	return hub, server
}

func TestAnHTTPServerIsPolledWhileItHasNoStream(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"refused": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMethodNotAllowed) },
		"failing": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"cut":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"held":    func(http.ResponseWriter, *http.Request) { time.Sleep(time.Hour) },
	} {
		for _, era := range eras {
			t.Run(name+" "+era, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					t.Cleanup(func() { time.Sleep(time.Hour) }) // a held request has to end in the bubble
					hub, server := behindProxy(t, era, func(w http.ResponseWriter, r *http.Request, _ http.Handler) { fault(w, r) })
					time.Sleep(time.Second)
					addTool(server, "added", nil)
					time.Sleep(30 * time.Second)
					equal(t, "tools", listed(t, hub), "s__added s__echo")
				})
			})
		}
	}
}

func TestPollingLastsOnlyWhileTheStreamIsAway(t *testing.T) {
	for _, era := range eras {
		t.Run(era, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var attempts, lists atomic.Int32
				hub, server := behindProxy(t, era, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					if attempts.Add(1) != 2 {
						w.WriteHeader(http.StatusTooManyRequests)
						return
					}
					ctx, cancel := context.WithTimeout(r.Context(), 10*time.Minute)
					defer cancel()
					server.ServeHTTP(w, r.WithContext(ctx))
				})
				time.Sleep(time.Second)
				addTool(server, "added", nil)
				time.Sleep(time.Second)
				equal(t, "tools after a 429", listed(t, hub), "s__added s__echo")

				server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
					return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
						if method == "tools/list" {
							lists.Add(1)
						}
						return next(ctx, method, req)
					}
				})
				time.Sleep(9 * time.Minute)
				equal(t, "lists while the stream is open", lists.Load(), 0)

				time.Sleep(2 * time.Minute)
				server.RemoveTools("added")
				time.Sleep(31 * time.Second)
				equal(t, "tools after the stream has ended", listed(t, hub), "s__echo")
			})
		})
	}
}
