//go:build !windows && !darwin

package capture

import (
	"context"
	"image"
	"slices"
)

// A path is what became of a child of the root window.
type path struct {
	places  map[image.Rectangle]bool
	shown   bool // at some moment
	toggled bool // it was mapped or unmapped
	clients []Window
}

// A journal is what the server has reported while a picture was taken.
type journal struct {
	composited bool
	atoms      map[string]uint32
	paths      map[uint32]*path
	restated   map[uint64]bool // an app's window, whose state changed in any way
	iconified  map[uint64]bool // and in that it was minimised or restored
	pinged     map[uint64]bool // and has yet to answer
	hung       map[uint64]bool // it did not in time
}

func (j *journal) path(id uint32) *path {
	if j.paths[id] == nil {
		j.paths[id] = &path{places: map[image.Rectangle]bool{}}
	}
	return j.paths[id]
}

func (j *journal) event(e []byte) {
	const created, unmapped, mapped, configured, property, message = 16, 18, 19, 22, 28, 33
	const fromClient = 0x80 // and not from the server
	switch id := le.Uint32(e[8:]); e[0] {
	case message | fromClient:
		if le.Uint32(e[12:]) == j.atoms["_NET_WM_PING"] {
			delete(j.pinged, uint64(le.Uint32(e[20:])))
		}
	case created:
		j.path(id).places[outline(e[12:])] = true
	case configured:
		j.path(id).places[outline(e[16:])] = true
	case mapped, unmapped:
		p := j.path(id)
		p.shown, p.toggled = true, true
	case property:
		switch window := uint64(le.Uint32(e[4:])); id {
		case j.atoms["WM_STATE"]:
			j.restated[window], j.iconified[window] = true, true
		case j.atoms["_NET_WM_STATE"]:
			j.restated[window] = true
		}
	}
}

// trail joins the reports with the listings from before and after them.
func (j *journal) trail(before, after []*topLevel) Trail {
	t := Trail{Now: windowsOf(after), Exact: !j.composited}
	listings := map[[2]uint64]int{} // in which a frame held a managed window; one that closes or opens is animated in its place
	for _, top := range slices.Concat(before, after) {
		if top.input {
			delete(j.paths, uint32(top.ID))
			continue
		}
		p := j.path(uint32(top.ID))
		for _, w := range top.clients {
			p.places[w.Rect], p.clients = true, append(p.clients, w.Window)
			if top.shown && !top.isFrame(w) {
				p.shown = p.shown || !w.undrawn(j.composited) || j.restated[w.ID] || len(p.places) > 1
			}
			held := [2]uint64{top.ID, w.ID}
			if w.managed {
				listings[held]++
			}
			if listings[held] == 2 && j.composited && (p.toggled || j.iconified[w.ID]) {
				t.Flown = append(t.Flown, w.ID)
			}
		}
	}
	for id, p := range j.paths {
		// It came or went between the listings, so it may have been anyone's frame.
		if p.toggled && !slices.ContainsFunc(p.clients, func(w Window) bool { return w.App != "" }) {
			p.clients = append(p.clients, Window{ID: uint64(id), Unknown: true})
		}
		for _, w := range p.clients {
			for place := range p.places {
				w.Rect, w.Hidden = place, !p.shown
				t.Past = append(t.Past, w)
			}
		}
	}
	t.Past = append(t.Past, j.stale(before, after)...)
	return t
}

// subscribe asks for the given events of windows.
func (x *xConn) subscribe(events uint32, windows ...uint32) error {
	const eventMask = 1 << 11
	var requests []byte
	for _, id := range windows {
		requests = append(requests, request(opChangeWindowAttributes, 0, id, eventMask, events)...)
	}
	return x.send(requests)
}

// follow has the server report every move from before shoot until after it.
// Two listings alone would miss a window that left and came back, and grabbing
// the server would freeze the desktop without holding a compositor's pixels to the list.
func (x *xConn) follow(ctx context.Context, shoot func() error) (t Trail, err error) {
	const structureNotify, substructureNotify, propertyChange = 1 << 17, 1 << 19, 1 << 22
	if err := x.internAtoms(); err != nil {
		return t, err
	}
	j := &journal{atoms: x.atoms, paths: map[uint32]*path{}, restated: map[uint64]bool{}, iconified: map[uint64]bool{}, pinged: map[uint64]bool{}}
	x.onEvent = j.event
	if err := x.subscribe(structureNotify|substructureNotify, x.root); err != nil { // Qt answers a ping to the first
		return t, err
	}
	before, err := x.topLevels()
	if err != nil {
		return t, err
	}
	var managed []uint32
	for _, top := range before {
		for _, w := range top.clients {
			if w.managed {
				managed = append(managed, uint32(w.ID))
			}
		}
	}
	if err := x.subscribe(propertyChange, managed...); err != nil {
		return t, err
	}
	compositor, err := x.call(request(opGetSelectionOwner, 0, x.atoms[x.compositorAtom()]))
	if err != nil {
		return t, err
	}
	wait := repaintTime
	if j.composited = le.Uint32(compositor[8:]) != 0; j.composited {
		wait = animationTime
	} else if err := x.findHung(ctx, j, before); err != nil {
		return t, err
	}
	if err := sleep(ctx, wait); err != nil {
		return t, err
	}
	if err := shoot(); err != nil {
		return t, err
	}
	after, err := x.topLevels() // the events come before its replies
	if err != nil {
		return t, err
	}
	return j.trail(before, after), nil
}
