//go:build !windows && !darwin

package capture

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"net"
	"slices"
	"time"
)

// An xConn speaks the few requests of the X protocol that this package needs.
// The xgb package has them too, but it cannot be interrupted while it connects,
// logs to stderr through a global, and cannot pass a file descriptor, which is
// the one way to share memory that is private and cannot be left behind.
type xConn struct {
	conn                 net.Conn
	in                   *bufio.Reader
	screen               int
	root, segment        uint32 // resource IDs
	idMask               uint32 // the bits of an ID that its client chooses
	xinerama, shm, saver byte   // the extensions' opcodes, or 0
	shared               []byte // the memory behind segment
	atoms                map[string]uint32
	onEvent              func([]byte) // or nil
}

// Opcodes of the core protocol, of XINERAMA, MIT-SHM and MIT-SCREEN-SAVER.
const (
	opChangeWindowAttributes = 2
	opGetWindowAttributes    = 3
	opGetGeometry            = 14
	opQueryTree              = 15
	opInternAtom             = 16
	opGetProperty            = 20
	opGetSelectionOwner      = 23
	opSendEvent              = 25
	opGetInputFocus          = 43
	opGetImage               = 73
	opQueryExtension         = 98
	opQueryScreens           = 5
	opShmDetach              = 2
	opShmGetImage            = 4
	opShmAttachFd            = 6
	opSaverQueryInfo         = 1

	zPixmap   = 2
	allPlanes = 0xffffffff
)

var le = binary.LittleEndian

const badWindow, badDrawable = 3, 9

// An xError is the server's refusal of a request.
type xError struct{ code, opcode byte }

func (e xError) Error() string {
	return fmt.Sprintf("the server refused request %d with error %d", e.opcode, e.code)
}

// during runs f, and interrupts it when ctx ends.
func (x *xConn) during(ctx context.Context, f func(*xConn) error) error {
	stop := context.AfterFunc(ctx, func() { x.conn.Close() })
	err := f(x)
	if !stop() {
		return ctx.Err()
	}
	return err
}

func (x *xConn) close() {
	x.conn.Close()
	unshare(x.shared)
	x.shared = nil
}

func request(opcode, detail byte, words ...uint32) []byte {
	b := le.AppendUint16([]byte{opcode, detail}, uint16(1+len(words)))
	for _, w := range words {
		b = le.AppendUint32(b, w)
	}
	return b
}

func pair(a, b int) uint32 { return uint32(uint16(a)) | uint32(uint16(b))<<16 }

func padded(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }

// call sends a request and returns its reply. An error may belong to an
// earlier request that has no reply; the reply is then still to be read.
func (x *xConn) call(req []byte) ([]byte, error) {
	if _, err := x.conn.Write(req); err != nil {
		return nil, err
	}
	return x.reply()
}

func (x *xConn) reply() ([]byte, error) {
	for b := make([]byte, 32); ; {
		if _, err := io.ReadFull(x.in, b); err != nil {
			return nil, err
		}
		switch b[0] {
		case 0:
			return nil, xError{b[1], b[10]}
		case 1:
			b = append(b, make([]byte, 4*int(le.Uint32(b[4:])))...)
			_, err := io.ReadFull(x.in, b[32:])
			return b, err
		}
		if x.onEvent != nil {
			x.onEvent(b)
		}
	}
}

// send sends requests that have no reply, and handles the events so far. One
// about a window that has gone meanwhile is passed over.
func (x *xConn) send(requests []byte) error {
	_, err := x.call(append(requests, request(opGetInputFocus, 0)...))
	for e, _ := errors.AsType[xError](err); e.code == badWindow; e, _ = errors.AsType[xError](err) {
		_, err = x.reply()
	}
	return err
}

// A batch is requests that make one round trip, and what to do with each reply.
type batch struct {
	requests []byte
	handlers []func(reply []byte)
}

func (b *batch) add(req []byte, handle func(reply []byte)) {
	b.requests, b.handlers = append(b.requests, req...), append(b.handlers, handle)
}

// run sends b. A request about a window that has gone meanwhile is passed over.
func (x *xConn) run(b *batch) error {
	if _, err := x.conn.Write(b.requests); err != nil {
		return err
	}
	for _, handle := range b.handlers {
		reply, err := x.reply()
		if err == nil {
			handle(reply)
		} else if e, _ := errors.AsType[xError](err); e.code != badWindow && e.code != badDrawable {
			return err
		}
	}
	return nil
}

