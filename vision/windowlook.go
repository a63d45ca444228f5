package vision

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"slices"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
)

// maxWindowEdge is the most that model APIs take in a long conversation.
const maxWindowEdge = 2000

var errNoWindow = errors.New("no such window is on the screen")

// captureWindow captures the part of the screen where req.Window is. It is cut
// from a frame, so that masks and exclusions hold, and what covers it is seen.
func (s *Screen) captureWindow(ctx context.Context, req LookRequest) (frame, error) {
	list, err := s.listed(ctx)
	if err != nil {
		return frame{}, err
	}
	found, ok := findWindow(list, strings.TrimSpace(req.Window))
	if !ok {
		return frame{}, fmt.Errorf("%w: choose one from list_windows", errNoWindow) // the request may quote an excluded title
	}
	w := windowOf(found)
	if w.Hidden {
		return frame{}, fmt.Errorf("%w: %v is minimised or on another workspace", errNoWindow, w)
	}
	display, err := s.displayOf(ctx, w.Region)
	if err != nil {
		return frame{}, err
	}
	if req.Display != nil {
		display = *req.Display
	}
	f, err := s.capture(ctx, display, req.Region)
	if err != nil {
		return frame{}, err
	}
	i := slices.IndexFunc(f.windows, func(now Window) bool { return now.ID == w.ID }) // it may have moved since
	if i < 0 || !f.windows[i].Region.Rect().Overlaps(f.Rect) {
		return frame{}, fmt.Errorf("%w: %v is not within %v", errNoWindow, w, regionOf(f.Rect))
	}
	f.subject = f.windows[i]
	if f = s.cropped(f, f.subject.Region.Rect()); req.Display == nil && req.Region == (Region{}) && s.opts.Region == (Region{}) {
		return s.joinOtherDisplays(ctx, f)
	}
	return f, nil
}

// joinOtherDisplays adds to f the parts of its subject that lie on other displays.
func (s *Screen) joinOtherDisplays(ctx context.Context, f frame) (frame, error) {
	whole := f.subject.Region.Rect()
	if _, several := s.opts.Capturer.(displayLister); !several || whole.In(f.Rect) {
		return f, nil
	}
	list, err := s.displays(ctx)
	if err != nil {
		return frame{}, err
	}
	first := f.Rect
	for i, d := range list {
		part := d.Rect().Intersect(whole)
		if part.In(first) { // as an empty one is
			continue
		}
		more, err := s.capture(ctx, i, regionOf(part))
		if err != nil {
			return frame{}, err
		}
		joined := image.NewRGBA(f.Rect.Union(part))
		draw.Draw(joined, joined.Rect, image.Black, image.Point{}, draw.Src) // where there is no display
		draw.Draw(joined, f.Rect, f.RGBA, f.Rect.Min, draw.Src)
		draw.Draw(joined, part, more.RGBA, part.Min, draw.Src)
		f.RGBA, f.excluded = joined, slices.Concat(f.excluded, more.excluded)
	}
	return s.cropped(f, f.Rect), nil
}

// findWindow returns the window that query fits best: by ID, else by a whole
// name, else by part of the app's name, else by part of the title. One that
// shows goes before one that does not, and then the frontmost.
func findWindow(list []capture.Window, query string) (capture.Window, bool) {
	id, err := strconv.ParseUint(query, 0, 64)
	if i := slices.IndexFunc(list, func(w capture.Window) bool { return w.ID == id }); err == nil && i >= 0 {
		return list[i], true
	}
	lower := strings.ToLower(query)
	for _, hidden := range []bool{false, true} {
		for _, fits := range []func(capture.Window) bool{
			func(w capture.Window) bool {
				return strings.EqualFold(w.App, query) || strings.EqualFold(tidyName(w.Title), query)
			},
			func(w capture.Window) bool { return w.IsOf(query) },
			func(w capture.Window) bool { return strings.Contains(strings.ToLower(tidyName(w.Title)), lower) },
		} {
			if i := slices.IndexFunc(list, func(w capture.Window) bool { return w.Hidden == hidden && fits(w) }); i >= 0 {
				return list[i], true
			}
		}
	}
	return capture.Window{}, false
}

// named returns the window that a look at f is about, if any.
func (f frame) named() Window {
	if f.subject != (Window{}) {
		return f.subject
	}
	for _, w := range f.windows {
		if r := w.Region.Rect(); f.Rect.In(r) || w.Active && r.Overlaps(f.Rect) {
			return w
		}
	}
	return Window{}
}

// note returns what a reader of f should know and cannot see.
func (f frame) note() string {
	var notes []string
	switch w := f.named(); {
	case w == (Window{}):
	case w == f.subject:
		notes = append(notes, fmt.Sprintf("This is window %d, %v.", w.ID, w))
		if !w.Region.Rect().In(f.Rect) {
			notes = append(notes, fmt.Sprintf("It is %v, and only part of it is shown.", w.Region))
		}
		front := f.windows[:slices.Index(f.windows, w)]
		if i := slices.IndexFunc(front, func(o Window) bool { return o.ID != 0 && o.Region.Rect().Overlaps(f.Rect) }); i >= 0 {
			notes = append(notes, fmt.Sprintf("What lies in front of it is shown too: window %d, %v.", front[i].ID, front[i]))
		}
	case w.String() == "": // excluded, or without a name
	case w.Active:
		notes = append(notes, fmt.Sprintf("The active window is %v.", w))
	default:
		notes = append(notes, fmt.Sprintf("This lies within %v.", w))
	}
	if slices.ContainsFunc(f.excluded, f.Rect.Overlaps) {
		notes = append(notes, "A window that the user has excluded is painted black, with whatever lies in front of it or may hold its pixels.")
	}
	if f.blank != "" {
		notes = append(notes, fmt.Sprintf("The frame is all one colour (%s): the area is empty or masked, or the display is off or locked.", f.blank))
	}
	return strings.Join(notes, " ")
}
