package vision_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestHealthIsThatOfTheLatestCheck(t *testing.T) {
	watching(t, vision.SchedulerOptions{Interval: time.Second}, func(r *rig) {
		r.display.Fail(errors.New("no display"))
		r.at(60)
		contains(t, fmt.Sprint(r.screen.Health()), "its checks fail", "no display")
		must(r.t, r.Pause())
		contains(t, fmt.Sprint(r.screen.Health()), "paused", "no display")
		must(r.t, r.Resume())
		r.display.Fail(nil)
		r.at(3600)
		equal(t, "health", fmt.Sprint(r.screen.Health()), "watched<nil>")
	})
}

func TestWithoutASchedulerHealthIsThatOfTheLatestCapture(t *testing.T) {
	display := visiontest.NewDisplay(8, 8)
	screen := newScreen(t, vision.Options{Capturer: display})
	for _, fault := range []error{errors.New("no display"), nil} {
		display.Fail(fault)
		_, _ = screen.Capture(t.Context())
		if _, got := screen.Health(); !errors.Is(got, fault) {
			t.Errorf("got %v, want %v", got, fault)
		}
	}
}
