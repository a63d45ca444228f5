package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"
)

func TestShrinkAveragesAreas(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	whole := image.NewRGBA(image.Rect(0, 0, 50, 40))
	for i := range whole.Pix {
		whole.Pix[i] = uint8(min(rng.IntN(400), 255))
	}
	src := whole.SubImage(image.Rect(2, 3, 47, 40)).(*image.RGBA)
	overlap := func(p, i, from, to int) float64 {
		ratio := float64(from) / float64(to)
		return max(min(float64(p+1), float64(i+1)*ratio)-max(float64(p), float64(i)*ratio), 0) / ratio
	}
	for _, size := range []image.Point{{30, 25}, {44, 37}, {15, 7}, {1, 1}} {
		for i, got := range Shrink(src, size).Pix {
			var want float64
			for y := range 37 {
				for x := range 45 {
					want += overlap(x, i/4%size.X, 45, size.X) * overlap(y, i/4/size.X, 37, size.Y) * float64(Row(src, y)[4*x+i%4])
				}
			}
			if math.Abs(float64(got)-want) > 2.5 {
				t.Fatalf("size %v, byte %d: got %d, want %.1f", size, i, got, want)
			}
		}
	}
}

func TestInkKeepsStrokesAndDropsPanes(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 200, 80))
	paint := func(r image.Rectangle, gray uint8) {
		draw.Draw(img, r, image.NewUniform(color.Gray{gray}), image.Point{}, draw.Src)
	}
	paint(image.Rect(0, 0, 100, 80), 250)
	paint(image.Rect(100, 0, 200, 80), 20)
	paint(image.Rect(50, 30, 52, 50), 0)
	paint(image.Rect(150, 30, 152, 50), 90)
	page, ok := bytes.CutPrefix(Ink(img, false), []byte("P5\n200 80\n255\n"))
	if !ok || len(page) != 200*80 {
		t.Fatalf("not a PGM file of 200x80: %q", page[:20])
	}
	want := bytes.Repeat([]byte{255}, 200)
	want[50], want[51], want[150], want[151] = 0, 0, 0, 0
	if got := page[40*200:][:200]; !bytes.Equal(got, want) {
		t.Errorf("the middle row is %v", got)
	}
	if got := Ink(img, true); len(got) != len("P5\n400 160\n255\n")+400*160 {
		t.Errorf("doubled, it has %d bytes", len(got))
	}
}
