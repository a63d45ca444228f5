package capture

import (
	"net"

	"golang.org/x/sys/unix"
)

// share maps n bytes of anonymous memory and sends its descriptor with req.
// It returns nil if that is not possible, as over TCP.
func share(conn net.Conn, n int, req []byte) []byte {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return nil
	}
	fd, err := unix.MemfdCreate("screen", unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	if unix.Ftruncate(fd, int64(n)) != nil {
		return nil
	}
	mem, err := unix.Mmap(fd, 0, n, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	if _, _, err := socket.WriteMsgUnix(req, unix.UnixRights(fd), nil); err != nil {
		unshare(mem)
		return nil
	}
	return mem
}

func unshare(mem []byte) {
	if mem != nil {
		_ = unix.Munmap(mem) // fails only for memory that is not mapped
	}
}
