package rpc

import (
	"context"
	"errors"
	"net/http"
)

// What the library's own middleware and observers need to know of a request, and a user's do not.

// Refusals that have a status of their own on a plain HTTP route.
var (
	ErrForbidden = errors.New("not allowed")
	ErrTooOften  = errors.New("too many requests")
)

type (
	requestKey struct{}
	headerKey  struct{}
	detailsKey struct{}
)

// WithDetails returns the context of a request for /events that is also told each call's caller and payloads.
func WithDetails(ctx context.Context) context.Context {
	return context.WithValue(ctx, detailsKey{}, true)
}

// WantsDetails reports whether ctx comes from [WithDetails].
func WantsDetails(ctx context.Context) bool { return ctx.Value(detailsKey{}) != nil }

// WithRequest returns a context that carries the envelope of a call.
func WithRequest(ctx context.Context, req *Request) context.Context {
	return context.WithValue(ctx, requestKey{}, req)
}

// RequestOf returns the envelope of the call that middleware has been given. If earlier
// middleware has dropped the context's values, it returns one whose client cannot be reached.
func RequestOf(ctx context.Context) *Request {
	if req, ok := ctx.Value(requestKey{}).(*Request); ok {
		return req
	}
	return &Request{Peer: DirectPeer(nil)}
}

// WithTraceHeader returns r with a context that carries its header, if that has a trace context.
func WithTraceHeader(r *http.Request) *http.Request {
	if r.Header["Traceparent"] == nil {
		return r
	}
	return r.WithContext(context.WithValue(r.Context(), headerKey{}, r.Header))
}

// TraceHeaderOf returns that header, or nil.
func TraceHeaderOf(ctx context.Context) http.Header {
	header, _ := ctx.Value(headerKey{}).(http.Header)
	return header
}
