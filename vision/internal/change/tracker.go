package change

import (
	"image"
	"math/bits"
	"slices"
	"time"
)

const (
	clockPeriod  = 65 * time.Second // a clock changes within this
	tickPeriod   = 2 * time.Second  // and one that shows seconds, within this
	blinkPeriod  = 5 * time.Minute  // checks may catch a blinker in one state for so long
	blinkReturns = 2                // so many returns to its last colour make a cell blink
	overlayHold  = 10 * time.Second // what stays so long on a video is not part of it

	// The most frames between looks at an area that never rests.
	maxVideoWait  = 10
	maxScrollWait = 2
)

// A Verdict is a Tracker's opinion of a frame.
type Verdict int

// The verdicts.
const (
	Unchanged Verdict = iota
	Minor             // small changes only, and none has stayed
	Animated          // large changes only where something is always moving
	Changed           // worth a look
	First             // worth a look: there is nothing to compare it with
)

// A Tracker compares each frame with the last accepted one, and learns from
// the frames between where things usually change. The zero value is ready.
type Tracker struct {
	base, last *Grid
	start      time.Time
	lastAt     time.Duration // since start
	history    []cellHistory

	dense   int  // frames running whose motion filled its area, as a video's does
	waited  int  // Animated verdicts since the last accepted frame
	wait    int  // how many to give before the next look
	overdue bool // the last verdict was Changed only because the wait was over
}

type cellHistory struct {
	movedAt time.Duration
	prior   rgb   // its colour before that
	still   uint8 // frames since then
	returns uint8 // moves in a row that went back to prior
	moved   bool
	calm    bool  // it was seen still for a clockPeriod before it moved
	again   bool  // it had moved within that time
	caret   bool  // it last moved as part of a caret
	motion  uint8 // one bit a frame: it lay in an area of significant motion
}

// Observe takes the next frame. The regions are those behind a Changed verdict.
func (t *Tracker) Observe(g *Grid, now time.Time) (Verdict, []image.Rectangle) {
	t.overdue = false
	if t.last == nil || t.last.bounds != g.bounds || t.last.side != g.side {
		*t = Tracker{base: t.base, last: g, start: now, history: make([]cellHistory, len(g.cells))}
	}
	t.record(g, now.Sub(t.start))
	if t.base == nil {
		return First, nil
	}
	if t.base.bounds != g.bounds || t.base.side != g.side {
		return Changed, []image.Rectangle{g.bounds}
	}

	d := newDiff(t.base, g)
	all := d.regions()
	if len(all) == 0 {
		return Unchanged, nil
	}
	animated := false
	for i, h := range t.history {
		inMotion := h.motion&1 != 0 && bits.OnesCount8(h.motion) >= 3
		if d.changed[i] != 0 && inMotion && (h.still < 2 || t.lastAt-h.movedAt < overlayHold) {
			d.changed[i], animated = 0, true
		}
	}
	rest := all
	if animated {
		rest = d.regions()
	}
	news := filter(rest, func(r region) bool {
		return r.significant && !r.isGlyphs() && !t.isTicking(r) || !t.isBlinking(r) && t.hasStayed(r)
	})
	switch {
	case len(news) > 0:
		return Changed, g.pixels(boxes(news))
	case !animated:
		return Minor, nil
	}
	limit := maxScrollWait
	if t.dense >= 2 {
		limit = maxVideoWait
	}
	if t.waited++; t.waited < min(max(t.wait, 2), limit) {
		return Animated, nil
	}
	t.overdue = true
	return Changed, g.pixels(boxes(all))
}

// Accept makes the last observed frame the one to compare with.
func (t *Tracker) Accept() {
	if t.overdue {
		t.wait = min(2*max(t.wait, 2), maxVideoWait)
	}
	t.base, t.waited = t.last, 0
}

// AcceptWithin is Accept for some areas of the frame. What has changed
// elsewhere stays a change.
func (t *Tracker) AcceptWithin(areas []image.Rectangle) {
	old := t.base
	t.Accept()
	if old == nil || old.bounds != t.last.bounds || old.side != t.last.side {
		return
	}
	g := *old
	g.cells = slices.Clone(g.cells)
	for _, a := range areas {
		a = a.Sub(g.bounds.Min)
		g.each(image.Rectangle{a.Min.Div(g.side), a.Max.Add(image.Pt(g.side-1, g.side-1)).Div(g.side)}, func(i int) { g.cells[i] = t.last.cells[i] })
	}
	t.base = &g
}

// Forget drops the accepted frame, so that the next verdict is First.
func (t *Tracker) Forget() { t.base = nil }

// record notes what moved since the last frame.
func (t *Tracker) record(g *Grid, now time.Duration) {
	d := newDiff(t.last, g)
	regions := d.regions()
	moving := boxes(filter(regions, func(r region) bool { return r.significant && !r.isGlyphs() }))
	for i := range t.history {
		h := &t.history[i]
		if h.motion <<= 1; len(moving) == 0 {
			h.motion = 0
		}
		if d.changed[i] == 0 {
			h.still = min(h.still, 254) + 1
			continue
		}
		quiet := t.lastAt - h.movedAt // only what was seen counts
		h.returns = min(h.returns+1, blinkReturns)
		if !h.moved || quiet >= blinkPeriod || g.cells[i].differs(h.prior) {
			h.returns = 0
		}
		h.calm, h.again = quiet >= clockPeriod, h.moved && quiet < clockPeriod
		h.movedAt, h.prior, h.still, h.moved, h.caret = now, t.last.cells[i], 0, true, false
	}
	for _, r := range filter(regions, d.isCaret) {
		g.each(r.box, func(i int) { t.history[i].caret = true })
	}
	covered, changed := 0, 0
	for _, box := range moving {
		covered += area(box)
		g.each(box.Inset(-wordGap), func(i int) {
			t.history[i].motion |= 1
			changed += int(d.changed[i])
		})
	}
	if t.dense++; 2*changed <= covered {
		t.dense = 0
	}
	if len(moving) == 0 {
		t.wait = 0
	}
	t.last, t.lastAt = g, now
}
