//go:build !windows && !darwin

package capture

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
)

const cookieScheme = "MIT-MAGIC-COOKIE-1"

var displayName = regexp.MustCompile(`^(.*):(\d{1,5})(?:\.(\d{1,3}))?$`)

// dialX connects to the server that DISPLAY names.
func dialX(ctx context.Context) (*xConn, error) {
	name := os.Getenv("DISPLAY")
	if name == "" {
		return nil, errors.New("there is no display: DISPLAY is not set; run in a desktop session, or set DISPLAY (often :0) in the environment of this server")
	}
	x, err := dialDisplay(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("the X server at %s: %w", name, err)
	}
	return x, nil
}

// dialDisplay connects to a display such as ":0", "localhost:10.0" or "/path/socket:0".
func dialDisplay(ctx context.Context, name string) (*xConn, error) {
	m := displayName.FindStringSubmatch(name)
	if m == nil {
		return nil, errors.New("bad name: set DISPLAY to a value such as :0")
	}
	host, number := m[1], m[2]
	screen, _ := strconv.Atoi(m[3]) // absent means 0
	var (
		d    net.Dialer
		conn net.Conn
		err  error
	)
	switch {
	case host == "" || host == "unix":
		path := "/tmp/.X11-unix/X" + number
		// The abstract socket goes first, as in Xlib. A container's server may have taken over
		// the file, and its windows would then be blanked in place of this desktop's.
		if runtime.GOOS == "linux" {
			conn, _ = d.DialContext(ctx, "unix", "@"+path) // the file's error says more
		}
		if conn == nil {
			conn, err = d.DialContext(ctx, "unix", path)
		}
	case host[0] == '/':
		conn, err = d.DialContext(ctx, "unix", host+":"+number)
	default:
		n, _ := strconv.Atoi(number) // digits, by the pattern
		conn, err = d.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(6000+n)))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check that DISPLAY names a running X server", err)
	}
	x := &xConn{conn: conn, in: bufio.NewReader(conn), screen: screen}
	if err := x.during(ctx, func(x *xConn) error { return x.setUp(cookie(conn.RemoteAddr(), number), screen) }); err != nil {
		x.close()
		return nil, err
	}
	return x, nil
}

func (x *xConn) setUp(cookie []byte, screen int) (err error) {
	hello := []byte{'l', 0, 11, 0, 0, 0, 0, 0, 0, 0, 0, 0} // little-endian, version 11.0
	if cookie != nil {
		le.PutUint32(hello[6:], pair(len(cookieScheme), len(cookie)))
		hello = padded(append(padded(append(hello, cookieScheme...)), cookie...))
	}
	if _, err := x.conn.Write(hello); err != nil {
		return err
	}
	head := make([]byte, 8)
	if _, err := io.ReadFull(x.in, head); err != nil {
		return err
	}
	body := make([]byte, 4*int(le.Uint16(head[6:])))
	if _, err := io.ReadFull(x.in, body); err != nil {
		return err
	}
	if head[0] != 1 {
		return fmt.Errorf("access refused (%s); set XAUTHORITY to the desktop session's authority file", bytes.Trim(body, "\x00\n "))
	}
	if err := x.readSetup(body, screen); err != nil {
		return err
	}
	if x.xinerama, err = x.extension("XINERAMA"); err != nil {
		return err
	}
	if x.saver, err = x.extension("MIT-SCREEN-SAVER"); err != nil {
		return err
	}
	x.shm, err = x.extension("MIT-SHM")
	return err
}

// readSetup finds the screen's root window, and checks that its pixels are BGRX.
func (x *xConn) readSetup(b record, screen int) error {
	head := b.next(32)
	x.segment = le.Uint32(head[4:]) // the first ID that this client may use
	x.idMask = le.Uint32(head[8:])
	if screens := int(head[20]); screen >= screens {
		return fmt.Errorf("there is no screen %d: the server has %d; correct DISPLAY", screen, screens)
	}
	b.next((int(le.Uint16(head[16:])) + 3) &^ 3) // the vendor
	bitsAtDepth := map[byte]byte{}
	for range head[21] {
		format := b.next(8)
		bitsAtDepth[format[0]] = format[1]
	}
	var depth byte
	var redMask uint32
	for range screen + 1 {
		s := b.next(40)
		x.root, depth = le.Uint32(s), s[38]
		for range s[39] {
			for range le.Uint16(b.next(8)[2:]) {
				if visual := b.next(24); le.Uint32(visual) == le.Uint32(s[32:]) {
					redMask = le.Uint32(visual[8:])
				}
			}
		}
	}
	if bigEndian := head[22] != 0; bigEndian || bitsAtDepth[depth] != 32 || redMask != 0xff0000 {
		return fmt.Errorf("its pixel format (depth %d) is not supported; run the X server at depth 24", depth)
	}
	return nil
}

// cookie returns the secret that the authority file holds for a display, or nil.
func cookie(server net.Addr, number string) []byte {
	const familyLocal, familyWild = 256, 65535
	path := os.Getenv("XAUTHORITY")
	if path == "" {
		path = filepath.Join(os.Getenv("HOME"), ".Xauthority")
	}
	data, _ := os.ReadFile(path) // many servers need none
	b := record(data)
	hostname, _ := os.Hostname()
	tcp, _ := server.(*net.TCPAddr)
	local := tcp == nil || tcp.IP.IsLoopback()
	short := func() int { return int(binary.BigEndian.Uint16(b.next(2))) }
	for len(b) > 0 {
		family := short()
		address, display, scheme, secret := b.next(short()), string(b.next(short())), string(b.next(short())), b.next(short())
		here := family == familyWild ||
			family == familyLocal && local && string(address) == hostname ||
			family != familyLocal && tcp != nil && tcp.IP.Equal(address)
		if here && (display == "" || display == number) && scheme == cookieScheme {
			return secret
		}
	}
	return nil
}

// A record is read field by field. Past its end it yields zeros, which no
// check accepts.
type record []byte

func (r *record) next(n int) []byte {
	field := make([]byte, n)
	*r = (*r)[copy(field, *r):]
	return field
}
