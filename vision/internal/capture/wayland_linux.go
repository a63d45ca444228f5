package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
)

// A wayland is a desktop whose layout comes from the compositor, and whose
// pixels come from the portal.
type wayland struct {
	opts Options

	turn    turn      // guards the rest
	anchors []monitor // those with a fixed place on them, as they were first seen
	shots   screenshots
	casting casting
}

func newWayland(opts Options) *wayland {
	return &wayland{
		opts: opts, turn: make(turn, 1),
		shots: screenshots{log: opts.Logger}, casting: casting{log: opts.Logger, consent: consent{path: opts.ConsentFile}},
	}
}

func (w *wayland) close() {
	w.casting.close()
	w.shots.close()
}

func (w *wayland) displays(ctx context.Context) (places []image.Rectangle, err error) {
	list, err := readMonitors(ctx)
	if errors.Is(err, errNoCompositor) {
		shot, err := w.capture(ctx, 0)
		if err != nil {
			return nil, err
		}
		return []image.Rectangle{shot.Rect}, nil
	}
	for _, m := range list {
		places = append(places, m.place)
	}
	return places, err
}

func (w *wayland) capture(ctx context.Context, display int) (Shot, error) {
	if err := w.turn.take(ctx); err != nil {
		return Shot{}, err
	}
	defer w.turn.release()
	list, err := readMonitors(ctx)
	if errors.Is(err, errNoCompositor) {
		return w.captureWhole(ctx, display)
	} else if err != nil {
		return Shot{}, err
	}
	if err := CheckIndex(display, len(list)); err != nil {
		return Shot{}, err
	}
	m := list[display]
	if err := w.checkFixed(m, list); err != nil {
		return Shot{}, err
	}
	img, err := w.casting.frame(ctx, m, list)
	if img == nil && err == nil {
		if img, err = w.shots.take(ctx); err == nil {
			img, err = m.cut(img, list)
		}
	}
	if err != nil {
		return Shot{}, err
	}
	if after, err := readMonitors(ctx); err != nil {
		return Shot{}, err
	} else if !slices.Equal(after, list) { // the pixels may be those of any place
		return Shot{}, errors.New("the monitors changed during the capture: try again")
	}
	return Shot{img, m.scale()}, nil
}

// captureWhole makes the whole desktop one display, for want of its layout.
func (w *wayland) captureWhole(ctx context.Context, display int) (Shot, error) {
	if err := CheckIndex(display, 1); err != nil {
		return Shot{}, fmt.Errorf("%w; the monitors count as one, because %w", err, errNoCompositor)
	}
	img, err := w.shots.take(ctx)
	if err != nil {
		return Shot{}, err
	}
	m := monitor{name: "the desktop", mode: img.Rect.Size(), logical: img.Rect, place: img.Rect}
	return Shot{RGBA: img}, w.checkFixed(m, []monitor{m})
}

// checkFixed refuses m if what was under a fixed place has slid out from under
// it: m has changed, or has taken the place of a monitor that was different.
func (w *wayland) checkFixed(m monitor, all []monitor) error {
	for _, o := range all {
		if slices.ContainsFunc(w.opts.Fixed, o.place.Overlaps) && !slices.ContainsFunc(w.anchors, o.succeeds) {
			w.anchors = append(w.anchors, o)
		}
	}
	for _, was := range w.anchors {
		if m.succeeds(was) && (was.place != m.place || was.logical.Size() != m.logical.Size() || was.transform != m.transform) {
			return fmt.Errorf("the place or scale of %s has changed, so the masks and region may hide the wrong part: change it back, or check them and restart", was.name)
		}
	}
	return nil
}

// succeeds reports whether m is was, or shows some of the desktop that was did.
func (m monitor) succeeds(was monitor) bool { return m.name == was.name || m.place.Overlaps(was.place) }
