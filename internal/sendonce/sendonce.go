// Package sendonce stops net/http from repeating a request over HTTP/2.
//
// It repeats even a POST when the peer resets the stream with PROTOCOL_ERROR, as a
// proxy may after the request has run. A [Guard] stops every repeat, and a [Transport]
// makes those that are safe.
package sendonce

import (
	"context"
	"errors"
	"net/http/httptrace"
	"net/textproto"
	"sync/atomic"
)

// ErrStopped is the cause with which a guard's context ends.
var ErrStopped = errors.New("the connection broke, and the request is not sent again")

// A Guard watches one request. Its zero value is ready to use.
type Guard struct {
	unanswered, overHTTP2 atomic.Bool
	interim               atomic.Int32
}

type guardKey struct{}

// maxInterim bounds a request's 1xx responses, which net/http leaves to whoever watches them.
const maxInterim = 1000

// Watch returns the context for the request, which ends before a second attempt is written. A
// RoundTripper may still repeat one that was answered. The context is released with its parent.
//
// It adds its hooks to trace, which must have a GotConn: httptrace would join two traces by reflection, which is slow.
func (g *Guard) Watch(parent context.Context, trace *httptrace.ClientTrace) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	gotConn, wroteField := trace.GotConn, trace.WroteHeaderField
	trace.GotConn = func(got httptrace.GotConnInfo) {
		if gotConn(got); g.unanswered.Load() {
			cancel(ErrStopped)
		}
	}
	trace.WroteHeaderField = func(name string, values []string) {
		if name == ":method" { // which HTTP/1 does not have
			g.unanswered.Store(true)
		} else if wroteField != nil {
			wroteField(name, values)
		}
	}
	trace.GotFirstResponseByte = func() { g.overHTTP2.Store(g.unanswered.Swap(false)) }
	trace.Got1xxResponse = func(int, textproto.MIMEHeader) error { // not yet an answer: net/http still repeats after it
		g.unanswered.Store(g.overHTTP2.Load())
		if g.interim.Add(1) > maxInterim {
			return errors.New("too many 1xx responses")
		}
		return nil
	}
	return httptrace.WithClientTrace(context.WithValue(ctx, guardKey{}, g), trace)
}

// Unanswered reports whether the request was written over HTTP/2, and no response has begun.
func (g *Guard) Unanswered() bool { return g.unanswered.Load() }
