//go:build linux

package vision_test

import (
	"image"
	"image/png"
	"os"
	"os/exec"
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

func (p portal) Screenshot(string, map[string]dbus.Variant) (dbus.ObjectPath, *dbus.Error) {
	const handle = "/org/freedesktop/portal/desktop/request/1_1/t"
	select {
	case response := <-p.responses:
		results := map[string]dbus.Variant{}
		if response == 0 {
			results["uri"] = dbus.MakeVariant("file://" + strings.ReplaceAll(p.file, " ", "%20"))
		}
		if err := p.bus.Emit(handle, "org.freedesktop.portal.Request.Response", response, results); err != nil {
			return "", dbus.MakeFailedError(err)
		}
	default:
	}
	return handle, nil
}

func TestWaylandThroughAMockPortal(t *testing.T) {
	dir := t.TempDir()
	address, config := "unix:path="+filepath.Join(dir, "bus"), filepath.Join(dir, "bus.conf")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// A config of its own has no services, so a real portal is never started.
	check(os.WriteFile(config, []byte(`<busconfig><listen>`+address+`</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`), 0o600))
	t.Setenv("XDG_SESSION_TYPE", "wayland")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	screen := newScreen(t, vision.Options{CaptureTimeout: 2 * time.Second})
	wantFailure(t, screen, "set DBUS_SESSION_BUS_ADDRESS")

	testenv.Start(t, exec.Command(testenv.Program(t, "dbus-daemon"), "--nofork", "--config-file", config))
	p := portal{file: filepath.Join(dir, "Screenshot 1.png"), responses: make(chan uint32, 1)}
	testenv.Eventually(t, "the bus", func() bool {
		var err error
		p.bus, err = dbus.Connect(address)
		return err == nil
	})
	defer p.bus.Close()
	wantFailure(t, screen, "install xdg-desktop-portal")

	check(p.bus.Export(p, "/org/freedesktop/portal/desktop", "org.freedesktop.portal.Screenshot"))
	_, err := p.bus.RequestName("org.freedesktop.portal.Desktop", 0)
	check(err)
	wantFailure(t, screen, "accept its permission prompt")
	p.responses <- 1
	wantFailure(t, screen, "was denied")

	shown := image.NewRGBA(image.Rect(0, 0, 30, 20))
	shown.Set(3, 4, orange)
	f, err := os.Create(p.file)
	check(err)
	check(png.Encode(f, shown))
	check(f.Close())
	p.responses <- 0
	if got := capture(t, screen).At(3, 4); got != orange {
		t.Errorf("pixel %v, want %v", got, orange)
	}
	if _, err := os.Stat(p.file); !os.IsNotExist(err) {
		t.Errorf("the portal's file is still there: %v", err)
	}
}
