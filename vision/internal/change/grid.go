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
	"slices"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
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

// An rgb is a colour, with red in the lowest byte.
type rgb uint32

func (c rgb) channel(i int) int { return int(uint8(c >> (8 * i))) }

// differs reports whether any channel is out of tolerance. The bias makes a
// lane reach 0x200 when its difference does, and keeps it from borrowing.
func (c rgb) differs(d rgb) bool {
	const bias = (0x200 - tolerance - 1) * 0x0001000100010001
	x, y := (uint64(c)|uint64(c)<<24)&lanes, (uint64(d)|uint64(d)<<24)&lanes
	return ((x+bias-y)|(y+bias-x))&0x0200020002000200 != 0
}

func abs(n int) int { return max(n, -n) }

// reshape sizes g for a frame, and leaves its cells undefined.
func (g *Grid) reshape(bounds image.Rectangle, scale float64) {
	side := int(math.Round(cellSize * scale))
	w, h := (bounds.Dx()+side-1)/side, (bounds.Dy()+side-1)/side
	*g = Grid{bounds, side, w, h, slices.Grow(g.cells[:0], w*h)[:w*h]}
}

// NewGrid reduces a frame, at a scale from 1 to MaxScale.
func NewGrid(img *image.RGBA, scale float64) *Grid {
	g := new(Grid)
	g.reshape(img.Rect, scale)
	for y := range g.h {
		g.fill(img, y)
	}
	return g
}

// Differs reports whether anything visible sets two frames apart.
func (g *Grid) Differs(h *Grid) bool {
	return g.bounds != h.bounds || g.side != h.side || !slices.EqualFunc(g.cells, h.cells, func(a, b rgb) bool { return !a.differs(b) })
}

// Compare returns where two frames of one size differ, in after's coordinates.
func Compare(before, after *image.RGBA) (regions []image.Rectangle, significant bool) {
	scale := Scale(after.Rect.Size())
	d := scratch.Get().(*diff)
	defer scratch.Put(d)
	d.before.reshape(before.Rect, scale)
	d.after.reshape(after.Rect, scale)
	g := d.after
	d.changed = slices.Grow(d.changed[:0], len(g.cells))[:len(g.cells)]
	clear(d.changed)
	for y := range g.h { // only the cells of rows that differ are ever read
		for line := y * g.side; line < min((y+1)*g.side, after.Rect.Dy()); line += g.lineStep() {
			if !bytes.Equal(picture.Row(before, line), picture.Row(after, line)) {
				d.before.fill(before, y)
				d.after.fill(after, y)
				d.mark(y*g.w, (y+1)*g.w)
				break
			}
		}
	}
	found := d.regions()
	return g.pixels(boxes(found)), slices.ContainsFunc(found, func(r region) bool { return r.significant })
}

// scratch spares Compare a megabyte of allocation.
var scratch = sync.Pool{New: func() any { return &diff{before: new(Grid), after: new(Grid)} }}

// lineStep is 2 at scale 2, where every other line shows each logical pixel.
func (g *Grid) lineStep() int {
	if g.side == 2*cellSize {
		return 2
	}
	return 1
}

// Channels are summed in the 16-bit lanes of a word.
const lanes = 0x00ff00ff00ff00ff

// fill computes row y of the cells.
func (g *Grid) fill(img *image.RGBA, y int) {
	top, width, step := y*g.side, img.Rect.Dx(), g.lineStep()
	bottom := min(top+g.side, img.Rect.Dy())
	out := g.cells[y*g.w:][:g.w]
	x := 0
	if bottom-top == cellSize*step && g.side == cellSize*step {
		x = width / g.side
		fillWhole(out[:x], step, picture.Row(img, top), picture.Row(img, top+step), picture.Row(img, top+2*step), picture.Row(img, top+3*step))
	}
	for ; x < g.w; x++ {
		var sum, n uint64 // lanes R, B, G, A
		for line := top; line < bottom; line += step {
			for p := picture.Row(img, line)[4*x*g.side : 4*min((x+1)*g.side, width)]; len(p) >= 4; p = p[4:] {
				v := uint64(binary.LittleEndian.Uint32(p))
				sum, n = sum+(v|v<<24)&lanes, n+1
			}
		}
		mean := func(lane uint64) rgb { return rgb(uint16(lane) / uint16(n)) }
		out[x] = mean(sum) | mean(sum>>32)<<8 | mean(sum>>16)<<16
	}
}

// fillWhole is fill's fast path, for cells of four lines at scale 1 or 2.
func fillWhole(out []rgb, scale int, p, q, r, s []byte) {
	le := binary.LittleEndian
	q, r, s = q[:len(p)], r[:len(p)], s[:len(p)]
	at, shift := 0, uint(3+scale)&7
	for x := range out {
		var rb, all uint64 // two pixels side by side
		for end := at + 16*scale; at < end; at += 16 {
			p, q, r, s := p[at:at+16:at+16], q[at:at+16:at+16], r[at:at+16:at+16], s[at:at+16:at+16]
			a, b, c, d := le.Uint64(p), le.Uint64(p[8:]), le.Uint64(q), le.Uint64(q[8:])
			all, rb = all+a+b+c+d, rb+a&lanes+b&lanes+c&lanes+d&lanes
			a, b, c, d = le.Uint64(r), le.Uint64(r[8:]), le.Uint64(s), le.Uint64(s[8:])
			all, rb = all+a+b+c+d, rb+a&lanes+b&lanes+c&lanes+d&lanes
		}
		ga := (all - rb) >> 8
		out[x] = rgb((rb+rb>>32)>>shift&0xff00ff | (ga+ga>>32)>>shift&0xff<<8)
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
