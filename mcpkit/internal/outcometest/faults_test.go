package outcometest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// An act is what a server does with a call. All but the last two run it first.
type act string

const (
	succeed    act = "succeed"
	fail       act = "fail"      // with a tool's error
	reject     act = "reject"    // with a JSON-RPC error
	hang       act = "hang"      // until its caller's timeout
	overrun    act = "overrun"   // it stops waiting for its own work, which goes on
	crash      act = "crash"     // or lose its connection
	panics     act = "panic"     // and live on
	omitResult act = "omit"      // from its answer
	nullResult act = "null"      // in its answer
	answerHTTP act = "HTTP"      // see [fault.reply]
	turnAway   act = "turn away" // as only another hub can say
	beDown     act = "be down"
)

// A fault is a way of failing.
type fault struct {
	name     string
	act      act
	want     verdict
	forAgent *verdict // if that differs
	prepare  func(*mcpkit.Hub)
	slow     bool // it takes minutes, so it needs a bubble
	realTime bool // it needs a socket

	// For servers over HTTP alone.
	reply  reply
	client func(http.RoundTripper) *http.Client
	keyed  bool // the entry has an Idempotency-Key
}

// A reply is an HTTP status and a body, in which ID stands for the call's id.
// Status 0 cuts the connection.
type reply struct {
	status int
	body   string
}

var (
	ranOK      = verdict{ok, 1}
	ranFailed  = verdict{failed, 1}
	ranUnknown = verdict{unknown, 1}
	unsent     = verdict{notSent, 0}
	turnedAway = verdict{refused, 0}
)

var faults = []fault{
	{name: "success", act: succeed, want: ranOK},
	{name: "tool error", act: fail, want: ranFailed},
	{name: "JSON-RPC error", act: reject, want: ranFailed},
	{name: "timeout", act: hang, want: ranUnknown},
	{name: "own deadline", act: overrun, want: ranUnknown},
	{name: "crash", act: crash, want: ranUnknown},
	{name: "panic", act: panics, want: ranUnknown},
	{name: "no result", act: omitResult, want: ranUnknown},
	{name: "null result", act: nullResult, want: ranUnknown},
	{name: "down", act: beDown, want: unsent},

	{name: "the next hub refuses", act: turnAway, want: turnedAway},
	{name: "observer refuses", act: succeed, prepare: refuseInObserver, want: turnedAway},
	{name: "middleware refuses", act: succeed, prepare: around(refuse), want: turnedAway},
	{name: "middleware waits 11 minutes", act: succeed, prepare: around(waitLong), slow: true, want: ranOK, forAgent: &unsent},
	{name: "middleware disowns a run", act: succeed, prepare: around(disown), want: ranFailed},

	{name: "200 not JSON", act: answerHTTP, reply: reply{200, "<html>"}, want: ranUnknown},
	{name: "303", act: answerHTTP, reply: reply{status: 303}, want: ranUnknown},
	{name: "307", act: answerHTTP, reply: reply{status: 307}, want: ranUnknown},
	{name: "400 about a session", act: answerHTTP, reply: reply{400, "no such session in the database"}, want: ranFailed},
	{name: "401", act: answerHTTP, reply: reply{status: 401}, want: ranFailed},
	{name: "403", act: answerHTTP, reply: reply{status: 403}, want: ranFailed},
	{name: "404", act: answerHTTP, reply: reply{404, "session not found"}, want: ranFailed},
	{name: "404 JSON-RPC", act: answerHTTP, reply: reply{404, `{"jsonrpc":"2.0","id":ID,"error":{"code":-32001,"message":"session not found"}}`}, want: ranFailed},
	{name: "408", act: answerHTTP, reply: reply{status: 408}, want: ranUnknown},
	{name: "429", act: answerHTTP, reply: reply{status: 429}, want: ranFailed},
	{name: "502", act: answerHTTP, reply: reply{status: 502}, want: ranUnknown},
	{name: "503", act: answerHTTP, reply: reply{status: 503}, want: ranUnknown},

	// net/http repeats a POST that has such a key, if a reused connection breaks.
	{name: "cut", act: answerHTTP, want: ranUnknown},
	{name: "cut, key in the entry", act: answerHTTP, keyed: true, want: ranUnknown},
	{name: "cut, key from a wrapper", act: answerHTTP, client: wrapped(addKey), want: ranUnknown},
	{name: "cut, key and a buffering wrapper", act: answerHTTP, keyed: true, client: wrapped(buffer), want: ranUnknown},
	{name: "cut, key and a rebuilding wrapper", act: answerHTTP, keyed: true, client: wrapped(rebuild), want: ranUnknown},

	{name: "down, no client", act: beDown, client: always(nil), realTime: true, want: unsent},
	{name: "down, empty client", act: beDown, client: always(&http.Client{}), realTime: true, want: unsent},
	{name: "down, wrapper", act: beDown, client: wrapped(addKey), want: unsent},
	{name: "down, buffering wrapper", act: beDown, client: wrapped(buffer), want: unsent},
	{name: "down, rebuilding wrapper", act: beDown, client: wrapped(rebuild), want: unsent},
}

var errNo = errors.New("no")

func refuseInObserver(hub *mcpkit.Hub) {
	hub.Observe(mcpkit.Observer{Before: func(_ context.Context, req *mcpkit.Request) error {
		if req.Method == "tools/call" {
			return errNo
		}
		return nil
	}})
}

type proceed func() (*mcpkit.Result, error)

func around(f func(proceed) (*mcpkit.Result, error)) func(*mcpkit.Hub) {
	return func(hub *mcpkit.Hub) {
		hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
			return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
				return f(func() (*mcpkit.Result, error) { return next(ctx, c) })
			}
		})
	}
}

func refuse(proceed) (*mcpkit.Result, error) { return nil, errNo }

// waitLong outlasts the default timeouts of a server and of an agent's call.
func waitLong(next proceed) (*mcpkit.Result, error) {
	time.Sleep(11 * time.Minute)
	return next()
}

func disown(next proceed) (*mcpkit.Result, error) {
	_, err := next()
	return nil, errors.Join(err, mcpkit.ErrNotSent)
}

func always(c *http.Client) func(http.RoundTripper) *http.Client {
	return func(http.RoundTripper) *http.Client { return c }
}

// A wrapper is a RoundTripper that changes a copy of each request that has a body.
type wrapper struct {
	base   http.RoundTripper
	change func(*http.Request) (*http.Request, error)
}

func wrapped(change func(*http.Request) (*http.Request, error)) func(http.RoundTripper) *http.Client {
	return func(base http.RoundTripper) *http.Client { return &http.Client{Transport: wrapper{base, change}} }
}

func (w wrapper) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	if r.Body != nil {
		if r, err = w.change(r.Clone(r.Context())); err != nil {
			return nil, err
		}
	}
	return w.base.RoundTrip(r)
}

func addKey(r *http.Request) (*http.Request, error) {
	r.Header.Set("Idempotency-Key", "k")
	return r, nil
}

// buffer reads the body before there is a connection, as one that logs or signs it does.
func buffer(r *http.Request) (*http.Request, error) {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r, err
}

// rebuild buffers the body in a new request, which has a GetBody of its own.
func rebuild(r *http.Request) (*http.Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	fresh, err := http.NewRequestWithContext(r.Context(), r.Method, r.URL.String(), bytes.NewReader(body))
	if err == nil {
		fresh.Header = r.Header
	}
	return fresh, err
}
