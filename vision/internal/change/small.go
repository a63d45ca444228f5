package change

import "image"

// This file tells small changes that matter from clocks, carets and spinners.

// hasStayed reports whether a change has outlasted what a clock or a spinner
// would do. Its neighbours count, for a clock's hours hold still beside its
// minutes, but a caret does not. Where all was calm there is no clock, and one
// more frame is enough.
func (t *Tracker) hasStayed(r region) bool {
	const minCells = 3 // fewer are specks
	if r.cells-t.count(r.box, func(h cellHistory) bool { return h.caret }) < minCells {
		return false
	}
	reach := image.Pt(max(40/cellSize, 4*min(r.box.Dy(), messageLength*2)), 1)
	return t.count(image.Rectangle{r.box.Min.Sub(reach), r.box.Max.Add(reach)}, func(h cellHistory) bool {
		return h.moved && !h.caret && (h.still == 0 || !h.calm && t.lastAt-h.movedAt < clockPeriod)
	}) == 0
}

// isBlinking reports whether most of r goes back and forth between two states.
func (t *Tracker) isBlinking(r region) bool {
	return 4*t.count(r.box, func(h cellHistory) bool {
		return h.returns == blinkReturns && t.lastAt-h.movedAt < blinkPeriod
	}) > 3*r.cells
}

// isTicking reports whether r is a few characters that keep changing, such as
// a clock in type large enough to pass for a message.
func (t *Tracker) isTicking(r region) bool {
	return r.box.Dy() < messageLength && r.box.Dx() <= 8*r.box.Dy() && t.count(r.box, func(h cellHistory) bool {
		return h.again && (h.still == 0 || t.lastAt-h.movedAt < tickPeriod)
	}) > 0
}

func (t *Tracker) count(box image.Rectangle, f func(cellHistory) bool) (n int) {
	t.last.each(box, func(i int) {
		if f(t.history[i]) {
			n++
		}
	})
	return n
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
