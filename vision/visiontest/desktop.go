package visiontest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

// SetWindows says which windows there are, the frontmost first. It draws nothing.
func (d *Display) SetWindows(windows ...vision.Window) {
	d.mu.Lock()
	defer d.mu.Unlock()
	list := append([]vision.Window{}, windows...)
	d.windows = &list
}

// Windows returns what SetWindows set, and [errors.ErrUnsupported] before that.
func (d *Display) Windows(context.Context) ([]vision.Window, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.windows == nil {
		return nil, errors.ErrUnsupported
	}
	return slices.Clone(*d.windows), nil
}

// SetIdle says that the user's last input was that long ago. The idle time
// grows from there, so SetIdle(0) is a key press.
func (d *Display) SetIdle(idle time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastInput = time.Now().Add(-idle)
}

// Idle returns the time since the last input, and [errors.ErrUnsupported] before SetIdle.
func (d *Display) Idle(context.Context) (time.Duration, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lastInput.IsZero() {
		return 0, errors.ErrUnsupported
	}
	return time.Since(d.lastInput), nil
}

// SetLocked locks or unlocks the screen. It draws nothing.
func (d *Display) SetLocked(locked bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.locked = locked
}

// Locked returns what SetLocked set.
func (d *Display) Locked(context.Context) (bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.locked, nil
}
