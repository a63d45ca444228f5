package vision_test

import (
	"flag"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/internal/desk"
)

var screens = flag.Int("screens", 5, "how many screens to generate for each kind of change")

// An edit draws the two states of a desk, about the point x, y.
type edit func(a, b desk.Desk, x, y int, rng *rand.Rand)

func spinners(n, size, dx, dy int) edit {
	return func(a, b desk.Desk, x, y int, rng *rand.Rand) {
		long, inStep := rng.IntN(2) == 0, rng.IntN(2) == 0
		var from, to float64
		for i := range n {
			if i == 0 || !inStep {
				from, to = rng.Float64()*7, rng.Float64()*7
			}
			a.Spinner(x+i*dx, y+i*dy, size, from, long)
			b.Spinner(x+i*dx, y+i*dy, size, to, long)
		}
	}
}

func retype(before, after string) edit {
	return func(a, b desk.Desk, x, y int, _ *rand.Rand) {
		a.Text(x, y, a.Ink, before)
		b.Text(x, y, b.Ink, after)
	}
}

var noise = map[string]edit{
	"caret":                 func(_, b desk.Desk, x, y int, _ *rand.Rand) { b.Fill(x, y, 2, 18, b.Ink) },
	"clock":                 retype("Mon 09:59", "Mon 10:00"),
	"big spinner":           spinners(1, 48, 0, 0),
	"row of spinners":       spinners(10, 18, 28, 0),
	"row of big spinners":   spinners(5, 40, 60, 0),
	"tight row of spinners": spinners(10, 16, 24, 0),
	"column of spinners":    spinners(8, 16, 0, 22),
	"marching dots": func(a, b desk.Desk, x, y int, _ *rand.Rand) {
		for i := range 8 {
			a.Fill(x+i*24, y, 16, 12, a.Accent)
			b.Fill(x+i*24, y+18, 16, 12, b.Accent)
		}
	},
	"scroll bar": func(_, b desk.Desk, x, y int, _ *rand.Rand) { b.Fill(x, y, 8, 150, b.Ink) },
	"pointer moves": func(a, b desk.Desk, x, y int, rng *rand.Rand) {
		a.Fill(x, y, 14, 20, a.Ink)
		b.Fill(x+rng.IntN(60), y+rng.IntN(30), 14, 20, b.Ink)
	},
	"snow": func(a, b desk.Desk, _, _ int, rng *rand.Rand) {
		for range 60 {
			x, y := rng.IntN(480), rng.IntN(270)
			a.Fill(x, y, 4, 4, a.Accent)
			b.Fill(x+rng.IntN(9)-4, y+rng.IntN(12), 4, 4, b.Accent)
		}
	},
	"grid of icons": func(_, b desk.Desk, x, y int, _ *rand.Rand) {
		for i := range 32 {
			b.Fill(x+i%8*44, y+i/8*44, 24, 24, b.Accent)
		}
	},
	"scattered spinners": func(a, b desk.Desk, _, _ int, rng *rand.Rand) {
		for range 15 {
			spinners(1, 12+rng.IntN(12), 0, 0)(a, b, rng.IntN(450), 24+rng.IntN(220), rng)
		}
	},
	"blinking lights": func(a, b desk.Desk, x, y int, rng *rand.Rand) {
		for i := range 60 {
			[]desk.Desk{a, b, b}[rng.IntN(3)].Fill(x+i%12*22, y+i/12*22, 8, 8, a.Accent)
		}
	},
	"dithering": func(a, b desk.Desk, _, _ int, rng *rand.Rand) {
		a.Dither(4, rng)
		b.Dither(4, rng)
	},
}

var signals = map[string]edit{
	"new line": func(_, b desk.Desk, x, y int, rng *rand.Rand) { b.Text(x, y, b.Ink, desk.Words(16, rng)) },
	"red line": func(_, b desk.Desk, x, y int, rng *rand.Rand) { b.Text(x, y, b.Alarm, desk.Words(16, rng)) },
	"large line": func(_, b desk.Desk, x, y int, rng *rand.Rand) {
		b.Size *= 2.5
		b.Text(x, y, b.Ink, desk.Words(10, rng))
	},
	"replaced line": func(a, b desk.Desk, x, y int, rng *rand.Rand) {
		retype(desk.Words(24, rng), desk.Words(24, rng))(a, b, x, y, rng)
	},
	"line turns red": func(a, b desk.Desk, x, y int, rng *rand.Rand) {
		line := desk.Words(20, rng)
		a.Text(x, y, a.Ink, line)
		b.Text(x, y, b.Alarm, line)
	},
	"colour at equal brightness": func(a, b desk.Desk, x, y int, _ *rand.Rand) {
		a.Fill(x, y, 90, 20, desk.RGB(0x008200))
		b.Fill(x, y, 90, 20, desk.RGB(0xff0000))
	},
	"faint panel": func(_, b desk.Desk, x, y int, _ *rand.Rand) {
		c := b.Paper
		c.B ^= 0x10
		b.Fill(x, y, 200, 60, c)
	},
	"tall panel": func(_, b desk.Desk, x, y int, _ *rand.Rand) { b.Fill(x, y, 40, 150, b.Accent) },
	"line among noise": func(a, b desk.Desk, x, y int, rng *rand.Rand) {
		b.Text(x, y, b.Ink, desk.Words(20, rng))
		for _, name := range []string{"row of spinners", "snow", "dithering"} {
			noise[name](a, b, x, y+22, rng)
		}
	},
}

