package capture

import (
	"cmp"
	"fmt"
	"image"
	"image/draw"
	"math"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

// A monitor is one of a Wayland desktop's outputs.
type monitor struct {
	name      string
	mode      image.Point     // in pixels, before it is turned
	transform int             // odd for a quarter turn
	logical   image.Rectangle // its place in the compositor's layout
	place     image.Rectangle // its place in desktop pixels
}

func (m monitor) size() image.Point {
	if m.transform%2 == 1 {
		return image.Pt(m.mode.Y, m.mode.X)
	}
	return m.mode
}

func (m monitor) scale() float64 { return float64(m.size().X) / float64(m.logical.Dx()) }

// arrange gives each monitor a place that has the size of its own pixels,
// whatever the scale of the others. It is the logical layout, with each monitor
// pushed away from the origin as far as those before it have grown.
func arrange(list []monitor) {
	xs := spread(list, func(p image.Point) int { return p.X })
	ys := spread(list, func(p image.Point) int { return p.Y })
	for i, m := range list {
		list[i].place = image.Rectangle{Max: m.size()}.Add(image.Pt(xs[i], ys[i]))
	}
}

// spread returns where each monitor starts on one axis.
func spread(list []monitor, on func(image.Point) int) []int {
	starts, order := make([]int, len(list)), make([]int, len(list))
	for i := range order {
		order[i] = i
	}
	// Those before the origin go first, and grow backwards. The rest grow forwards.
	behind := func(i int) bool { return on(list[i].logical.Max) <= 0 }
	rank := func(i int) int {
		if behind(i) {
			return math.MinInt32 - on(list[i].logical.Max)
		}
		return on(list[i].logical.Min)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	for n, i := range order {
		m, size := list[i].logical, on(list[i].size())
		if starts[i] = on(m.Min); behind(i) {
			starts[i] = on(m.Max) - size
		}
		for _, j := range order[:n] {
			if gap := on(m.Min) - on(list[j].logical.Max); gap >= 0 {
				starts[i] = max(starts[i], starts[j]+on(list[j].size())+gap)
			} else if gap := on(list[j].logical.Min) - on(m.Max); gap >= 0 {
				starts[i] = min(starts[i], starts[j]-gap-size)
			}
		}
	}
	return starts
}

// cut returns m's part of a screenshot of all the monitors, which has one scale throughout.
func (m monitor) cut(whole *image.RGBA, all []monitor) (*image.RGBA, error) {
	const slack = 3 // pixels that a fractional scale loses to rounding
	var layout image.Rectangle
	for _, o := range all {
		layout = layout.Union(o.logical)
	}
	scale := float64(whole.Rect.Dx()) / float64(layout.Dx())
	scaled := func(p image.Point) image.Point {
		p = p.Sub(layout.Min)
		return image.Pt(int(math.Round(float64(p.X)*scale)), int(math.Round(float64(p.Y)*scale)))
	}
	near := func(a, b image.Point) bool { return max(a.X-b.X, b.X-a.X, a.Y-b.Y, b.Y-a.Y) <= slack }
	part := image.Rectangle{scaled(m.logical.Min), scaled(m.logical.Max)}.Intersect(whole.Rect)
	if !near(scaled(layout.Max), whole.Rect.Max) || part.Empty() {
		return nil, fmt.Errorf("the desktop portal's screenshot of %v pixels does not fit the monitors' layout %v", whole.Rect.Size(), layout)
	}
	img := whole.SubImage(part).(*image.RGBA)
	if !near(part.Size(), m.size()) {
		img = picture.Shrink(img, m.size())
	}
	if img.Rect.Size() == m.size() && len(img.Pix) == 4*m.mode.X*m.mode.Y {
		return &image.RGBA{Pix: img.Pix, Stride: img.Stride, Rect: m.place}, nil
	}
	own := image.NewRGBA(m.place)
	draw.Draw(own, m.place, img, img.Rect.Min, draw.Src)
	return own, nil
}
