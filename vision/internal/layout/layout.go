// Package layout finds the lines of text in a picture of a screen, and draws
// each as a page that an OCR engine reads well.
//
// A line is found by its own pixels and those right beside it, and its page
// depends on nothing else. So a line that stays, scrolls or moves with its
// window gives the same page, which need not be read again.
package layout

import (
	"cmp"
	"image"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

// Lengths are in pixels. They hold at any scale, from type of 9 pixels to 80.
const (
	minHeight  = 5   // what is flatter is a dot, a dash or a speck
	bodyHeight = 22  // up to this, shapes of any two heights can share a line
	barWidth   = 4   // what is so thin, and taller than that, is a border or one side of a large stroke
	maxHeight  = 120 // what is taller is a picture
)

// Lines returns the boxes that may hold text, those of one line together and
// from the left. A line has several where a part of it is in a frame. A box may
// also hold an icon, or a few lines that could not be told apart.
func Lines(img *image.RGBA) [][]image.Rectangle {
	e := findEdges(img)
	var shapes []image.Rectangle
	for _, b := range e.blobs() {
		// A small stroke's two edges are in one blob. One alone is where a fill ends.
		if box := b.box(); box.Dy() < minFrameHeight || box.Dy() > bodyHeight || box.Dx() > barWidth || slices.ContainsFunc(b, func(r run) bool { return r.edges > 1 }) {
			shapes = append(shapes, box)
		}
	}
	boxes := e.join(e.join(shapes)) // a line that has grown may reach the next
	boxes = slices.DeleteFunc(boxes, func(r image.Rectangle) bool {
		return r.Dy() < minHeight || r.Dx() < minHeight || isGrain(img, r)
	})
	lines := e.chain(outermost(boxes))
	for _, line := range lines {
		for i, r := range line {
			line[i] = r.Inset(-1).Add(img.Rect.Min).Intersect(img.Rect)
		}
	}
	return lines
}

// outermost drops the boxes that lie within another's line, such as the top of a character.
func outermost(boxes []image.Rectangle) []image.Rectangle {
	return slices.DeleteFunc(slices.Clone(boxes), func(r image.Rectangle) bool {
		return slices.ContainsFunc(boxes, func(o image.Rectangle) bool { return r != o && r.In(o) && o.Dy() <= 4*r.Dy() })
	})
}

// isGrain reports whether a box is a piece of a photograph. Text has even
// paper between its strokes, or else strong strokes.
func isGrain(img *image.RGBA, box image.Rectangle) bool {
	even, sharp := 0, 0
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for row := picture.Row(img, y)[4*box.Min.X : 4*box.Max.X]; len(row) >= 8; row = row[4:] {
			if step := stepBetween(row, row[4:]); step <= 2 {
				even++
			} else if step >= strong {
				sharp++
			}
		}
	}
	return 6*even < box.Dx()*box.Dy() && 50*sharp < box.Dx()*box.Dy()
}

// chain makes a line of boxes that only the side of a frame parts, such as a
// badge and the words after it.
func (e edges) chain(boxes []image.Rectangle) (lines [][]image.Rectangle) {
	slices.SortFunc(boxes, func(a, b image.Rectangle) int { return cmp.Or(a.Min.X-b.Min.X, a.Min.Y-b.Min.Y) })
	for _, b := range boxes {
		i := slices.IndexFunc(lines, func(line []image.Rectangle) bool {
			a := line[len(line)-1]
			return b.Min.X-a.Max.X <= 2*max(a.Dy(), b.Dy()) && fit(a, b) > 0 && e.parted(a, b, side) && !e.parted(a, b, wall)
		})
		if i < 0 {
			i, lines = len(lines), append(lines, nil)
		}
		lines[i] = append(lines[i], b)
	}
	return lines
}

// join makes lines of words, and adds the dots and dashes to them.
func (e edges) join(shapes []image.Rectangle) (lines []image.Rectangle) {
	slices.SortFunc(shapes, func(a, b image.Rectangle) int {
		return cmp.Or(min(b.Dy(), minHeight+2)-min(a.Dy(), minHeight+2), a.Min.X-b.Min.X, a.Min.Y-b.Min.Y)
	})
	const band = 32
	inBand := make([][]int, e.h/band+2) // the lines that reach into each
	for _, s := range shapes {
		if s.Dy() > maxHeight { // a picture
			continue
		}
		best, bestFit := len(lines), 0
		for _, i := range inBand[(s.Min.Y+s.Max.Y)/2/band] {
			if f := fit(lines[i], s); f > bestFit && !e.parted(lines[i], s, wall) && !e.parted(lines[i], s, side) {
				best, bestFit = i, f
			}
		}
		if best == len(lines) {
			lines = append(lines, s)
		}
		line := lines[best].Union(s)
		lines[best] = line
		for b := max(line.Min.Y-line.Dy()/2, 0) / band; b <= min(line.Max.Y+line.Dy()/2, e.h)/band; b++ {
			if !slices.Contains(inBand[b], best) {
				inBand[b] = append(inBand[b], best)
			}
		}
	}
	return lines
}

func isBar(r image.Rectangle) bool { return r.Dx() <= barWidth && r.Dy() > bodyHeight }

// fit says how well a shape continues a line. Zero is not at all.
func fit(line, s image.Rectangle) int {
	short, tall := min(line.Dy(), s.Dy()), max(line.Dy(), s.Dy())
	gap := max(s.Min.X-line.Max.X, line.Min.X-s.Max.X)
	shared := min(line.Max.Y, s.Max.Y) - max(line.Min.Y, s.Min.Y)
	isMark := s.Dy() < minHeight || 3*s.Dy() <= line.Dy() && s.Dx() <= line.Dy()
	switch {
	case 2*gap > 5*max(min(tall, 2*short), min(tall, bodyHeight)):
		return 0
	case isBar(s) && (3*gap > tall || 2*s.Dy() > 3*line.Dy()), isBar(line) && (3*gap > tall || 2*line.Dy() > 3*s.Dy()):
		return 0
	case isMark && line.Dy() >= minHeight && (shared > 0 || gap < line.Dy()/2 && -shared <= line.Dy()/4 && line.Union(s).Dy() <= 3*line.Dy()/2),
		2*shared > short && (tall <= bodyHeight || tall <= 2*short || s.In(line)):
		return maxHeight + shared
	}
	return 0
}
