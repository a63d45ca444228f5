package vision

import (
	"image"
	"image/draw"
	"slices"
)

// A detail has some surroundings, by which a model tells a message from source
// code. The lengths are in logical pixels.
const (
	maxDetails   = 3 // in one analysis
	detailMargin = 40
	detailWidth  = 480 // at least
	detailHeight = 200
)

// A view is what a model is shown of a frame, an image for each area.
type view struct {
	areas   []image.Rectangle
	caption string // tells it what they are
}

// details returns at most n areas of f that hold the changes. They are all of
// f if there are no changes, or if little would be left out.
func details(f frame, changed []image.Rectangle, n int) (areas []image.Rectangle) {
	for _, r := range changed {
		r = surround(r, f)
		for i := 0; i < len(areas); i++ {
			if areas[i].Overlaps(r) { // having grown, r may reach earlier ones
				r, areas, i = r.Union(areas[i]), slices.Delete(areas, i, i+1), -1
			}
		}
		areas = append(areas, r)
	}
	var all image.Rectangle
	for _, r := range areas {
		all = all.Union(r)
	}
	if len(areas) > n {
		areas = []image.Rectangle{all}
	}
	size := 0
	for _, r := range areas {
		size += r.Dx() * r.Dy()
	}
	if size == 0 || 4*size >= 3*f.Rect.Dx()*f.Rect.Dy() {
		return []image.Rectangle{f.Rect}
	}
	return areas
}

// surround grows r about its middle, and moves it back into f.
func surround(r image.Rectangle, f frame) image.Rectangle {
	grow := func(from, to, least, first, last int) (int, int) {
		length := min(max(to-from+int(2*detailMargin*f.scale), int(float64(least)*f.scale)), last-first)
		from = min(max(from-(length-(to-from))/2, first), last-length)
		return from, from + length
	}
	r.Min.X, r.Max.X = grow(r.Min.X, r.Max.X, detailWidth, f.Rect.Min.X, f.Rect.Max.X)
	r.Min.Y, r.Max.Y = grow(r.Min.Y, r.Max.Y, detailHeight, f.Rect.Min.Y, f.Rect.Max.Y)
	return r
}

// within returns the parts of the areas that lie in bounds.
func within(areas []image.Rectangle, bounds image.Rectangle) (parts []image.Rectangle) {
	for _, r := range areas {
		if r.Overlaps(bounds) {
			parts = append(parts, r.Intersect(bounds))
		}
	}
	return parts
}

// covered reports whether each of the areas lies in one of the covers.
func covered(areas, covers []image.Rectangle) bool {
	return !slices.ContainsFunc(areas, func(r image.Rectangle) bool { return !slices.ContainsFunc(covers, r.In) })
}

// onlyApp returns the part of f that has the windows which r watches, with all
// else black. It is blank if none of them shows.
func (s *Screen) onlyApp(f frame, r rule) frame {
	var bounds image.Rectangle
	for _, w := range f.windows {
		if r.watches(w.App) {
			bounds = bounds.Union(w.Region.Rect().Intersect(f.Rect))
		}
	}
	if bounds.Empty() {
		return frame{RGBA: new(image.RGBA), blank: "#000000"}
	}
	pixels := image.NewRGBA(bounds)
	draw.Draw(pixels, bounds, image.Black, image.Point{}, draw.Src)
	for _, w := range slices.Backward(f.windows) {
		var source image.Image = image.Black
		if r.watches(w.App) {
			source = f.RGBA
		}
		draw.Draw(pixels, w.Region.Rect(), source, w.Region.Rect().Min, draw.Src)
	}
	f.RGBA = pixels
	return s.cropped(f, bounds)
}

// windowOfChange returns the window that a model's verdict is most likely
// about, among those that r watches: that of the largest change, or else the
// only one. Of several it gives only the app, if they share it or r names it.
func (f frame) windowOfChange(changed []image.Rectangle, r rule) Window {
	for _, area := range changed {
		if w, _ := f.windowAt(area); r.watches(w.App) {
			return w
		}
	}
	list := slices.DeleteFunc(slices.Clone(f.windows), func(w Window) bool { return !r.watches(w.App) || !w.Region.Rect().Overlaps(f.Rect) })
	switch {
	case len(list) == 1, len(list) > 1 && f.Rect.In(list[0].Region.Rect()):
		return list[0]
	case len(list) > 1 && (r.App != "" || !slices.ContainsFunc(list, func(w Window) bool { return w.App != list[0].App })):
		return Window{App: list[0].App}
	}
	return Window{}
}
