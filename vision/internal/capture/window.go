package capture

import "image"

// A Window is a top-level window, a menu or a tooltip.
type Window struct {
	ID         uint64
	App, Title string
	Rect       image.Rectangle // with its frame
	Active     bool
	Hidden     bool // minimised, or on another workspace
	Popup      bool // a menu, a tooltip or a panel, which a user would not call a window
}
