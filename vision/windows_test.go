package vision_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func windowAt(id uint64, app, title string, x, y, width, height int) vision.Window {
	return vision.Window{ID: id, App: app, Title: title, Region: vision.Region{X: x, Y: y, Width: width, Height: height}}
}

func busyDesktop() *visiontest.Display {
	list := []vision.Window{
		windowAt(1, "Firefox", "xterm(1) manual", 0, 0, 100, 80),
		windowAt(2, "KeePassXC", "Walrus savings", 300, 200, 100, 50),
		windowAt(3, "XTerm", "make\ntest \xff", 90, 40, 150, 100),
		windowAt(4, "Mail", "Inbox (1)", 0, 0, 100, 100),
		windowAt(5, "Paint", strings.Repeat("长", 500), 380, 0, 100, 100),
	}
	list[2].Active, list[3].Hidden = true, true
	display := visiontest.NewDisplay(400, 300)
	display.SetWindows(list...)
	return display
}

func TestLookingAtWindows(t *testing.T) {
	session := connect(t, newScreen(t, vision.Options{Capturer: busyDesktop()}))
	for args, want := range map[string]string{
		`{}`:                   `The active window is XTerm "make test �".`,
		`{"window":" "}`:       "area 400x300",
		`{"window":"1"}`:       "This is window 1,",
		`{"window":"0x2"}`:     "area 100x50 at (300,200), shown at 100x50",
		`{"window":"term"}`:    "This is window 3,", // an app before a title
		`{"window":"xterm"}`:   "in front of it is shown too: window 1,",
		`{"window":"MANUAL"}`:  "This is window 1,",
		`{"window":"paint"}`:   "It is 100x100 at (380,0), and only part of it is shown.",
		`{"window":"inbox"}`:   `error: no such window is on the screen: Mail "Inbox (1)" is minimised`,
		`{"window":"nothing"}`: "error: no such window is on the screen: choose one from list_windows",
		`{"window":"1","region":{"x":90,"y":0,"width":50,"height":10}}`:  "area 10x10 at (90,0)",
		`{"window":"1","region":{"x":200,"y":0,"width":50,"height":10}}`: "is not within 50x10 at (200,0)",
		`{"region":{"x":310,"y":210,"width":9,"height":9}}`:              "This lies within KeePassXC",
	} {
		text, _ := call(t, session, "look_screen", args)
		contains(t, text, want)
	}
	text, _ := call(t, session, "list_windows", `{}`)
	contains(t, text, `"id":"1"`) // as look_screen takes it
	contains(t, text, `"active":true`, `"hidden":true`, `"app":"KeePassXC"`, `"x":300`, `"`+strings.Repeat("长", 199)+`…"`)
}

func TestAWindowKeepsItsResolution(t *testing.T) {
	display := visiontest.NewDisplay(2400, 40)
	display.SetWindows(windowAt(1, "wide", "", 0, 0, 1900, 40), windowAt(2, "wider", "", 0, 0, 2400, 40))
	for _, tc := range []struct {
		window        string
		maxEdge, want int
	}{{"", 0, 1280}, {"wide", 0, 1900}, {"wider", 0, 2000}, {"wide", 800, 800}} {
		seen, err := newScreen(t, vision.Options{Capturer: display, MaxEdge: tc.maxEdge}).Look(t.Context(), vision.LookRequest{Window: tc.window})
		must(t, err)
		equal(t, fmt.Sprint("width with ", tc), seen.Size.X, tc.want)
	}
}

// spanned is two monitors, with a window across them that hangs over the edge of the smaller.
type spanned struct{ monitors }

func (spanned) Windows(context.Context) ([]vision.Window, error) {
	return []vision.Window{windowAt(1, "wide", "", -40, 40, 140, 60)}, nil
}

