//go:build !windows && !darwin

package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
)

type system struct{ x *xConn }

// onWayland reports whether an X server, if there is one, would be Xwayland,
// whose root window is black.
func onWayland() bool {
	if kind := os.Getenv("XDG_SESSION_TYPE"); kind == "wayland" || kind == "x11" {
		return kind == "wayland"
	}
	return os.Getenv("WAYLAND_DISPLAY") != ""
}

func (s *system) displays(ctx context.Context) (list []image.Rectangle, err error) {
	if onWayland() {
		img, err := portalScreenshot(ctx)
		if err != nil {
			return nil, err
		}
		return []image.Rectangle{img.Bounds()}, nil
	}
	err = s.withX(ctx, func(x *xConn) (err error) {
		list, err = x.displays()
		return err
	})
	return list, err
}

func (s *system) capture(ctx context.Context, display int) (img image.Image, err error) {
	if onWayland() {
		if err := CheckIndex(display, 1); err != nil {
			return nil, err
		}
		return portalScreenshot(ctx)
	}
	var badIndex error
	err = s.withX(ctx, func(x *xConn) error {
		list, err := x.displays() // each time, for monitors come and go
		if err != nil {
			return err
		}
		if badIndex = CheckIndex(display, len(list)); badIndex == nil {
			img, err = x.image(list[display])
		}
		return err
	})
	return img, errors.Join(err, badIndex)
}

// withX runs f on the kept connection, or on a new one if that has gone stale.
func (s *system) withX(ctx context.Context, f func(*xConn) error) error {
	name := os.Getenv("DISPLAY")
	if name == "" {
		return errors.New("there is no display: DISPLAY is not set; run in a desktop session, or set DISPLAY (often :0) in the environment of this server")
	}
	if s.x != nil && s.x.during(ctx, f) == nil {
		return nil
	}
	s.close()
	x, err := dialX(ctx, name)
	if err == nil {
		s.x = x
		err = x.during(ctx, f)
	}
	if _, refused := errors.AsType[xError](err); refused { // as Xwayland does
		err = fmt.Errorf("%w; if the desktop runs on Wayland, set XDG_SESSION_TYPE=wayland", err)
	}
	if err != nil {
		s.close()
		return fmt.Errorf("the X server at %s: %w", name, err)
	}
	return nil
}

func (s *system) close() {
	if s.x != nil {
		s.x.close()
		s.x = nil
	}
}
