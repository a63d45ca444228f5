//go:build linux

// Command vision measures CPU time on X servers full of text: a look beside a
// Python baseline, and Compare beside a capture. It needs Xvfb, xterm, and a
// Python with requirements.txt installed.
//
// With -against it measures looks and checks beside those of an earlier commit,
// and needs git, Openbox and tesseract in place of Python.
//
// The X server's own time is in none of the figures.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"image/draw"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

//go:embed baseline.py
var baseline string

var (
	python  = flag.String("python", "python3", "a Python that has mss and Pillow")
	against = flag.String("against", "", "compare with this `commit`, and not with Python")
	rounds  = flag.Int("rounds", 5, "rounds of measurement; the median is reported")
)

func main() {
	if flag.Parse(); *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	if *against != "" {
		if err := compareWith(*against); err != nil {
			log.Fatal(err)
		}
		return
	}
	for scale := 1; scale <= 2; scale++ {
		if err := measure(scale); err != nil {
			log.Fatal(err)
		}
	}
}

func measure(scale int) error {
	var programs group
	defer programs.stop()
	if err := programs.startX(scale); err != nil {
		return err
	}
	for i, colours := range [][2]string{{"#1e1e1e", "#d4d4d4"}, {"#fafafa", "#202020"}} {
		if err := programs.start(terminal(scale, "-bg", colours[0], "-fg", colours[1],
			"-geometry", fmt.Sprintf("105x58+%d+0", 960*scale*i), "-hold", "-e", "ls", "-l", "--color", "/usr/bin")); err != nil {
			return err
		}
	}
	screen, err := vision.NewScreen(nil)
	if err != nil {
		return err
	}
	defer screen.Close()
	ctx := context.Background()
	frame, err := settled(ctx, screen, 2*time.Second)
	if err != nil {
		return err
	}
	toast, scrolled := shifted(frame, 0), shifted(frame, 19*scale)
	draw.Draw(toast, image.Rect(1500*scale, 900*scale, 1850*scale, 980*scale), image.Black, image.Point{}, draw.Src)
	compare := func(after image.Image) func() error {
		return func() error {
			if !vision.Compare(frame, after).Significant {
				return fmt.Errorf("a change was missed at scale %d", scale)
			}
			return nil
		}
	}
	work := map[string]func() error{
		"look":    func() error { _, err := screen.Look(ctx, vision.LookRequest{}); return err },
		"capture": func() error { _, err := screen.Capture(ctx); return err },
		"toast":   compare(toast),
		"scroll":  compare(scrolled),
	}

	samples := map[string][]float64{}
	for range *rounds {
		cpu, err := runBaseline(5)
		if err != nil {
			return err
		}
		for name, f := range work {
			if cpu[name], err = cpuPerCall(f, 20); err != nil {
				return err
			}
		}
		for name, seconds := range cpu {
			samples[name] = append(samples[name], 1000*seconds)
		}
	}
	fmt.Printf("%v, CPU ms\n", frame.Bounds().Size())
	for _, row := range [][3]string{
		{"look", "png", "look / Python by way of PNG"},
		{"look", "direct", "look / Python without PNG"},
		{"toast", "capture", "Compare (a toast) / capture"},
		{"scroll", "capture", "Compare (all scrolled) / capture"},
	} {
		ours, theirs := median(samples[row[0]]), median(samples[row[1]])
		fmt.Printf("  %-34s %6.1f / %6.1f = %.2f\n", row[2], ours, theirs, ours/theirs)
	}
	return nil
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func shifted(img image.Image, by int) *image.RGBA {
	dst := image.NewRGBA(img.Bounds())
	draw.Draw(dst, dst.Rect, img, image.Pt(0, by), draw.Src)
	return dst
}

func runBaseline(looks int) (cpu map[string]float64, err error) {
	cmd := exec.Command(*python, "-c", baseline, strconv.Itoa(looks))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("the Python baseline: %w", err)
	}
	err = json.Unmarshal(out, &cpu)
	return cpu, err
}

// cpuPerCall includes the kernel's time and the garbage collector's.
func cpuPerCall(f func() error, calls int) (seconds float64, err error) {
	used := func() time.Duration {
		var u syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // cannot fail with these arguments
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	start := used()
	for range calls {
		if err := f(); err != nil {
			return 0, err
		}
	}
	return (used() - start).Seconds() / float64(calls), nil
}