func TestAWindowAcrossTwoDisplaysIsSeenWhole(t *testing.T) {
	session := connect(t, newScreen(t, vision.Options{Capturer: spanned{}, Masks: []vision.Region{{X: -40, Y: 40, Width: 16, Height: 16}}}))
	text, img := call(t, session, "look_screen", `{"window":"wide"}`)
	contains(t, text, "area 140x60 at (-40,40)")
	equal(t, "dark in the mask, on each display, and on neither",
		[]bool{isDark(img, 8, 8), isDark(img, 30, 30), isDark(img, 100, 50), isDark(img, 20, 52)}, []bool{true, false, false, true})
	text, _ = call(t, session, "look_screen", `{"window":"wide","display":1}`)
	contains(t, text, "area 40x40 at (-40,40)", "only part")
}

func TestMasksAndTheRegionHoldForTitles(t *testing.T) {
	for want, opts := range map[string]vision.Options{
		`[Firefox KeePassXC "Walrus savings" XTerm "make test �" Mail]`:  {Masks: []vision.Region{{X: 10, Y: 5, Width: 20, Height: 5}}},
		`[Firefox "xterm(1) manual" KeePassXC XTerm "make test �" Mail]`: {Masks: []vision.Region{{X: 300, Y: 220, Width: 100, Height: 30}}},
		`[Firefox XTerm "make test �"]`:                                  {Region: vision.Region{X: 50, Y: 0, Width: 200, Height: 200}},
	} {
		opts.Capturer, opts.ExcludeApps = busyDesktop(), []string{"paint"}
		list, err := newScreen(t, opts).Windows(t.Context())
		must(t, err)
		equal(t, "windows", fmt.Sprint(list), want)
	}
}

func TestAnExcludedAppIsInNoResult(t *testing.T) {
	display := busyDesktop()
	session := connect(t, newScreen(t, vision.Options{Capturer: display, ExcludeApps: []string{" keepass "}}))
	all, img := call(t, session, "look_screen", `{}`)
	own, _ := display.Capture(t.Context(), 0)
	equal(t, "dark within, beside, and in the capturer's own", []bool{isDark(img, 350, 225), isDark(img, 280, 225), isDark(own, 350, 225)}, []bool{true, false, false})
	contains(t, all, "excluded is painted black")

	missing, _ := call(t, session, "look_screen", `{"window":"nothing"}`)
	for _, query := range []string{"2", "KeePassXC", "Walrus"} {
		text, _ := call(t, session, "look_screen", `{"window":"`+query+`"}`)
		equal(t, query, text, missing)
	}
	list, _ := call(t, session, "list_windows", `{}`)
	within, _ := call(t, session, "look_screen", `{"region":{"x":310,"y":210,"width":9,"height":9}}`)
	if all += list + within; strings.Contains(all, "Walrus") || strings.Contains(all, "KeePass") || !strings.Contains(all, "Firefox") {
		t.Errorf("got %s", all)
	}
}

// restless is a display whose list of windows changes at each capture.
type restless struct {
	*visiontest.Display
	next []vision.Window
}

func (r restless) Capture(ctx context.Context, display int) (image.Image, error) {
	r.SetWindows(r.next...)
	return r.Display.Capture(ctx, display)
}

func TestAWindowThatMovesDuringACapture(t *testing.T) {
	left, right := []vision.Window{windowAt(1, "vault", "", 0, 0, 10, 10)}, []vision.Window{windowAt(1, "vault", "", 40, 0, 10, 10)}
	for name, tc := range map[string]struct {
		before, after []vision.Window
		dark          []bool
	}{
		"moves":  {left, right, []bool{true, true, true, false}},
		"opens":  {nil, right, []bool{false, false, true, false}},
		"closes": {left, nil, []bool{true, false, false, false}},
	} {
		display := restless{visiontest.NewDisplay(100, 10), tc.after}
		display.SetWindows(tc.before...)
		img, err := newScreen(t, vision.Options{Capturer: display, ExcludeApps: []string{"vault"}}).Capture(t.Context())
		must(t, err)
		equal(t, name, []bool{isDark(img, 5, 5), isDark(img, 25, 5), isDark(img, 45, 5), isDark(img, 55, 5)}, tc.dark)
	}
}

// flapping is a display whose window is minimised or restored at each of its next captures.
type flapping struct {
	*visiontest.Display
	flaps *int
}

