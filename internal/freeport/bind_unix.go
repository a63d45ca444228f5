//go:build unix

package freeport

import (
	"net"
	"os"
	"syscall"
)

// tryBind fails if any program would fail to listen on addr. Package net cannot
// tell, since it sets SO_REUSEADDR, which hides a connection that has just ended there.
func tryBind(addr *net.TCPAddr) error {
	syscall.ForkLock.RLock() // a child that is forked meanwhile would hold the port until its exec
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer syscall.Close(fd)
	return os.NewSyscallError("bind", syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte(addr.IP.To4()), Port: addr.Port}))
}
