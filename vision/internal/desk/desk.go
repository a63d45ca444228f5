// Package desk draws made-up desktops for tests and benchmarks.
package desk

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// A Theme is a desktop's colours and type.
type Theme struct {
	Paper, Ink, Accent, Alarm color.RGBA
	Mono                      bool
	Size                      float64 // of text, in logical pixels
}

// RGB returns the opaque colour 0xRRGGBB.
func RGB(v uint32) color.RGBA { return color.RGBA{uint8(v >> 16), uint8(v >> 8), uint8(v), 0xff} }

// Themes run from strong contrast to weak.
var Themes = []Theme{
	{RGB(0xffffff), RGB(0x111111), RGB(0x2f6fed), RGB(0xd00000), false, 14},
	{RGB(0x1b1d23), RGB(0xd0d4dc), RGB(0x4aa3ff), RGB(0xf05050), true, 14},
	{RGB(0x000000), RGB(0x33ff66), RGB(0xffffff), RGB(0xff3030), true, 16},
	{RGB(0xfdf6e3), RGB(0x657b83), RGB(0x268bd2), RGB(0xdc322f), false, 12},
	{RGB(0x002b36), RGB(0x839496), RGB(0xb58900), RGB(0xdc322f), false, 15},
}

var fonts = sync.OnceValue(func() map[bool]*opentype.Font {
	regular, _ := opentype.Parse(goregular.TTF) // built in, and so valid
	mono, _ := opentype.Parse(gomono.TTF)
	return map[bool]*opentype.Font{false: regular, true: mono}
})

// A Desk is a picture that is drawn on in logical pixels.
type Desk struct {
	*image.RGBA
	Theme
	Scale float64
}

// New returns an empty desk of w×h logical pixels.
func New(w, h int, scale float64, theme Theme) Desk {
	d := Desk{Theme: theme, Scale: scale}
	d.RGBA = image.NewRGBA(d.Box(0, 0, w, h))
	d.Fill(0, 0, w, h, theme.Paper)
	return d
}

// Copy returns a desk with pixels of its own.
func (d Desk) Copy() Desk {
	d.RGBA = &image.RGBA{Pix: slices.Clone(d.Pix), Stride: d.Stride, Rect: d.Rect}
	return d
}

func (d Desk) px(n int) int { return int(math.Round(float64(n) * d.Scale)) }

// Box converts a logical rectangle to pixels.
func (d Desk) Box(x, y, w, h int) image.Rectangle {
	return image.Rect(d.px(x), d.px(y), d.px(x+w), d.px(y+h))
}

// Fill paints a rectangle.
func (d Desk) Fill(x, y, w, h int, c color.RGBA) {
	draw.Draw(d.RGBA, d.Box(x, y, w, h), image.NewUniform(c), image.Point{}, draw.Src)
}

// Text writes a line whose top is at y.
func (d Desk) Text(x, y int, c color.RGBA, text string) {
	face, _ := opentype.NewFace(fonts()[d.Mono], &opentype.FaceOptions{Size: d.Size * d.Scale, DPI: 72}) // never fails
	pen := font.Drawer{Dst: d.RGBA, Src: image.NewUniform(c), Face: face, Dot: fixed.P(d.px(x), d.px(y+int(d.Size)))}
	pen.DrawString(text)
}

// Spinner draws three quarters or a quarter of a ring, turned by an angle.
func (d Desk) Spinner(x, y, size int, angle float64, long bool) {
	box := d.Box(x, y, size, size)
	radius := float64(box.Dx()) / 2
	for py := box.Min.Y; py < box.Max.Y; py++ {
		for px := box.Min.X; px < box.Max.X; px++ {
			dx, dy := float64(px-box.Min.X)+0.5-radius, float64(py-box.Min.Y)+0.5-radius
			r, turn := math.Hypot(dx, dy), math.Abs(math.Remainder(math.Atan2(dy, dx)-angle, 2*math.Pi))
			if r < radius && r > 0.72*radius && (turn < math.Pi/4) != long {
				d.SetRGBA(px, py, d.Accent)
			}
		}
	}
}

// Video paints one frame of soft, coloured shapes.
func (d Desk) Video(x, y, w, h int, rng *rand.Rand) {
	box := d.Box(x, y, w, h).Intersect(d.Rect)
	wave := func(n int) []float64 {
		values, phase, length := make([]float64, n), rng.Float64()*7, (20+rng.Float64()*60)*d.Scale
		for i := range values {
			values[i] = 55 * math.Sin(phase+float64(i)/length)
		}
		return values
	}
	for channel := range 3 {
		across, down := wave(box.Dx()), wave(box.Dy())
		for j, b := range down {
			row := d.Pix[d.PixOffset(box.Min.X, box.Min.Y+j)+channel:]
			for i, a := range across {
				row[4*i] = uint8(128 + a + b)
			}
		}
	}
}

// Dither moves each channel of each pixel by up to amount.
func (d Desk) Dither(amount int, rng *rand.Rand) {
	for i := 0; i < len(d.Pix); i += 4 {
		r := rng.Uint64()
		for c := range 3 {
			d.Pix[i+c] = uint8(min(max(int(d.Pix[i+c])+int(uint16(r>>(16*c)))*(2*amount+1)>>16-amount, 0), 255))
		}
	}
}

var vocabulary = strings.Fields("a an the of to in is on for with from build cache client disk file folder group job key line lock meeting " +
	"network note order package queue review server table update user value window copied finished moved opened ready saved waiting 12 404 7")

// Words returns a line of at least n characters.
func Words(n int, rng *rand.Rand) string {
	line := vocabulary[rng.IntN(len(vocabulary))]
	for len(line) < n {
		line += " " + vocabulary[rng.IntN(len(vocabulary))]
	}
	return line
}
