//go:build linux

package vision_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// suspension watches screen, and returns a function that waits for a reason, or "", for not checking.
func suspension(t *testing.T, screen *vision.Screen, idleAfter time.Duration) func(want string, meanwhile func()) {
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{Interval: 100 * time.Millisecond, IdleAfter: idleAfter})
	check(t, err)
	go sched.Run(t.Context()) //nolint:errcheck // it ends with the test
	return func(want string, meanwhile func()) {
		t.Helper()
		testenv.Eventually(t, "the suspension to be ‘"+want+"’", func() bool {
			meanwhile()
			return sched.Status().Suspended == want
		})
	}
}

// wantIdleUntil checks that watching stops without input, and resumes with it.
func wantIdleUntil(t *testing.T, screen *vision.Screen, input func()) {
	t.Helper()
	await := suspension(t, screen, time.Second)
	await(vision.SkipIdle, func() {})
	await("", input)
}

func TestTypingOnX11CountsAsActivity(t *testing.T) {
	xServer(t, "-screen", "0", "320x200x24")
	wantIdleUntil(t, newScreen(t, vision.Options{}), func() { run(t, "xdotool", "key", "a") })
}

// A locker is a mock of a desktop's screen saver, and of logind's session.
type locker struct{ locked, idle atomic.Bool }

func (l *locker) GetActive() (bool, *dbus.Error) { return l.locked.Load(), nil }

func (l *locker) GetAll(string) (map[string]any, *dbus.Error) {
	return map[string]any{
		"LockedHint": l.locked.Load(), "IdleHint": l.idle.Load(), "IdleSinceHint": uint64(time.Now().Add(-2 * time.Hour).UnixMicro()),
	}, nil
}

func TestLockAndIdlenessFromTheBuses(t *testing.T) {
	xServer(t, "-extension", "MIT-SCREEN-SAVER", "-screen", "0", "320x200x24")
	serve := func(variable, name string, path dbus.ObjectPath, iface string) *locker {
		bus, l := privateBus(t, variable), new(locker)
		check(t, bus.Export(l, path, iface))
		_, err := bus.RequestName(name, 0)
		check(t, err)
		return l
	}
	logind := serve("DBUS_SYSTEM_BUS_ADDRESS", "org.freedesktop.login1", "/org/freedesktop/login1/session/auto", "org.freedesktop.DBus.Properties")
	saver := serve("DBUS_SESSION_BUS_ADDRESS", "org.gnome.ScreenSaver", "/org/gnome/ScreenSaver", "org.gnome.ScreenSaver")
	await := suspension(t, newScreen(t, vision.Options{}), time.Hour)
	for _, tc := range []struct {
		flag *atomic.Bool
		want string
	}{{&logind.locked, vision.SkipLocked}, {&saver.locked, vision.SkipLocked}, {&logind.idle, vision.SkipIdle}} {
		await(tc.want, func() { tc.flag.Store(true) })
		await("", func() { tc.flag.Store(false) })
	}
}
