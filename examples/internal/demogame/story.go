package demogame

import (
	"image"
	"image/color"
	"image/draw"
)

type scene struct {
	lines   []string
	gives   string // an item
	lit     bool   // the lamp burns
	options []option
}

type option struct {
	text, next string
	needs      string // an item
}

// The first option always leads towards the good ending.
var story = map[string]scene{
	"shore": {
		lines: []string{"The Dark Lighthouse", "A storm is rising, a ship is due, and the lamp on the cliff is out."},
		options: []option{
			{text: "Knock at the keeper's cottage", next: "cottage"},
			{text: "Climb the tower", next: "tower"},
			{text: "Go home to bed", next: "wreck"},
		},
	},
	"cottage": {
		lines: []string{"The keeper has sprained her ankle.", `"Take this oil," she says, "and hurry."`},
		gives: "oil",
		options: []option{
			{text: "Climb the tower", next: "tower"},
			{text: "Walk back to the shore", next: "shore"},
		},
	},
	"tower": {
		lines: []string{"Two hundred steps up, the great lamp stands dry."},
		options: []option{
			{text: "Fill the lamp and light it", next: "harbour", needs: "oil"},
			{text: "Strike a match at the window", next: "wreck", needs: "matches"},
			{text: "Go down and ask the keeper", next: "cottage"},
		},
	},
	"harbour": {lines: []string{"The beam sweeps the reef, and the ship turns safely for the harbour.", "The end."}, lit: true},
	"wreck":   {lines: []string{"By morning the crew is ashore, soaked, and the ship is on the reef.", "The end."}},
}

func picture(lit bool) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, 160, 120))
	fill := func(x0, y0, x1, y1 int, r, g, b uint8) {
		draw.Draw(img, image.Rect(x0, y0, x1, y1), image.NewUniform(color.RGBA{r, g, b, 255}), image.Point{}, draw.Src)
	}
	fill(0, 0, 160, 120, 16, 20, 44)      // sky
	fill(0, 96, 160, 120, 20, 52, 84)     // sea
	fill(8, 88, 64, 120, 60, 56, 52)      // cliff
	fill(28, 36, 44, 88, 216, 216, 208)   // tower
	fill(30, 24, 42, 36, 72, 72, 80)      // lamp
	for x := 30; lit && x < 160; x += 2 { // beam
		fill(x, 25-(x-30)/10, x+2, 35+(x-30)/10, 255, 228, 120)
	}
	return img
}
