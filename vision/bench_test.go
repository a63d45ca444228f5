package vision_test

import (
	"testing"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/internal/desk"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// These are for profiling, and leave out the capture. The figures in the docs
// come from internal/bench/vision.

func BenchmarkCompare(b *testing.B) {
	for name, second := range map[string]int{"clock": 60, "new page": 150, "video": 1800} {
		before, after := desktopAt(0, desk.Themes[1]), desktopAt(second, desk.Themes[1])
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				vision.Compare(before, after)
			}
		})
	}
}

func BenchmarkScreen(b *testing.B) {
	display := visiontest.NewDisplay(1, 1)
	display.Show(desktopAt(0, desk.Themes[1]))
	screen := newScreen(b, vision.Options{Capturer: display})
	sched := newScheduler(b, screen, vision.SchedulerOptions{})
	b.Run("look", func(b *testing.B) {
		for b.Loop() {
			_, err := screen.Look(b.Context(), vision.LookRequest{})
			must(b, err)
		}
	})
	b.Run("check", func(b *testing.B) {
		for b.Loop() {
			_, err := sched.Check(b.Context())
			must(b, err)
		}
	})
}
