// Package memhttp reaches an HTTP handler through pipes, WebSockets included.
package memhttp

import (
	"context"
	"net"
	"net/http"
)

// Dial returns a connection that h serves.
func Dial(h http.Handler) net.Conn {
	near, far := net.Pipe()
	_ = http.Serve(&listener{far}, h) // it returns after the one connection has started
	return near
}

// Client returns a client whose every request is served by h.
func Client(h http.Handler) *http.Client {
	dial := func(context.Context, string, string) (net.Conn, error) { return Dial(h), nil }
	return &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}

// A listener accepts one connection.
type listener struct{ conn net.Conn }

func (l *listener) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*listener) Close() error   { return nil }
func (*listener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
