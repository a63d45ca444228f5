package vision_test

import (
	"errors"
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

// show writes text on one of the display's lines, and has the model report it.
func (r *rig) show(line int, text string) {
	r.display.Print(0, 32*line, fmt.Sprintf("%-30s", text))
	r.model.Answer(fmt.Sprintf(`{"description":%q,"scenes":{"error_on_screen":{"present":%t,"quote":%[1]q}}}`, text, strings.HasPrefix(text, "Error")))
}

func TestALookCannotSwallowAnAlert(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.at(40)
		r.show(0, "Error: the disk is full")
		must(r.t, r.look("What time is it?"))
		r.at(300)
		r.wantAnalyses(30, 40, 70)
		r.wantNotified(70)
		n := r.Notifications()[0]
		if len(n.Regions) != 1 || !n.Regions[0].Rect().In(image.Rect(0, 0, 190, 16)) || n.Rule != "error_on_screen" {
			r.t.Errorf("got %+v", n)
		}
	})
}

func TestFailedAnalysisIsRetriedWithBackoff(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.show(0, "Error: the disk is full")
		r.model.Fail(errors.New("overloaded"))
		r.at(1600)
		contains(r.t, r.Status().LastError, "overloaded")
		equal(r.t, "warnings", strings.Count(r.log.String(), "level=WARN"), 1)
		r.model.Fail(nil)
		r.at(3000)
		r.wantAnalyses(30, 60, 120, 240, 480, 960, 1560, 2160)
		r.wantNotified(2160)
		st := r.Status()
		if st.Failures != 7 || st.LastError != "" || st.Skips[vision.SkipBackoff] != 72-8 {
			r.t.Errorf("status %+v", st)
		}
	})
}

func TestHourlyCap(t *testing.T) {
	watching(t, vision.SchedulerOptions{Interval: 5 * time.Minute, MaxAnalysesPerHour: 2}, func(r *rig) {
		for i, text := range []string{"the first of the lines", "the second of the lines", "Error: the third line"} {
			r.show(i, text)
			r.at(300 * (i + 1))
		}
		res, err := r.Check(r.t.Context())
		must(r.t, err)
		equal(r.t, "a check by hand", res.Skipped, vision.SkipHourlyCap)
		r.at(4000)
		r.wantAnalyses(300, 600, 3900)
		r.wantNotified(3900)
	})
}

func TestReturningToAScreenCostsNothing(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		for i, text := range []string{"the editor's own window", "a page in the browser", "the editor's own window"} {
			r.show(0, text)
			r.at(60 * (i + 1))
		}
		r.wantAnalyses(30, 90)
		equal(r.t, "skips", r.Status().Skips, map[string]int{vision.SkipUnchanged: 3, vision.SkipSeenBefore: 1})
	})
}

func TestSleepingScreen(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		awake, _ := r.display.Capture(r.t.Context(), 0)
		r.at(30)
		r.display.Show(image.NewGray(awake.Bounds()))
		r.at(1800)
		r.display.Fail(errors.New("the session is locked"))
		r.at(3600)
		r.display.Fail(nil)
		r.display.Show(awake)
		r.show(0, "a new message has come")
		before := r.Status().Checks
		r.at(3659)
		equal(r.t, "checks on waking", r.Status().Checks-before, 1)
		r.wantAnalyses(30, 3630)
		equal(r.t, "black frames", r.Status().Skips[vision.SkipOneColour], 59)
		equal(r.t, "last error", r.Status().LastError, "")
	})
}

func TestMissedChecksDoNotPileUp(t *testing.T) {
	var stalled bool
	stall := func(string) { // as when the machine is suspended
		if !stalled {
			stalled = true
			time.Sleep(time.Hour)
		}
	}
	watching(t, vision.SchedulerOptions{OnSkip: stall}, func(r *rig) {
		r.at(3700)
		r.wantCaptures(30, 60, 3660, 3690)
	})
}