func TestCompareOnGeneratedScreens(t *testing.T) {
	for want, edits := range map[bool]map[string]edit{false: noise, true: signals} {
		for name, edit := range edits {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				var wrong []int
				for seed := range *screens {
					rng := rand.New(rand.NewPCG(uint64(seed), 1))
					// The scale comes from the short side, so a scaled desk has to be large.
					a := desk.New(480, 270, 1, desk.Themes[seed%len(desk.Themes)])
					if seed%16 == 15 {
						a = desk.New(1080, 1080, []float64{2, 1.5, 1.25}[seed%3], a.Theme)
					}
					a.Text(10, 4, a.Ink, desk.Words(50, rng))
					b := a.Copy()
					edit(a, b, 10+rng.IntN(100), 30+rng.IntN(50), rng)
					if vision.Compare(a.RGBA, b.RGBA).Significant != want || vision.Compare(b.RGBA, a.RGBA).Significant != want {
						wrong = append(wrong, seed)
					}
				}
				if wrong != nil {
					t.Errorf("%d of %d are not %v: seeds %v", len(wrong), *screens, want, wrong[:min(len(wrong), 12)])
				}
			})
		}
	}
}

func TestCompareInfersTheScale(t *testing.T) {
	for _, tc := range []struct {
		w, h int
		want bool
	}{{3840, 1080, true}, {2160, 2160, false}} {
		a, b := image.NewRGBA(image.Rect(0, 0, tc.w, tc.h)), image.NewRGBA(image.Rect(0, 0, tc.w, tc.h))
		draw.Draw(b, image.Rect(96, 96, 192, 120), image.White, image.Point{}, draw.Src)
		equal(t, "change", vision.Compare(a, b), vision.Change{Significant: tc.want, Regions: []image.Rectangle{image.Rect(96, 96, 192, 120)}})
	}
}

func TestCompareRegionsCoverEveryChange(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 2))
		bounds := image.Rect(0, 0, 1+rng.IntN(900), 1+rng.IntN(500)).Add(image.Pt(rng.IntN(99)-50, rng.IntN(99)-50))
		a, b := image.NewGray(bounds.Sub(bounds.Min)), image.NewRGBA(bounds)
		var dots []image.Point
		for range rng.IntN(150) {
			p := bounds.Min.Add(image.Pt(rng.IntN(bounds.Dx()), rng.IntN(bounds.Dy())))
			b.Set(p.X, p.Y, color.White)
			dots = append(dots, p)
		}
		regions := vision.Compare(a, b).Regions
		if len(regions) > 32 || slices.ContainsFunc(regions, func(r image.Rectangle) bool { return !r.In(bounds) }) {
			t.Fatalf("seed %d: %v in %v", seed, regions, bounds)
		}
		for _, p := range dots {
			if !slices.ContainsFunc(regions, p.In) {
				t.Fatalf("seed %d: %v is not in %v", seed, p, regions)
			}
		}
	}
}

func TestCompareOddPictures(t *testing.T) {
	small, large, empty := image.NewRGBA(image.Rect(0, 0, 1, 1)), image.NewNRGBA(image.Rect(0, 0, 9, 9)), new(image.RGBA)
	everywhere := vision.Change{Significant: true, Regions: []image.Rectangle{large.Rect}}
	equal(t, "the same", vision.Compare(small, small), vision.Change{})
	equal(t, "resized", vision.Compare(small, large), everywhere)
	equal(t, "from nil", vision.Compare(nil, large), everywhere)
	equal(t, "to nil", vision.Compare(small, nil), vision.Change{Significant: true})
	equal(t, "both empty", vision.Compare(nil, empty), vision.Change{})
}
