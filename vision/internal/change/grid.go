// Package change finds what differs between frames of a screen, and decides
// whether it is worth a look.
//
// A frame is reduced to the mean colour of cells of 4×4 logical pixels, which
// removes dithering and keeps colour. Changed cells are joined into regions,
// and a region's shape says whether it could be a message. A [Tracker] adds
// time, for what shape cannot tell.
package change

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
	"math/bits"

	"github.com/gomcpkit/go-mcpkit/vision/internal/picture"
)

const (
	cellSize  = 4 // logical pixels
	tolerance = 7 // of a cell's mean, in any channel
)

// MaxScale is the largest scale whose cell sums fit 16 bits.
const MaxScale = 4

// Scale guesses a display's pixels per logical pixel: desktops are laid out
// for about 1080 lines, whatever their width.
func Scale(size image.Point) float64 {
	return min(max(float64(min(size.X, size.Y))/1080, 1), MaxScale)
}

// A Grid is a frame reduced to cells.
type Grid struct {
	bounds image.Rectangle // of the frame
	side   int             // of a cell, in pixels
	w, h   int
	cells  []rgb
}

type rgb [3]uint8

func (c rgb) differs(d rgb) bool {
	return c != d && max(abs(int(c[0])-int(d[0])), abs(int(c[1])-int(d[1])), abs(int(c[2])-int(d[2]))) > tolerance
}

func abs(n int) int { return max(n, -n) }

func emptyGrid(bounds image.Rectangle, scale float64) *Grid {
	side := int(math.Round(cellSize * scale))
	w, h := (bounds.Dx()+side-1)/side, (bounds.Dy()+side-1)/side
	return &Grid{bounds, side, w, h, make([]rgb, w*h)}
}

// NewGrid reduces a frame, at a scale from 1 to MaxScale.
func NewGrid(img *image.RGBA, scale float64) *Grid {
	g := emptyGrid(img.Rect, scale)
	for y := range g.h {
		g.fill(img, y)
	}
	return g
}

// Compare returns where two frames of one size differ, in after's coordinates.
func Compare(before, after *image.RGBA) (regions []image.Rectangle, significant bool) {
	scale := Scale(after.Rect.Size())
	a, b := emptyGrid(before.Rect, scale), emptyGrid(after.Rect, scale)
	changed := make([]bool, len(a.cells))
	for y := range a.h {
		for line := y * a.side; line < min((y+1)*a.side, after.Rect.Dy()); line++ {
			if !bytes.Equal(picture.Row(before, line), picture.Row(after, line)) { // most rows are equal
				a.fill(before, y)
				b.fill(after, y)
				for i := y * a.w; i < (y+1)*a.w; i++ {
					changed[i] = a.cells[i].differs(b.cells[i])
				}
				break
			}
		}
	}
	found := diff{a, b, changed}.regions()
	return b.pixels(boxes(found)), len(filter(found, region.isSignificant)) > 0
}

// fill computes row y of the cells. Channels are summed in 16-bit lanes, two
// pixels at a time.
func (g *Grid) fill(img *image.RGBA, y int) {
	const lanes = 0x00ff00ff00ff00ff
	le := binary.LittleEndian
	top, width := y*g.side, img.Rect.Dx()
	height := min(g.side, img.Rect.Dy()-top)
	out := g.cells[y*g.w:][:g.w]
	x := 0
	if height == g.side && (g.side == 4 || g.side == 8) { // scales 1 and 2, unrolled
		shift := bits.TrailingZeros(uint(g.side * g.side))
		for ; x < width/g.side; x++ {
			var rb, ga uint64
			for line := top; line < top+height; line += 2 {
				at := line*img.Stride + 4*x*g.side
				for end := at + 4*g.side; at < end; at += 16 {
					p, q := (*[16]byte)(img.Pix[at:]), (*[16]byte)(img.Pix[at+img.Stride:])
					a, b, c, d := le.Uint64(p[:]), le.Uint64(p[8:]), le.Uint64(q[:]), le.Uint64(q[8:])
					rb += a&lanes + b&lanes + c&lanes + d&lanes
					ga += a>>8&lanes + b>>8&lanes + c>>8&lanes + d>>8&lanes
				}
			}
			rb, ga = (rb+rb>>32)>>shift, (ga+ga>>32)>>shift
			out[x] = rgb{uint8(rb), uint8(ga), uint8(rb >> 16)}
		}
	}
	for ; x < g.w; x++ {
		left, right := x*g.side, min((x+1)*g.side, width)
		var sum uint64 // lanes R, B, G, A
		for line := top; line < top+height; line++ {
			for p := picture.Row(img, line)[4*left : 4*right]; len(p) >= 4; p = p[4:] {
				v := uint64(le.Uint32(p))
				sum += (v | v<<24) & lanes
			}
		}
		n := uint16((right - left) * height)
		out[x] = rgb{uint8(uint16(sum) / n), uint8(uint16(sum>>32) / n), uint8(uint16(sum>>16) / n)}
	}
}

// each calls f with the index of each cell of box that lies in the grid.
func (g *Grid) each(box image.Rectangle, f func(i int)) {
	box = box.Intersect(image.Rect(0, 0, g.w, g.h))
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			f(y*g.w + x)
		}
	}
}

// pixels converts boxes of cells to the frame's coordinates, in place.
func (g *Grid) pixels(boxes []image.Rectangle) []image.Rectangle {
	for i, b := range boxes {
		boxes[i] = image.Rectangle{b.Min.Mul(g.side), b.Max.Mul(g.side)}.Add(g.bounds.Min).Intersect(g.bounds)
	}
	return boxes
}
