package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/gomcpkit/go-mcpkit/internal/sendonce"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// A delivery watches one HTTP request on its way out, for proof that it never
// left. It needs no help from the RoundTripper: either net/http reports that it
// had no connection, or nothing has read the body.
type delivery struct {
	httpRequest
	standard bool // the transport is net/http's own, which reports every connection

	keyed bool // the request has a header on which net/http repeats a POST that may have arrived

	http2                          sendonce.Guard
	dialled, connected, keyWritten atomic.Bool
	bodyState                      atomic.Int32
}

// The states of a body.
const (
	untouched = iota
	touched
	withdrawn // it can no longer be read
)

// unreachable is a failure to connect.
type unreachable struct{ error }

func (e unreachable) Unwrap() error { return e.error }

func newDelivery(transport http.RoundTripper, r httpRequest) *delivery {
	_, standard := transport.(*sendonce.Transport)
	return &delivery{httpRequest: r, standard: standard}
}

// request returns the request to send. prepare sets its headers.
func (d *delivery) request(ctx context.Context, target string, prepare func(*http.Request) error) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, d.method, target, nil)
	if err != nil {
		return nil, err
	}
	if d.body != nil {
		req.ContentLength, req.Body, req.GetBody = int64(d.body.Size()), d.newBody(), d.bodyAgain
	}
	if err := prepare(req); err != nil { // before the trace, since it may fetch a token
		return nil, err
	}
	trace := &httptrace.ClientTrace{GetConn: d.getConn, GotConn: d.gotConn}
	if !d.isCall {
		return req.WithContext(httptrace.WithClientTrace(ctx, trace)), nil
	}
	for name := range req.Header {
		d.keyed = d.keyed || isReplayKey(name)
	}
	trace.WroteHeaderField = d.wroteHeaderField // a wrapper may add a key
	return req.WithContext(d.http2.Watch(ctx, trace)), nil
}

func (d *delivery) wroteHeaderField(name string, _ []string) {
	if isReplayKey(name) && d.connected.Load() {
		d.keyWritten.Store(true)
	}
}

func isReplayKey(header string) bool {
	return strings.EqualFold(header, "Idempotency-Key") || strings.EqualFold(header, "X-Idempotency-Key")
}

// bodyAgain stops a repeat, which net/http begins by asking for the body.
func (d *delivery) bodyAgain() (io.ReadCloser, error) {
	untraced := d.keyed && !d.dialled.Load() && d.bodyState.Load() == touched
	if d.keyWritten.Load() || untraced {
		return nil, sendonce.ErrStopped
	}
	return d.newBody(), nil
}

// getConn forgets a call's earlier connection, which net/http gives up for another only if the call cannot have run there.
func (d *delivery) getConn(string) {
	if d.dialled.Swap(true) && d.standard && d.isCall && !d.http2.Unanswered() {
		d.connected.Store(false)
	}
}

// gotConn stops a repeat for which a wrapper has a body of its own. Only HTTP/1
// repeats on a key, and has the connection to itself.
func (d *delivery) gotConn(got httptrace.GotConnInfo) {
	if got.Conn.RemoteAddr() == nil { // the rehearsal of httputil.DumpRequestOut
		return
	}
	d.connected.Store(true)
	if secure, ok := got.Conn.(*tls.Conn); d.keyWritten.Load() && (!ok || secure.ConnectionState().NegotiatedProtocol != "h2") {
		_ = got.Conn.Close() // so the write fails
	}
}

func (d *delivery) newBody() io.ReadCloser {
	if d.standard { // it is faster with a reader whose type it knows
		return io.NopCloser(d.body.Reader())
	}
	return io.NopCloser(watchedBody{d.body.Reader(), &d.bodyState})
}

// failure sorts the error of a request that got no response.
func (d *delivery) failure(err error) error {
	unconnected := (d.standard || d.dialled.Load()) && !d.connected.Load()
	if op, ok := errors.AsType[*net.OpError](err); unconnected || ok && op.Op == "dial" {
		err = unreachable{err}
	}
	if unconnected || !d.standard && d.bodyState.CompareAndSwap(untouched, withdrawn) {
		return failure{rpc.NotSent, err}
	}
	return failure{rpc.Unknown, err}
}

type watchedBody struct {
	r     io.Reader
	state *atomic.Int32
}

func (b watchedBody) Read(p []byte) (int, error) {
	if b.state.CompareAndSwap(untouched, touched); b.state.Load() == withdrawn {
		return 0, sendonce.ErrStopped
	}
	return b.r.Read(p)
}
