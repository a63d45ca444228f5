package capture

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"time"
)

// A Window is a top-level window, a menu or a tooltip.
type Window struct {
	ID         uint64
	App, Title string
	Alias      string          // another name of the app
	Rect       image.Rectangle // with its frame
	Owner      uint64          // the connection or process that made it, or 0
	Parent     uint64          // the ID of the window whose dialog it is, or 0
	Active     bool
	Hidden     bool // minimised, or on another workspace
	Popup      bool // a menu, a tooltip or a panel, which a user would not call a window
	Mirror     bool // a taskbar or a switcher, which shows the titles of other windows
	Unknown    bool // it could belong to any app
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

// AppKey returns what the spellings of an app's name have in common, as of
// "Proton Pass", "proton-pass" and "ProtonPass.exe".
func AppKey(name string) string {
	return separators.Replace(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".exe"))
}

// IsOf reports whether part is in a name of w's app.
func (w Window) IsOf(part string) bool {
	part = AppKey(part)
	return part != "" && (strings.Contains(AppKey(w.App), part) || strings.Contains(AppKey(w.Alias), part))
}

// A Trail is where the windows were while a picture was taken.
type Trail struct {
	Now   []Window // afterwards, the frontmost first
	Past  []Window // at other moments
	Exact bool     // they were drawn nowhere between those places
	Flown []uint64 // those that were minimised, restored or switched away from, which a compositor may animate anywhere
}

// Excluded returns the IDs of the windows of the given apps, and of all that
// could show what those hold: whatever else their programs made, such as menus
// and tooltips, their dialogs, taskbars while one of them is open, and windows
// of unknown origin.
func (t Trail) Excluded(apps []string) map[uint64]bool {
	if len(apps) == 0 {
		return nil
	}
	all := slices.Concat(t.Now, t.Past)
	ids, owners := map[uint64]bool{}, map[uint64]bool{}
	open := false
	for _, w := range all {
		if slices.ContainsFunc(apps, w.IsOf) {
			ids[w.ID], owners[w.Owner], open = true, true, open || !w.Popup
		}
	}
	for grown := true; grown; {
		grown = false
		for _, w := range all {
			if !ids[w.ID] && (w.Unknown || w.Mirror && open || w.Owner != 0 && owners[w.Owner] || w.Parent != 0 && ids[w.Parent]) {
				ids[w.ID], grown = true, true
			}
		}
	}
	return ids
}

// Places returns wherever the given windows may be in the picture.
func (t Trail) Places(ids map[uint64]bool) []image.Rectangle {
	var places []image.Rectangle
	index := map[uint64]int{}
	for _, w := range slices.Concat(t.Now, t.Past) {
		if !ids[w.ID] || w.Hidden {
			continue
		}
		if i, seen := index[w.ID]; seen && (!t.Exact || w.Rect == places[i]) {
			places[i] = places[i].Union(w.Rect)
		} else {
			index[w.ID], places = len(places), append(places, w.Rect)
		}
	}
	return places
}

// Pixels lag behind the list of windows, so a picture waits for places that a
// window left before the list was read.
const (
	repaintTime   = 150 * time.Millisecond // for the window beneath to paint itself
	animationTime = 400 * time.Millisecond // for a compositor to fade or slide the window away
)

// Poll follows windows by listing them before and after shoot, and at each tick in between.
func Poll(ctx context.Context, list func(context.Context) ([]Window, error), tick <-chan time.Time, shoot func() error) (t Trail, err error) {
	seen, hidden := map[Window]bool{}, map[uint64]bool{}
	sample := func() (err error) {
		for _, w := range t.Now {
			if !seen[w] {
				seen[w], t.Past = true, append(t.Past, w)
			}
		}
		t.Now, err = list(ctx)
		for _, w := range t.Now {
			if was, known := hidden[w.ID]; known && was != w.Hidden && !w.Popup {
				t.Flown = append(t.Flown, w.ID)
			}
			hidden[w.ID] = w.Hidden
		}
		return err
	}
	if err := sample(); err != nil {
		return Trail{}, err
	}
	stop, stopped := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		defer func() { stopped <- err }()
		for err == nil {
			select {
			case <-tick:
				err = sample()
			case <-stop:
				return
			}
		}
	}()
	err = func() error {
		defer close(stop) // shoot may panic
		return shoot()
	}()
	if err = errors.Join(err, <-stopped); err == nil {
		err = sample()
	}
	return t, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
