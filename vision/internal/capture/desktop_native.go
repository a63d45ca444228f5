//go:build windows || darwin

package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"sync/atomic"

	"github.com/kbinani/screenshot"
)

// maxCalls bounds the threads that calls which never return can hold.
const maxCalls = 64

// A Desktop is the machine's displays. It is safe for concurrent use. Its calls
// cannot be interrupted, so none waits for another.
type Desktop struct{ calls atomic.Int32 }

// New returns the desktop of the process's session.
func New(Options) *Desktop { return new(Desktop) }

// call runs f on a thread that is prepared for it.
func call[T any](d *Desktop, f func() (T, error)) (v T, err error) {
	defer d.calls.Add(-1)
	if d.calls.Add(1) > maxCalls {
		return v, fmt.Errorf("the system has left %d calls unanswered: restart this program", maxCalls)
	}
	done, err := prepare()
	if err != nil {
		return v, err
	}
	defer done()
	return f()
}

// Displays returns each display's place on the desktop.
func (d *Desktop) Displays(context.Context) ([]image.Rectangle, error) { return call(d, displays) }

func displays() ([]image.Rectangle, error) {
	list := make([]image.Rectangle, screenshot.NumActiveDisplays())
	if len(list) == 0 {
		return nil, errors.New("there is no display: run in a desktop session, with the screen awake")
	}
	for i := range list {
		list[i] = screenshot.GetDisplayBounds(i)
	}
	return list, nil
}

// Capture takes a picture of a display.
func (d *Desktop) Capture(_ context.Context, display int) (Shot, error) {
	return call(d, func() (Shot, error) {
		list, err := displays()
		if err != nil {
			return Shot{}, err
		}
		if err := CheckIndex(display, len(list)); err != nil {
			return Shot{}, err
		}
		img, err := screenshot.CaptureRect(list[display])
		if err != nil {
			return Shot{}, fmt.Errorf("%w; unlock the screen, and run in the desktop's own session", err)
		}
		img.Rect = img.Rect.Add(list[display].Min)
		return Shot{RGBA: img}, nil
	})
}

// Close does nothing: no connection is kept.
func (*Desktop) Close() {}
