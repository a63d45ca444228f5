//go:build !windows && !darwin

package capture

import (
	"cmp"
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A topLevel is a child of the root window: a window manager's frame around
// the windows of apps, or such a window itself. The tree is read, and not the
// manager's list, for that has no menus, and there may be no manager.
type topLevel struct {
	xWindow
	rect                 image.Rectangle
	shown, input, popped bool // viewable; input only; override-redirect
	clients              []*xWindow
}

// isFrame reports whether w, one of t's clients, is what holds the others.
func (t *topLevel) isFrame(w *xWindow) bool { return w == &t.xWindow && len(t.clients) > 1 }

type xWindow struct {
	Window
	children []uint32
	managed  bool
	pingable bool

	// What the window manager says of a window that may well be mapped.
	iconic, outOfSight, shaded bool
}

// undrawn reports whether w surely has no pixels, though it is mapped. A
// compositor may leave out a minimised window, as GNOME's does, and may let a
// background tab shine through. Without one it is the other way round.
func (w *xWindow) undrawn(composited bool) bool {
	return !w.shaded && (composited && w.iconic || !composited && w.outOfSight && !w.iconic)
}

// maxDepth is how deep in its frame a window manager may put a window.
const maxDepth = 4

func (x *xConn) compositorAtom() string { return "_NET_WM_CM_S" + strconv.Itoa(x.screen) }

func (x *xConn) internAtoms() error {
	if x.atoms != nil {
		return nil
	}
	x.atoms = map[string]uint32{}
	var b batch
	for name := range strings.FieldsSeq(`WM_CLASS WM_NAME WM_STATE WM_TRANSIENT_FOR UTF8_STRING _NET_WM_NAME _NET_WM_VISIBLE_NAME _NET_ACTIVE_WINDOW _NET_SUPPORTING_WM_CHECK
		WM_PROTOCOLS _NET_WM_PING _NET_WM_STATE _NET_WM_STATE_HIDDEN _NET_WM_STATE_SHADED
		_NET_FRAME_EXTENTS _NET_WM_WINDOW_TYPE _NET_WM_WINDOW_TYPE_DOCK _NET_WM_WINDOW_TYPE_DESKTOP ` + x.compositorAtom()) {
		b.add(named(opInternAtom, name), func(r []byte) { x.atoms[name] = le.Uint32(r[8:]) })
	}
	return x.run(&b)
}

// property adds to b the reading of a property, which f gets unless it is empty.
func (x *xConn) property(b *batch, id uint64, name string, f func(kind uint32, value record)) {
	const maxWords = 256
	b.add(request(opGetProperty, 0, uint32(id), x.atoms[name], 0, 0, maxWords), func(r []byte) {
		if n := min(int(r[1]/8)*int(le.Uint32(r[16:])), len(r)-32); n > 0 {
			f(le.Uint32(r[8:]), r[32:32+n])
		}
	})
}

func (r *record) word() uint32 { return le.Uint32(r.next(4)) }

// text decodes a property.
func (x *xConn) text(kind uint32, value []byte) string {
	if kind == x.atoms["UTF8_STRING"] || utf8.Valid(value) && !slices.Contains(value, '\x1b') { // some apps call UTF-8 by another name
		return string(value)
	}
	return compoundText(value)
}

var charset = regexp.MustCompile("^\x1b[ -/]+[0-~]")

// compoundText decodes Latin-1 in which escapes switch to other character sets.
// Of those it knows UTF-8; a run in any other becomes U+FFFD.
func compoundText(b []byte) string {
	var text []rune
	var inUTF8, lowForeign, highForeign bool
	for len(b) > 0 {
		r, n := rune(b[0]), 1
		switch escape := string(charset.Find(b)); {
		case escape != "":
			switch n = len(escape); {
			case escape[1] == '%':
				inUTF8 = escape[2] == 'G'
			case strings.Contains(escape, "("):
				lowForeign = escape[1] == '$'
			default:
				highForeign = escape != "\x1b-A"
			}
		case inUTF8:
			r, n = utf8.DecodeRune(b)
			text = append(text, r)
		case r < 0x80 && !lowForeign, r >= 0x80 && !highForeign:
			text = append(text, r)
		case len(text) == 0 || text[len(text)-1] != utf8.RuneError:
			text = append(text, utf8.RuneError)
		}
		b = b[n:]
	}
	return string(text)
}

func (x *xConn) newWindow(id uint32) xWindow {
	return xWindow{Window: Window{ID: uint64(id), Owner: uint64(id &^ x.idMask)}}
}

// identify adds to b the requests that tell whether w is an app's window.
func (x *xConn) identify(b *batch, w *xWindow) {
	x.property(b, w.ID, "WM_CLASS", func(kind uint32, v record) {
		instance, class, _ := strings.Cut(strings.TrimRight(x.text(kind, v), "\x00"), "\x00")
		w.App, w.Alias = cmp.Or(class, instance), instance
	})
	x.property(b, w.ID, "WM_STATE", func(_ uint32, v record) {
		const withdrawn, iconic = 0, 3
		state := v.word()
		w.managed, w.iconic = state != withdrawn, state == iconic
	})
}

func queryTree(b *batch, w *xWindow) {
	b.add(request(opQueryTree, 0, uint32(w.ID)), func(r []byte) {
		for id := range slices.Chunk(r[32:], 4) {
			w.children = append(w.children, le.Uint32(id))
		}
	})
}

// outline reads x, y, width, height and the width of a border.
func outline(b []byte) image.Rectangle {
	r, border := rectangle(b), 2*int(le.Uint16(b[8:]))
	r.Max = r.Max.Add(image.Pt(border, border))
	return r
}

// topLevels returns the root window's children, the frontmost first.
func (x *xConn) topLevels() ([]*topLevel, error) {
	if err := x.internAtoms(); err != nil {
		return nil, err
	}
	var b batch
	var active, manager uint32
	root := x.newWindow(x.root)
	queryTree(&b, &root)
	b.add(request(opGetInputFocus, 0), func(r []byte) { active = le.Uint32(r[8:]) })
	x.property(&b, root.ID, "_NET_ACTIVE_WINDOW", func(_ uint32, v record) { active = v.word() })
	x.property(&b, root.ID, "_NET_SUPPORTING_WM_CHECK", func(_ uint32, v record) { manager = v.word() &^ x.idMask })
	if err := x.run(&b); err != nil {
		return nil, err
	}

	b = batch{}
	var tops []*topLevel
	for _, id := range slices.Backward(root.children) {
		t := &topLevel{xWindow: x.newWindow(id)}
		tops = append(tops, t)
		b.add(request(opGetWindowAttributes, 0, id), func(r []byte) {
			const inputOnly, viewable = 2, 2
			t.input, t.shown, t.popped = le.Uint16(r[12:]) == inputOnly, r[26] == viewable, r[27] != 0
		})
		b.add(request(opGetGeometry, 0, id), func(r []byte) { t.rect = outline(r[12:]) })
		x.identify(&b, &t.xWindow)
	}
	if err := x.run(&b); err != nil {
		return nil, err
	}
	if err := x.findClients(tops); err != nil {
		return nil, err
	}

	b = batch{}
	for _, t := range tops {
		framed := t.clients != nil
		if !framed || t.App != "" { // what looks like a frame may be an app that embeds another
			t.clients = append(t.clients, &t.xWindow)
		}
		for _, w := range t.clients {
			w.Rect, w.Hidden, w.Active = t.rect, !t.shown || t.input, w.ID == uint64(active)
			w.Popup = !w.managed && (t.popped || w.Hidden || t.isFrame(w))
			w.Mirror = !framed && t.popped && w.Owner == uint64(manager) // its bar, tabs or switcher
			if w.managed || !w.Hidden {
				x.describe(&b, w, w == &t.xWindow)
			}
		}
	}
	if err := x.run(&b); err != nil {
		return nil, err
	}
	relate(tops)
	return tops, nil
}

// relate sets what follows from several properties, or from other windows.
func relate(tops []*topLevel) {
	bars := map[uint64]bool{}
	for _, t := range tops {
		for _, w := range t.clients {
			w.Hidden = w.Hidden || (w.iconic || w.outOfSight) && !w.shaded
			bars[w.Owner] = bars[w.Owner] || w.Mirror
			if first := t.clients[0]; t.isFrame(w) { // it may repeat the title of what it holds
				w.Title, w.Parent, w.Hidden = "", first.ID, w.Hidden || first.managed && first.Hidden
			}
		}
	}
	for _, t := range tops {
		for _, w := range t.clients {
			w.Mirror = w.Mirror || t.popped && bars[w.Owner] // a taskbar's tooltips and previews
		}
	}
}

// findClients looks into each of tops, a level at a time, until it finds an app's window.
func (x *xConn) findClients(tops []*topLevel) error {
	level := map[*topLevel][]*xWindow{}
	for _, t := range tops {
		if !t.managed && !t.input {
			level[t] = []*xWindow{&t.xWindow}
		}
	}
	for depth := 0; depth < maxDepth && len(level) > 0; depth++ {
		var trees, names batch
		for _, windows := range level {
			for _, w := range windows {
				queryTree(&trees, w)
			}
		}
		if err := x.run(&trees); err != nil {
			return err
		}
		next := map[*topLevel][]*xWindow{}
		for t, windows := range level {
			for _, w := range windows {
				for _, id := range slices.Backward(w.children) {
					child := new(x.newWindow(id))
					next[t] = append(next[t], child)
					if child.Owner != t.Owner { // the rest are the frame's buttons, or the app's own parts
						x.identify(&names, child)
					}
				}
			}
		}
		if err := x.run(&names); err != nil {
			return err
		}
		for t, windows := range next {
			for _, w := range windows {
				if w.managed || w.App != "" {
					t.clients = append(t.clients, w)
					delete(next, t)
				}
			}
		}
		level = next
	}
	return nil
}

// describe adds to b the reading of the rest of w.
func (x *xConn) describe(b *batch, w *xWindow, unframed bool) {
	for _, name := range []string{"WM_NAME", "_NET_WM_VISIBLE_NAME", "_NET_WM_NAME"} { // the last one wins; the second is the manager's, in UTF-8
		x.property(b, w.ID, name, func(kind uint32, v record) { w.Title = x.text(kind, v) })
	}
	x.property(b, w.ID, "WM_TRANSIENT_FOR", func(_ uint32, v record) { w.Parent = uint64(v.word()) })
	x.property(b, w.ID, "_NET_WM_WINDOW_TYPE", func(_ uint32, v record) {
		kind := v.word()
		w.Mirror = w.Mirror || kind == x.atoms["_NET_WM_WINDOW_TYPE_DOCK"]
		w.Popup = w.Popup || w.Mirror || kind == x.atoms["_NET_WM_WINDOW_TYPE_DESKTOP"]
	})
	x.property(b, w.ID, "_NET_WM_STATE", func(_ uint32, v record) {
		for len(v) > 0 && w.managed {
			state := v.word()
			w.outOfSight = w.outOfSight || state == x.atoms["_NET_WM_STATE_HIDDEN"]
			w.shaded = w.shaded || state == x.atoms["_NET_WM_STATE_SHADED"]
		}
	})
	x.property(b, w.ID, "WM_PROTOCOLS", func(_ uint32, v record) {
		for len(v) > 0 && !w.pingable {
			w.pingable = v.word() == x.atoms["_NET_WM_PING"]
		}
	})
	if unframed { // some compositors draw a title bar that is no window
		x.property(b, w.ID, "_NET_FRAME_EXTENTS", func(_ uint32, v record) {
			extent := func() int { return int(uint16(v.word())) }
			left, right, top, bottom := extent(), extent(), extent(), extent()
			w.Rect = image.Rectangle{w.Rect.Min.Sub(image.Pt(left, top)), w.Rect.Max.Add(image.Pt(right, bottom))}
		})
	}
}

// windowsOf returns the windows in tops. One with no name of its own, as menus
// often are, takes that of another which the same connection made.
func windowsOf(tops []*topLevel) []Window {
	var list []Window
	apps := map[uint64]string{}
	for _, t := range tops {
		for _, w := range t.clients {
			list = append(list, w.Window)
			if w.App != "" && (!w.Popup || apps[w.Owner] == "") {
				apps[w.Owner] = w.App
			}
		}
	}
	for i, w := range list {
		list[i].App = cmp.Or(w.App, apps[w.Owner])
	}
	return list
}
