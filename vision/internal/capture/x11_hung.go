//go:build !windows && !darwin

package capture

import (
	"context"
	"image"
	"maps"
	"slices"
	"time"
)

// Without a compositor, a program that does not repaint keeps the pixels of
// whatever lay over it, for as long as it hangs.

// pingTime is how long a program may take to answer before it counts as hung.
const pingTime = 500 * time.Millisecond

// findHung pings the windows that offer it, as a window manager does, and
// leaves in j.hung those that do not answer.
func (x *xConn) findHung(ctx context.Context, j *journal, tops []*topLevel) error {
	var pings []byte
	for _, top := range tops {
		for _, w := range top.clients {
			if id := uint32(w.ID); w.pingable && !w.Hidden {
				const clientMessage, format, timestamp = 33, 32, 1 // the window manager sees the answer too, and xfwm4 complains of a 0
				pings = append(pings, request(opSendEvent, 0, id, 0,
					clientMessage|format<<8, id, x.atoms["WM_PROTOCOLS"], x.atoms["_NET_WM_PING"], timestamp, id, 0, 0)...)
				j.pinged[w.ID] = true
			}
		}
	}
	for deadline := time.Now().Add(pingTime); ; pings = nil {
		if err := x.send(pings); err != nil {
			return err
		}
		if len(j.pinged) == 0 || time.Now().After(deadline) {
			j.hung = maps.Clone(j.pinged)
			return nil
		}
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}

// stale returns what shows of the hung windows, as windows that could be anyone's.
func (j *journal) stale(before, after []*topLevel) (list []Window) {
	for i, top := range before {
		if !slices.ContainsFunc(top.clients, func(w *xWindow) bool { return j.hung[w.ID] }) {
			continue
		}
		parts := slices.Collect(maps.Keys(j.path(uint32(top.ID)).places))
		stillInFront := after[:max(0, slices.IndexFunc(after, top.is))]
		for _, front := range before[:i] {
			p := j.path(uint32(front.ID))
			if front.shown && !p.toggled && len(p.places) == 1 && front.clients[0].managed && slices.ContainsFunc(stillInFront, front.is) {
				parts = without(parts, front.rect)
			}
		}
		for _, r := range parts {
			list = append(list, Window{ID: 1<<32 | top.ID, Rect: r, Unknown: true}) // no real window has that ID
		}
	}
	return list
}

func (t *topLevel) is(other *topLevel) bool { return t.ID == other.ID }

// without returns the parts of list that lie outside hole.
func without(list []image.Rectangle, hole image.Rectangle) (parts []image.Rectangle) {
	for _, r := range list {
		h := hole.Intersect(r)
		if h.Empty() {
			parts = append(parts, r)
			continue
		}
		parts = append(parts,
			image.Rect(r.Min.X, r.Min.Y, r.Max.X, h.Min.Y), image.Rect(r.Min.X, h.Max.Y, r.Max.X, r.Max.Y),
			image.Rect(r.Min.X, h.Min.Y, h.Min.X, h.Max.Y), image.Rect(h.Max.X, h.Min.Y, r.Max.X, h.Max.Y))
	}
	return slices.DeleteFunc(parts, image.Rectangle.Empty)
}
