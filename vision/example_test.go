package vision_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// Serve look_screen on stdio, with a corner of the display masked.
func ExampleScreen_AddTools() {
	screen, err := vision.NewScreen(&vision.Options{
		Masks: []vision.Region{{X: 0, Y: 0, Width: 400, Height: 300}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer screen.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: vision.Service, Version: "1"}, nil)
	screen.AddTools(server)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Print(err)
	}
}

// A look answers a question, and puts off the next scheduled check.
func ExampleScreen_Look() {
	screen, err := vision.NewScreen(&vision.Options{
		Capturer: visiontest.NewDisplay(640, 480),
		Analyzer: visiontest.NewModel("An empty desktop."),
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = vision.NewScheduler(screen, &vision.SchedulerOptions{
		OnReset: func(reason string) { fmt.Println("reset:", reason) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer screen.Close()

	seen, err := screen.Look(context.Background(), vision.LookRequest{Message: "What is open?"})
	if err == nil {
		fmt.Println(seen.Answer)
	}
	// Output:
	// reset: mcp_call_screen_vision
	// An empty desktop.
}

// Watch with OCR and a rule of your own, so that nothing leaves the machine.
func ExampleNewOCR() {
	ocr, err := vision.NewOCR(nil)
	if err != nil {
		log.Fatal(err)
	}
	screen, err := vision.NewScreen(&vision.Options{Analyzer: ocr})
	if err != nil {
		log.Fatal(err)
	}
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{
		QuietHours: "22:00-07:00",
		Rules: append(vision.DefaultRules(), vision.Rule{
			Name: "deploy", All: []string{"deploy", "finished"}, Cooldown: 5 * time.Minute,
		}),
		OnNotify: func(n vision.Notification) { fmt.Println(n.Message) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer screen.Close()
	http.Handle("/proactive_vision/", vision.Handler(sched))
	go sched.Run(context.Background()) //nolint:errcheck // it fails only if called twice
	log.Print(http.ListenAndServe("127.0.0.1:8003", nil))
}

// Start an agent's turn with a notification.
func ExampleScheduler_agentTurn() {
	// This stands for your model loop, such as Run of an agent.Agent.
	turn := func(_ context.Context, prompt string) { fmt.Println(prompt) }

	screen, err := vision.NewScreen(&vision.Options{
		Capturer: visiontest.NewDisplay(640, 480),
		Analyzer: visiontest.NewModel("Error: the disk is full"),
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{
		Interval: time.Millisecond,
		OnNotify: func(n vision.Notification) {
			// No check runs during the turn. Quoting marks the screen's text as data.
			turn(ctx, fmt.Sprintf("The screen rule %s matched the text %q. Offer help.", n.Rule, n.Match))
			stop()
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer screen.Close()
	if err := sched.Run(ctx); err != nil {
		log.Print(err)
	}
	// Output: The screen rule error_on_screen matched the text "Error: the disk is full". Offer help.
}

// Reset a scheduler in another process after each look in this one.
func ExampleNotifier() {
	notifier, err := vision.NewNotifier("http://127.0.0.1:8003", &vision.NotifierOptions{Token: os.Getenv("MCPKIT_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}
	screen, err := vision.NewScreen(&vision.Options{OnLook: notifier.ResetCheckTimer})
	if err != nil {
		log.Fatal(err)
	}
	defer notifier.Close()
	defer screen.Close()
}

func ExampleCompare() {
	ctx, display := context.Background(), visiontest.NewDisplay(640, 480)
	display.Print(592, 0, "09:59")
	before, _ := display.Capture(ctx, 0)

	display.Print(592, 0, "10:00")
	after, _ := display.Capture(ctx, 0)
	fmt.Println(vision.Compare(before, after).Significant)

	display.Print(16, 400, "Connection lost")
	after, _ = display.Capture(ctx, 0)
	change := vision.Compare(before, after)
	fmt.Println(change.Significant, change.Regions[0])
	// Output:
	// false
	// true (16,400)-(136,416)
}
