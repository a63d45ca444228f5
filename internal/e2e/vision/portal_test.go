//go:build linux

package vision_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// A portal is a mock of xdg-desktop-portal's Screenshot interface.
type portal struct {
	bus       *dbus.Conn
	file      string
	responses chan uint32 // a request that finds none gets no answer
}

const handle = "/org/freedesktop/portal/desktop/request/1_1/t"

func (p portal) Screenshot(string, map[string]dbus.Variant) (dbus.ObjectPath, *dbus.Error) {
	select {
	case response := <-p.responses:
		if err := p.respond(response); err != nil {
			return "", dbus.MakeFailedError(err)
		}
	default:
	}
	return handle, nil
}

func (p portal) respond(response uint32) error {
	results := map[string]dbus.Variant{}
	if response == 0 {
		results["uri"] = dbus.MakeVariant("file://" + strings.ReplaceAll(p.file, " ", "%20"))
	}
	return p.bus.Emit(handle, "org.freedesktop.portal.Request.Response", response, results)
}

// write makes the file: a screenshot of the given width, with one orange pixel.
func (p portal) write(t *testing.T, width int) {
	shown := image.NewRGBA(image.Rect(0, 0, width, 20))
	shown.Set(3, 4, orange)
	var b bytes.Buffer
	check(t, png.Encode(&b, shown))
	check(t, os.WriteFile(p.file, b.Bytes(), 0o600))
}

func (p portal) removed() bool {
	_, err := os.Stat(p.file)
	return os.IsNotExist(err)
}

// withoutCompositor makes the session one of Wayland, with no bus and no socket.
func withoutCompositor(t *testing.T) {
	t.Setenv("XDG_SESSION_TYPE", "wayland")
	t.Setenv("WAYLAND_DISPLAY", filepath.Join(t.TempDir(), "none"))
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
}

func startMockPortal(t *testing.T) portal {
	withoutCompositor(t)
	p := portal{privateBus(t, "DBUS_SESSION_BUS_ADDRESS"), filepath.Join(t.TempDir(), "Screenshot 1.png"), make(chan uint32, 1)}
	check(t, p.bus.Export(p, "/org/freedesktop/portal/desktop", "org.freedesktop.portal.Screenshot"))
	_, err := p.bus.RequestName("org.freedesktop.portal.Desktop", 0)
	check(t, err)
	return p
}

func TestWhatAPortalAnswers(t *testing.T) {
	withoutCompositor(t)
	screen := newScreen(t, vision.Options{Masks: []vision.Region{{X: 10, Width: 5, Height: 5}}})
	wantFailure(t, screen, "set DBUS_SESSION_BUS_ADDRESS")
	privateBus(t, "DBUS_SESSION_BUS_ADDRESS")
	wantFailure(t, screen, "install xdg-desktop-portal")

	p := startMockPortal(t)
	p.responses <- 1
	wantFailure(t, screen, "was denied")
	p.responses <- 2
	wantFailure(t, screen, "the desktop portal failed (response 2)")

	p.write(t, 30)
	p.responses <- 0
	if got := capture(t, screen).At(3, 4); got != orange || !p.removed() {
		t.Errorf("pixel %v, want %v; the file is removed: %v", got, orange, p.removed())
	}
	p.write(t, 60) // with no layout to tell, this may be another scale
	p.responses <- 0
	wantFailure(t, screen, "masks and region may hide the wrong part")
}

func TestALateScreenshotIsRemoved(t *testing.T) {
	p := startMockPortal(t)
	screen := newScreen(t, vision.Options{CaptureTimeout: time.Second})
	wantFailure(t, screen, "accept its permission prompt")
	p.write(t, 30)
	check(t, p.respond(0))
	testenv.Eventually(t, "the removal", p.removed)

	wantFailure(t, screen, "accept its permission prompt")
	p.write(t, 30)
	time.AfterFunc(100*time.Millisecond, func() { _ = p.respond(0) }) // the file tells if it failed
	check(t, screen.Close())
	if !p.removed() {
		t.Error("a screenshot that came during Close is still there")
	}
}
