//go:build !linux && !windows && !darwin

package capture

import "net"

// Without memfd, pixels travel over the connection.

func share(net.Conn, int, []byte) []byte { return nil }

func unshare([]byte) {}
