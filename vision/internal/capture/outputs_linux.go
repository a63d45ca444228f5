package capture

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A wlConn speaks as much of the Wayland protocol as it takes to list the monitors.
type wlConn struct {
	conn     net.Conn
	in       *bufio.Reader
	out      []byte
	handlers []func(opcode uint16, args wlArgs) // by object ID
}

const wlDisplay = 1

var native = binary.NativeEndian

type wlArgs struct{ record }

func (a *wlArgs) int() int { return int(int32(native.Uint32(a.next(4)))) }

func (a *wlArgs) point() image.Point { return image.Pt(a.int(), a.int()) }

func (a *wlArgs) string() string {
	n := min(max(a.int(), 0), len(a.record))
	return strings.TrimRight(string(a.next((n + 3) &^ 3)[:n]), "\x00")
}

// object returns a new ID, whose events go to handle.
func (c *wlConn) object(handle func(opcode uint16, args wlArgs)) int {
	c.handlers = append(c.handlers, handle)
	return len(c.handlers) - 1
}

// send queues a request, whose arguments are ints and strings.
func (c *wlConn) send(object, opcode int, args ...any) {
	var body []byte
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			body = native.AppendUint32(body, uint32(arg))
		case string:
			body = padded(append(native.AppendUint32(body, uint32(len(arg)+1)), arg+"\x00"...))
		}
	}
	c.out = native.AppendUint32(c.out, uint32(object))
	c.out = append(native.AppendUint32(c.out, pair(opcode, 8+len(body))), body...)
}

// roundTrip sends the queue, and handles the events that it causes.
func (c *wlConn) roundTrip() error {
	done := c.object(nil)
	c.send(wlDisplay, 0, done) // sync
	_, err := c.conn.Write(c.out)
	c.out = nil
	for head := make([]byte, 8); err == nil; {
		if _, err = io.ReadFull(c.in, head); err != nil {
			break
		}
		id, word := int(native.Uint32(head)), native.Uint32(head[4:])
		body := make([]byte, max(int(word>>16)-8, 0))
		if _, err = io.ReadFull(c.in, body); err != nil || id == done {
			break
		}
		if id >= 0 && id < len(c.handlers) && c.handlers[id] != nil {
			c.handlers[id](uint16(word), wlArgs{body})
		}
	}
	return err // after a protocol error, the compositor hangs up
}

var errNoCompositor = errors.New("the compositor cannot be reached: set WAYLAND_DISPLAY and XDG_RUNTIME_DIR")

// readMonitors asks the compositor for its monitors, the oldest first.
func readMonitors(ctx context.Context) ([]monitor, error) {
	path := cmp.Or(os.Getenv("WAYLAND_DISPLAY"), "wayland-0")
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/nonexistent"), path)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errNoCompositor)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	c := &wlConn{conn: conn, in: bufio.NewReader(conn), handlers: make([]func(uint16, wlArgs), wlDisplay+1)}
	list, err := c.monitors()
	return list, cmp.Or(ctx.Err(), err)
}

func (c *wlConn) monitors() ([]monitor, error) {
	const outputs, layouts = "wl_output", "zxdg_output_manager_v1"
	type global struct{ name, version int }
	globals := map[string][]global{}
	registry := c.object(func(opcode uint16, a wlArgs) {
		if name, kind := a.int(), a.string(); opcode == 0 {
			globals[kind] = append(globals[kind], global{name, a.int()})
		}
	})
	c.send(wlDisplay, 1, registry) // get_registry
	if err := c.roundTrip(); err != nil {
		return nil, err
	}
	if globals[layouts] == nil {
		return nil, errNoCompositor
	}
	manager := c.object(nil)
	c.send(registry, 0, globals[layouts][0].name, layouts, min(globals[layouts][0].version, 2), manager) // bind
	slices.SortFunc(globals[outputs], func(a, b global) int { return a.name - b.name })
	list := make([]monitor, len(globals[outputs]))
	for i, g := range globals[outputs] {
		list[i].name = "output " + strconv.Itoa(g.name) // unless it has a better one
		output := c.object(list[i].outputEvent)
		c.send(registry, 0, g.name, outputs, 1, output)
		c.send(manager, 1, c.object(list[i].layoutEvent), output) // get_xdg_output
	}
	if err := c.roundTrip(); err != nil {
		return nil, err
	}
	list = slices.DeleteFunc(list, func(m monitor) bool { return m.logical.Empty() || m.mode.X <= 0 || m.mode.Y <= 0 })
	if len(list) == 0 {
		return nil, errors.New("there is no display: switch a monitor on")
	}
	arrange(list)
	return list, nil
}

func (m *monitor) outputEvent(opcode uint16, a wlArgs) {
	const geometry, mode, current = 0, 1, 1
	switch {
	case opcode == geometry:
		a.next(5 * 4) // place, size in millimetres, subpixel order
		_, _, m.transform = a.string(), a.string(), a.int()
	case opcode == mode && a.int()&current != 0:
		m.mode = a.point()
	}
}

func (m *monitor) layoutEvent(opcode uint16, a wlArgs) {
	const position, size, name = 0, 1, 3
	switch opcode {
	case position:
		m.logical = m.logical.Add(a.point().Sub(m.logical.Min))
	case size:
		m.logical.Max = m.logical.Min.Add(a.point())
	case name:
		m.name = a.string()
	}
}
