package layout

import (
	"image"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

const (
	faint      = 28 // the least step in a channel that is an edge
	strong     = 96 // and within a picture, where only a caption's are wanted
	wallLength = 64 // an upright edge so long is a border
	letterGap  = 6  // edges so close are in one word
	wall       = 1  // stands for a border among the steps; no edge is so faint
	side       = 2  // and this for the side of a small frame
)

// edges holds each pixel's step in colour from its left neighbour. Letters
// are full of those in any colours, while level rules and fills have none.
type edges struct {
	w, h  int
	steps []byte
}

func findEdges(img *image.RGBA) edges {
	e := edges{w: img.Rect.Dx(), h: img.Rect.Dy()}
	e.steps = make([]byte, e.w*e.h)
	upright := make([]int, e.w) // the length of the edge that ends in this row
	for y := range e.h {
		row, steps := picture.Row(img, y), e.steps[y*e.w:][:e.w]
		for x := 1; x < e.w; x++ {
			step := stepBetween(row[4*x-4:], row[4*x:])
			if step < faint/4 { // a border may be fainter than any text
				upright[x] = 0
				continue
			}
			switch upright[x]++; {
			case upright[x] > wallLength:
				steps[x] = wall
			case upright[x] == wallLength:
				for above := range wallLength {
					e.steps[(y-above)*e.w+x] = wall
				}
			case step >= faint:
				steps[x] = step
			}
		}
	}
	e.markFrames(img)
	return e
}

// stepBetween compares the first pixels of p and q.
func stepBetween(p, q []byte) byte {
	if [4]byte(p) == [4]byte(q) {
		return 0
	}
	return max(apart(p[0], q[0]), apart(p[1], q[1]), apart(p[2], q[2]))
}

func apart(a, b byte) byte { return max(a, b) - min(a, b) }

// parted reports whether a wall or a side runs between a line and a shape.
func (e edges) parted(line, s image.Rectangle, by byte) bool {
	from, to := min(line.Max.X, s.Max.X), max(line.Min.X, s.Min.X)+1
	return from < to && slices.Contains(e.steps[(s.Min.Y+s.Max.Y)/2*e.w:][from:to], by)
}

// A run is edges that follow each other closely in one row.
type run struct{ y, from, to, edges int }

// A blob is runs that touch, from the top down: a word, mostly.
type blob []run

func (b blob) box() (box image.Rectangle) {
	for _, r := range b {
		box = box.Union(image.Rect(r.from-1, r.y, r.to, r.y+1))
	}
	return box
}

func (b blob) height() int { return b[len(b)-1].y - b[0].y + 1 }

func (e edges) blobs() (all []blob) {
	var runs []run
	for y := range e.h {
		runs = e.appendRuns(runs, run{y: y, to: e.w}, faint)
	}
	for _, b := range separate(runs) {
		if b.height() <= maxHeight {
			all = append(all, b)
			continue
		}
		var sharp []run
		for _, r := range b {
			sharp = e.appendRuns(sharp, r, strong)
		}
		all = append(all, separate(sharp)...)
	}
	return all
}

// appendRuns finds the runs within a stretch of a row.
func (e edges) appendRuns(runs []run, within run, least byte) []run {
	open := false
	for i, step := range e.steps[within.y*e.w:][within.from:within.to] {
		switch x := within.from + i; {
		case step == wall, step == side:
			open = false
		case step < least:
		case open && x-runs[len(runs)-1].to < letterGap:
			last := &runs[len(runs)-1]
			last.to, last.edges = x+1, last.edges+1
		default:
			runs, open = append(runs, run{within.y, x, x + 1, 1}), true
		}
	}
	return runs
}

// separate groups runs into blobs, and cuts apart the lines that touch.
func separate(runs []run) (blobs []blob) {
	for _, b := range touching(runs) {
		if i := b.waist(); i > 0 {
			blobs = append(append(blobs, separate(b[:i])...), separate(b[i:])...)
		} else {
			blobs = append(blobs, b)
		}
	}
	return blobs
}

func touching(runs []run) (blobs []blob) {
	parent := make([]int, len(runs))
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	above := 0
	for i, r := range runs {
		parent[i] = i
		for runs[above].y < r.y-1 || runs[above].y < r.y && runs[above].to < r.from {
			above++
		}
		for j := above; runs[j].y < r.y && runs[j].from <= r.to; j++ {
			a, b := root(i), root(j)
			parent[max(a, b)] = min(a, b)
		}
	}
	blobOf := make([]int, len(runs))
	for i, r := range runs {
		if root(i) == i {
			blobOf[i], blobs = len(blobs), append(blobs, nil)
		}
		n := blobOf[root(i)]
		blobs[n] = append(blobs[n], r)
	}
	return blobs
}

// waist returns the index of the first run below the place where only a tail
// or a bracket joins two lines, or 0 if there is none.
func (b blob) waist() int {
	const line = 8 // the least height of one
	if b.height() < 2*line+2 {
		return 0
	}
	counts := make([]int, b.height())
	for _, r := range b {
		counts[r.y-b[0].y] += r.edges
	}
	best, bestDepth := 0, 3.0
	for y := line; y <= len(counts)-line; y++ {
		body := min(slices.Max(counts[max(y-2*line, 0):y]), slices.Max(counts[y:min(y+2*line, len(counts))]))
		if depth := float64(body) / float64(counts[y]); depth > bestDepth {
			best, bestDepth = y, depth
		}
	}
	return slices.IndexFunc(b, func(r run) bool { return r.y == b[0].y+best })
}
