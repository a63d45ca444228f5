//go:build linux

package vision_test

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

var orange = color.RGBA{0xff, 0x80, 0x10, 0xff}

// xServer starts Xvfb with the given arguments and makes it this process's display.
func xServer(t *testing.T, args ...string) *testenv.Process {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "Xvfb"), append([]string{"-displayfd", "1", "-nolisten", "tcp", "-noreset"}, args...)...)
	number := new(testenv.Process)
	cmd.Stdout = number
	server := testenv.Start(t, cmd)
	testenv.Eventually(t, "Xvfb", func() bool { return strings.HasSuffix(number.Output(), "\n") })
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number.Output()))
	t.Setenv("XDG_SESSION_TYPE", "x11")
	for _, bus := range []string{"DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"} { // the developer's own screen may be locked
		t.Setenv(bus, "unix:path="+filepath.Join(t.TempDir(), "none"))
	}
	return server
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(testenv.Program(t, program), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func newScreen(t *testing.T, opts vision.Options) *vision.Screen {
	t.Helper()
	screen, err := vision.NewScreen(&opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := screen.Close(); err != nil {
			t.Error(err)
		}
	})
	return screen
}

func capture(t *testing.T, screen *vision.Screen) image.Image {
	t.Helper()
	img, err := screen.Capture(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func wantFailure(t *testing.T, screen *vision.Screen, want string) {
	t.Helper()
	if _, err := screen.Capture(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func wantDisplays(t *testing.T, screen *vision.Screen, want string) {
	t.Helper()
	if list, err := screen.Displays(t.Context()); fmt.Sprint(list) != want {
		t.Fatalf("displays: got %v, %v, want %s", list, err, want)
	}
}

// sharedMemory returns the permissions and names of this process's shared mappings of frames.
func sharedMemory(t *testing.T) (found []string) {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		if f := strings.Fields(line); strings.Contains(line, "memfd:screen") || strings.Contains(line, "SYSV") {
			found = append(found, f[1]+" "+f[5])
		}
	}
	return found
}

func TestCaptureOfARealWindow(t *testing.T) {
	for name, tc := range map[string]struct {
		args   []string
		shared string
	}{
		"shared memory": {nil, "[r--s /memfd:screen]"},
		"no extensions": {[]string{"-extension", "MIT-SHM", "-extension", "XINERAMA"}, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			xServer(t, append(tc.args, "-screen", "0", "641x481x24")...)
			run(t, "xsetroot", "-solid", "#204060")
			testenv.Start(t, exec.Command(testenv.Program(t, "xlogo"), "-bw", "0", "-bg", "#ff8010", "-fg", "#ff8010", "-geometry", "100x50+200+100"))
			screen := newScreen(t, vision.Options{Masks: []vision.Region{{X: 250, Y: 100, Width: 10, Height: 10}}})
			testenv.Eventually(t, "the window", func() bool { return capture(t, screen).At(200, 100) == orange })

			img, root := capture(t, screen), color.RGBA{0x20, 0x40, 0x60, 0xff}
			for p, want := range map[image.Point]color.RGBA{
				{299, 149}: orange, {199, 100}: root, {300, 149}: root, {299, 150}: root, {640, 480}: root, {255, 105}: {A: 0xff},
			} {
				if got := img.At(p.X, p.Y); got != want {
					t.Errorf("pixel %v is %v, want %v", p, got, want)
				}
			}
			wantDisplays(t, screen, "[641x481 at (0,0)]")
			if got := fmt.Sprint(sharedMemory(t)); got != tc.shared {
				t.Errorf("shared memory: %s, want %s", got, tc.shared)
			}
			screen.Close()
			if left := sharedMemory(t); left != nil {
				t.Errorf("shared memory after Close: %v", left)
			}
		})
	}
}

func TestTwoMonitors(t *testing.T) {
	xServer(t, "-screen", "0", "1000x480x24")
	run(t, "xrandr", "--setmonitor", "left", "300/80x200/50+0+0", "screen")
	run(t, "xrandr", "--setmonitor", "right", "700/180x480/120+300+0", "none")
	testenv.Start(t, exec.Command(testenv.Program(t, "xlogo"), "-bw", "0", "-bg", "#ff8010", "-fg", "#ff8010", "-geometry", "10x10+900+400"))
	screen := newScreen(t, vision.Options{Display: 1})
	wantDisplays(t, screen, "[300x200 at (0,0) 700x480 at (300,0)]")
	// The smaller one first, so that the shared memory has to grow.
	if seen, err := screen.Look(t.Context(), vision.LookRequest{Display: new(0)}); err != nil || seen.Size != image.Pt(300, 200) {
		t.Fatalf("look at display 0: %v", err)
	}
	testenv.Eventually(t, "the window", func() bool { return capture(t, screen).At(905, 405) == orange })
}

func TestBadPlacesAreErrors(t *testing.T) {
	xServer(t, "-screen", "0", "640x480x24", "-screen", "1", "320x200x16")
	wantFailure(t, newScreen(t, vision.Options{Display: 3}), "there is no display 3")
	wantFailure(t, newScreen(t, vision.Options{Region: vision.Region{X: 600, Width: 100, Height: 100}}), "choose one within 640x480 at (0,0)")
	display := os.Getenv("DISPLAY")
	for value, want := range map[string]string{
		"":                                   "DISPLAY is not set",
		"zero":                               "a value such as :0",
		display + ".1":                       "run the X server at depth 24",
		display + ".2":                       "there is no screen 2",
		filepath.Join(t.TempDir(), "gone:0"): "names a running X server",
	} {
		t.Setenv("DISPLAY", value)
		wantFailure(t, newScreen(t, vision.Options{}), want)
	}
}

func TestFrozenServerTimesOutAndRecovers(t *testing.T) {
	server := xServer(t, "-screen", "0", "640x480x24")
	connected := newScreen(t, vision.Options{CaptureTimeout: 2 * time.Second})
	capture(t, connected)
	signal := func(s syscall.Signal) {
		if err := server.Cmd.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	signal(syscall.SIGSTOP)
	wantFailure(t, connected, "did not answer within 2s")
	fresh := newScreen(t, vision.Options{CaptureTimeout: 200 * time.Millisecond})
	wantFailure(t, fresh, "check that it is not frozen")
	if err := fresh.Close(); err != nil {
		t.Error(err)
	}
	signal(syscall.SIGCONT)
	capture(t, connected)
}

func TestNewServerIsFoundAtOnce(t *testing.T) {
	server := xServer(t, "-screen", "0", "640x480x24")
	screen := newScreen(t, vision.Options{})
	capture(t, screen)
	server.Stop(10 * time.Second)
	xServer(t, "-screen", "0", "800x600x24")
	if got := capture(t, screen).Bounds().Dx(); got != 800 {
		t.Errorf("width %d, want 800", got)
	}
}

// A server in another network namespace takes the same number, and replaces the socket's file.
func TestAnotherServersSocketIsPassedOver(t *testing.T) {
	socket := func() string { return "/tmp/.X11-unix/X" + os.Getenv("DISPLAY")[1:] }
	xServer(t, "-screen", "0", "800x600x24")
	other := socket()
	xServer(t, "-screen", "0", "640x480x24")
	check(t, os.Rename(other, socket()))
	wantDisplays(t, newScreen(t, vision.Options{}), "[640x480 at (0,0)]")
}

func TestServerThatWantsACookie(t *testing.T) {
	const secret = "00112233445566778899aabbccddeeff"
	dir := t.TempDir()
	serverFile, clientFile := filepath.Join(dir, "server"), filepath.Join(dir, "client")
	run(t, "xauth", "-f", serverFile, "add", ":0", ".", secret)
	xServer(t, "-auth", serverFile, "-screen", "0", "64x64x24")
	t.Setenv("XAUTHORITY", clientFile)
	screen := newScreen(t, vision.Options{})
	wantFailure(t, screen, "set XAUTHORITY")

	run(t, "xauth", "-f", clientFile, "add", ":999", ".", strings.Repeat("ab", 16))
	run(t, "xauth", "-f", clientFile, "add", os.Getenv("DISPLAY"), ".", secret)
	capture(t, screen)
}
