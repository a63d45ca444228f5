package change

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision/internal/desk"
)

// replay shows a tracker a frame every step seconds, and returns the seconds,
// after the first frame, at which it wanted a look.
func replay(step, until int, draw func(d desk.Desk, second int)) (looks []int) {
	var t Tracker
	for second := 0; second <= until; second += step {
		d := desk.New(400, 240, 1, desk.Themes[1])
		draw(d, second)
		verdict, _ := t.Observe(NewGrid(d.RGBA, 1), time.Unix(int64(second), 0))
		if verdict == Changed {
			looks = append(looks, second)
		}
		if verdict == Changed || verdict == First {
			t.Accept()
		}
	}
	return looks
}

func clock(d desk.Desk, x, y, second int, layout string) {
	d.Text(x, y, d.Ink, time.Date(2030, 1, 1, 9, 52, 20+second, 0, time.UTC).Format(layout))
}

func video(d desk.Desk, second int) {
	d.Video(0, 0, 300, 160, rand.New(rand.NewPCG(uint64(second), 0)))
}

func TestTracker(t *testing.T) {
	coin := func(second int) bool { return rand.New(rand.NewPCG(uint64(second), 7)).IntN(2) == 0 }
	for name, tc := range map[string]struct {
		step, until int
		draw        func(d desk.Desk, second int)
		want        []int
	}{
		"a clock, past the hour":              {30, 1500, func(d desk.Desk, s int) { clock(d, 300, 220, s, "15:04") }, nil},
		"a clock, checked often":              {5, 600, func(d desk.Desk, s int) { clock(d, 300, 220, s, "15:04") }, nil},
		"a clock, checked rarely":             {300, 7200, func(d desk.Desk, s int) { clock(d, 300, 220, s, "15:04") }, nil},
		"a clock with seconds":                {7, 600, func(d desk.Desk, s int) { clock(d, 300, 220, s, "15:04:05") }, nil},
		"a lock screen's clock":               {30, 1500, func(d desk.Desk, s int) { d.Size, d.Mono = 110, false; clock(d, 20, 20, s, "15:04") }, nil},
		"a spinner":                           {30, 900, func(d desk.Desk, s int) { d.Spinner(50, 50, 48, float64(s*s), false) }, nil},
		"a clock with seconds, in large type": {1, 120, func(d desk.Desk, s int) { d.Size, d.Mono = 32, false; clock(d, 20, 20, s, "15:04:05") }, nil},
		"a caret on a letter": {30, 3600, func(d desk.Desk, s int) {
			if d.Text(100, 50, d.Ink, "name"); s/30%2 == 1 && s < 120 || s >= 120 && coin(s) {
				d.Fill(108, 50, 8, 17, d.Ink)
			}
		}, nil},
		"a word in a spinner's place": {30, 600, func(d desk.Desk, s int) {
			if s < 300 {
				d.Spinner(50, 50, 16, float64(s*s), false)
			} else {
				d.Text(50, 50, d.Alarm, "FAIL")
			}
		}, []int{390}},
		"a word above a blinking prompt": {30, 900, func(d desk.Desk, s int) {
			y := 50
			if s >= 300 {
				d.Text(50, y, d.Alarm, "FAIL")
				y += 16
			}
			if s/30%2 == 0 {
				d.Fill(66, y, 8, 16, d.Ink)
			}
		}, []int{390}},
		"a caret in step with us": {30, 900, func(d desk.Desk, s int) {
			if s > 200 {
				d.Fill(103, 50, 2, 18, d.Ink)
			}
		}, nil},
		"a block caret": {30, 1800, func(d desk.Desk, s int) {
			if coin(s) {
				d.Fill(103, 50, 8, 17, d.Ink)
			}
		}, nil},
		"a counter, where it was calm": {10, 600, func(d desk.Desk, s int) {
			d.Text(20, 220, d.Ink, fmt.Sprint("Unread: ", min(s/200, 1)))
			clock(d, 300, 220, s, "15:04")
		}, []int{210}},
		"a word, before the place is known": {10, 600, func(d desk.Desk, s int) {
			if s >= 10 {
				d.Text(20, 100, d.Alarm, "FAIL")
			}
		}, []int{80}},
		"a word that goes again": {10, 600, func(d desk.Desk, s int) {
			if s == 200 {
				d.Text(20, 100, d.Alarm, "FAIL")
			}
		}, nil},
		"a slow fade adds up": {30, 300, func(d desk.Desk, s int) { d.Fill(0, 0, 200, 100, desk.RGB(uint32(s/10))) }, []int{90, 180, 270}},
		"slow typing adds up": {30, 150, func(d desk.Desk, s int) { d.Text(8, 8, d.Ink, "abcdefghijk"[:s/15]) }, []int{120}},
		"a line at each check": {30, 150, func(d desk.Desk, s int) {
			for i := range s / 30 {
				d.Text(8, 18*i, d.Ink, "another line of output")
			}
		}, []int{30, 60, 90, 120, 150}},
		"a video":            {30, 1200, video, []int{30, 60, 120, 240, 480, 780, 1080}},
		"a video that stops": {30, 900, func(d desk.Desk, s int) { video(d, min(s, 330)) }, []int{30, 60, 120, 240, 360}},
		"a message beside a video": {30, 420, func(d desk.Desk, s int) {
			if video(d, s); s >= 330 {
				d.Text(8, 200, d.Alarm, "the upload was refused")
			}
		}, []int{30, 60, 120, 240, 330}},
		"a dialog on a video": {30, 420, func(d desk.Desk, s int) {
			if video(d, s); s >= 300 {
				d.Fill(50, 40, 180, 70, d.Paper)
			}
		}, []int{30, 60, 120, 240, 360}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := replay(tc.step, tc.until, tc.draw); !slices.Equal(got, tc.want) {
				t.Errorf("looks at %v, want %v", got, tc.want)
			}
		})
	}
}

