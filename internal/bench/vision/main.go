//go:build linux

// Command vision measures the CPU time of a look beside a Python baseline, and
// of Compare beside a capture, on X servers full of text. It needs Xvfb, xterm,
// and a Python with requirements.txt installed. The X server's own time is in
// none of the figures.
package main

import (
	"bufio"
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
	"strings"
	"syscall"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
	"github.com/gomcpkit/go-mcpkit/vision"
)

//go:embed baseline.py
var baseline string

var (
	python = flag.String("python", "python3", "a Python that has mss and Pillow")
	rounds = flag.Int("rounds", 5, "rounds of measurement; the median is reported")
)

func main() {
	flag.Parse()
	for scale := 1; scale <= 2; scale++ {
		if err := measure(scale); err != nil {
			log.Fatal(err)
		}
	}
}

func measure(scale int) error {
	stop, err := startDesktop(scale)
	defer stop()
	if err != nil {
		return err
	}
	screen, err := vision.NewScreen(nil)
	if err != nil {
		return err
	}
	defer screen.Close()
	ctx := context.Background()
	frame, err := settled(ctx, screen)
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
	median := func(name string) float64 { return slices.Sorted(slices.Values(samples[name]))[*rounds/2] }
	fmt.Printf("%v, CPU ms\n", frame.Bounds().Size())
	for _, row := range [][3]string{
		{"look", "png", "look / Python by way of PNG"},
		{"look", "direct", "look / Python without PNG"},
		{"toast", "capture", "Compare (a toast) / capture"},
		{"scroll", "capture", "Compare (all scrolled) / capture"},
	} {
		fmt.Printf("  %-34s %6.1f / %6.1f = %.2f\n", row[2], median(row[0]), median(row[1]), median(row[0])/median(row[1]))
	}
	return nil
}

// startDesktop starts an X server with a dark and a light terminal, and makes it the display.
func startDesktop(scale int) (stop func(), err error) {
	var started []*procgroup.Process
	stop = func() {
		for _, p := range slices.Backward(started) {
			p.Stop(5 * time.Second)
		}
	}
	start := func(cmd *exec.Cmd) error {
		p, err := procgroup.Start(cmd)
		if err == nil {
			started = append(started, p)
		}
		return err
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", fmt.Sprintf("%dx%dx24", 1920*scale, 1080*scale))
	out, err := server.StdoutPipe()
	if err != nil {
		return stop, err
	}
	if err := start(server); err != nil {
		return stop, err
	}
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return stop, fmt.Errorf("starting Xvfb: %w", err)
	}
	os.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	os.Setenv("XDG_SESSION_TYPE", "x11")
	for i, colours := range [][2]string{{"#1e1e1e", "#d4d4d4"}, {"#fafafa", "#202020"}} {
		if err := start(exec.Command("xterm", "-fa", fmt.Sprint("DejaVu Sans Mono:pixelsize=", 15*scale), "-bg", colours[0], "-fg", colours[1],
			"-geometry", fmt.Sprintf("105x58+%d+0", 960*scale*i), "-hold", "-e", "ls", "-l", "--color", "/usr/bin")); err != nil {
			return stop, err
		}
	}
	return stop, nil
}

// settled returns a frame once the terminals have been drawn.
func settled(ctx context.Context, screen *vision.Screen) (image.Image, error) {
	var last image.Image
	for range 30 {
		time.Sleep(2 * time.Second)
		frame, err := screen.Capture(ctx)
		if err != nil {
			return nil, err
		}
		if last != nil && len(vision.Compare(last, frame).Regions) == 0 {
			return frame, nil
		}
		last = frame
	}
	return nil, context.DeadlineExceeded
}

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
