package outcometest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/freeport"
	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A link is a network of pipes to one server, which a bubble can hold.
type link struct {
	mu       sync.Mutex
	conns    []net.Conn
	refusing bool
}

func newLink(t *trial) *link {
	l := new(link)
	t.Cleanup(func() { l.refuse(); l.cut() })
	return l
}

// dial hands the far end of a new connection to serve.
func (l *link) dial(serve func(net.Conn) error) (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusing {
		return nil, &net.OpError{Op: "dial", Net: "pipe", Err: syscall.ECONNREFUSED}
	}
	near, far := net.Pipe()
	l.conns = append(l.conns, far)
	return near, serve(far)
}

func (l *link) refuse() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusing = true
}

func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.conns {
		c.Close()
	}
}

// transport reaches h. Each connection has a front of its own.
func (l *link) transport(front func() http.Handler) *http.Transport {
	return &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return l.dial(func(far net.Conn) error {
			served := memhttp.Dial(front())
			go splice(far, served)
			go splice(served, far)
			return nil
		})
	}}
}

func splice(to, from net.Conn) {
	_, _ = io.Copy(to, from) // until either is closed
	to.Close()
}

// addSite adds the server that h is, over HTTP. To stop it is to refuse new
// connections, and leave the streams open: so the call is the first to find out.
func (t *trial) addSite(l *link, path, transport string, timeout time.Duration, h http.Handler) {
	cfg := mcpkit.ServerConfig{URL: "http://localhost" + path, Transport: transport}
	base := l.transport(func() http.Handler { return &front{trial: t, server: h} })
	cfg.HTTPClient = &http.Client{Transport: base}
	t.stop = func() { l.refuse(); base.CloseIdleConnections() }
	if t.fault.act == answerHTTP && t.fault.reply.status == 0 {
		t.warm = func() { // the hub's own stream may have taken the only used connection
			req, err := http.NewRequestWithContext(t.Context(), http.MethodOptions, "http://localhost"+path, nil)
			t.must(err)
			res, err := base.RoundTrip(req)
			t.must(err)
			_, err = io.Copy(io.Discard, res.Body)
			t.must(err)
			t.must(res.Body.Close())
		}
	}
	if t.fault.realTime {
		addr, release, err := freeport.Reserve() // which stays nobody's once it is closed
		t.must(err)
		t.Cleanup(release)
		l, err := net.ListenTCP("tcp", addr)
		t.must(err)
		web := &httptest.Server{Listener: l, Config: &http.Server{Handler: h}}
		web.Config.SetKeepAlivesEnabled(false)
		web.Start()
		t.Cleanup(func() { t.hub.Close(); web.CloseClientConnections(); web.Close() })
		cfg.URL, t.stop = web.URL+path, func() {
			web.Listener.Close()
			t.eventually("the port to refuse", func() bool { // which Wine's may not do at once
				conn, err := net.Dial("tcp", web.Listener.Addr().String())
				return err != nil || conn.Close() != nil
			})
		}
	}
	if t.fault.client != nil {
		cfg.HTTPClient = t.fault.client(base)
	}
	if t.fault.keyed {
		cfg.Headers = map[string]string{"Idempotency-Key": "k"}
	}
	t.add(t.hub, cfg, timeout)
}

// A front serves one connection. For answerHTTP it runs each call in the server's place.
type front struct {
	*trial
	server   http.Handler
	requests int
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.requests++
	body, _ := io.ReadAll(r.Body) // the server refuses half a message
	r.Body = io.NopCloser(bytes.NewReader(body))
	var m struct {
		ID     json.RawMessage
		Method string
	}
	if json.Unmarshal(body, &m) != nil || m.Method != "tools/call" || f.fault.act != answerHTTP {
		f.server.ServeHTTP(spoiledResponse{w}, r)
		return
	}
	first, reply := f.ran.Add(1) == 1, f.fault.reply
	if reply.status == 0 {
		if first && f.requests == 1 {
			f.Error("the call came on a new connection, where net/http never repeats a request")
		}
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Location", r.URL.String()) // a redirect that is followed runs it again
	w.WriteHeader(reply.status)
	_, _ = io.WriteString(w, strings.ReplaceAll(reply.body, "ID", string(m.ID))) // a failure shows in the call
}

type spoiledResponse struct{ http.ResponseWriter }

func (w spoiledResponse) Write(p []byte) (int, error) { return spoiler{w.ResponseWriter}.Write(p) }
func (w spoiledResponse) Unwrap() http.ResponseWriter { return w.ResponseWriter }
