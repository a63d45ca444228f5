//go:build linux

package vision_test

import (
	"image"
	"image/color"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// A gnome is GNOME's compositor and portal, with a keyboard.
type gnome struct {
	session
	input   dbus.BusObject
	backEnd *testenv.Process
}

const remoteDesktop = "org.gnome.Mutter.RemoteDesktop"

func startGNOME(t *testing.T, monitors ...string) gnome {
	g := gnome{session: startSession(t, "gnome")}
	for name, value := range map[string]string{"GSETTINGS_BACKEND": "memory", "GSK_RENDERER": "cairo", "GTK_A11Y": "none"} {
		t.Setenv(name, value)
	}
	args := []string{"--wayland", "--headless", "--no-x11", "--sm-disable", "--wayland-display", os.Getenv("WAYLAND_DISPLAY")}
	for _, size := range monitors {
		args = append(args, "--virtual-monitor", size)
	}
	testenv.Start(t, exec.Command(testenv.Program(t, "mutter"), args...))
	run(t, "gst-inspect-1.0", "pipewiresrc") // its first run lists every plug-in
	g.awaitName(remoteDesktop)
	g.awaitName("org.gnome.Mutter.ScreenCast")
	g.awaitFile(os.Getenv("WAYLAND_DISPLAY"))
	var path dbus.ObjectPath
	check(t, g.bus.Object(remoteDesktop, "/org/gnome/Mutter/RemoteDesktop").Call(remoteDesktop+".CreateSession", 0).Store(&path))
	g.input = g.bus.Object(remoteDesktop, path)
	check(t, g.input.Call(remoteDesktop+".Session.Start", 0).Err)
	g.press(keyAlt) // the keyboard exists from its first key
	backEnd := exec.Command(testenv.Installed(t, "portal-gnome", "usr", "libexec", "xdg-desktop-portal-gnome"))
	g.backEnd = new(testenv.Process) // too much to print
	backEnd.Env, backEnd.Stderr = append(os.Environ(), "WAYLAND_DEBUG=client"), g.backEnd
	g.startPortal("gnome", backEnd, "ScreenCast")
	return g
}

// Linux's key codes.
const keyTab, keyCtrl, keyA, keyS, keyC, keyAlt = 15, 29, 30, 31, 46, 56

// press presses keys together.
func (g gnome) press(keys ...uint32) {
	for _, down := range []bool{true, false} {
		for _, key := range keys {
			check(g.t, g.input.Call(remoteDesktop+".Session.NotifyKeyboardKeycode", 0, key, down).Err)
		}
	}
}

// dialogs returns how often a dialog of the portal has got the keyboard.
func (g gnome) dialogs() int { return len(gotKeyboard.FindAllString(g.backEnd.Output(), -1)) }

var gotKeyboard = regexp.MustCompile(`wl_keyboard@\d+\.enter`)

// prompt has a capture ask for a cast, and returns its result once the dialog shows.
func (g gnome) prompt(screen *vision.Screen) <-chan error {
	before, result := g.dialogs(), make(chan error, 1)
	go func() {
		_, err := screen.Capture(g.t.Context())
		result <- err
	}()
	testenv.Eventually(g.t, "the dialog", func() bool { return g.dialogs() > before })
	return result
}

// answer presses chords until the capture returns, for a dialog has the keyboard before it is ready.
func (g gnome) answer(result <-chan error, chords ...[]uint32) error {
	for {
		for _, keys := range chords {
			g.press(keys...)
		}
		select {
		case err := <-result:
			return err
		case <-time.After(time.Second):
		}
	}
}

// This portal offers no screenshots, so every frame comes from a cast.
func TestScreenCastOfGNOME(t *testing.T) {
	g := startGNOME(t, "801x600", "640x480")
	opts := vision.Options{ConsentFile: g.path("consent.json"), CaptureTimeout: time.Minute, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	screen := newScreen(t, opts)
	wantDisplays(t, screen, "[801x600 at (0,0) 640x480 at (801,0)]")

	result := g.prompt(screen)
	check(t, g.answer(result, []uint32{keyTab}, []uint32{keyCtrl, keyA}, []uint32{keyAlt, keyS})) // share both monitors
	if seen, err := screen.Look(t.Context(), vision.LookRequest{Display: new(1)}); err != nil || seen.Size != image.Pt(640, 480) {
		t.Fatalf("a look at display 1: %v", err)
	}

	// Frames are fresh: they show another program's dialog come and go.
	showsDialog := func() bool { return color.GrayModel.Convert(capture(t, screen).At(150, 430)).(color.Gray).Y > 200 }
	testenv.Eventually(t, "the wallpaper", func() bool { return !showsDialog() })
	other := newScreen(t, vision.Options{CaptureTimeout: time.Minute})
	result = g.prompt(other)
	testenv.Eventually(t, "the dialog's picture", showsDialog)
	if err := g.answer(result, []uint32{keyAlt, keyC}); err == nil || !strings.Contains(err.Error(), "a screenshot under Wayland") {
		t.Errorf("after Cancel, got %v and not the fallback's error", err)
	}
	wantFailure(t, other, "a screenshot under Wayland") // and no new dialog, which nobody would answer
	testenv.Eventually(t, "the wallpaper", func() bool { return !showsDialog() })

	// Each token starts one cast, with no dialog.
	asked := g.dialogs()
	for _, opts.Display = range []int{1, 0} {
		check(t, screen.Close())
		screen = newScreen(t, opts)
		capture(t, screen)
	}
	if info, err := os.Stat(opts.ConsentFile); err != nil || info.Mode() != 0o600 || g.dialogs() != asked {
		t.Errorf("%d more dialogs; the file: %v, %v", g.dialogs()-asked, info, err)
	}

	wantIdleUntil(t, screen, func() { g.press(keyAlt) })
}
