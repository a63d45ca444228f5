package visiontest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// Test a rule by changing the display and checking by hand.
func Example() {
	display, model := visiontest.NewDisplay(640, 480), visiontest.NewModel("An empty desktop.")
	screen, err := vision.NewScreen(&vision.Options{Capturer: display, Analyzer: model})
	if err != nil {
		log.Fatal(err)
	}
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{
		Rules:    []vision.Rule{{Name: "mail", Any: []string{"new mail"}}},
		OnNotify: func(n vision.Notification) { fmt.Println(n.Message) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer screen.Close()
	check := func() {
		if _, err := sched.Check(context.Background()); err != nil {
			fmt.Println(err)
		}
	}

	check()
	check()
	display.Print(20, 20, "You have new mail")
	model.Answer("A toast says that there is new mail.")
	check()
	fmt.Println(display.Captures(), "captures,", len(model.Requests()), "analyses")
	// Output:
	// mail: A toast says that there is new mail.
	// 3 captures, 2 analyses
}
