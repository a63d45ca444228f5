//go:build linux

package vision_test

import (
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/tiff"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

type object = map[string]any

func wantText(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(got, w) {
			t.Errorf("%q is not in:\n%s", w, got)
		}
	}
}

// logWindow shows a terminal of the class Builder, and returns a function that prints in it.
func logWindow(t *testing.T) (vision.Window, func(string)) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	t.Cleanup(func() { log.Close() })
	testenv.Start(t, exec.Command(testenv.Program(t, "xterm"), "-class", "Builder", "-T", "nightly", "-fa", "DejaVu Sans Mono:pixelsize=15",
		"-bg", "#1e1e1e", "-fg", "#d4d4d4", "-geometry", "70x20+100+100", "-e", "tail", "-s", "0.1", "-n", "+1", "-f", log.Name()))
	return awaitWindow(t, "Builder", func(w vision.Window) bool { return !w.Hidden }), func(text string) {
		if _, err := log.WriteString(text); err != nil {
			t.Error(err)
		}
	}
}

// spiedTesseract returns a program that keeps what tesseract is given, and a
// function that returns those files since its last call.
func spiedTesseract(t *testing.T) (program string, inputs func() []string) {
	t.Helper()
	dir := t.TempDir()
	program = filepath.Join(dir, "tesseract")
	script := fmt.Sprintf("#!/bin/sh\ntee \"$0.$$.tiff\" | %q \"$@\"\n", testenv.Program(t, "tesseract"))
	check(t, os.WriteFile(program, []byte(script), 0o700))
	return program, func() (list []string) {
		paths, _ := filepath.Glob(program + ".*.tiff")
		for _, path := range paths {
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, os.Remove(path))
			list = append(list, string(data))
		}
		return list
	}
}

func TestTextWaitsAndHistory(t *testing.T) {
	xDesktop(t, "openbox")
	window, show := logWindow(t)
	terminal(t, "Vault", "passwords", "correct horse battery", "-geometry", "30x5+850+100")
	program, inputs := spiedTesseract(t)
	config := testenv.ConfigFile(t, object{"vision": object{"history": "30m", "exclude_apps": []string{"vault"}, "ocr": object{"program": program}}})
	s := testenv.Fullstack(t, []string{"DISPLAY=" + os.Getenv("DISPLAY")}, "-config", config, "-vision-interval", "300ms")
	session := s.Connect(t, nil)
	call := func(tool string, args object) string {
		t.Helper()
		text, res := testenv.Call(t, session, tool, args)
		if res.IsError || strings.Contains(text, "horse") {
			t.Errorf("%s: %s", tool, text)
		}
		return text
	}

	show("Compiling the parser\n")
	wantText(t, call("wait_for_screen", object{"text": "compiling the parser"}), "Found", `in Builder "nightly"`)
	var place vision.Region
	text := call("look_screen", object{"text": true})
	_, err := fmt.Sscanf(regexp.MustCompile(`.*Compiling the parser`).FindString(text), "[%d,%d %dx%d]", &place.X, &place.Y, &place.Width, &place.Height)
	if err != nil || !place.Rect().In(window.Region.Rect()) || place.Width < 170 || place.Width > 185 { // 20 cells of 9 pixels
		t.Errorf("the line is at %v, %v in:\n%s", place, err, text)
	}

	afterChecks(t, s, 2)
	inputs()
	wantText(t, call("wait_for_screen", object{"text": "never shown", "timeout_seconds": 2}), "Timed out")
	if n := len(inputs()); n != 0 {
		t.Errorf("tesseract ran %d times for a still screen", n)
	}

	show("error: the linker ran out of memory\n")
	testenv.Eventually(t, "the notification", func() bool { return status(t, s, "").Notifications > 0 })
	wantText(t, call("list_screen_notifications", nil), `"app":"Builder"`, `"title":"nightly"`, "out of memory")

	scroll := time.AfterFunc(time.Second, func() { show(strings.Repeat("\n", 30)) })
	defer scroll.Stop()
	wantText(t, call("wait_for_screen", object{"text": "out of memory", "gone": true, "window": "nightly"}), "Gone")
	wantText(t, call("screen_history", object{"query": "[:error:]", "minutes": 5}), "the linker ran out of memory", "Compiling the parser", "Builder")
	call("screen_history", nil)
}

