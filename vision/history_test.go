package vision_test

import (
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestHistoryKnowsWhatWasThere(t *testing.T) {
	for name, analyzer := range map[string]vision.Analyzer{"ocr": nil, "model": visiontest.NewModel(allIsWell)} {
		t.Run(name, func(t *testing.T) {
			inOffice(t, vision.Options{History: time.Hour, Analyzer: analyzer}, func(o *office) {
				sched := newScheduler(o.t, o.screen, vision.SchedulerOptions{})
				pass := func(minutes int) {
					for range minutes {
						o.check(sched)
						time.Sleep(time.Minute)
					}
				}
				o.write(shell, 0, "$ make deploy")
				o.write(shell, 1, "Error: quota of bucket logs exceeded")
				o.write(pages, 0, "A page that stays")
				pass(3)
				o.write(shell, 0, "all of that was cleared")
				o.write(shell, 1, "")
				pass(9)
				got := o.call("screen_history", `{"query":"QUOTA error","minutes":15}`)
				contains(o.t, got, "(10m0s ago) in xterm \"make\":\n  $ make deploy\n> Error: quota of bucket logs exceeded\n")
				lacks(o.t, got, "A page", "not being watched")
				contains(o.t, o.call("screen_history", `{"query":"quota","minutes":5}`), "No line matches, of the 2")
				contains(o.t, o.call("screen_history", `{"query":"/^Error/"}`), "last 60 minutes", "bucket")
				got = o.call("screen_history", `{"query":"[:error:]"}`)
				contains(o.t, got, "bucket")
				lacks(o.t, got, "A page")
				contains(o.t, o.call("screen_history", `{"query":"quota page"}`), "No line matches")
				contains(o.t, o.call("screen_history", `{"query":"/(/"}`), "error: query")
				contains(o.t, o.call("screen_history", `{"query":"`+strings.Repeat("a ", 33)+`"}`), "at most 32")
				contains(o.t, o.call("screen_history", `{"minutes":-1}`), "error: minutes")
				pass(60)
				got = o.call("screen_history", `{"minutes":1e300}`)
				contains(o.t, got, "last 60 minutes", "A page that stays")
				lacks(o.t, got, "quota")
				equal(o.t, "reads", o.reader.reads.Load(), 2)
			})
		})
	}
}

func TestHistoryHasNothingOfAnExcludedApp(t *testing.T) {
	inOffice(t, vision.Options{History: time.Hour, ExcludeApps: []string{"firefox"}}, func(o *office) {
		o.write(shell, 0, "public")
		o.write(pages, 0, "hunter2")
		o.check(newScheduler(o.t, o.screen, vision.SchedulerOptions{}))
		got := o.call("wait_for_screen", `{"text":"/hunt/","timeout_seconds":1}`) + o.call("look_screen", `{"text":true}`) + o.call("screen_history", `{}`)
		contains(o.t, got, "Timed out", "\n> public")
		lacks(o.t, got, "hunter2", "News")
	})
}

func TestHistoryIsOptInAndBounded(t *testing.T) {
	page := 0
	opts := vision.Options{TextReader: reader(func(image.Image) string {
		var b strings.Builder
		for i := range 100 {
			fmt.Fprintf(&b, "page=%d, line %d %s\n", page, i, strings.Repeat("x", 800))
		}
		return b.String()
	})}
	for tool, err := range connect(t, newScreen(t, opts)).Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		lacks(t, tool.Name, "history")
	}
	display := visiontest.NewDisplay(40, 16)
	opts.Capturer, opts.History = display, time.Hour
	session := connect(t, newScreen(t, opts))
	for page = range 60 { // 6 MB
		display.Print(0, 0, fmt.Sprint(page))
		call(t, session, "look_screen", `{"text":true}`)
	}
	for query, want := range map[string]string{"/page=9,/": "No line matches", "/page=30,/": "page=30, line 99", "": "earlier matches were left out"} {
		text, _ := call(t, session, "screen_history", fmt.Sprintf(`{"query":%q}`, query))
		contains(t, text, want, "not being watched")
		equal(t, "within 70 KiB", len(text) < 70<<10, true)
	}
}
