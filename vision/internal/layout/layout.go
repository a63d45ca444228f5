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
)

// Lengths are in pixels. They hold at any scale, from type of 9 pixels to 80.
const (
	minHeight  = 5   // what is flatter is a dot, a dash or a speck
	bodyHeight = 22  // up to this, shapes of any two heights can share a line
	maxHeight  = 120 // what is taller is a picture
)

// Lines returns the boxes that may hold a line of text. A box may also hold an
// icon, or a few lines that could not be told apart.
func Lines(img *image.RGBA) []image.Rectangle {
	e := findEdges(img)
	var shapes []image.Rectangle
	for _, b := range e.blobs() {
		shapes = append(shapes, b.box())
	}
	lines := e.join(e.join(shapes)) // a line that has grown may reach the next
	lines = slices.DeleteFunc(lines, func(r image.Rectangle) bool { return r.Dy() < minHeight || r.Dx() < minHeight })
	for i, r := range lines {
		lines[i] = r.Inset(-1).Add(img.Rect.Min).Intersect(img.Rect)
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
		if s.Dx() <= 4 && s.Dy() > bodyHeight || s.Dy() > maxHeight { // a button's side, a picture
			continue
		}
		best, bestFit := len(lines), 0
		for _, i := range inBand[(s.Min.Y+s.Max.Y)/2/band] {
			if f := fit(lines[i], s); f > bestFit && !e.walled(lines[i], s) {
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

// fit says how well a shape continues a line. Zero is not at all.
func fit(line, s image.Rectangle) int {
	short, tall := min(line.Dy(), s.Dy()), max(line.Dy(), s.Dy())
	gap := max(s.Min.X-line.Max.X, line.Min.X-s.Max.X)
	shared := min(line.Max.Y, s.Max.Y) - max(line.Min.Y, s.Min.Y)
	isMark := s.Dy() < minHeight || 3*s.Dy() <= line.Dy() && s.Dx() <= line.Dy()
	switch {
	case 2*gap > 5*max(min(tall, 2*short), min(tall, bodyHeight)):
		return 0
	case isMark && line.Dy() >= minHeight && (shared > 0 || gap < line.Dy()/2 && -shared <= line.Dy()/4 && line.Union(s).Dy() <= 3*line.Dy()/2),
		2*shared > short && (tall <= bodyHeight || tall <= 2*short || s.In(line)):
		return maxHeight + shared
	}
	return 0
}
