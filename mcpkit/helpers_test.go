package mcpkit_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// serverOf has tools of the given names.
func serverOf(names ...string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, nil)
	for _, name := range names {
		addTool(s, name, nil)
	}
	return s
}

func serverNames(v *mcpkit.View) string {
	var names []string
	for _, st := range v.Status() {
		names = append(names, st.Name)
	}
	return strings.Join(names, " ")
}

// before runs f ahead of a server's method, which fails if f does.
func before(method string, f func() error) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, m string, req mcp.Request) (mcp.Result, error) {
			if m == method {
				if err := f(); err != nil {
					return nil, err
				}
			}
			return next(ctx, m, req)
		}
	}
}

func omits(t *testing.T, got any, unwanted ...string) {
	t.Helper()
	for _, u := range unwanted {
		if text := fmt.Sprintf("%+v", got); strings.Contains(text, u) {
			t.Errorf("got %.2000s\nwant it without %s", text, u)
		}
	}
}

// replay returns the events that are kept, as /events sends them.
func replay(t *testing.T, v *mcpkit.View) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	req, w := httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/events", nil), httptest.NewRecorder()
	req.RemoteAddr = "127.0.0.1:1"
	req.Header.Set("Last-Event-ID", "0")
	v.Handler().ServeHTTP(w, req)
	equal(t, "status of /events", w.Code, http.StatusOK)
	return w.Body.String()
}
