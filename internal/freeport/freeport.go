// Package freeport picks a loopback port for something that will listen on it later.
//
// Listening on port 0 and closing again does not do that: the system may give
// the same port to the next program that asks, or that dials out.
package freeport

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// By default no system hands out these ports: Linux begins at 32768, Windows and macOS at 49152.
const (
	first = 20000
	pairs = 5000
)

var loopback = net.IPv4(127, 0, 0, 1)

// Reserve returns an address that nothing listens on. Until release is called,
// no other call of Reserve returns it, in any process.
func Reserve() (addr *net.TCPAddr, release func(), err error) {
	start := rand.N(pairs) //nolint:gosec // it only spreads the callers
	for i := range pairs {
		addr = &net.TCPAddr{IP: loopback, Port: first + (start+i)%pairs*2}
		if release, err = claim(addr); err == nil {
			return addr, release, nil
		}
	}
	return nil, nil, fmt.Errorf("finding a free port: %w", err)
}

// claim holds the next port as the sign that addr is taken, which leaves addr itself free.
func claim(addr *net.TCPAddr) (release func(), _ error) {
	sign, err := net.ListenTCP("tcp", &net.TCPAddr{IP: addr.IP, Port: addr.Port + 1})
	if err != nil {
		return nil, err
	}
	release = func() { _ = sign.Close() }
	if err := tryBind(addr); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
