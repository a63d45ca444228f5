package vision_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestChecksComeEveryIntervalAndResetNothing(t *testing.T) {
	watching(t, vision.SchedulerOptions{OnReset: func(reason string) { t.Errorf("reset by %s", reason) }}, func(r *rig) {
		r.at(100)
		r.wantCaptures(30, 60, 90)
		r.wantAnalyses(30)
		st := r.Status()
		equal(r.t, "checks, analyses, resets", []int{st.Checks, st.Analyses, st.Resets}, []int{3, 1, 0})
		equal(r.t, "next check", r.second(st.NextCheck), 120)
	})
}

func TestResetMovesTheSleepingLoop(t *testing.T) {
	var reasons []string
	watching(t, vision.SchedulerOptions{OnReset: func(reason string) { reasons = append(reasons, reason) }}, func(r *rig) {
		r.at(25)
		r.ResetCheckTimer("")
		r.at(85)
		r.wantCaptures(55, 85)
		equal(r.t, "reasons", reasons, []string{"external_trigger"})
		contains(r.t, r.log.String(), `level=INFO msg="check timer reset" reason=external_trigger next_check_in=30s`)
	})
}

func TestLookResetsFromItsEnd(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.model.Delay(3 * time.Second)
		r.at(26)
		must(r.t, r.look("What is on the right?"))
		r.at(60)
		r.wantCaptures(26, 59)
		equal(r.t, "reason", r.Status().LastReset, "mcp_call_screen_vision")
		equal(r.t, "the scheduler's analyses", r.Status().Analyses, 1)
	})
}

func TestRepeatedLooksKeepChecksOff(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		for _, second := range []int{0, 10, 20} {
			r.at(second)
			must(r.t, r.look("again"))
		}
		r.at(79)
		r.wantCaptures(0, 10, 20, 50)
	})
}

func TestLookInProgressHoldsACheckOff(t *testing.T) {
	for name, tc := range map[string]struct {
		err   error
		check int
	}{"succeeds": {nil, 63}, "fails": {errors.New("overloaded"), 33}} {
		t.Run(name, func(t *testing.T) {
			watching(t, vision.SchedulerOptions{}, func(r *rig) {
				r.model.Delay(5 * time.Second)
				r.model.Fail(tc.err)
				r.at(28)
				if err := r.look("slow"); !errors.Is(err, tc.err) {
					r.t.Errorf("look: %v", err)
				}
				r.at(64)
				r.wantCaptures(28, tc.check)
				equal(r.t, "skips", r.Status().Skips, map[string]int{vision.SkipLooking: 1})
			})
		})
	}
}

func TestFailedLookResetsNothing(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.at(20)
		r.display.Fail(errors.New("locked"))
		fails(r.t, r.look(""), "locked")
		r.at(30)
		r.wantCaptures(20, 30)
	}, func(o *vision.Options) { o.OnLook = func(string) { t.Error("OnLook was called") } })
}

func TestResetDuringACheck(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.model.Delay(10 * time.Second)
		r.at(35)
		r.ResetCheckTimer("during")
		equal(r.t, "second at which it returned", r.second(time.Now()), 35)
		r.at(70)
		r.wantCaptures(30, 70)
	})
}

func TestCheckByHandReplacesTheOneThatFallsDue(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.model.Delay(10 * time.Second)
		r.at(25)
		_, err := r.Check(r.t.Context())
		must(r.t, err)
		r.at(70)
		r.wantCaptures(25, 65)
	})
}

func TestOnlyListedServicesReset(t *testing.T) {
	watching(t, vision.SchedulerOptions{ResetServices: []string{"camera"}}, func(r *rig) {
		r.at(10)
		r.ServiceCalled("camera")
		r.at(20)
		r.ServiceCalled("home")
		r.at(50)
		r.wantCaptures(40)
		equal(r.t, "reason", r.Status().LastReset, "mcp_call_camera")
	})
}

func TestFrequentLooksLengthenTheDelayOnce(t *testing.T) {
	watching(t, vision.SchedulerOptions{BusyInterval: time.Minute}, func(r *rig) {
		for i, next := range []int{30, 40, 50, 90} {
			r.at(10 * i)
			must(r.t, r.look(""))
			equal(r.t, "next check", r.second(r.Status().NextCheck), next)
		}
		contains(r.t, r.log.String(), "next_check_in=1m0s")
		r.at(125)
		must(r.t, r.look("")) // on its own
		r.at(155)
		r.wantCaptures(0, 10, 20, 30, 90, 120, 125, 155)
	})
}

func TestFloodOfResets(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.at(7)
		var wg sync.WaitGroup
		for range 500 {
			wg.Go(func() { r.ResetCheckTimer("flood") })
		}
		wg.Wait()
		r.at(66)
		r.wantCaptures(37)
	})
}

func TestResetBeforeStartAndAfterStop(t *testing.T) {
	var off *vision.Scheduler
	off.ResetCheckTimer("off")
	off.ServiceCalled("home")

	synctest.Test(t, func(t *testing.T) {
		display := visiontest.NewDisplay(8, 8)
		sched := newScheduler(t, newScreen(t, vision.Options{Capturer: display}), vision.SchedulerOptions{})
		for run := 1; run <= 2; run++ {
			sched.ResetCheckTimer("before")
			time.Sleep(time.Hour)
			ctx, cancel := context.WithTimeout(t.Context(), 59*time.Second)
			must(t, sched.Run(ctx))
			cancel()
			sched.ResetCheckTimer("after")
			time.Sleep(time.Hour)
			equal(t, "captures", display.Captures(), run)
		}
	})
}

func TestOneSchedulerAndOneRun(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		fails(r.t, r.Run(r.t.Context()), "running already")
		_, err := vision.NewScheduler(r.screen, nil)
		fails(r.t, err, "has a scheduler already")
	})
}

func TestCloseEndsRunAndItsAnalysis(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.model.Delay(time.Minute)
		r.at(31)
		must(r.t, r.screen.Close())
		r.at(31)
		st := r.Status()
		if st.Running || st.Failures != 0 || r.second(time.Now()) != 31 {
			r.t.Errorf("at %v: %+v", time.Now(), st)
		}
		fails(r.t, r.look(""), "closed")
	})
}

func TestCallbacksMayCallBack(t *testing.T) {
	var self *rig
	notified := func(vision.Notification) {
		must(t, self.look("What happened?"))
		_, err := self.Check(context.Background())
		must(t, err)
		must(t, self.Pause())
	}
	watching(t, vision.SchedulerOptions{OnNotify: notified, OnReset: func(string) { self.Status() }}, func(r *rig) {
		self = r
		r.model.Answer("Error: disk full")
		r.at(100)
		r.wantCaptures(30, 30, 30)
	})
}
