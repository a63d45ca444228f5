package picture

import (
	"fmt"
	"image"
)

// Ink returns a PGM file in which whatever stands out from its surroundings is
// dark on white. OCR engines threshold a page once, and so lose text on a
// screen that mixes light and dark panes. With double set, each side is twice
// as long: text of 13 pixels is too small for them.
func Ink(img *image.RGBA, double bool) []byte {
	w, h := img.Rect.Dx(), img.Rect.Dy()
	luma := make([]byte, w*h)
	for y := range h {
		row := Row(img, y)
		for x := range w {
			luma[y*w+x] = byte((77*int(row[4*x]) + 150*int(row[4*x+1]) + 29*int(row[4*x+2])) >> 8)
		}
	}
	step := 6
	if double {
		step = 3
	}
	ink := make([]byte, w*h)
	for y := range h {
		row := ink[y*w:][:w]
		background(row, luma, y, step)
		for x, paper := range row {
			d := int(luma[y*w+x]) - int(paper)
			row[x] = byte(max(d, -d))
		}
	}
	stretch(ink, w, 2*step)
	if !double {
		return append(fmt.Appendf(nil, "P5\n%d %d\n255\n", w, h), ink...)
	}
	out := fmt.Appendf(make([]byte, 0, 32+4*w*h), "P5\n%d %d\n255\n", 2*w, 2*h)
	for y := range 2 * h { // bilinear
		near, far := ink[y/2*w:], ink[min(max(y/2+y%2*2-1, 0), h-1)*w:]
		for x := range 2 * w {
			a, b := x/2, min(max(x/2+x%2*2-1, 0), w-1)
			out = append(out, byte((9*int(near[a])+3*int(near[b])+3*int(far[a])+int(far[b]))/16))
		}
	}
	return out
}

// stretch turns contrast into darkness, so that the strongest stroke within a
// block or so of each pixel is black. Dim text then weighs as much as bright.
func stretch(ink []byte, w, block int) {
	const faintest = 64   // less contrast than this is not made black
	across := w/block + 3 // with a margin on each side
	peaks := make([]byte, across*(len(ink)/w/block+3))
	at := func(i int) int { return (i/w/block+1)*across + i%w/block + 1 }
	for i, v := range ink {
		if v > 0 {
			peaks[at(i)] = max(peaks[at(i)], v)
		}
	}
	for i, v := range ink {
		peak := byte(faintest)
		if v > 0 {
			for _, p := range [...]int{at(i) - across, at(i), at(i) + across} {
				peak = max(peak, peaks[p-1], peaks[p], peaks[p+1])
			}
		}
		ink[i] = byte(255 - 255*int(v)/int(peak))
	}
}

// background fills dst with the median around each pixel of row y, from a
// sliding histogram of every step-th row. A median follows a pane's edge,
// where a mean would smear it.
func background(dst, luma []byte, y, step int) {
	const reach = 6 // in steps
	w := len(dst)
	var rows [][]byte
	for i := -reach; i <= reach; i++ {
		if at := (y + i*step) * w; at >= 0 && at < len(luma) {
			rows = append(rows, luma[at:at+w])
		}
	}
	var counts [256]int
	var total, median, below int
	slide := func(x, by int) {
		if x < 0 || x >= w {
			return
		}
		for _, row := range rows {
			counts[row[x]] += by
			if int(row[x]) < median {
				below += by
			}
		}
		total += by * len(rows)
	}
	radius := reach * step
	for x := range radius {
		slide(x, 1)
	}
	for x := range dst {
		slide(x+radius, 1)
		slide(x-radius-1, -1)
		for below > total/2 {
			median--
			below -= counts[median]
		}
		for below+counts[median] <= total/2 {
			below += counts[median]
			median++
		}
		dst[x] = byte(median)
	}
}
