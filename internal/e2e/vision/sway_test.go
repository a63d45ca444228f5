//go:build linux

package vision_test

import (
	"errors"
	"image"
	"image/color"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// startSway starts sway with one output. Its portal casts only with a GPU, so
// each capture is a real case of falling back to a screenshot.
func startSway(t *testing.T) session {
	s := startSession(t, "sway")
	for name, value := range map[string]string{
		"SWAYSOCK": s.path("sway.sock"), "WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1",
	} {
		t.Setenv(name, value)
	}
	s.write("sway.conf", "xwayland disable\ndefault_border none\noutput HEADLESS-1 mode 800x600 position 0 0 bg #204060 solid_color\n")
	s.write("wlr.conf", "[screencast]\nchooser_type=none\n")
	sway := exec.Command(testenv.Program(t, "sway"), "-c", s.path("sway.conf"))
	if os.Getuid() == 0 { // which sway refuses
		const nobody = 65534
		check(t, os.Chown(s.dir, nobody, nobody))
		sway.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	testenv.Start(t, sway)
	s.awaitFile("sway.sock")
	run(t, "swaymsg", "-t", "get_version")
	backEnd := exec.Command(testenv.Program(t, "/usr/libexec/xdg-desktop-portal-wlr"), "-c", s.path("wlr.conf"))
	s.startPortal("wlr", backEnd, "Screenshot", "ScreenCast", "Access") // it wants a back end for dialogs, and shows none
	return s
}

// extent returns the smallest rectangle that holds img's pixels of one colour.
func extent(img image.Image, c color.RGBA) (r image.Rectangle) {
	pixels := img.(*image.RGBA)
	for y := pixels.Rect.Min.Y; y < pixels.Rect.Max.Y; y++ {
		for x := pixels.Rect.Min.X; x < pixels.Rect.Max.X; x++ {
			if pixels.RGBAAt(x, y) == c {
				r = r.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return r
}

func TestSwayWithOutputsOfDifferentScale(t *testing.T) {
	s := startSway(t)
	terminal := exec.Command(testenv.Program(t, "foot"), "-o", "colors.background=ff8010", "-o", "cursor.color=ff8010 ff8010", "sleep", "600")
	terminal.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	testenv.Start(t, terminal)
	place := vision.Region{X: 400, Y: 300, Width: 200, Height: 100}
	open, masked := newScreen(t, vision.Options{}), newScreen(t, vision.Options{Masks: []vision.Region{place}})
	testenv.Eventually(t, "the terminal", func() bool {
		return exec.Command("swaymsg", "[app_id=foot] floating enable, resize set 200 100, move absolute position 400 300").Run() == nil &&
			extent(capture(t, open), orange) == place.Rect()
	})
	wantHidden := func() {
		t.Helper()
		if seen, hidden := extent(capture(t, open), orange), extent(capture(t, masked), orange); seen.Empty() || !seen.In(place.Rect()) || !hidden.Empty() {
			t.Errorf("the terminal shows at %v, and in spite of the mask at %v", seen, hidden)
		}
	}
	wantHidden()

	green, second := color.RGBA{0x10, 0xa0, 0x40, 0xff}, newScreen(t, vision.Options{Display: 1})
	run(t, "swaymsg", "create_output")
	for _, tc := range []struct{ config, want string }{
		{"scale 2 position 800 0", "1280x720 at (800,0)"},
		{"scale 2 position -640 0", "1280x720 at (-1280,0)"},
		{"scale 1.5 position 0 600", "1280x720 at (0,600)"},
		{"scale 2 position 800 0 transform 90", "720x1280 at (800,0)"},
	} {
		run(t, "swaymsg", "output HEADLESS-2 mode 1280x720 bg #10a040 solid_color "+tc.config)
		wantDisplays(t, open, "[800x600 at (0,0) "+tc.want+"]")
		testenv.Eventually(t, "the second output's wallpaper", func() bool {
			img := capture(t, second)
			return img.Bounds().Inset(3).In(extent(img, green))
		})
		wantHidden()
	}
	part := vision.Region{X: 900, Y: 700, Width: 50, Height: 40}
	if seen, err := open.Look(t.Context(), vision.LookRequest{Region: part}); err != nil || seen.Region != part {
		t.Errorf("a region on the second output: %+v, %v", seen, err)
	}

	run(t, "swaymsg", "output HEADLESS-1 scale 2")
	wantFailure(t, masked, "the place or scale of HEADLESS-1 has changed")
	capture(t, open)
	if _, err := os.Stat("/tmp/out.png"); !os.IsNotExist(err) { // the one name that this portal uses
		t.Errorf("the portal's screenshot is still there: %v", err)
	}

	if _, err := open.Windows(t.Context()); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("listing the windows: %v", err)
	}
	wantFailure(t, newScreen(t, vision.Options{ExcludeApps: []string{"foot"}}), "nothing is captured, because exclude_apps is set")

	// A listing is the compositor's word alone, and takes no screenshot.
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+s.path("none"))
	wantDisplays(t, open, "[800x600 at (0,0) 720x1280 at (1200,0)]")
}
