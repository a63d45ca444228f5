package vision

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
)

// A Window is an application's window. Its app and title are whatever that
// application chose, so treat them as untrusted.
type Window struct {
	ID     uint64 `json:"id"`
	App    string `json:"app"`
	Title  string `json:"title"`
	Region Region `json:"region"`           // with its frame
	Active bool   `json:"active,omitempty"` // it has the keyboard
	Hidden bool   `json:"hidden,omitempty"` // minimised, or on another workspace
}

// String returns w in the form `xterm "make test"`.
func (w Window) String() string {
	if w.Title == "" {
		return w.App
	}
	return fmt.Sprintf("%s %q", w.App, w.Title)
}

type windowLister interface {
	Windows(context.Context) ([]Window, error)
}

func windowOf(w capture.Window) Window {
	return Window{w.ID, w.App, w.Title, regionOf(w.Rect), w.Active, w.Hidden}
}

// stack returns every window, the frontmost first.
func (s *Screen) stack(ctx context.Context) ([]capture.Window, error) {
	lister, ok := s.opts.Capturer.(windowLister)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	list, err := lister.Windows(ctx)
	var stack []capture.Window
	for _, w := range list {
		stack = append(stack, capture.Window{ID: w.ID, App: w.App, Title: w.Title, Rect: w.Region.Rect(), Active: w.Active, Hidden: w.Hidden})
	}
	return stack, err
}

// windowAt returns the frontmost window at the middle of r.
func (f frame) windowAt(r image.Rectangle) (Window, bool) {
	middle := r.Min.Add(r.Max).Div(2)
	for _, w := range f.windows {
		if middle.In(w.Region.Rect()) {
			return w, w.App != "" || w.Title != ""
		}
	}
	return Window{}, false
}
