package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// A delivery watches one HTTP request on its way out, for proof that it never
// left. It needs no help from the RoundTripper: either net/http reports that it
// had no connection, or nothing has read the body.
type delivery struct {
	httpRequest
	standard bool // the transport is net/http's own, which reports every connection

	dialled, connected, keyed atomic.Bool
	bodyState                 atomic.Int32
}

// The states of a body.
const (
	untouched = iota
	touched
	withdrawn // it can no longer be read
)

var errNoReplay = errors.New("the connection broke, and the request is not sent again")

// unreachable is a failure to connect.
type unreachable struct{ error }

func (e unreachable) Unwrap() error { return e.error }

func newDelivery(transport http.RoundTripper, r httpRequest) *delivery {
	_, standard := cmp.Or(transport, http.DefaultTransport).(*http.Transport)
	return &delivery{httpRequest: r, standard: standard}
}

func (d *delivery) request(ctx context.Context, target string) (*http.Request, error) {
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { d.dialled.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { d.connected.Store(true) },
	}
	if d.isCall && !d.standard { // a wrapper may add headers of its own
		trace.WroteHeaderField = func(name string, _ []string) { d.notice(http.Header{name: nil}) }
	}
	req, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), d.method, target, nil)
	if err != nil || d.body == nil {
		return req, err
	}
	req.ContentLength, req.Body = int64(d.body.Size()), d.newBody()
	req.GetBody = func() (io.ReadCloser, error) {
		if d.keyed.Load() && (d.connected.Load() || !d.dialled.Load() && d.bodyState.Load() == touched) {
			return nil, errNoReplay
		}
		return d.newBody(), nil
	}
	return req, nil
}

// notice looks for the headers on which net/http repeats a POST that may have arrived.
func (d *delivery) notice(header http.Header) {
	for name := range header {
		if d.isCall && (strings.EqualFold(name, "Idempotency-Key") || strings.EqualFold(name, "X-Idempotency-Key")) {
			d.keyed.Store(true)
		}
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
		return failure{ErrNotSent, err}
	}
	return failure{ErrOutcomeUnknown, err}
}

type watchedBody struct {
	r     io.Reader
	state *atomic.Int32
}

func (b watchedBody) Read(p []byte) (int, error) {
	if b.state.CompareAndSwap(untouched, touched); b.state.Load() == withdrawn {
		return 0, errNoReplay
	}
	return b.r.Read(p)
}
