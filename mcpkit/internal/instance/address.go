package instance

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"
)

const (
	takeoverPoll = 100 * time.Millisecond
	takeoverWait = 3 * time.Second
	proofWait    = 10 * time.Second // the host may still be in Setup
)

// URL reaches a valid address from this machine.
func URL(addr string) string { return "http://" + local(addr) }

func local(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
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

// Check returns nil if the instance may relay to the host that has the address.
func (in *Instance) Check(ctx context.Context, addr string) error {
	conn, _, err := in.connect(ctx, addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Dial returns a connection that has passed the challenge. It bridges the moment
// in which nobody has the address.
func (in *Instance) Dial(ctx context.Context, addr string) (net.Conn, error) {
	for deadline := time.Now().Add(takeoverWait); ; {
		conn, answered, err := in.connect(ctx, addr)
		if answered || time.Now().After(deadline) {
			return conn, err
		}
		select {
		case <-time.After(takeoverPoll / 2):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (in *Instance) connect(ctx context.Context, addr string) (_ net.Conn, answered bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, proofWait)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", local(addr))
	if err != nil {
		return nil, false, fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if answered, err = in.challenge(conn); err == nil && keep() {
		return conn, true, nil
	}
	_ = conn.Close()
	return nil, answered, cmp.Or(err, ctx.Err())
}
