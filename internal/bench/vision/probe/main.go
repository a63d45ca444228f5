//go:build linux

// Command probe looks at the screen or checks it for each line "look" or "check"
// of its input, and answers with a line: the CPU milliseconds that it and
// tesseract took, and whether it noticed a new "finished". It uses only the API of
// the release, so that it builds in any later tree.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/vision"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	ocr, err := vision.NewOCR(nil)
	if err != nil {
		return err
	}
	screen, err := vision.NewScreen(&vision.Options{Analyzer: ocr})
	if err != nil {
		return err
	}
	defer screen.Close()
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{
		Rules: append(vision.DefaultRules(), vision.Rule{Name: "new line", Any: []string{"finished"}}),
	})
	if err != nil {
		return err
	}
	input := bufio.NewScanner(os.Stdin)
	for last := used(); input.Scan(); {
		var res vision.CheckResult
		if input.Text() == "look" {
			_, err = screen.Look(ctx, vision.LookRequest{})
		} else {
			res, err = sched.Check(ctx)
		}
		if err != nil {
			return err
		}
		now := used() // since the last answer, so that no garbage is collected for free
		fmt.Println(now-last, slices.ContainsFunc(res.Notifications, func(n vision.Notification) bool { return n.Rule == "new line" }))
		last = now
	}
	return input.Err()
}

func used() (milliseconds float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var u syscall.Rusage
		_ = syscall.Getrusage(who, &u) // cannot fail with these arguments
		milliseconds += float64(u.Utime.Nano()+u.Stime.Nano()) / 1e6
	}
	return milliseconds
}
