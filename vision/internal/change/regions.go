package change

import (
	"bytes"
	"cmp"
	"image"
	"slices"
)

// Lengths are in cells.
const (
	messageLength = 64 / cellSize // about two short words
	wordLength    = 32 / cellSize
	panelWidth    = 20 / cellSize // wider than a scroll bar
	wordGap       = 12 / cellSize // the widest gap within a line of text
	travel        = 24 / cellSize // how far around a region its ink is looked for
	maxBoxes      = 32
)

// A diff is two grids and the cells that count as changed between them.
type diff struct {
	before, after *Grid
	changed       []byte // 0 or 1: bytes can be searched many at a time
}

func newDiff(before, after *Grid) diff {
	d := diff{before, after, make([]byte, len(after.cells))}
	d.mark(0, len(after.cells))
	return d
}

// mark compares a range of cells.
func (d diff) mark(from, to int) {
	a, b, changed := d.before.cells[from:to], d.after.cells[from:to], d.changed[from:to]
	for i := range changed {
		var c byte
		if a[i].differs(b[i]) {
			c = 1
		}
		changed[i] = c
	}
}

// A region is changed cells that touch, or that follow each other as words do.
type region struct {
	box         image.Rectangle
	cells       int
	widest      int  // of its unbroken parts
	hasWord     bool // one of them is long and flat
	significant bool
}

// A run is a stretch of changed cells in one row.
type run struct{ y, from, to int }

func (r run) box() image.Rectangle { return image.Rect(r.from, r.y, r.to, r.y+1) }

func (d diff) runs() []run {
	var runs []run
	for y := range d.after.h {
		row := d.changed[y*d.after.w:][:d.after.w]
		for x := 0; ; {
			skip := bytes.IndexByte(row[x:], 1)
			if skip < 0 {
				break
			}
			from := x + skip
			for x = from; x < len(row) && row[x] != 0; {
				x++
			}
			runs = append(runs, run{y, from, x})
		}
	}
	return runs
}

// connect numbers the groups of runs that are linked through runs at most gap
// cells away, in their own row or the next.
func connect(runs []run, gap int) (label []int, groups int) {
	label = make([]int, len(runs))
	find := func(i int) int {
		for ; label[i] != i; i = label[i] {
			label[i] = label[label[i]]
		}
		return i
	}
	join := func(i, j int) {
		i, j = find(i), find(j)
		label[max(i, j)] = min(i, j)
	}
	above := 0
	for i, r := range runs {
		label[i] = i
		if i > 0 && runs[i-1].y == r.y && r.from-runs[i-1].to <= gap {
			join(i, i-1)
		}
		for runs[above].y < r.y-1 || runs[above].y < r.y && runs[above].to+gap < r.from {
			above++
		}
		for j := above; runs[j].y < r.y && runs[j].from <= r.to+gap; j++ {
			join(i, j)
		}
	}
	for i, parent := range label { // a parent comes first, so it has its number already
		if label[i] = label[parent]; parent == i {
			label[i] = groups
			groups++
		}
	}
	return label, groups
}

// regions finds the changed regions. One is significant if an unbroken part of
// it is as long as a message, or if it is a line of new or rewritten words.
// A crowd of spinners is neither, however many there are.
func (d diff) regions() []region {
	runs := d.runs()
	partOf, partCount := connect(runs, 0)
	regionOf, regionCount := connect(runs, wordGap)
	parts, all := make([]image.Rectangle, partCount), make([]region, regionCount)
	for i, r := range runs {
		parts[partOf[i]] = parts[partOf[i]].Union(r.box())
	}
	for i, r := range runs {
		part, reg := parts[partOf[i]], &all[regionOf[i]]
		reg.hasWord = reg.hasWord || part.Dx() >= wordLength && part.Dx() >= 2*part.Dy()
		reg.box = reg.box.Union(r.box())
		reg.cells += r.to - r.from
		reg.widest = max(reg.widest, part.Dx())
		if part.Dx() >= messageLength || part.Dy() >= messageLength && part.Dx() >= panelWidth {
			reg.significant = true
		}
	}
	for i, r := range all {
		all[i].significant = r.significant || r.box.Dx() >= messageLength && d.isLine(r) && (r.hasWord || !d.onlyMoved(r.box))
	}
	return all
}

// isLine reports whether some stretch of r, a message long and a letter high,
// is as closely filled as text.
func (d diff) isLine(r region) bool {
	const filled = messageLength * 3 / 4
	band := 12 / cellSize
	if r.box.Dy() >= 24/cellSize && r.box.Dy() < messageLength { // one line of large type
		band = r.box.Dy()
	}
	need := 2 // cells in a column of the band
	if r.hasWord {
		need = 1 // where one faint line replaces another, many cells keep their mean
	}
	depth := make([]int, r.box.Dx())
	for y := r.box.Min.Y; y < r.box.Max.Y; y++ {
		columns := 0
		for x := range depth {
			depth[x] = 0
			for line := y; line < min(y+band, r.box.Max.Y); line++ {
				depth[x] += int(d.changed[line*d.after.w+r.box.Min.X+x])
			}
			if depth[x] >= need {
				columns++
			}
			if x >= messageLength && depth[x-messageLength] >= need {
				columns--
			}
			if columns >= filled {
				return true
			}
		}
	}
	return false
}

// onlyMoved reports whether the surroundings of box hold about as much of each
// colour as before. What spins or drifts keeps its ink; new text adds some.
func (d diff) onlyMoved(box image.Rectangle) bool {
	var net [3]int
	gross := 0
	d.after.each(box.Inset(-travel), func(i int) {
		if d.changed[i] != 0 {
			for c := range net {
				delta := d.after.cells[i].channel(c) - d.before.cells[i].channel(c)
				net[c] += delta
				gross += abs(delta)
			}
		}
	})
	return 5*(abs(net[0])+abs(net[1])+abs(net[2])) < gross
}

func filter(regions []region, keep func(region) bool) []region {
	var kept []region
	for _, r := range regions {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// boxes covers the regions with at most maxBoxes rectangles, largest first.
// Neighbours share one.
func boxes(regions []region) []image.Rectangle {
	for gap := wordGap; ; gap *= 2 {
		var list []image.Rectangle
		for _, r := range regions {
			box := r.box
			for i := 0; i < len(list); i++ {
				if box.Inset(-gap).Overlaps(list[i]) {
					box = box.Union(list[i])
					list, i = slices.Delete(list, i, i+1), -1
				}
			}
			if list = append(list, box); len(list) > 8*maxBoxes {
				break // too many to merge later: widen the gap
			}
		}
		if len(list) <= maxBoxes {
			slices.SortStableFunc(list, func(a, b image.Rectangle) int { return cmp.Compare(area(b), area(a)) })
			return list
		}
	}
}

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }
