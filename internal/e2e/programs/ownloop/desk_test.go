package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestTheModelSeesWindowsOnceTheUserSharesTheScreen(t *testing.T) {
	display := visiontest.NewDisplay(640, 480)
	display.SetWindows(
		vision.Window{ID: 1, App: "KeePassXC", Title: "Passwords", Region: vision.Region{Width: 200, Height: 200}},
		vision.Window{ID: 2, App: "xterm", Title: "make test", Region: vision.Region{Width: 640, Height: 480}},
	)
	screen, err := vision.NewScreen(&vision.Options{Capturer: display, ExcludeApps: []string{"keepass"}})
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount(vision.Service, screen); err != nil {
		t.Fatal(err)
	}
	view, share := hub.Adjustable()
	if tools, err := view.Tools(t.Context()); len(tools) > 0 || err != nil {
		t.Fatalf("before it is shared: %v, %v", tools, err)
	}

	share(hub.Select(vision.Service))
	model := mcpkittest.NewModel(t,
		mcpkittest.Says(`{"action":"call_tool","tool":"list_windows","args":{}}`),
		mcpkittest.Says("A terminal.").After("make test"),
	)
	if _, err := ask(t.Context(), model, view, "What is open?"); err != nil {
		t.Fatal(err)
	}
	for _, m := range model.Requests()[1].Messages {
		if strings.Contains(m.Text, "Passwords") {
			t.Errorf("the model was told of an excluded window: %s", m.Text)
		}
	}
}

func TestNothingIsCapturedWhileTheUserIsAway(t *testing.T) {
	for want, leave := range map[string]func(*visiontest.Display){
		vision.SkipLocked: func(d *visiontest.Display) { d.SetLocked(true) },
		vision.SkipIdle:   func(d *visiontest.Display) { d.SetIdle(time.Hour) },
	} {
		synctest.Test(t, func(t *testing.T) {
			display := visiontest.NewDisplay(640, 480)
			leave(display)
			screen, err := vision.NewScreen(&vision.Options{Capturer: display, Analyzer: visiontest.NewModel("An empty desktop.")})
			if err != nil {
				t.Fatal(err)
			}
			defer screen.Close()
			sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{IdleAfter: time.Minute})
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute)   // making the scheduler counts as activity
			go sched.Run(t.Context()) //nolint:errcheck // it ends with the screen
			time.Sleep(time.Hour)
			if why := sched.Status().Suspended; why != want || display.Captures() > 0 {
				t.Errorf("suspended as %q, want %q, with %d captures", why, want, display.Captures())
			}
		})
	}
}