// named returns a request whose argument is a name.
func named(opcode byte, name string) []byte {
	req := padded(append(request(opcode, 0, uint32(len(name))), name...))
	le.PutUint16(req[2:], uint16(len(req)/4))
	return req
}

// rectangle reads x, y, width and height.
func rectangle(b []byte) image.Rectangle {
	at := image.Pt(int(int16(le.Uint16(b))), int(int16(le.Uint16(b[2:]))))
	return image.Rect(0, 0, int(le.Uint16(b[4:])), int(le.Uint16(b[6:]))).Add(at)
}

// idle returns the time since the last input, or -1 if the server does not tell.
func (x *xConn) idle() (time.Duration, error) {
	if x.saver == 0 {
		return -1, nil
	}
	b, err := x.call(request(x.saver, opSaverQueryInfo, x.root))
	if err != nil {
		return 0, err
	}
	return time.Duration(le.Uint32(b[16:])) * time.Millisecond, nil
}

// extension returns an extension's opcode, or 0 if the server lacks it.
func (x *xConn) extension(name string) (byte, error) {
	b, err := x.call(named(opQueryExtension, name))
	if err != nil || b[8] == 0 {
		return 0, err
	}
	return b[9], nil
}

func (x *xConn) displays() ([]image.Rectangle, error) {
	b, err := x.call(request(opGetGeometry, 0, x.root))
	if err != nil {
		return nil, err
	}
	root := image.Rect(0, 0, int(le.Uint16(b[16:])), int(le.Uint16(b[18:])))
	var list []image.Rectangle
	if x.xinerama != 0 {
		if b, err = x.call(request(x.xinerama, opQueryScreens)); err != nil {
			return nil, err
		}
		for s := range slices.Chunk(b[32:len(b)&^7], 8) {
			if r := rectangle(s).Intersect(root); !r.Empty() {
				list = append(list, r)
			}
		}
	}
	if list == nil {
		list = append(list, root)
	}
	return list, nil
}

func (x *xConn) image(r image.Rectangle) (*image.RGBA, error) {
	n := 4 * r.Dx() * r.Dy()
	if x.shm != 0 && len(x.shared) < n {
		if err := x.attach(n); err != nil {
			return nil, err
		}
	}
	at, size := pair(r.Min.X, r.Min.Y), pair(r.Dx(), r.Dy())
	if x.shm != 0 {
		if _, err := x.call(request(x.shm, opShmGetImage, x.root, at, size, allPlanes, zPixmap, x.segment, 0)); err != nil {
			return nil, err
		}
		return fromBGRX(make([]byte, n), x.shared, r), nil
	}
	b, err := x.call(request(opGetImage, zPixmap, x.root, at, size, allPlanes))
	if err != nil {
		return nil, err
	}
	if len(b) < 32+n {
		return nil, errors.New("the server sent a short image")
	}
	return fromBGRX(b[32:32+n], b[32:], r), nil
}

// attach shares n bytes with the server, or turns sharing off if it cannot.
func (x *xConn) attach(n int) error {
	if x.shared != nil {
		unshare(x.shared)
		x.shared = nil
		if _, err := x.conn.Write(request(x.shm, opShmDetach, x.segment)); err != nil {
			return err
		}
	}
	if x.shared = share(x.conn, n, request(x.shm, opShmAttachFd, x.segment, 0)); x.shared == nil {
		x.shm = 0
		return nil
	}
	_, err := x.call(request(opGetGeometry, 0, x.root)) // attaching has no reply of its own
	if refusal, ok := errors.AsType[xError](err); ok && refusal.opcode == x.shm {
		x.shm = 0
		_, err = x.reply()
	}
	return err
}

// fromBGRX converts src into dst, which may be the same memory.
func fromBGRX(dst, src []byte, r image.Rectangle) *image.RGBA {
	const low, green, alpha = 0x000000ff000000ff, 0x0000ff000000ff00, 0xff000000ff000000
	i := 0
	for ; i+8 <= len(dst); i += 8 {
		v := le.Uint64(src[i : i+8])
		le.PutUint64(dst[i:i+8], v>>16&low|v&green|v&low<<16|alpha)
	}
	if i < len(dst) {
		dst[i], dst[i+1], dst[i+2], dst[i+3] = src[i+2], src[i+1], src[i], 0xff
	}
	return &image.RGBA{Pix: dst, Stride: 4 * r.Dx(), Rect: r}
}
