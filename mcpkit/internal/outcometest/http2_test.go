package outcometest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A blamingListener turns a handler's abort into another frame, such as the PROTOCOL_ERROR that a proxy
// sends for an answer that it cannot parse. net/http takes that for leave to repeat the request.
type blamingListener struct {
	net.Listener
	reset reset
}

// A reset rewrites a RST_STREAM frame.
type reset func(frame []byte) []byte

func withCode(code byte) reset {
	return func(frame []byte) []byte { return append(frame[:len(frame)-1], code) }
}

var protocolError, refusedStream = withCode(1), withCode(7)

// goAway says that no stream from this one on was processed.
func goAway(frame []byte) []byte {
	last := max(binary.BigEndian.Uint32(frame[5:]), 2) - 2
	return append(binary.BigEndian.AppendUint32([]byte("\x00\x00\x08\x07\x00\x00\x00\x00\x00"), last), 0, 0, 0, 0)
}

func (l blamingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &blamingConn{conn, l.reset}, err
}

type blamingConn struct {
	net.Conn
	reset reset
}

// aborted matches a RST_STREAM with INTERNAL_ERROR. A server also resets, with no error, a stream that it has answered early.
var aborted = regexp.MustCompile(`(?s)\x00\x00\x04\x03\x00....\x00\x00\x00\x02`)

func (c blamingConn) Write(frames []byte) (int, error) {
	_, err := c.Conn.Write(aborted.ReplaceAllFunc(bytes.Clone(frames), c.reset))
	return len(frames), err
}

func serveHTTP2(t *testing.T, reset reset, h http.HandlerFunc) (url string, _ *http.Transport) {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	web := httptest.NewUnstartedServer(h)
	web.Listener, web.Config.Protocols = blamingListener{web.Listener, reset}, protocols
	web.Start()
	transport := &http.Transport{Protocols: protocols}
	t.Cleanup(func() { transport.CloseIdleConnections(); web.CloseClientConnections(); web.Close() })
	return web.URL, transport
}

// callOverHTTP2 has first answer the first attempt at a call, and counts the attempts.
func callOverHTTP2(t *testing.T, reset reset, client func(http.RoundTripper) *http.Client, first http.HandlerFunc) verdict {
	server := newServer(t.Context(), succeed, nil, func() {}, nil)
	site := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	var attempts atomic.Int32
	url, transport := serveHTTP2(t, reset, func(w http.ResponseWriter, r *http.Request) {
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

func plain(base http.RoundTripper) *http.Client { return &http.Client{Transport: base} }

func abort(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestACallThatIsResetOverHTTP2IsNotSentAgain(t *testing.T) {
	for name, client := range map[string]func(http.RoundTripper) *http.Client{
		"no wrapper":           plain,
		"a buffering wrapper":  wrapped(buffer),
		"a rebuilding wrapper": wrapped(rebuild),
	} {
		if got := callOverHTTP2(t, protocolError, client, abort); got != ranUnknown {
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
	got := callOverHTTP2(t, protocolError, client, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	if got != (verdict{ok, 2}) {
		t.Errorf("got %+v", got)
	}
}

// toggleOverHTTP2 resets the first attempt at a toggle, and counts the attempts.
func toggleOverHTTP2(t *testing.T, reset reset) (int32, error) {
	var toggles atomic.Int32
	url, transport := serveHTTP2(t, reset, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/services/light/toggle" && toggles.Add(1) == 1 {
			abort(w, r)
		}
		_, _ = w.Write([]byte("[]")) // a failure shows in the call
	})
	client, err := homeassistant.NewClient(url, "a-token", &homeassistant.Options{RESTOnly: true, HTTPClient: plain(transport)})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.Call(t.Context(), "light.turn_on", nil); err != nil {
		t.Fatal(err)
	}
	err = client.Call(t.Context(), "light.toggle", nil)
	return toggles.Load(), err
}

func TestAToggleOverHTTP2IsSentAgainOnlyIfItWasTurnedAway(t *testing.T) {
	if n, err := toggleOverHTTP2(t, protocolError); !errors.Is(err, homeassistant.ErrOutcomeUnknown) || errors.Is(err, context.Canceled) || n != 1 {
		t.Errorf("after a reset, %d toggles: %v", n, err)
	}
	if n, err := toggleOverHTTP2(t, goAway); err != nil || n != 2 {
		t.Errorf("after GOAWAY, %d attempts: %v", n, err)
	}
}

func TestACallThatIsResetAfterEarlyHintsIsNotSentAgain(t *testing.T) {
	got := callOverHTTP2(t, protocolError, wrapped(buffer), func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		abort(w, r)
	})
	if got != ranUnknown {
		t.Errorf("got %+v", got)
	}
}

func TestACallThatAnHTTP2ServerTurnsAwayIsSentAgain(t *testing.T) {
	for name, reset := range map[string]reset{"GOAWAY": goAway, "REFUSED_STREAM": refusedStream} {
		if got := callOverHTTP2(t, reset, plain, abort); got != (verdict{ok, 2}) {
			t.Errorf("after %s: got %+v", name, got)
		}
	}
}
