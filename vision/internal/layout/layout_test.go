package layout

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/tiff"
)

func canvas() *image.RGBA {
	img := image.NewRGBA(image.Rect(100, 50, 740, 350))
	fill(img, img.Rect, 250)
	return img
}

func fill(img *image.RGBA, r image.Rectangle, gray uint8) {
	draw.Draw(img, r, image.NewUniform(color.Gray{gray}), image.Point{}, draw.Src)
}

// write returns the cells that the text covers.
func write(img *image.RGBA, x, y int, gray uint8, text string) image.Rectangle {
	(&font.Drawer{Dst: img, Src: image.NewUniform(color.Gray{gray}), Face: inconsolata.Regular8x16, Dot: fixed.P(x, y+13)}).DrawString(text)
	return image.Rect(x, y, x+8*len(text), y+16)
}

func wantLines(t *testing.T, img *image.RGBA, want ...[]image.Rectangle) {
	t.Helper()
	got := Lines(img)
	for _, line := range want {
		if len(got) != len(want) || !slices.ContainsFunc(got, func(boxes []image.Rectangle) bool {
			return slices.EqualFunc(boxes, line, func(box, cells image.Rectangle) bool { return box.In(cells.Inset(-2)) && cells.Inset(6).In(box) })
		}) {
			t.Fatalf("got %v, want about %v", got, want)
		}
	}
}

func boxes(list ...image.Rectangle) []image.Rectangle { return list }

func TestALineEndsAtAGapAndAtAPane(t *testing.T) {
	img := canvas()
	fill(img, image.Rect(400, 50, 740, 350), 30)
	wantLines(t, img,
		boxes(write(img, 110, 60, 0, "jumpy lines (tight)")),
		boxes(write(img, 110, 76, 0, "Have [tails] that touch")),
		boxes(write(img, 110, 120, 0, "Name")), boxes(write(img, 220, 120, 0, "Value")),
		boxes(write(img, 330, 200, 0, "Left one")), boxes(write(img, 406, 200, 220, "Right one")),
	)
}

func TestAFramesTextIsCutOutAndStaysInItsLine(t *testing.T) {
	img := canvas()
	fill(img, image.Rect(110, 98, 158, 118), 60)
	fill(img, image.Rect(110, 197, 190, 219), 90)
	fill(img, image.Rect(111, 198, 189, 218), 235)
	wantLines(t, img,
		boxes(write(img, 118, 100, 255, "FAIL"), write(img, 166, 100, 0, "lib/sum.test.js")),
		boxes(write(img, 126, 200, 0, "Cancel")),
	)
}

func TestGrainIsNoText(t *testing.T) {
	img, rng := canvas(), rand.New(rand.NewPCG(1, 2))
	for i := range 640 * 300 {
		img.Set(100+i%640, 50+i/640, color.Gray{uint8(128 + 12*rng.NormFloat64())})
	}
	if got := Lines(img); len(got) > 0 {
		t.Errorf("got %d lines", len(got))
	}
}

func TestALineHasOnePageWhereverItIsAndInAnyColours(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var first *image.Gray
	for i := range 20 {
		img, ink := canvas(), uint8(255*(i%2))
		fill(img, img.Rect, 255-ink)
		write(img, 105+rng.IntN(300), 55+rng.IntN(270), ink, "make: *** [all] Error 2")
		page := Letters.Page(img.SubImage(Lines(img)[0][0]).(*image.RGBA))
		if first == nil {
			first = page
		}
		alike := func(a, b byte) bool { return apart(a, b) <= 3 }
		if page.Rect != first.Rect || !slices.EqualFunc(page.Pix, first.Pix, alike) || slices.Min(page.Pix) > 20 || page.Pix[0] != 255 {
			t.Fatalf("page %d is %v, and the first %v", i, page.Rect, first.Rect)
		}
	}
}

func TestAnyPictureHasItsBoxesWithin(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		whole := image.NewRGBA(image.Rect(-20, -20, 200, 160))
		for range rng.IntN(40) {
			at := image.Pt(rng.IntN(220)-30, rng.IntN(180)-30)
			fill(whole, image.Rectangle{at, at.Add(image.Pt(1+rng.IntN(90), 1+rng.IntN(30)))}, uint8(rng.IntN(256)))
			write(whole, at.X+2, at.Y, uint8(rng.IntN(256)), "Hum|_"[rng.IntN(5):])
		}
		img := whole.SubImage(image.Rect(rng.IntN(20), rng.IntN(20), rng.IntN(200), rng.IntN(160))).(*image.RGBA)
		for _, box := range slices.Concat(Lines(img)...) {
			page := Characters.Page(img.SubImage(box).(*image.RGBA))
			if !box.In(img.Rect) || Characters.Place(box, page.Rect).Size() != box.Size() {
				t.Fatalf("%v in %v", box, img.Rect)
			}
		}
	}
}

func TestTIFF(t *testing.T) {
	page := &image.Gray{Pix: []byte{1, 2, 3}, Stride: 3, Rect: image.Rect(0, 0, 3, 1)}
	got, err := tiff.Decode(bytes.NewReader(TIFF([]*image.Gray{page, page})))
	if err != nil || !bytes.Equal(got.(*image.Gray).Pix, page.Pix) {
		t.Errorf("got %v, %v", got, err)
	}
}
