package layout

import (
	"image"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

const (
	minFrameWidth  = 28
	minFrameHeight = 11
	thickness      = 3 // of a border, at most
	minFrameEdges  = 4 // in its middle row, for it holds some letters
)

// markFrames marks the sides of buttons, fields, cells and badges, so that
// the text in one is cut out without its frame, and on its own paper.
func (e edges) markFrames(img *image.RGBA) {
	rules := levelEdges(img)
	for i, top := range rules {
		tallest := 2 * wallLength
		for _, bottom := range rules[i+1:] {
			height := bottom.y - top.y
			if height > tallest {
				break
			}
			// A square one may be a large Chinese character.
			if height < minFrameHeight || 2*(top.to-top.from) < 3*height || max(abs(top.from-bottom.from), abs(top.to-bottom.to)) > 2 {
				continue
			}
			inner := e.steps[(top.y+height/2)*e.w:][top.from+2 : top.to-2]
			left, right := e.outline(top.from, top.y, bottom.y, -1), e.outline(top.to, top.y, bottom.y, 1)
			if left != nil && right != nil && countEdges(inner) >= minFrameEdges {
				for _, at := range append(left, right...) {
					e.steps[at] = side
				}
			}
			tallest = min(tallest, height+thickness) // a border has an inner edge and an outer one
		}
	}
}

func abs(n int) int { return max(n, -n) }

func countEdges(steps []byte) (n int) {
	for i, step := range steps {
		if step >= faint && (i == 0 || steps[i-1] < faint) {
			n++
		}
	}
	return n
}

// levelEdges returns the long stretches in which a row differs from the one above, from the top down.
func levelEdges(img *image.RGBA) (rules []run) {
	const maxRules = 4096 // so many are a texture's
	w := img.Rect.Dx()
	for y := 1; y < img.Rect.Dy() && len(rules) < maxRules; y++ {
		above, row := picture.Row(img, y-1), picture.Row(img, y)
		differs := func(x int) bool { return stepBetween(above[4*x:], row[4*x:]) >= faint/2 }
		even := func(x int) bool { // as the tops of letters are not
			return stepBetween(row[4*x:], row[4*x-4:]) < faint/4 && stepBetween(above[4*x:], above[4*x-4:]) < faint/4
		}
		for x := minFrameWidth / 2; x < w; x += minFrameWidth / 2 {
			if !differs(x) || !even(x) {
				continue
			}
			from, evens := x, 0
			for from > 0 && differs(from-1) {
				from--
			}
			for x = from + 1; x < w && differs(x); x++ {
				if even(x) {
					evens++
				}
			}
			if x-from >= minFrameWidth && 2*evens >= x-from {
				rules = append(rules, run{y: y, from: from, to: x})
			}
		}
	}
	return rules
}

// outline follows a frame's side, which may bulge outward, from x in one row
// down to another. It returns the places of its steps, or nil if it is broken.
func (e edges) outline(x, top, bottom, outward int) (places []int) {
	start, gaps := x, 0
	for y := top; y < bottom; y++ {
		row, reach := e.steps[y*e.w:][:e.w], 2
		if min(y-top, bottom-y) <= 3 { // where a round corner is nearly level
			reach = 5
		}
		at := -1
		for d := reach; d >= -reach && at < 0; d-- { // the outermost
			if i := x + d*outward; i >= 0 && i < e.w && row[i] != 0 {
				at = i
			}
		}
		if at < 0 {
			if gaps++; gaps > 2 {
				return nil
			}
			continue
		}
		for i, n := at, 0; i >= 0 && i < e.w && row[i] != 0 && n < max(thickness, reach); i, n = i-outward, n+1 {
			if row[i] != wall {
				places = append(places, y*e.w+i)
			}
		}
		x = at
	}
	if abs(x-start) > 6 {
		return nil
	}
	return slices.Grow(places, 1) // not nil, though all of it was a wall
}
