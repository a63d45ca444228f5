package picture

import (
	"image"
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
