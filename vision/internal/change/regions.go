package change

import (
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
	changed       []bool
}

func newDiff(before, after *Grid) diff {
	d := diff{before, after, make([]bool, len(after.cells))}
	for i, c := range after.cells {
		d.changed[i] = c.differs(before.cells[i])
	}
	return d
}

// A region is changed cells that touch, or that follow each other as words do.
type region struct {
	box         image.Rectangle
	cells       int
	widest      int  // of its unbroken parts
	hasWord     bool // one of them is long and flat
	significant bool
}

func (r region) isSignificant() bool { return r.significant }

// A run is a stretch of changed cells in one row.
type run struct{ y, from, to int }

func (r run) box() image.Rectangle { return image.Rect(r.from, r.y, r.to, r.y+1) }

func (d diff) runs() []run {
	var runs []run
	for y := range d.after.h {
		row := d.changed[y*d.after.w:][:d.after.w]
		for x := 0; x < len(row); x++ {
			if from := x; row[x] {
				for x < len(row) && row[x] {
					x++
				}
				runs = append(runs, run{y, from, x})
			}
		}
	}
	return runs
}

// connect labels each run with the first of those that it is linked to,
// through runs at most gap cells away in its own row or the next.
func connect(runs []run, gap int) []int {
	label := make([]int, len(runs))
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
	for i := range label {
		label[i] = find(i)
	}
	return label
}

// regions finds the changed regions. One is significant if an unbroken part of
// it is as long as a message, or if it is a line of new or rewritten words.
// A crowd of spinners is neither, however many there are.
func (d diff) regions() []region {
	runs := d.runs()
	partOf, regionOf := connect(runs, 0), connect(runs, wordGap)
	parts := make([]image.Rectangle, len(runs))
	all := make([]region, len(runs))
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
	all = slices.DeleteFunc(all, func(r region) bool { return r.cells == 0 })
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
				if d.changed[line*d.after.w+r.box.Min.X+x] {
					depth[x]++
				}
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
		if d.changed[i] {
			for c := range net {
				delta := int(d.after.cells[i][c]) - int(d.before.cells[i][c])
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
