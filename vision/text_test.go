package vision_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// A glyphReader reads what a visiontest.Display has printed on its grid of
// 8×16 pixels. It sees only pixels, as OCR does.
type glyphReader struct {
	reader
	reads  atomic.Int32
	broken atomic.Bool
}

func cellAt(img image.Image, x, y int) (cell [16]byte) {
	for i := range 8 * 16 {
		if img.(*image.RGBA).RGBAAt(x+i%8, y+i/8).R < 128 {
			cell[i/8] |= 1 << (i % 8)
		}
	}
	return cell
}

var glyphs = sync.OnceValue(func() map[[16]byte]rune {
	table := map[[16]byte]rune{}
	for r := '!'; r <= '~'; r++ {
		d := visiontest.NewDisplay(8, 16)
		d.Print(0, 0, string(r))
		img, _ := d.Capture(context.Background(), 0)
		table[cellAt(img, 0, 0)] = r
	}
	return table
})

func (g *glyphReader) ReadLines(_ context.Context, img image.Image) (lines []vision.TextLine, _ error) {
	if g.reads.Add(1); g.broken.Load() {
		return nil, errors.New("the reader is broken")
	}
	b := img.Bounds()
	for y := b.Min.Y; y < b.Max.Y; y += 16 {
		for x, end := b.Min.X, -99; x < b.Max.X; x += 8 {
			r, ok := glyphs()[cellAt(img, x, y)]
			if !ok {
				continue
			}
			if x-end > 8 {
				lines, end = append(lines, vision.TextLine{Region: vision.Region{X: x, Y: y, Height: 16}}), x
			}
			line := &lines[len(lines)-1]
			line.Text += strings.Repeat(" ", (x-end)/8) + string(r)
			end = x + 8
			line.Region.Width = end - line.Region.X
		}
	}
	return lines, nil
}

// The windows of an office, side by side.
var (
	shell = vision.Window{ID: 1, App: "xterm", Title: "make", Region: vision.Region{Width: 320, Height: 96}}
	pages = vision.Window{ID: 2, App: "firefox", Title: "News", Region: vision.Region{X: 320, Width: 320, Height: 96}}
)

// An office is a screen with two windows and a text reader, in a synctest bubble.
type office struct {
	*visiontest.Display
	t      *testing.T
	screen *vision.Screen
	reader *glyphReader
	call   func(tool, args string) string
}

func inOffice(t *testing.T, opts vision.Options, f func(*office)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o := &office{Display: visiontest.NewDisplay(640, 96), t: t, reader: new(glyphReader)}
		o.SetWindows(shell, pages)
		if opts.Capturer, opts.TextReader = o.Display, o.reader; opts.Analyzer == nil {
			opts.Analyzer = o.reader
		}
		o.screen = newScreen(t, opts)
		session := connect(t, o.screen)
		o.call = func(tool, args string) string {
			text, img := call(t, session, tool, args)
			equal(t, "an image", img != nil, false)
			return text
		}
		f(o)
	})
}

// write replaces a row of a window.
func (o *office) write(w vision.Window, row int, text string) {
	o.Print(w.Region.X, 16*row, fmt.Sprintf("%-38s", text))
}

func (o *office) check(s *vision.Scheduler) vision.CheckResult {
	o.t.Helper()
	res, err := s.Check(o.t.Context())
	must(o.t, err)
	return res
}

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, u := range unwanted {
		if strings.Contains(got, u) {
			t.Errorf("got %q, want no %q in it", got, u)
		}
	}
}

func TestALookAtText(t *testing.T) {
	model := visiontest.NewModel("unasked")
	inOffice(t, vision.Options{Analyzer: model, Masks: []vision.Region{{Y: 64, Width: 320, Height: 16}}}, func(o *office) {
		contains(o.t, o.call("look_screen", `{"text":true}`), "No text")
		o.write(shell, 0, "$ make")
		o.write(pages, 1, "Rain today")
		o.write(shell, 2, "done")
		o.write(shell, 4, "hunter2")
		all := o.call("look_screen", `{"text":true}`)
		contains(o.t, all, "In xterm:\n[0,0 48x16] $ make\n[0,32 32x16] done\nIn firefox:\n[320,16 80x16] Rain today")
		lacks(o.t, all, "hunter2")
		one := o.call("look_screen", `{"text":true,"window":"news"}`)
		contains(o.t, one, "[320,16 80x16] Rain today")
		lacks(o.t, one, "done")
		o.call("look_screen", `{"text":true}`)
		equal(o.t, "reads", o.reader.reads.Load(), 3)
		o.reader.broken.Store(true)
		o.write(shell, 3, "more")
		contains(o.t, o.call("look_screen", `{"text":true}`), "error: ", "broken")
	})
	equal(t, "questions to the model", len(model.Requests()), 0)
}

func TestALookAtTextIsBoundedAndNeedsAReader(t *testing.T) {
	look := func(r vision.TextReader) string {
		text, _ := call(t, connect(t, newScreen(t, vision.Options{Capturer: visiontest.NewDisplay(8, 8), TextReader: r})), "look_screen", `{"text":true}`)
		return text
	}
	contains(t, look(nil), "error: ", "install tesseract")
	text := look(reader(func(image.Image) string { return strings.Repeat("a line with no place\n", 9000) }))
	contains(t, text, "\na line with no place\n", "more lines were left out")
	equal(t, "within 65 KiB", len(text) < 65<<10, true)
}

func TestBadTextOptions(t *testing.T) {
	for want, opts := range map[string]vision.Options{
		"history: no OCR":    {History: time.Minute},
		"history: got -1m0s": {History: -time.Minute},
		"all_displays":       {AllDisplays: true, Region: vision.Region{Width: 9, Height: 9}},
	} {
		_, err := vision.NewScreen(&opts)
		fails(t, err, want)
	}
}
