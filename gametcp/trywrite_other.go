//go:build !unix

package gametcp

import "net"

// tryWrite writes nothing where sockets have no write that never waits.
func tryWrite(net.Conn, []byte) int { return 0 }
