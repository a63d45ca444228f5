//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

const module = "github.com/gomcpkit/go-mcpkit"

//go:embed probe/main.go
var probeSource []byte

// compareWith has this tree and a commit take turns at one maximised terminal.
func compareWith(commit string) error {
	dir, err := os.MkdirTemp("", "vision")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	paths, err := buildProbes(dir, commit)
	if err != nil {
		return err
	}
	var programs group
	defer programs.stop()
	if err := programs.startX(1); err != nil {
		return err
	}
	screen, err := vision.NewScreen(nil)
	if err != nil {
		return err
	}
	defer screen.Close()
	log, err := programs.startLog(screen, filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := settled(context.Background(), screen, 2*time.Second); err != nil {
		return err
	}

	var d duel
	for i, path := range paths {
		if d.probes[i], err = programs.startProbe(path); err != nil {
			return err
		}
	}
	d.take("the first check", "check", 1, false)
	for range *rounds {
		if _, err := fmt.Fprintf(log, "The job has finished: %s %s\n", rand.Text(), rand.Text()); err != nil {
			return err
		}
		if _, err := settled(context.Background(), screen, 300*time.Millisecond); err != nil {
			return err
		}
		d.take("a check after one new line", "check", 1, true)
		d.take("a check of a still screen", "check", 10, false)
		d.take("a look", "look", 20, false)
	}
	if d.err != nil {
		return d.err
	}
	fmt.Printf("1080p, CPU ms, this tree / %s, and the median and range of the rounds' ratios\n", commit)
	for _, r := range d.rows {
		fmt.Printf("  %-28s %7.1f / %7.1f  %.2f (%.2f to %.2f)\n", r.name, median(r.cpu[0]), median(r.cpu[1]), median(r.ratios), slices.Min(r.ratios), slices.Max(r.ratios))
	}
	return nil
}

// buildProbes builds the probe in this tree, and then in a copy of the commit.
func buildProbes(dir, commit string) (paths [2]string, err error) {
	paths = [2]string{filepath.Join(dir, "now"), filepath.Join(dir, "then")}
	if err := os.WriteFile(filepath.Join(dir, "probe.go"), probeSource, 0o600); err != nil {
		return paths, err
	}
	const script = `go build -o "$1/now" "$3/internal/bench/vision/probe"
		git -C "$(git rev-parse --show-toplevel)" archive -o "$1/tree.tar" --end-of-options "$2"
		cd "$1" && tar -xf tree.tar && go build -o then probe.go`
	if out, err := exec.Command("sh", "-ec", script, "sh", dir, commit, module).CombinedOutput(); err != nil {
		return paths, fmt.Errorf("building the probes: %w\n%s", err, out)
	}
	return paths, nil
}

// startLog opens a terminal that is full, and shows what is added to the file.
func (g *group) startLog(screen *vision.Screen, path string) (*os.File, error) {
	listing, err := exec.Command("ls", "-l", "--color", "/usr/bin").Output()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, listing, 0o600); err != nil {
		return nil, err
	}
	// The window manager comes second, since it may lose a window that opens while it starts.
	var place vision.Region
	for _, cmd := range []*exec.Cmd{
		terminal(1, "-bg", "#1e1e1e", "-fg", "#d4d4d4", "-geometry", "212x58+0+0", "-e", "tail", "-s", "0.1", "-n", "100", "-f", path),
		exec.Command("openbox"),
	} {
		if err := g.start(cmd); err != nil {
			return nil, err
		}
		if place, err = awaitWindow(screen, place); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

type probe struct {
	in  io.Writer
	out *bufio.Reader
}

func (g *group) startProbe(path string) (probe, error) {
	cmd := exec.Command(path)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return probe{}, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return probe{}, err
	}
	return probe{in, bufio.NewReader(out)}, g.start(cmd)
}

func (p probe) ask(command string) (cpu float64, noticed bool, err error) {
	if _, err = fmt.Fprintln(p.in, command); err == nil {
		_, err = fmt.Fscanln(p.out, &cpu, &noticed)
	}
	return cpu, noticed, err
}

// A duel is the measurements of two probes, up to the first error.
type duel struct {
	probes [2]probe
	rows   []*row
	err    error
}

type row struct {
	name   string
	cpu    [2][]float64
	ratios []float64
}

// take adds a round to a row. A probe that misses news has not done the work.
func (d *duel) take(name, command string, calls int, news bool) {
	var cpu [2]float64
	for call := 0; call < 2*calls && d.err == nil; call++ {
		i := (call + call/2) % 2 // each goes first in turn
		used, noticed, err := d.probes[i].ask(command)
		if err == nil && noticed != news {
			err = fmt.Errorf("a new line was noticed: %v, want %v", noticed, news)
		}
		if cpu[i] += used / float64(calls); err != nil {
			d.err = fmt.Errorf("%s, by %s: %w", name, [2]string{"this tree", "the commit"}[i], err)
		}
	}
	i := slices.IndexFunc(d.rows, func(r *row) bool { return r.name == name })
	if i < 0 {
		i, d.rows = len(d.rows), append(d.rows, &row{name: name})
	}
	r := d.rows[i]
	r.cpu[0], r.cpu[1], r.ratios = append(r.cpu[0], cpu[0]), append(r.cpu[1], cpu[1]), append(r.ratios, cpu[0]/cpu[1])
}
