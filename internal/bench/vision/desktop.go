//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// A group is programs that are stopped together.
type group []*procgroup.Process

func (g *group) start(cmd *exec.Cmd) error {
	p, err := procgroup.Start(cmd)
	if err == nil {
		*g = append(*g, p)
	}
	return err
}

func (g *group) stop() {
	for _, p := range slices.Backward(*g) {
		p.Stop(5 * time.Second)
	}
}

// startX starts an X server of 1080 logical lines, and makes it the display.
func (g *group) startX(scale int) error {
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", fmt.Sprintf("%dx%dx24", 1920*scale, 1080*scale))
	out, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := g.start(server); err != nil {
		return err
	}
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return fmt.Errorf("starting Xvfb: %w", err)
	}
	os.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	os.Setenv("XDG_SESSION_TYPE", "x11")
	return nil
}

func terminal(scale int, args ...string) *exec.Cmd {
	return exec.Command("xterm", append([]string{"-fa", fmt.Sprint("DejaVu Sans Mono:pixelsize=", 15*scale)}, args...)...)
}

// settled returns a frame once the screen has been still for a pause.
func settled(ctx context.Context, screen *vision.Screen, pause time.Duration) (image.Image, error) {
	var last image.Image
	for range 30 {
		time.Sleep(pause)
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

// awaitWindow returns the front window's place, once that differs from the old one, as by a new frame.
func awaitWindow(screen *vision.Screen, old vision.Region) (vision.Region, error) {
	for range 300 {
		list, err := screen.Windows(context.Background())
		if err != nil {
			return old, err
		}
		if len(list) > 0 && !list[0].Hidden && list[0].Region != old {
			return list[0].Region, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return old, errors.New("the terminal did not appear")
}
