package capture

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// connect opens a bus of its own, which is closed when ctx ends.
func connect(ctx context.Context, open func(...dbus.ConnOption) (*dbus.Conn, error)) (*dbus.Conn, error) {
	bus, err := open(dbus.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		bus.Close()
		return nil, err
	}
	return bus, nil
}

// loginSession returns logind's properties of the user's session, or none.
func loginSession(ctx context.Context) (properties map[string]dbus.Variant) {
	if bus, err := connect(ctx, dbus.SystemBusPrivate); err == nil {
		defer bus.Close()
		_ = bus.Object("org.freedesktop.login1", "/org/freedesktop/login1/session/auto").
			CallWithContext(ctx, "org.freedesktop.DBus.Properties.GetAll", dbus.FlagNoAutoStart, "org.freedesktop.login1.Session").Store(&properties)
	}
	return properties
}

// busIdle asks GNOME, and then logind. Not every desktop gives logind its hint,
// so there "not idle" proves nothing.
func busIdle(ctx context.Context) (time.Duration, error) {
	if bus, err := connect(ctx, dbus.SessionBusPrivateNoAutoStartup); err == nil {
		defer bus.Close()
		const name = "org.gnome.Mutter.IdleMonitor"
		var ms uint64
		if bus.Object(name, "/org/gnome/Mutter/IdleMonitor/Core").CallWithContext(ctx, name+".GetIdletime", dbus.FlagNoAutoStart).Store(&ms) == nil {
			return time.Duration(ms) * time.Millisecond, nil
		}
	}
	session := loginSession(ctx)
	if since, _ := session["IdleSinceHint"].Value().(uint64); session["IdleHint"].Value() == true && since > 0 {
		return max(0, time.Since(time.UnixMicro(int64(since)))), nil
	}
	return 0, errors.ErrUnsupported
}

// busLocked asks logind and the desktops' screen lockers. Any one's yes counts.
func busLocked(ctx context.Context) (bool, error) {
	locked, known := loginSession(ctx)["LockedHint"].Value().(bool)
	if bus, err := connect(ctx, dbus.SessionBusPrivateNoAutoStartup); err == nil {
		defer bus.Close()
		for _, desktop := range []string{"freedesktop", "gnome", "cinnamon", "mate", "xfce"} {
			name := "org." + desktop + ".ScreenSaver"
			path := dbus.ObjectPath("/" + strings.ReplaceAll(name, ".", "/"))
			if !locked && bus.Object(name, path).CallWithContext(ctx, name+".GetActive", dbus.FlagNoAutoStart).Store(&locked) == nil {
				known = true
			}
		}
	}
	if !known {
		return false, errors.ErrUnsupported
	}
	return locked, nil
}
