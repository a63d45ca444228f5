package instance

import (
	"context"
	"net"
	"time"
)

const (
	takeoverPoll = 100 * time.Millisecond
	takeoverWait = 3 * time.Second
)

// URL reaches a valid address from this machine.
func URL(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// TakeOver listens on the address as soon as it is free. It returns nil if ctx ends first.
func TakeOver(ctx context.Context, addr string) net.Listener {
	for {
		select {
		case <-time.After(takeoverPoll):
		case <-ctx.Done():
			return nil
		}
		if l, err := net.Listen("tcp", addr); err == nil {
			return l
		}
	}
}

// Dial bridges the moment in which nobody has the address.
func Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	for deadline := time.Now().Add(takeoverWait); ; {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err == nil || time.Now().After(deadline) {
			return conn, err
		}
		select {
		case <-time.After(takeoverPoll / 2):
		case <-ctx.Done():
			return nil, err
		}
	}
}
