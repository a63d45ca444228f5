//go:build !windows && !darwin

package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"time"
)

// A Desktop is the machine's displays. It connects on first use and again
// after a failure, and is safe for concurrent use.
type Desktop struct {
	wayland *wayland
	turn    turn // guards x
	x       *xConn
}

// New returns the desktop that the process's environment names.
func New(opts Options) *Desktop { return &Desktop{wayland: newWayland(opts), turn: make(turn, 1)} }

const errWaylandWindows = unsupported("a Wayland desktop does not tell programs of each other's windows")

// onWayland reports whether an X server, if there is one, would be Xwayland,
// whose root window is black and which knows only some of the windows.
func onWayland() bool {
	if kind := os.Getenv("XDG_SESSION_TYPE"); kind == "wayland" || kind == "x11" {
		return kind == "wayland"
	}
	return os.Getenv("WAYLAND_DISPLAY") != ""
}

// Displays returns each display's place on the desktop.
func (d *Desktop) Displays(ctx context.Context) ([]image.Rectangle, error) {
	if onWayland() {
		return d.wayland.displays(ctx)
	}
	return withX(ctx, d, (*xConn).displays)
}

// Capture takes a picture of a display.
func (d *Desktop) Capture(ctx context.Context, display int) (Shot, error) {
	if onWayland() {
		return d.wayland.capture(ctx, display)
	}
	var badIndex error
	img, err := withX(ctx, d, func(x *xConn) (*image.RGBA, error) {
		list, err := x.displays() // each time, for monitors come and go
		if err != nil {
			return nil, err
		}
		if badIndex = CheckIndex(display, len(list)); badIndex != nil {
			return nil, nil
		}
		return x.image(list[display])
	})
	return Shot{RGBA: img}, errors.Join(err, badIndex)
}

// Windows returns every window, the frontmost first.
func (d *Desktop) Windows(ctx context.Context) ([]Window, error) {
	if onWayland() {
		return nil, errWaylandWindows
	}
	return withX(ctx, d, func(x *xConn) ([]Window, error) {
		tops, err := x.topLevels()
		return windowsOf(tops), err
	})
}

// Follow calls shoot, and returns wherever its picture may show each window.
func (d *Desktop) Follow(ctx context.Context, shoot func() error) (t Trail, err error) {
	if onWayland() {
		return t, errWaylandWindows
	}
	x, err := dialX(ctx) // its events are for this picture alone
	if err != nil {
		return t, err
	}
	defer x.close()
	err = x.during(ctx, func(x *xConn) (err error) {
		t, err = x.follow(ctx, shoot)
		return err
	})
	return t, err
}

// Idle returns the time since the user's last input.
func (d *Desktop) Idle(ctx context.Context) (time.Duration, error) {
	if onWayland() {
		return busIdle(ctx)
	}
	idle, err := withX(ctx, d, (*xConn).idle)
	if idle < 0 {
		return busIdle(ctx)
	}
	return idle, err
}

// Locked reports whether the screen is locked.
func (*Desktop) Locked(ctx context.Context) (bool, error) { return busLocked(ctx) }

// Close releases the connections. No other call may be in progress.
func (d *Desktop) Close() {
	d.wayland.close()
	d.closeX()
}

// withX runs f on the kept connection, or on a new one if that has gone stale.
func withX[T any](ctx context.Context, d *Desktop, f func(*xConn) (T, error)) (v T, err error) {
	if err := d.turn.take(ctx); err != nil {
		return v, err
	}
	defer d.turn.release()
	run := func(x *xConn) (err error) {
		v, err = f(x)
		return err
	}
	if d.x != nil && d.x.during(ctx, run) == nil {
		return v, nil
	}
	d.closeX()
	if d.x, err = dialX(ctx); err != nil {
		return v, err
	}
	if err = d.x.during(ctx, run); err == nil {
		return v, nil
	}
	d.closeX()
	if _, refused := errors.AsType[xError](err); refused { // as Xwayland does
		err = fmt.Errorf("%w; if the desktop runs on Wayland, set XDG_SESSION_TYPE=wayland", err)
	}
	return v, fmt.Errorf("the X server at %s: %w", os.Getenv("DISPLAY"), err)
}

func (d *Desktop) closeX() {
	if d.x != nil {
		d.x.close()
		d.x = nil
	}
}
