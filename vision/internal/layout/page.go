package layout

import (
	"cmp"
	"image"
	"image/draw"
	"maps"
	"slices"

	xdraw "golang.org/x/image/draw"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

const margin = 12

// A Size is the height to which a line is enlarged on its page.
type Size int

// The sizes that tesseract reads best.
const (
	Letters    Size = 36
	Characters Size = 52 // of Chinese and Japanese
)

// Page draws a line dark on white, whatever its colours, and large enough to read.
func (s Size) Page(line *image.RGBA) *image.Gray {
	ink := inkOf(line)
	size := ink.Rect.Size().Mul(s.zoom(line.Rect))
	page := image.NewGray(image.Rect(0, 0, size.X+2*margin, size.Y+2*margin))
	large := image.NewRGBA(image.Rectangle{Max: size}) // the scaler is fast only for this type
	xdraw.CatmullRom.Scale(large, large.Rect, ink, ink.Rect, draw.Src, nil)
	for i := range page.Pix {
		page.Pix[i] = 0xff
	}
	for y := range size.Y {
		from, to := picture.Row(large, y), page.Pix[page.PixOffset(margin, margin+y):]
		for x := range size.X {
			to[x] = from[4*x]
		}
	}
	return page
}

func (s Size) zoom(line image.Rectangle) int { return min(max((int(s)+line.Dy()/2)/line.Dy(), 1), 4) }

// Place returns where a part of a line's page lies within the line's box.
func (s Size) Place(line, onPage image.Rectangle) image.Rectangle {
	r, z := onPage.Sub(image.Pt(margin, margin)), s.zoom(line)
	return image.Rectangle{r.Min.Div(z), r.Max.Add(image.Pt(z-1, z-1)).Div(z)}.Intersect(image.Rectangle{Max: line.Size()})
}

type colour [3]byte

func colourAt(img *image.RGBA, x, y int) colour { return colour(img.Pix[y*img.Stride+4*x:]) }

// distance is at most 255.
func (c colour) distance(d colour) int {
	return (int(apart(c[0], d[0])) + 2*int(apart(c[1], d[1])) + int(apart(c[2], d[2]))) / 4
}

// inkOf turns each pixel's distance from the paper into darkness, such that the
// strongest stroke nearby is black. A dim word then weighs as much as a bright one.
func inkOf(line *image.RGBA) *image.Gray {
	const faintest = 24 // less contrast than this is not made black
	w, h := line.Rect.Dx(), line.Rect.Dy()
	ink, peaks := image.NewGray(image.Rect(0, 0, w, h)), make([]int, w)
	for x, paper := range papers(line) {
		for y := 1; y < h-1; y++ { // the outer rows are the neighbours'
			d := colourAt(line, x, y).distance(paper)
			ink.Pix[y*w+x], peaks[x] = byte(d), max(peaks[x], d)
		}
	}
	for x := range w {
		peak := max(slices.Max(peaks[max(x-h/2, 0):min(x+h/2+1, w)]), faintest)
		for y := range h {
			ink.Pix[y*w+x] = byte(255 - 255*int(ink.Pix[y*w+x])/peak)
		}
	}
	return ink
}

// papers returns the colour behind each column: the commonest nearby. It
// changes within a line at a badge or a selection.
func papers(line *image.RGBA) []colour {
	const alike = 10
	w, h := line.Rect.Dx(), line.Rect.Dy()
	palette := commonColours(line)
	sums := make([][]int, len(palette)) // of each colour's pixels left of each column
	for i, c := range palette {
		sums[i] = make([]int, w+1)
		for x := range w {
			n := 0
			for y := range h {
				switch {
				case colourAt(line, x, y).distance(c) > alike:
				case y == 0 || y == h-1: // bold capitals have more ink than paper between them
					n += max(h/4, 1)
				default:
					n++
				}
			}
			sums[i][x+1] = sums[i][x] + n
		}
	}
	count := func(i, from, to int) int { return sums[i][min(to, w)] - sums[i][max(from, 0)] }
	nearby := make([]int, w)
	for x := range nearby {
		for i := range palette {
			if count(i, x-h, x+h+1) > count(nearby[x], x-h, x+h+1) {
				nearby[x] = i
			}
		}
	}
	papers := make([]colour, w)
	for x, i := range nearby { // where two papers meet, the column itself decides
		for _, other := range [...]int{nearby[max(x-h, 0)], nearby[min(x+h, w-1)]} {
			if count(other, x, x+1) > count(i, x, x+1) && count(i, x, x+1) <= 2*max(h/4, 1) {
				i = other
			}
		}
		papers[x] = palette[i]
	}
	return papers
}

// commonColours returns a few colours that stand for the most pixels.
func commonColours(img *image.RGBA) (palette []colour) {
	counts := map[colour]int{}
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			counts[colourAt(img, x, y)]++
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(counts), func(a, b colour) int {
		return cmp.Or(counts[b]-counts[a], slices.Compare(a[:], b[:]))
	}) {
		if len(palette) < 8 && !slices.ContainsFunc(palette, func(p colour) bool { return p.distance(c) <= 6 }) {
			palette = append(palette, c)
		}
	}
	return palette
}
