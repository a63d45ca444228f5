//go:build linux

package vision_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// A session is the folder, the bus and PipeWire of a Wayland desktop with no
// hardware, which becomes this process's own.
type session struct {
	t   *testing.T
	dir string
	bus *dbus.Conn
}

func startSession(t *testing.T, desktop string) session {
	dir, err := os.MkdirTemp("", desktop) // one that another user can be given
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	s := session{t, dir, privateBus(t, "DBUS_SESSION_BUS_ADDRESS")}
	t.Setenv("MCPKIT_E2E_DIR", testenv.Installed(t)) // which would move with HOME
	for name := range strings.FieldsSeq("HOME XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_DESKTOP_PORTAL_DIR PIPEWIRE_RUNTIME_DIR") {
		t.Setenv(name, dir)
	}
	for name, value := range map[string]string{
		"XDG_SESSION_TYPE": "wayland", "XDG_CURRENT_DESKTOP": desktop, "DISPLAY": "", "WAYLAND_DISPLAY": "wayland-1",
		"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=" + s.path("none"),
	} {
		t.Setenv(name, value)
	}
	testenv.Start(t, exec.Command(testenv.Program(t, "pipewire")))
	s.awaitFile("pipewire-0")
	testenv.Start(t, exec.Command(testenv.Program(t, "wireplumber")))
	return s
}

// startPortal starts the portal with one back end, which serves the given interfaces.
func (s session) startPortal(name string, backEnd *exec.Cmd, interfaces ...string) {
	const prefix = "org.freedesktop.impl.portal."
	s.write(name+".portal", "[portal]\nDBusName="+prefix+"desktop."+name+"\nInterfaces="+prefix+strings.Join(interfaces, ";"+prefix)+
		"\nUseIn="+os.Getenv("XDG_CURRENT_DESKTOP")+"\n")
	testenv.Start(s.t, exec.Command(testenv.Program(s.t, "/usr/libexec/xdg-permission-store")))
	testenv.Start(s.t, backEnd)
	s.awaitName(prefix + "PermissionStore")
	s.awaitName(prefix + "desktop." + name)
	testenv.Start(s.t, exec.Command(testenv.Program(s.t, "/usr/libexec/xdg-desktop-portal")))
	s.awaitName("org.freedesktop.portal.Desktop")
}

func (s session) path(name string) string { return filepath.Join(s.dir, name) }

func (s session) write(name, text string) {
	check(s.t, os.WriteFile(s.path(name), []byte(text), 0o644))
}

func (s session) awaitFile(name string) {
	testenv.Eventually(s.t, name, func() bool {
		_, err := os.Stat(s.path(name))
		return err == nil
	})
}

func (s session) awaitName(name string) {
	testenv.Eventually(s.t, name, func() (owned bool) {
		check(s.t, s.bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, name).Store(&owned))
		return owned
	})
}
