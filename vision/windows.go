package vision

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
)

// A Window is an application's window. Its app and title are whatever that
// application chose, so treat them as untrusted.
type Window struct {
	ID     uint64 `json:"id,string"` // as the tools take it
	App    string `json:"app"`
	Title  string `json:"title"`
	Region Region `json:"region"`           // with its frame
	Active bool   `json:"active,omitempty"` // it has the keyboard
	Hidden bool   `json:"hidden,omitempty"` // minimised, on another workspace, or in a background tab
}

// String returns w in the form `xterm "make test"`.
func (w Window) String() string {
	if w.Title == "" {
		return w.App
	}
	return strings.TrimSpace(fmt.Sprintf("%s %q", w.App, w.Title))
}

const (
	maxName   = 200 // characters of an app's name or a title
	maxListed = 200 // windows in the result of list_windows
	titleBar  = 32  // pixels at the top of a window
)

type windowLister interface {
	Windows(context.Context) ([]Window, error)
}

// Windows lists the open windows, the frontmost first, without those of
// excluded apps or outside [Options.Region]. Where the system does not tell,
// the error wraps [errors.ErrUnsupported].
func (s *Screen) Windows(ctx context.Context) ([]Window, error) {
	list, err := s.windows(ctx)
	return list, wrap("Windows", err)
}

func (s *Screen) windows(ctx context.Context) ([]Window, error) {
	stack, err := s.listed(ctx)
	list := []Window{}
	for _, w := range stack {
		list = append(list, windowOf(w))
	}
	return list, err
}

// listed returns the windows that a caller may know of and ask for.
func (s *Screen) listed(ctx context.Context) ([]capture.Window, error) {
	stack, err := withinCaptureTimeout(ctx, s, &s.stacks, 0, s.stack)
	if err != nil {
		return nil, fmt.Errorf("cannot list the windows: %w", err)
	}
	excluded := capture.Trail{Now: stack}.Excluded(s.opts.ExcludeApps)
	var list []capture.Window
	for _, w := range stack {
		if w, ok := s.permitted(w); ok && !w.Popup && !excluded[w.ID] {
			list = append(list, w)
		}
	}
	return list, nil
}

// stack returns every window, the frontmost first, with nothing withheld.
func (s *Screen) stack(ctx context.Context) ([]capture.Window, error) {
	if s.desktop != nil {
		return s.desktop.Windows(ctx)
	}
	lister, ok := s.opts.Capturer.(windowLister)
	if !ok {
		return nil, fmt.Errorf("this screen has only pixels: %w", errors.ErrUnsupported)
	}
	list, err := lister.Windows(ctx)
	stack := make([]capture.Window, len(list))
	for i, w := range list {
		stack[i] = capture.Window{ID: w.ID, App: w.App, Title: w.Title, Rect: w.Region.Rect(), Active: w.Active, Hidden: w.Hidden}
	}
	return stack, err
}

// follow calls shoot, and returns where the windows were. Its list is nil if
// they cannot be known, which only ExcludeApps makes an error.
func (s *Screen) follow(ctx context.Context, shoot func() error) (trail capture.Trail, err error) {
	switch {
	case len(s.opts.ExcludeApps) == 0:
		if err := shoot(); err != nil {
			return trail, err
		}
		if trail.Now, err = s.stack(ctx); err != nil {
			return capture.Trail{}, nil
		}
	case s.desktop != nil:
		trail, err = s.desktop.Follow(ctx, shoot)
	default:
		trail, err = capture.Poll(ctx, s.stack, nil, shoot)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("nothing is captured, because exclude_apps is set and the windows cannot be known: %w", err)
	}
	if trail.Now == nil {
		trail.Now = []capture.Window{}
	}
	return trail, err
}

// showing returns a frame's windows.
func (s *Screen) showing(stack []capture.Window, excluded map[uint64]bool) []Window {
	if stack == nil {
		return nil
	}
	list := []Window{}
	for _, w := range stack {
		switch w, ok := s.permitted(w); {
		case !ok || w.Hidden:
		case excluded[w.ID]:
			list = append(list, Window{Region: regionOf(w.Rect)})
		case w.App != "" || w.Title != "" || !w.Popup:
			list = append(list, windowOf(w))
		}
	}
	return list
}

// permitted holds w to the region and the masks. Whoever hid a window's title
// bar or its middle does not want its title told.
func (s *Screen) permitted(w capture.Window) (_ capture.Window, ok bool) {
	bar, middle := w.Rect, middleOf(w.Rect)
	bar.Max.Y = min(bar.Max.Y, bar.Min.Y+titleBar)
	if region := s.opts.Region.Rect(); !region.Empty() {
		if w.Hidden || !w.Rect.Overlaps(region) {
			return w, false
		}
		if !bar.In(region) {
			w.Title = ""
		}
	}
	for _, mask := range rectsOf(s.opts.Masks) {
		if w.Hidden || mask.Overlaps(bar) || middle.In(mask) { // a hidden window's place may not be its usual one
			w.Title = ""
		}
	}
	return w, true
}

func middleOf(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

func windowOf(w capture.Window) Window {
	return Window{w.ID, tidyName(w.App), tidyName(w.Title), regionOf(w.Rect), w.Active, w.Hidden}
}

// tidyName makes what an app chose one short line of valid text.
func tidyName(name string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(name, unicode.IsControl), " "))
	if len(runes) > maxName {
		runes = append(runes[:maxName-1], '…')
	}
	return string(runes)
}

// windowAt returns the frontmost window at the middle of r.
func (f frame) windowAt(r image.Rectangle) (Window, bool) {
	for _, w := range f.windows {
		if middleOf(r).In(w.Region.Rect()) {
			return w, w.App != "" || w.Title != ""
		}
	}
	return Window{}, false
}