func (f flapping) Capture(ctx context.Context, display int) (image.Image, error) {
	if list, _ := f.Windows(ctx); *f.flaps > 0 {
		*f.flaps, list[0].Hidden = *f.flaps-1, !list[0].Hidden
		f.SetWindows(list...)
	}
	return f.Display.Capture(ctx, display)
}

func TestAPictureOfAnExcludedWindowInFlightIsRetaken(t *testing.T) {
	for _, tc := range []struct {
		exclude         string
		flaps, captures int
	}{{"vault", 0, 1}, {"vault", 1, 2}, {"other", 1, 1}, {"vault", 100, 4}} {
		display := flapping{visiontest.NewDisplay(100, 10), new(tc.flaps)}
		display.SetWindows(windowAt(1, "vault", "", 0, 0, 10, 10))
		_, err := newScreen(t, vision.Options{Capturer: display, ExcludeApps: []string{tc.exclude}}).Capture(t.Context())
		equal(t, fmt.Sprint("captures and failure with ", tc), []any{display.Captures(), err != nil}, []any{tc.captures, tc.flaps == 100})
	}
}

type brokenLister struct{ *visiontest.Display }

func (brokenLister) Windows(context.Context) ([]vision.Window, error) {
	return nil, errors.New("broken")
}

func TestWhereWindowsCannotBeKnown(t *testing.T) {
	display := visiontest.NewDisplay(10, 10)
	for want, capturer := range map[string]vision.Capturer{
		"only pixels": vision.CapturerFunc(display.Capture), "unsupported": display, "broken": brokenLister{display},
	} {
		screen, before := newScreen(t, vision.Options{Capturer: capturer}), display.Captures()
		_, err := screen.Windows(t.Context())
		fails(t, err, "cannot list the windows", want)
		equal(t, "is ErrUnsupported", errors.Is(err, errors.ErrUnsupported), want != "broken")
		_, err = screen.Look(t.Context(), vision.LookRequest{Window: "xterm"})
		fails(t, err, want)
		_, err = newScreen(t, vision.Options{Capturer: capturer, ExcludeApps: []string{"vault"}}).Capture(t.Context())
		fails(t, err, want)
		equal(t, "captures", display.Captures(), before)
		_, err = screen.Look(t.Context(), vision.LookRequest{})
		must(t, err)
	}
}

func TestAFrameOfOneColourSaysSo(t *testing.T) {
	display, model := visiontest.NewDisplay(1, 1), visiontest.NewModel("A dot.")
	for _, analyzer := range []vision.Analyzer{nil, model} {
		session := connect(t, newScreen(t, vision.Options{Capturer: display, Analyzer: analyzer}))
		for want, c := range map[string]color.Color{"#000000": color.Black, "#204060": color.RGBA{0x20, 0x40, 0x60, 0xff}} {
			img := image.NewRGBA(image.Rect(0, 0, 50, 40))
			draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
			img.Set(49, 39, color.White)
			display.Show(img)
			asked := len(model.Requests())
			text, _ := call(t, session, "look_screen", `{"region":{"x":0,"y":0,"width":50,"height":39}}`)
			contains(t, text, "all one colour ("+want+")")
			equal(t, "analyses", len(model.Requests()), asked)
			if text, _ := call(t, session, "look_screen", `{}`); strings.Contains(text, "one colour") {
				t.Errorf("with a dot: %s", text)
			}
		}
	}
}

func TestACaptureThatNeverReturnsDoesNotBlockTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		screen := newScreen(t, vision.Options{Capturer: vision.CapturerFunc(func(ctx context.Context, display int) (image.Image, error) {
			if calls.Add(1) == 1 {
				<-t.Context().Done()
			}
			return monitors{}.Capture(ctx, display)
		})})
		for range 2 { // the second still waits for the lost call when the first gives up
			go func() { _, _ = screen.Capture(t.Context()) }()
			time.Sleep(6 * time.Second)
		}
		_, err := screen.Capture(t.Context())
		must(t, err)
	})
}
