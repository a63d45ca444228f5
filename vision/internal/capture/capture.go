// Package capture reads the machine's displays, its windows and whether its
// user is there: from an X server, a Wayland desktop, Windows or macOS.
package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
)

// Options configure a [Desktop]. They matter under Wayland only.
type Options struct {
	Fixed       []image.Rectangle // places that must go on meaning what they meant, such as masks
	ConsentFile string            // keeps the permission for a screen cast; "" keeps it in memory
	Logger      *slog.Logger
}

// A Shot is a display's pixels, with its place on the desktop as bounds.
type Shot struct {
	*image.RGBA
	Scale float64 // pixels per logical pixel, or 0 if the system does not tell
}

// An unsupported error says what a system does not tell.
type unsupported string

func (u unsupported) Error() string { return string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }

// A turn is a mutex that a context can give up on. Whoever holds one has to
// return when its own context ends.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }

// CheckIndex returns an error unless display is one of count displays.
func CheckIndex(display, count int) error {
	if display < 0 || display >= count {
		return fmt.Errorf("there is no display %d: choose one of the %d listed, counting from 0", display, count)
	}
	return nil
}
