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

type paths map[uint32]*path

func (ps paths) of(id uint32) *path {
	if ps[id] == nil {
		ps[id] = &path{places: map[image.Rectangle]bool{}}
	}
	return ps[id]
}

func (ps paths) event(e []byte) {
	const created, unmapped, mapped, configured = 16, 18, 19, 22
	switch id := le.Uint32(e[8:]); e[0] { // what another client sent has the high bit set
	case created:
		ps.of(id).places[outline(e[12:])] = true
	case configured:
		ps.of(id).places[outline(e[16:])] = true
	case mapped, unmapped:
		p := ps.of(id)
		p.shown, p.toggled = true, true
	}
}

func (ps paths) listed(tops []*topLevel) {
	for _, t := range tops {
		if t.input {
			delete(ps, uint32(t.ID))
			continue
		}
		p := ps.of(uint32(t.ID))
		p.shown = p.shown || t.shown
		for _, w := range t.clients {
			p.places[w.Rect], p.clients = true, append(p.clients, w.Window)
		}
	}
}

// follow has the server report every move from before shoot until after it.
// Two listings alone would miss a window that left and came back, and grabbing
// the server would freeze the desktop without holding a compositor's pixels to the list.
func (x *xConn) follow(ctx context.Context, shoot func() error) (t Trail, err error) {
	const eventMask, substructureNotify = 1 << 11, 1 << 19
	ps := paths{}
	x.onEvent = ps.event
	if _, err := x.conn.Write(request(opChangeWindowAttributes, 0, x.root, eventMask, substructureNotify)); err != nil {
		return t, err
	}
	before, err := x.topLevels()
	if err != nil {
		return t, err
	}
	compositor, err := x.call(request(opGetSelectionOwner, 0, x.atoms[x.compositorAtom()]))
	if err != nil {
		return t, err
	}
	wait := animationTime
	if t.Exact = le.Uint32(compositor[8:]) == 0; t.Exact {
		wait = repaintTime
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
	ps.listed(slices.Concat(before, after))
	t.Now = windowsOf(after)
	for id, p := range ps {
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
	return t, nil
}
