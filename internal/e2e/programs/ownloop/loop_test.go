package main

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestALookAnswersAndPutsOffTheNextCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, err := vision.NewScreen(&vision.Options{
			Capturer: visiontest.NewDisplay(640, 480),
			Analyzer: visiontest.NewModel("An empty desktop."),
		})
		if err != nil {
			t.Fatal(err)
		}
		defer screen.Close()
		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		sched, err := vision.NewScheduler(screen, nil)
		if err := errors.Join(err, hub.Mount(vision.Service, screen)); err != nil {
			t.Fatal(err)
		}
		go sched.Run(t.Context()) //nolint:errcheck // it ends with the screen
		model := mcpkittest.NewModel(t,
			mcpkittest.Says(`{"action":"call_tool","tool":"look_screen","args":{"message":"What is open?"}}`),
			mcpkittest.Says("Nothing is open.").After("An empty desktop."),
		)

		time.Sleep(25 * time.Second) // of the 30 between checks
		if answer, err := ask(t.Context(), model, hub.View, "What is open?"); answer != "Nothing is open." {
			t.Fatalf("got %q, %v", answer, err)
		}
		if wait := time.Until(sched.Status().NextCheck); wait != 30*time.Second {
			t.Errorf("the next check is in %v", wait)
		}
	})
}
