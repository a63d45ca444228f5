package outcometest

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A blamingListener turns a handler's abort into PROTOCOL_ERROR, as a proxy sends
// for an answer that it cannot parse. net/http takes that for leave to repeat the request.
type blamingListener struct{ net.Listener }

func (l blamingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return blamingConn{conn}, err
}

type blamingConn struct{ net.Conn }

func (c blamingConn) Write(frames []byte) (int, error) {
	const resetHeader, codeAt, protocolError = "\x00\x00\x04\x03\x00", 12, 1
	if at := bytes.Index(frames, []byte(resetHeader)); at >= 0 && at+codeAt < len(frames) {
		frames = bytes.Clone(frames)
		frames[at+codeAt] = protocolError
	}
	return c.Conn.Write(frames)
}

func serveHTTP2(t *testing.T, h http.HandlerFunc) (url string, _ *http.Transport) {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	web := httptest.NewUnstartedServer(h)
	web.Listener, web.Config.Protocols = blamingListener{web.Listener}, protocols
	web.Start()
	transport := &http.Transport{Protocols: protocols}
	t.Cleanup(func() { transport.CloseIdleConnections(); web.CloseClientConnections(); web.Close() })
	return web.URL, transport
}

// callOverHTTP2 has first answer the first attempt at a call, and counts the attempts.
func callOverHTTP2(t *testing.T, client func(http.RoundTripper) *http.Client, first http.HandlerFunc) verdict {
	server := newServer(t.Context(), succeed, nil, func() {}, nil)
	site := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	var attempts atomic.Int32
	url, transport := serveHTTP2(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "tools/call" && attempts.Add(1) == 1 {
			first(w, r)
		} else {
			site.ServeHTTP(w, r)
		}
	})
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Add(mcpkit.ServerConfig{Name: "s", URL: url, HTTPClient: client(transport)}); err != nil {
		t.Fatal(err)
	}
	outcome := mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "work"}))
	return verdict{outcome, int(attempts.Load())}
}

func abort(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestACallThatIsResetOverHTTP2IsNotSentAgain(t *testing.T) {
	for name, client := range map[string]func(http.RoundTripper) *http.Client{
		"no wrapper":           func(base http.RoundTripper) *http.Client { return &http.Client{Transport: base} },
		"a buffering wrapper":  wrapped(buffer),
		"a rebuilding wrapper": wrapped(rebuild),
	} {
		if got := callOverHTTP2(t, client, abort); got != ranUnknown {
			t.Errorf("with %s: got %+v", name, got)
		}
	}
}

// A retrier is a user's RoundTripper that tries again after a 503.
type retrier struct{ base http.RoundTripper }

func (w retrier) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := w.base.RoundTrip(r)
	if err != nil || resp.StatusCode != http.StatusServiceUnavailable {
		return resp, err
	}
	resp.Body.Close()
	again := r.Clone(r.Context())
	if again.Body, err = r.GetBody(); err != nil {
		return nil, err
	}
	return w.base.RoundTrip(again)
}

func TestAWrapperMayStillRepeatACallThatWasAnswered(t *testing.T) {
	client := func(base http.RoundTripper) *http.Client { return &http.Client{Transport: retrier{base}} }
	got := callOverHTTP2(t, client, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	if got != (verdict{ok, 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestAToggleThatIsResetOverHTTP2IsNotSentAgain(t *testing.T) {
	var toggles atomic.Int32
	url, transport := serveHTTP2(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && toggles.Add(1) == 1 {
			abort(w, r)
		}
		_, _ = w.Write([]byte("[]")) // a failure shows in the call
	})
	client, err := homeassistant.NewClient(url, "a-token", &homeassistant.Options{RESTOnly: true, HTTPClient: &http.Client{Transport: transport}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	err = client.Call(t.Context(), "light.toggle", nil)
	if !errors.Is(err, homeassistant.ErrOutcomeUnknown) || errors.Is(err, context.Canceled) || toggles.Load() != 1 {
		t.Errorf("%d toggles: %v", toggles.Load(), err)
	}
}

func TestACallThatIsResetAfterEarlyHintsIsNotSentAgain(t *testing.T) {
	got := callOverHTTP2(t, wrapped(buffer), func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		abort(w, r)
	})
	if got != ranUnknown {
		t.Errorf("got %+v", got)
	}
}
