package httpguard_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

func TestGuard(t *testing.T) {
	inner := httpguard.Default(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	open := httpguard.Guard{Hosts: []string{"hub.example"}, Public: []string{"/webmcp"}}.Wrap(inner)
	locked := httpguard.Guard{Token: "t", Hosts: []string{"hub.example"}, Public: []string{"/", "/assets/*"}}.Wrap(inner)
	const auth = "Authorization=Bearer t"
	for _, c := range []struct {
		h       http.Handler
		path    string
		request string // comma-separated headers; Host and Peer set the request's fields
		want    int
	}{
		{inner, "/mcp", "", 200},
		{inner, "/mcp", "Host=evil.example", 403},
		{open, "/mcp", "Host=[::1]:8003", 200},
		{open, "/mcp", "Host=localhost.evil.example", 403},
		{open, "/mcp", "Host=hub.example", 403},
		{open, "/mcp", "Peer=192.0.2.1:5", 403},
		{open, "/mcp", "X-Forwarded-For=192.0.2.1", 403},
		{open, "/mcp", "Origin=http://127.0.0.1:8003", 200},
		{open, "/mcp", "Origin=http://127.0.0.1:9000", 403},
		{open, "/mcp", "Origin=null", 403},
		{open, "/mcp", "Origin=chrome-extension://abc", 403},
		{open, "/webmcp", "Origin=chrome-extension://abc", 200},
		{open, "/healthz", "Origin=https://evil.example", 403},
		{open, "/events", "Sec-Fetch-Site=cross-site,Sec-Fetch-Dest=image", 403},
		{open, "/", "Sec-Fetch-Site=cross-site,Sec-Fetch-Dest=document", 200},
		{locked, "/mcp", "", 401},
		{locked, "/mcp", "Authorization=Bearer u", 401},
		{locked, "/mcp", auth, 200},
		{locked, "/mcp", auth + ",Peer=192.0.2.1:5,Host=192.0.2.2:8003", 200},
		{locked, "/mcp", auth + ",Host=HUB.example,X-Forwarded-For=192.0.2.1", 200},
		{locked, "/mcp", auth + ",Origin=https://hub.example", 200},
		{locked, "/mcp", auth + ",Host=evil.example", 403},
		{locked, "/mcp", auth + ",Origin=https://evil.example", 403},
		{locked, "/healthz", "", 200},
		{locked, "/", "", 200},
		{locked, "/assets/app.js", "", 200},
		{locked, "/assets/../mcp", "", 401},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:8003"+c.path, nil)
		r.RemoteAddr = "127.0.0.1:5"
		for field := range strings.SplitSeq(c.request, ",") {
			switch name, value, _ := strings.Cut(field, "="); name {
			case "Host":
				r.Host = value
			case "Peer":
				r.RemoteAddr = value
			default:
				r.Header.Set(name, value)
			}
		}
		w := httptest.NewRecorder()
		c.h.ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%s with %q: status %d, want %d: %s", c.path, c.request, w.Code, c.want, w.Body)
		}
	}
}
