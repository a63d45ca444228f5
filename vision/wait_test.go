package vision_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

func after(seconds float64, f func()) {
	time.AfterFunc(time.Duration(seconds*float64(time.Second)), f)
}

func TestAWaitReadsOnlyWhatChanged(t *testing.T) {
	inOffice(t, vision.Options{}, func(o *office) {
		o.write(shell, 0, "compiling")
		after(10.2, func() { o.write(shell, 1, "linking") })
		after(20.2, func() { o.write(shell, 2, "OK") })
		contains(o.t, o.call("wait_for_screen", `{"text":"ok"}`), `Found after 20.5s: "OK", 16x16 at (0,32), in xterm "make"`)
		equal(o.t, "reads", o.reader.reads.Load(), 3)
		contains(o.t, o.call("wait_for_screen", `{"text":"/^link/"}`), `already: "linking"`)
		contains(o.t, o.call("wait_for_screen", `{"text":"compiling\nlinking"}`), `"compiling linking", 72x32 at (0,0)`)
		contains(o.t, o.call("wait_for_screen", `{"text":"never"}`), "Timed out after 30s")
		contains(o.t, o.call("wait_for_screen", `{"text":"OK","window":"firefox","timeout_seconds":1.2}`), "Timed out after 1.2s")
		equal(o.t, "reads", o.reader.reads.Load(), 4)
	})
}

func TestAWaitForTextToGo(t *testing.T) {
	const args = `{"text":"Loading","gone":true,"window":"news"}`
	for want, event := range map[string]func(*office){
		"Gone after 6s": func(o *office) { o.write(pages, 0, "Ready") },
		"still there": func(o *office) { // a repaint
			o.write(pages, 0, "")
			after(0.5, func() { o.write(pages, 0, "Loading") })
		},
		"Timed out after 30s: the screen is locked": func(o *office) { o.SetLocked(true); o.write(pages, 0, "") },
		"is no longer there":                        func(o *office) { o.SetWindows(shell) },
		"Timed out after 30s: no such window": func(o *office) {
			hidden := pages
			hidden.Hidden = true
			o.SetWindows(shell, hidden)
		},
		`in firefox "Other"`: func(o *office) {
			renamed := pages
			renamed.Title = "Other"
			o.SetWindows(shell, renamed)
			o.write(pages, 1, "more")
		},
		"unplugged": func(o *office) { o.Fail(errors.New("unplugged")) },
	} {
		inOffice(t, vision.Options{}, func(o *office) {
			o.write(pages, 0, "Loading")
			after(5.2, func() { event(o) })
			contains(o.t, o.call("wait_for_screen", args), want)
		})
	}
}

func TestAWaitForAWindowThatOpensLater(t *testing.T) {
	inOffice(t, vision.Options{}, func(o *office) {
		o.SetWindows(shell)
		after(2.2, func() { o.SetWindows(shell, pages); o.write(pages, 0, "Welcome") })
		contains(o.t, o.call("wait_for_screen", `{"text":"welcome","window":"firefox"}`), "Found after 2.5s")
	})
}

// inFront is a window that lies over the first two rows of shell.
var inFront = vision.Window{ID: 3, App: "chat", Region: vision.Region{Width: 320, Height: 32}}

func TestAWaitKeepsToItsWindow(t *testing.T) {
	inOffice(t, vision.Options{}, func(o *office) {
		o.SetWindows(inFront, shell, pages)
		o.write(inFront, 0, "is it finished?")
		const args = `{"text":"finished","window":"xterm"}`
		contains(o.t, o.call("wait_for_screen", args), "Timed out", "Part of the window is covered")
		o.write(shell, 3, "finished")
		contains(o.t, o.call("wait_for_screen", args), `"finished", 64x16 at (0,48), in xterm`)
	})
}

func TestACoveredTextIsNotGone(t *testing.T) {
	const inShell, anywhere = `{"text":"Compiling","gone":true,"window":"xterm"}`, `{"text":"Compiling","gone":true}`
	for name, c := range map[string]struct {
		exclude    []string
		row        int
		args, want string
	}{
		"covered":             {nil, 0, inShell, "Timed out after 30s: another window covers"},
		"ended beside it":     {nil, 4, inShell, "Gone after 6s"},
		"gone from the sight": {nil, 0, anywhere, "Gone after 6s"},
		"blanked":             {[]string{"chat"}, 0, anywhere, "Timed out after 30s: another window covers"},
	} {
		t.Run(name, func(t *testing.T) {
			inOffice(t, vision.Options{ExcludeApps: c.exclude}, func(o *office) {
				o.write(shell, c.row, "Compiling")
				after(5.2, func() { o.SetWindows(inFront, shell, pages); o.write(shell, c.row, "") })
				contains(o.t, o.call("wait_for_screen", c.args), c.want)
			})
		})
	}
	inOffice(t, vision.Options{}, func(o *office) {
		whole := inFront
		whole.Region = shell.Region
		o.SetWindows(whole, shell, pages)
		after(5.2, func() { o.SetWindows(shell, pages); o.write(shell, 0, "Compiling") })
		after(10.2, func() { o.write(shell, 0, "") })
		contains(o.t, o.call("wait_for_screen", inShell), "Gone after 11s")
	})
}

func TestAWaitThatNeverSawItsTextSaysWhatItCouldNotRead(t *testing.T) {
	const args, caveat = `{"text":"Compiling","gone":true}`, "was not read"
	inOffice(t, vision.Options{ExcludeApps: []string{"chat"}}, func(o *office) {
		lacks(o.t, o.call("wait_for_screen", args), caveat)
		o.SetWindows(inFront, shell, pages)
		contains(o.t, o.call("wait_for_screen", args), "not there to begin with", caveat)
	})
}

func TestBadWaits(t *testing.T) {
	inOffice(t, vision.Options{}, func(o *office) {
		for args, want := range map[string]string{
			`{"text":" "}`:                             "error: text is empty",
			`{"text":"/done/i"}`:                       "write /(?i)done/",
			`{"text":"/(/"}`:                           "regular expression",
			`{"text":"x","timeout_seconds":-1}`:        "error: timeout_seconds",
			`{"text":"x","timeout_seconds":1e300}`:     "at most 540",
			`{"text":"x","display":4}`:                 "error: ",
			`{"text":"x","gone":true}`:                 "not there to begin with",
			`{"text":"x","gone":true,"window":"typo"}`: "error: no such window",
		} {
			contains(o.t, o.call("wait_for_screen", args), want)
		}
		contains(o.t, o.call("wait_for_screen", `{"text":"`+strings.Repeat("x", 2001)+`"}`), "at most 2000")
		var waits sync.WaitGroup
		for range 16 {
			waits.Go(func() { contains(o.t, o.call("wait_for_screen", `{"text":"x"}`), "closed") })
		}
		synctest.Wait()
		contains(o.t, o.call("wait_for_screen", `{"text":"x"}`), "16 waits")
		must(o.t, o.screen.Close())
		waits.Wait()
	})
}
