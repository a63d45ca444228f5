// Package sendonce stops net/http from repeating a request over HTTP/2.
//
// It repeats even a POST when the peer resets the stream with PROTOCOL_ERROR, as a
// proxy may after the request has run. Nothing tells that from a reset that is safe.
package sendonce

import (
	"context"
	"errors"
	"net/http/httptrace"
	"sync/atomic"
)

// ErrStopped is the cause with which a guard's context ends.
var ErrStopped = errors.New("the connection broke, and the request is not sent again")

// A Guard watches one request. Its zero value is ready to use.
type Guard struct{ unanswered atomic.Bool }

// Watch returns the context for the request, which ends before a second attempt is written. A
// RoundTripper may still repeat one that was answered. The context is released with its parent.
func (g *Guard) Watch(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaderField: func(name string, _ []string) {
			if name == ":method" { // which HTTP/1 does not have
				g.unanswered.Store(true)
			}
		},
		GotFirstResponseByte: func() { g.unanswered.Store(false) },
		GotConn: func(httptrace.GotConnInfo) {
			if g.unanswered.Load() {
				cancel(ErrStopped)
			}
		},
	})
}

// Unanswered reports whether the request was written over HTTP/2, and no response has begun.
func (g *Guard) Unanswered() bool { return g.unanswered.Load() }