func TestScrollingTextIsNotLeftForLong(t *testing.T) {
	looks := replay(30, 600, func(d desk.Desk, s int) {
		rng := rand.New(rand.NewPCG(uint64(s), 0))
		for y := 0; y < 240; y += 19 {
			d.Text(4, y, d.Ink, desk.Words(rng.IntN(40), rng))
		}
	})
	if len(looks) < 10 {
		t.Errorf("looks at %v, want one in two frames or more", looks)
	}
}

func TestAChangeStaysOneUntilAccepted(t *testing.T) {
	var tracker Tracker
	small, large := image.NewRGBA(image.Rect(0, 0, 9, 9)), image.NewRGBA(image.Rect(0, 0, 99, 99))
	for i, step := range []struct {
		frame  *image.RGBA
		want   Verdict
		accept bool
	}{{small, First, false}, {small, First, true}, {large, Changed, false}, {small, Unchanged, false}, {large, Changed, false}, {large, Changed, true}, {large, Unchanged, false}} {
		if got, _ := tracker.Observe(NewGrid(step.frame, 1), time.Unix(int64(i), 0)); got != step.want {
			t.Errorf("frame %d: verdict %d, want %d", i, got, step.want)
		}
		if step.accept {
			tracker.Accept()
		}
	}
}

func TestCellsAreMeans(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	whole := image.NewRGBA(image.Rect(0, 0, 60, 50))
	for i := range whole.Pix {
		whole.Pix[i] = uint8(255 - rng.IntN(40))
	}
	img := whole.SubImage(image.Rect(3, 5, 58, 50)).(*image.RGBA)
	for _, scale := range []float64{1, 1.25, 2, 2.67, MaxScale} {
		g := NewGrid(img, scale)
		for i, got := range g.cells {
			r := g.pixels([]image.Rectangle{image.Rect(i%g.w, i/g.w, i%g.w+1, i/g.w+1)})[0]
			var want rgb
			for c := range 3 {
				sum, n := 0, 0
				for p := range area(r) {
					if line := p / r.Dx(); line%g.lineStep() == 0 {
						sum, n = sum+int(img.Pix[img.PixOffset(r.Min.X+p%r.Dx(), r.Min.Y+line)+c]), n+1
					}
				}
				want |= rgb(sum/n) << (8 * c)
			}
			if got != want {
				t.Fatalf("scale %v, cell %v: got %v, want %v", scale, r, got, want)
			}
		}
	}
}

func TestTolerance(t *testing.T) {
	for i := range 3 << 16 {
		a, b, shift := i&0xff, i>>8&0xff, i>>16*8
		rest := rgb(0x00ff00) &^ (0xff << shift)
		if got := (rgb(a<<shift) | rest).differs(rgb(b<<shift) | rest); got != (abs(a-b) > tolerance) {
			t.Fatalf("%d against %d at bit %d: %v", a, b, shift, got)
		}
	}
}
