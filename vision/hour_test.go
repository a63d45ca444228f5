package vision_test

import (
	"flag"
	"fmt"
	"image"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/internal/desk"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

var hour = flag.Bool("hour", false, "replay a scripted hour of desktop use in each theme")

// An event is something that the user would want to be told of.
type event struct {
	name     string
	from, to int // seconds
	draw     func(d desk.Desk)
}

func toast(x, y int, text string) func(desk.Desk) {
	return func(d desk.Desk) {
		d.Fill(x, y, 320, 72, desk.RGB(0x3a3f4b))
		d.Text(x+16, y+24, desk.RGB(0xffffff), text)
	}
}

var events = []event{
	{"a toast while reading", 200, 245, toast(1580, 950, "The meeting starts in five minutes")},
	{"a counter goes to 1", 380, 1800, func(d desk.Desk) { d.Fill(200, 1050, 20, 24, d.Paper); d.Text(200, 1052, d.Ink, "1") }},
	{"an error line", 1330, 1500, func(d desk.Desk) { d.Text(300, 880, d.Alarm, "error: the linker found no symbol main") }},
	{"a lone FAIL", 1620, 1800, func(d desk.Desk) { d.Text(300, 920, d.Alarm, "FAIL") }},
	{"a toast beside a video", 2110, 2155, toast(1580, 950, "The battery is at ten per cent")},
	{"a dialog on a video", 2320, 2440, toast(700, 400, "The connection has been lost")},
	{"a brief toast on a video", 2560, 2595, toast(400, 200, "A call is coming in")},
	{"a line after unlocking", 3420, 3600, func(d desk.Desk) { d.Text(300, 880, d.Ink, "the backup finished with two warnings") }},
}

// desktopAt draws ten minutes each of reading, typing and building, fifteen of
// video, ten of a lock screen and five of reading.
func desktopAt(second int, theme desk.Theme) *image.RGBA {
	d := desk.New(1920, 1080, 1, theme)
	now := time.Date(2030, 1, 1, 9, 20, 10+second, 0, time.UTC).Format("15:04")
	rng := rand.New(rand.NewPCG(uint64(second), 0))
	switch {
	case second >= 2700 && second < 3300:
		d.Video(0, 0, 1920, 1080, rand.New(rand.NewPCG(0, 0))) // a wallpaper
		d.Size = 96
		d.Text(820, 300, desk.RGB(0xffffff), now)
		return d.RGBA
	case second >= 1800 && second < 2700:
		d.Video(240, 100, 1280, 720, rng)
	default:
		page := rand.New(rand.NewPCG(uint64(min(second, 599)/150), 1))
		for y := 40; y < 500; y += 20 {
			d.Text(300, y, d.Ink, desk.Words(page.IntN(100), page))
		}
		for i, typed := 0, min(max(second-600, 0), 600); typed > 0; i, typed = i+1, typed-80 {
			d.Text(300, 520+20*i, d.Ink, desk.Words(80, page)[:min(typed, 80)])
		}
		if rng.IntN(2) == 0 {
			d.Fill(300, 700, 2, 18, d.Ink)
		}
		if second >= 1200 && second < 1800 {
			d.Spinner(1500, 860, 32, float64(second), false)
		}
	}
	d.Text(200, 1052, d.Ink, "0")
	d.Text(1860, 1052, d.Ink, now)
	for _, e := range events {
		if second >= e.from && second < e.to {
			e.draw(d)
		}
	}
	return d.RGBA
}

// pHash is the usual 64 bits: the lowest frequencies of 32×32 greys, against their median.
func pHash(img *image.RGBA) (hash uint64) {
	small := picture.Shrink(img, image.Pt(32, 32))
	var dct [64]float64
	for i := range dct {
		for p := range 32 * 32 {
			grey := 0.299*float64(small.Pix[4*p]) + 0.587*float64(small.Pix[4*p+1]) + 0.114*float64(small.Pix[4*p+2])
			dct[i] += grey * math.Cos(float64((2*(p%32)+1)*(i%8))*math.Pi/64) * math.Cos(float64((2*(p/32)+1)*(i/8))*math.Pi/64)
		}
	}
	median := slices.Sorted(slices.Values(dct[:]))[31]
	for i, v := range dct {
		if v > median {
			hash |= 1 << i
		}
	}
	return hash
}

// TestScriptedHour shows the same frames, 30 s apart, to the scheduler, a fixed
// timer and pHash. An event is caught if a frame that shows it is analysed
// within two minutes of its start.
func TestScriptedHour(t *testing.T) {
	if !*hour {
		t.Skip("a benchmark: run it with -hour -v")
	}
	analyses, caught := map[string]int{}, map[string]map[string]int{"scheduler": {}, "fixed timer": {}, "pHash": {}}
	for _, theme := range desk.Themes {
		analysed := map[string][]int{}
		synctest.Test(t, func(t *testing.T) {
			display, model := visiontest.NewDisplay(1, 1), visiontest.NewModel(allIsWell)
			sched := newScheduler(t, newScreen(t, vision.Options{Capturer: display, Analyzer: model}), vision.SchedulerOptions{})
			var lastHash uint64
			for second := 0; second < 3600; second += 30 {
				frame, before := desktopAt(second, theme), len(model.Requests())
				display.Show(frame)
				_, err := sched.Check(t.Context())
				must(t, err)
				if len(model.Requests()) > before {
					analysed["scheduler"] = append(analysed["scheduler"], second)
				}
				if hash := pHash(frame); second == 0 || bits.OnesCount64(hash^lastHash) > 8 {
					analysed["pHash"], lastHash = append(analysed["pHash"], second), hash
				}
				analysed["fixed timer"] = append(analysed["fixed timer"], second)
				time.Sleep(30 * time.Second)
			}
		})
		t.Log("the scheduler's analyses, in seconds:", analysed["scheduler"])
		for method, seconds := range analysed {
			analyses[method] += len(seconds)
			for _, e := range events {
				if slices.ContainsFunc(seconds, func(s int) bool { return s >= e.from && s < min(e.to, e.from+120) }) {
					caught[method][e.name]++
					caught[method]["all"]++
				}
			}
		}
	}
	n := len(desk.Themes)
	for _, method := range []string{"scheduler", "fixed timer", "pHash"} {
		var missed []string
		for _, e := range events {
			if got := caught[method][e.name]; got < n {
				missed = append(missed, fmt.Sprintf("%s ×%d", e.name, n-got))
			}
		}
		t.Logf("%-11s %5.1f analyses an hour, %d of %d events; missed %q", method, float64(analyses[method])/float64(n), caught[method]["all"], n*len(events), missed)
	}
	if 2*analyses["scheduler"] > analyses["fixed timer"] || caught["scheduler"]["all"] <= caught["pHash"]["all"] {
		t.Error("want under half the timer's analyses, and more events than pHash")
	}
}
