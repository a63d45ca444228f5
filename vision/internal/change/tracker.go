package change

import (
	"image"
	"math/bits"
	"time"
)

const (
	clockPeriod  = 65 * time.Second // a clock changes within this
	habitPeriod  = 5 * time.Minute  // how long a place's changes are remembered
	habitChanges = 3                // so many make it a place that usually changes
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
	still   uint8 // frames since then
	changes uint8 // in a row, each within habitPeriod of the one before
	calm    bool  // it was seen still for a clockPeriod before it moved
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
		if d.changed[i] && inMotion && (h.still < 2 || t.lastAt-h.movedAt < overlayHold) {
			d.changed[i], animated = false, true
		}
	}
	rest := all
	if animated {
		rest = d.regions()
	}
	news := filter(rest, func(r region) bool {
		return r.significant && !r.isGlyphs() || !d.isCaret(r) && t.hasStayed(d, r)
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

// Forget drops the accepted frame, so that the next verdict is First.
func (t *Tracker) Forget() { t.base = nil }

// record notes what moved since the last frame.
func (t *Tracker) record(g *Grid, now time.Duration) {
	d := newDiff(t.last, g)
	moving := boxes(filter(d.regions(), func(r region) bool { return r.significant && !r.isGlyphs() }))
	for i := range t.history {
		h := &t.history[i]
		if h.motion <<= 1; len(moving) == 0 {
			h.motion = 0
		}
		if !d.changed[i] {
			h.still = min(h.still, 254) + 1
			continue
		}
		quiet := t.lastAt - h.movedAt // only what was seen counts
		if quiet >= habitPeriod {
			h.changes = 0
		}
		h.movedAt, h.still, h.calm, h.changes = now, 0, quiet >= clockPeriod, min(h.changes+1, habitChanges)
	}
	covered, changed := 0, 0
	for _, box := range moving {
		covered += area(box)
		g.each(box.Inset(-wordGap), func(i int) {
			t.history[i].motion |= 1
			if d.changed[i] {
				changed++
			}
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

// hasStayed reports whether a small change has outlasted what a clock or a
// spinner would do. Its neighbours count, for a clock's hours hold still
// beside its minutes.
func (t *Tracker) hasStayed(d diff, r region) bool {
	const minCells = 3 // fewer are specks
	if r.cells < minCells {
		return false
	}
	reach := image.Pt(max(40/cellSize, 4*min(r.box.Dy(), messageLength*2)), 1)
	stayed := true
	d.after.each(image.Rectangle{r.box.Min.Sub(reach), r.box.Max.Add(reach)}, func(i int) {
		h := t.history[i]
		var hold time.Duration
		switch {
		case h.changes == 0:
			return
		case h.changes >= habitChanges:
			hold = habitPeriod
		case !h.calm:
			hold = clockPeriod
		}
		stayed = stayed && h.still > 0 && t.lastAt-h.movedAt >= hold
	})
	return stayed
}

// isGlyphs reports whether r looks like a few giant characters, such as a lock
// screen's clock. Time must tell whether those matter.
func (r region) isGlyphs() bool {
	h := r.box.Dy()
	return h >= 40/cellSize && h <= 160/cellSize && r.box.Dx() <= 4*h && r.widest <= h*3/2
}

// isCaret reports whether r is a narrow bar that changed evenly from top to
// bottom. Time cannot tell: checks may fall in step with its blinking.
func (d diff) isCaret(r region) bool {
	if r.box.Dx() > 16/cellSize || r.box.Dy() < 16/cellSize {
		return false
	}
	w := d.after.w
	bar := func(g *Grid) bool { // the top and bottom cells are only partly covered
		even := true
		g.each(image.Rectangle{r.box.Min.Add(image.Pt(0, 2)), r.box.Max.Sub(image.Pt(0, 1))}, func(i int) {
			even = even && !g.cells[i].differs(g.cells[i-w])
		})
		return even
	}
	return bar(d.before) && bar(d.after)
}