func TestAWaitTellsACoveredTextFromOneThatIsGone(t *testing.T) {
	xDesktop(t, "openbox")
	_, show := logWindow(t)
	show("Compiling the parser\n")
	s := testenv.Fullstack(t, []string{"DISPLAY=" + os.Getenv("DISPLAY")})
	session := s.Connect(t, nil)
	wait := func(args object) string {
		text, _ := testenv.Call(t, session, "wait_for_screen", args)
		return text
	}
	wantText(t, wait(object{"text": "compiling", "window": "nightly"}), "Found")
	terminal(t, "Chat", "chat", "has it finished", "-geometry", "70x20+90+90")
	wantText(t, wait(object{"text": "has it finished"}), `in Chat "chat"`)
	wantText(t, wait(object{"text": "has it finished", "window": "nightly", "timeout_seconds": 0.1}), "did not appear", "covered")
	wantText(t, wait(object{"text": "compiling", "gone": true, "window": "nightly", "timeout_seconds": 1}), "Timed out", "covers")
}

func TestATerminalThatScrollsCostsOneLine(t *testing.T) {
	xDesktop(t, "openbox")
	_, show := logWindow(t)
	program, inputs := spiedTesseract(t)
	ocr, err := vision.NewOCR(&vision.OCROptions{Program: program})
	check(t, err)
	screen := newScreen(t, vision.Options{})
	read := func(line string) (text string) {
		var last image.Image
		testenv.Eventually(t, line, func() bool {
			time.Sleep(300 * time.Millisecond)
			img := capture(t, screen)
			if before := last; before == nil || len(vision.Compare(before, img).Regions) > 0 {
				last = img
				return false
			}
			text, err = ocr.ReadText(t.Context(), img)
			check(t, err)
			return strings.Contains(text, line)
		})
		return text
	}
	for i := range 30 {
		show(fmt.Sprintf("Step %d: packaging module %c (debug build)\n", 20+i, 'A'+i%26))
	}
	read("Step 49")
	full := len(strings.Join(inputs(), ""))
	show("The archive has been written\n")
	text := read("The archive has been written")
	if wantText(t, text, "Step 32", "Step 49"); strings.Contains(text, "Step 31") {
		t.Errorf("a line that scrolled away is in:\n%s", text)
	}
	runs := inputs()
	if len(runs) != 1 || len(runs[0]) > full/10 {
		t.Fatalf("tesseract got %d bytes in %d runs, after %d for the whole", len(strings.Join(runs, "")), len(runs), full)
	}
	if page, err := tiff.DecodeConfig(strings.NewReader(runs[0])); err != nil || page.Height > 100 {
		t.Errorf("its page is %+v, %v", page, err)
	}

	lines, err := ocr.ReadLines(t.Context(), capture(t, screen))
	check(t, err)
	top := func(text string) int {
		i := slices.IndexFunc(lines, func(l vision.TextLine) bool { return strings.Contains(l.Text, text) })
		if i < 0 {
			t.Fatalf("%q is not in %v", text, lines)
		}
		return lines[i].Region.Y
	}
	if gap := top("The archive") - top("Step 49"); gap < 15 || gap > 22 {
		t.Errorf("a line that was remembered is %d pixels above the next", gap)
	}
}

func TestAnErrorOnTheSecondMonitor(t *testing.T) {
	xDesktop(t)
	run(t, "xrandr", "--setmonitor", "left", "600/160x720/190+0+0", "screen")
	run(t, "xrandr", "--setmonitor", "right", "680/180x720/190+600+0", "none")
	screen := newScreen(t, vision.Options{Analyzer: newOCR(t), AllDisplays: true})
	sched, err := vision.NewScheduler(screen, nil)
	check(t, err)
	_, err = sched.Check(t.Context())
	check(t, err)

	window := terminal(t, "Builder", "nightly", "error: the disk is full", "-geometry", "40x5+700+300")
	testenv.Eventually(t, "the notification", func() bool {
		res, err := sched.Check(t.Context())
		check(t, err)
		return len(res.Notifications) > 0
	})
	if n := sched.Notifications()[0]; n.Display != 1 || n.App != "Builder" || !strings.Contains(n.Match, "the disk is full") {
		t.Errorf("got %+v", n)
	}
	seen, err := screen.Look(t.Context(), vision.LookRequest{Window: "nightly", Text: true})
	if err != nil || len(seen.Lines) == 0 || !seen.Lines[0].Region.Rect().In(window.Region.Rect()) {
		t.Errorf("got %+v, %v for %v", seen, err, window.Region)
	}
}
