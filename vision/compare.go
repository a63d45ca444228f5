package vision

import (
	"image"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
	"github.com/gomcpkit/go-mcpkit/vision/internal/change"
)

// A Change is the difference between two pictures of a screen.
type Change struct {
	// Significant is set if something changed that could be a message: a line
	// of text, a toast, a dialog. Carets, clocks, spinners and dithering, in
	// any number, do not set it.
	Significant bool
	// Regions cover everything that changed visibly, significant or not, in
	// the later picture's coordinates. There are at most 32, largest first.
	Regions []image.Rectangle
}

// Compare reports how after differs from before. It infers the display's scale
// from their size. Pictures of different sizes differ everywhere, and nil is
// an empty picture.
//
// Two pictures cannot tell a changed counter from a clock; a [Scheduler],
// which sees many, can.
func Compare(before, after image.Image) Change {
	var a, b image.Rectangle
	if before != nil {
		a = before.Bounds()
	}
	if after != nil {
		b = after.Bounds()
	}
	switch {
	case b.Empty():
		return Change{Significant: !a.Empty()}
	case a.Size() != b.Size():
		return Change{Significant: true, Regions: []image.Rectangle{b}}
	}
	regions, significant := change.Compare(picture.RGBA(before), picture.RGBA(after))
	return Change{significant, regions}
}