func TestWithNoAnalyzerItSaysWhere(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.at(30)
		r.show(1, strings.Repeat("#", 12))
		r.at(300)
		r.wantNotified(60)
		n := r.Notifications()[0]
		equal(r.t, "message", n.Rule+": "+n.Message, "screen_changed: The screen changed: 96x16 at (0,32)")
		equal(r.t, "analyses", r.Status().Analyses, 0)
	}, func(o *vision.Options) { o.Analyzer = nil })
}

func TestSchedulerCanBeToldTheScale(t *testing.T) {
	for scale, want := range map[float64][]int{0: {30, 60}, 2: {30}} {
		watching(t, vision.SchedulerOptions{}, func(r *rig) {
			r.at(30)
			r.show(0, strings.Repeat("#", 12))
			r.at(60)
			r.wantAnalyses(want...)
		}, func(o *vision.Options) { o.Scale = scale })
	}
}

func TestQuietHours(t *testing.T) {
	for hours, want := range map[[2]int][]int{{2, 5}: {1, 5, 6}, {4, 3}: {3}} { // one of the two spans midnight in any zone
		watching(t, vision.SchedulerOptions{Interval: time.Hour}, func(r *rig) {
			clock := func(h int) string { return r.start.Add(time.Duration(h) * time.Hour).Format("15:04") }
			opts := r.Options()
			opts.QuietHours = clock(hours[0]) + "-" + clock(hours[1])
			must(r.t, r.SetOptions(opts))
			r.at(3600 * (want[len(want)-1]))
			for i := range want {
				want[i] *= 3600
			}
			r.wantCaptures(want...)
		})
	}
	watching(t, vision.SchedulerOptions{Interval: time.Hour, QuietHours: "22:00-07:00"}, func(r *rig) {
		for hour := range 24 {
			r.at(3600 * hour)
			now := time.Now().Hour()
			equal(r.t, fmt.Sprint("quiet at ", now), r.Status().Suspended == vision.SkipQuietHours, now >= 22 || now < 7)
		}
		r.at(3600 * 24)
		equal(r.t, "checks and skips", []int{r.Status().Checks, r.Status().Skips[vision.SkipQuietHours]}, []int{15, 9})
	})
}

func TestPauseAndIdleness(t *testing.T) {
	var skips []string
	opts := vision.SchedulerOptions{IdleAfter: 100 * time.Second, OnSkip: func(reason string) { skips = append(skips, reason) }}
	watching(t, opts, func(r *rig) {
		must(r.t, r.Pause())
		r.show(0, "Error: the disk is full")
		r.at(30)
		must(r.t, r.Resume())
		r.at(120)
		r.ReportActivity(true)
		r.at(150)
		r.ReportActivity(false)
		r.at(180)
		_, err := r.Check(r.t.Context())
		must(r.t, err)
		r.wantCaptures(60, 90, 150, 180)
		r.wantNotified(60)
		equal(r.t, "skips", skips, []string{"paused", "unchanged", "idle", "unchanged", "idle", "unchanged"})
	})
}

func TestPauseDuringAnAnalysisHoldsItsNotification(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.show(0, "Error: the disk is full")
		r.model.Delay(10 * time.Second)
		r.at(35)
		must(r.t, r.Pause())
		r.at(80)
		must(r.t, r.Resume())
		r.at(200)
		r.wantNotified(100)
		r.wantAnalyses(30)
	})
}

func TestNewRulesSeeTheScreenAsItIs(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.show(0, "Error: the disk is full")
		r.at(100)
		opts := r.Options()
		opts.Rules = append(opts.Rules, vision.Rule{Name: "disk", Any: []string{"disk"}})
		opts.Interval = 15 * time.Second
		must(r.t, r.SetOptions(opts))
		r.at(200)
		r.wantNotified(30, 105)
		equal(r.t, "rule", r.Notifications()[1].Rule, "disk")
	})
}
