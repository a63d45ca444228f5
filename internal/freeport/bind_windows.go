package freeport

import "net"

// tryBind fails if any program would fail to listen on addr.
func tryBind(addr *net.TCPAddr) error {
	l, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return err
	}
	return l.Close()
}
