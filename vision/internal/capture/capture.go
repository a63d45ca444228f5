// Package capture reads the pixels of the machine's displays: from an X
// server, a Wayland desktop's portal, Windows or macOS.
package capture

import (
	"context"
	"fmt"
	"image"
)

// A Desktop is the machine's displays. It connects on first use and again
// after a failure, and is safe for concurrent use.
type Desktop struct {
	turn chan struct{} // a mutex that a context can give up on
	sys  system
}

// New returns the desktop that the process's environment names.
func New() *Desktop { return &Desktop{turn: make(chan struct{}, 1)} }

// Displays returns each display's place on the desktop.
func (d *Desktop) Displays(ctx context.Context) ([]image.Rectangle, error) {
	return inTurn(ctx, d, func() ([]image.Rectangle, error) { return d.sys.displays(ctx) })
}

// Capture returns a display's pixels, with its place on the desktop as bounds.
func (d *Desktop) Capture(ctx context.Context, display int) (image.Image, error) {
	return inTurn(ctx, d, func() (image.Image, error) { return d.sys.capture(ctx, display) })
}

// Close releases the connection. No other call may be in progress.
func (d *Desktop) Close() { d.sys.close() }

// inTurn keeps a system call that hangs from being joined by more of them.
func inTurn[T any](ctx context.Context, d *Desktop, f func() (T, error)) (T, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
		return f()
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

// CheckIndex returns an error unless display is one of count displays.
func CheckIndex(display, count int) error {
	if display < 0 || display >= count {
		return fmt.Errorf("there is no display %d: choose one of the %d listed, counting from 0", display, count)
	}
	return nil
}
