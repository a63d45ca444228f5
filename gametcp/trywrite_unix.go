//go:build unix

package gametcp

import (
	"net"
	"syscall"
)

// tryWrite writes as much of b as the socket takes without waiting, and returns
// how much that was. No other write may be in progress.
func tryWrite(conn net.Conn, b []byte) (n int) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return 0
	}
	// After any error, the ordinary write that follows reports it.
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			n, _ = syscall.Write(int(fd), b)
			return true
		})
	}
	return max(n, 0)
}
