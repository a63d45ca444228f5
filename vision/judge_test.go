package vision_test

import (
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/draw"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

const diskIsFull = `{"description":"A terminal.","scenes":{"error_on_screen":{"present":true,"quote":"the disk is full"}}}`

// A heldModel takes several images and a schema, as the providers' clients do.
type heldModel struct {
	*visiontest.Model
	t       *testing.T
	limit   int // of images, if set
	sizes   []image.Point
	schemas []json.RawMessage
}

func (m *heldModel) AnalyzeImages(ctx context.Context, prompt string, images [][]byte, mimeType string, schema json.RawMessage) (string, error) {
	m.sizes, m.schemas = nil, append(m.schemas, schema)
	for _, data := range images {
		m.sizes = append(m.sizes, decode(m.t, data).Bounds().Size())
	}
	if m.limit > 0 && len(images) > m.limit {
		return "", errors.New("too many images")
	}
	return m.Analyze(ctx, prompt, images[0], mimeType)
}

// A wide is a display that is larger than a model is shown it.
type wide struct {
	*visiontest.Display
	*vision.Scheduler
	model *heldModel
}

func onWideDisplay(t *testing.T, rules []vision.Rule, f func(*testing.T, wide)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := wide{Display: visiontest.NewDisplay(1600, 600), model: &heldModel{Model: visiontest.NewModel(allIsWell), t: t}}
		w.Scheduler = newScheduler(t, newScreen(t, vision.Options{Capturer: w.Display, Analyzer: w.model, MaxEdge: 800}), vision.SchedulerOptions{Rules: rules})
		f(t, w)
	})
}

var overview, detail = image.Pt(800, 300), image.Pt(480, 200)

// wantShown checks two minutes later, and compares the sizes of the images that the model got.
func (w wide) wantShown(t *testing.T, want ...image.Point) vision.CheckResult {
	t.Helper()
	time.Sleep(2 * time.Minute)
	w.model.sizes = nil
	res, err := w.Check(t.Context())
	must(t, err)
	equal(t, "images", w.model.sizes, want)
	return res
}

func TestAModelGetsTheChangeInDetail(t *testing.T) {
	onWideDisplay(t, nil, func(t *testing.T, w wide) {
		w.wantShown(t, overview)
		w.model.Answer(diskIsFull)
		w.Print(1400, 580, "Error: the disk is full")
		w.wantShown(t, detail)
		img := decode(t, w.model.Requests()[1].Image)
		dark := 0
		for x := range 480 {
			if isDark(img, x, 189) {
				dark++
			}
		}
		equal(t, "the text is in the image", dark > 20, true)

		w.Print(0, 0, "something else entirely") // the error stays, and only the whole screen can tell
		w.wantShown(t, overview, detail)
		w.model.Answer(allIsWell)
		w.Print(1400, 580, strings.Repeat(" ", 24))
		w.wantShown(t, overview, detail)
		equal(t, "notifications", len(w.Notifications()), 1)

		w.Print(0, 580, "one corner of the screen")
		w.Print(1400, 0, "and the one opposite it")
		w.wantShown(t, detail, detail)
		w.wantShown(t)
	})
}

func TestASmallChangeOutsideTheDetailIsNotLost(t *testing.T) {
	onWideDisplay(t, nil, func(t *testing.T, w wide) {
		w.wantShown(t, overview)
		w.Print(0, 0, "a long line that is news")
		w.Print(1400, 400, "FAIL")
		w.wantShown(t, detail)
		if res := w.wantShown(t, detail); len(res.Regions) != 1 || res.Regions[0].X != 1400 {
			t.Errorf("got %+v", res)
		}
	})
}

func TestARuleOfAbsenceSeesEverything(t *testing.T) {
	rule := vision.DefaultRules()[0]
	rule.Absent = []string{"retrying"}
	onWideDisplay(t, []vision.Rule{rule}, func(t *testing.T, w wide) {
		w.wantShown(t, overview)
		w.Print(0, 0, "a long line that is news")
		w.wantShown(t, overview, detail)

		w.model.limit = 1 // a model that takes one image is asked again with one, and in the end always
		for i := range 3 {
			w.Print(0, 100*(i+1), "another long line of news")
			_, err := w.Check(t.Context())
			fails(t, err, "too many")
			w.wantShown(t, overview)
		}
		w.Print(800, 0, "the last line of news")
		w.wantShown(t, overview)
	})
}

func TestAnAnswerThatIgnoresTheSchemaIsAFailure(t *testing.T) {
	onWideDisplay(t, nil, func(t *testing.T, w wide) {
		answers := []string{"All is well.", "Error: the disk is full", `{"description":"A desktop."}`, `{"scenes":{"other":true}}`, diskIsFull[:70]}
		for _, answer := range answers {
			w.model.Answer(answer)
			_, err := w.Check(t.Context())
			fails(t, err, "no verdict")
		}
		equal(t, "failures", w.Status().Failures, len(answers))

		var schema jsonschema.Schema
		must(t, json.Unmarshal(w.model.schemas[0], &schema))
		resolved, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, answer := range []string{diskIsFull, answers[2], answers[3]} {
			var v any
			must(t, json.Unmarshal([]byte(answer), &v))
			equal(t, answer+" is valid", resolved.Validate(v) == nil, answer == diskIsFull)
		}
	})
	watching(t, vision.SchedulerOptions{}, func(r *rig) { // and of an analyzer that takes no schema
		r.model.Answer("A desktop.")
		r.at(30)
		equal(r.t, "failures", r.Status().Failures, 1)
	})
}

func TestNotificationsNameTheWindowAndRulesKeepToTheirApp(t *testing.T) {
	inOffice(t, vision.Options{}, func(o *office) {
		sched := newScheduler(o.t, o.screen, vision.SchedulerOptions{Rules: []vision.Rule{{Name: "built", App: "XTerm", Any: []string{"finished"}}}})
		o.write(pages, 0, "The match has finished")
		equal(o.t, "from the browser", o.check(sched).Notifications, nil)
		o.write(shell, 1, "The build has finished")
		if got := o.check(sched).Notifications; len(got) != 1 || got[0].App != "xterm" || got[0].Title != "make" || got[0].Match != "The build has finished" {
			o.t.Errorf("got %+v", got)
		}
	})
}

func TestAModelSeesOnlyARulesApp(t *testing.T) {
	rule := vision.DefaultRules()[0]
	rule.App = "xterm"
	model := visiontest.NewModel(allIsWell)
	inOffice(t, vision.Options{Analyzer: model}, func(o *office) {
		popup := vision.Window{ID: 3, App: "chat", Region: vision.Region{X: 240, Y: 64, Width: 160, Height: 32}}
		o.SetWindows(popup, shell, pages)
		sched := newScheduler(o.t, o.screen, vision.SchedulerOptions{Rules: []vision.Rule{rule}})
		o.check(sched)
		img := decode(o.t, model.Requests()[0].Image)
		equal(o.t, "size", img.Bounds().Size(), image.Pt(320, 96))
		equal(o.t, "dark in the terminal, and in the popup", []bool{isDark(img, 100, 80), isDark(img, 280, 80)}, []bool{false, true})

		model.Answer(diskIsFull)
		o.write(pages, 0, "Error: the disk is full")
		equal(o.t, "skipped", o.check(sched).Skipped, vision.SkipNoRules)
		o.write(shell, 2, "Error: the disk is full")
		if got := o.check(sched).Notifications; len(got) != 1 || got[0].App != "xterm" || got[0].Title != "make" || len(model.Requests()) != 2 {
			o.t.Errorf("got %+v after %d analyses", got, len(model.Requests()))
		}
	})
}

func TestAModelsVerdictIsInTheWindowThatChanged(t *testing.T) {
	model := visiontest.NewModel(allIsWell)
	inOffice(t, vision.Options{Analyzer: model}, func(o *office) {
		sched := newScheduler(o.t, o.screen, vision.SchedulerOptions{})
		o.check(sched)
		model.Answer(diskIsFull)
		o.write(pages, 0, "Error: the disk is full")
		if got := o.check(sched).Notifications; len(got) != 1 || got[0].App != "firefox" || got[0].Title != "News" {
			o.t.Errorf("got %+v", got)
		}
	})
}

func TestARuleForAnAppIsInactiveWithoutWindows(t *testing.T) {
	display := visiontest.NewDisplay(320, 96)
	display.Print(0, 0, "finished")
	sched := newScheduler(t, newScreen(t, vision.Options{Capturer: display, Analyzer: new(glyphReader)}),
		vision.SchedulerOptions{Rules: []vision.Rule{{Name: "built", App: "xterm", Any: []string{"finished"}}, {Name: "other", Any: []string{"zzz"}}}})
	for _, want := range [][]string{{"built"}, nil} {
		res, err := sched.Check(t.Context())
		must(t, err)
		equal(t, "inactive", sched.Status().InactiveRules, want)
		equal(t, "notifications", len(res.Notifications), 1-len(want))
		display.SetWindows(shell)
	}
}

func TestARuleForAnExcludedAppIsInactive(t *testing.T) {
	inOffice(t, vision.Options{ExcludeApps: []string{"fire"}}, func(o *office) {
		sched := newScheduler(o.t, o.screen, vision.SchedulerOptions{Rules: []vision.Rule{
			{Name: "page", App: "Firefox", Any: []string{"done"}}, {Name: "shell", App: "xterm", Any: []string{"done"}},
		}})
		equal(o.t, "inactive", sched.Status().InactiveRules, []string{"page"})
	})
}

// A row is displays side by side.
type row struct{ displays []*visiontest.Display }

func (r *row) Displays(context.Context) (list []image.Rectangle, _ error) {
	for i := range r.displays {
		list = append(list, image.Rect(320*i, 0, 320*i+320, 96))
	}
	return list, nil
}

func (r *row) Capture(ctx context.Context, i int) (image.Image, error) {
	img, err := r.displays[i].Capture(ctx, 0)
	if err != nil {
		return nil, err
	}
	placed := image.NewRGBA(image.Rect(320*i, 0, 320*i+320, 96))
	draw.Draw(placed, placed.Rect, img, image.Point{}, draw.Src)
	return placed, nil
}

func TestEveryDisplayCanBeWatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := visiontest.NewDisplay(320, 96), visiontest.NewDisplay(320, 96)
		displays := &row{[]*visiontest.Display{first, second}}
		screen := newScreen(t, vision.Options{Capturer: displays, Analyzer: new(glyphReader), AllDisplays: true})
		sched := newScheduler(t, screen, vision.SchedulerOptions{})
		check := func(skipped string, notified int) vision.CheckResult {
			t.Helper()
			time.Sleep(2 * time.Minute)
			res, err := sched.Check(t.Context())
			must(t, err)
			equal(t, "skipped", res.Skipped, skipped)
			if len(res.Notifications) != notified {
				t.Fatalf("got %+v, want %d notifications", res, notified)
			}
			return res
		}
		check("", 0)
		second.Print(0, 0, "Error: the disk is full")
		if n := check("", 1).Notifications[0]; n.Display != 1 || n.Regions[0].X != 320 {
			t.Errorf("got %+v", n)
		}
		text, _ := call(t, connect(t, screen), "wait_for_screen", `{"text":"disk"}`)
		contains(t, text, "at (320,0)")
		first.Print(0, 0, "the other display changes")
		check("", 0)
		check(vision.SkipUnchanged, 0)

		displays.displays = displays.displays[:1]
		check(vision.SkipUnchanged, 0)
		displays.displays = append(displays.displays, second)
		check(vision.SkipSeenBefore, 1)

		first.Fail(errors.New("asleep"))
		second.Print(0, 48, "fatal: not a git repository")
		time.Sleep(2 * time.Minute)
		res, err := sched.Check(t.Context())
		fails(t, err, "display 0", "asleep")
		equal(t, "notified beside a display that fails", len(res.Notifications), 1)
	})
}

func TestRealInputCountsAndALockStopsChecks(t *testing.T) {
	var skips []string
	opts := vision.SchedulerOptions{IdleAfter: 50 * time.Second, OnSkip: func(reason string) { skips = append(skips, reason) }}
	inOffice(t, vision.Options{}, func(o *office) {
		sched := newScheduler(o.t, o.screen, opts)
		go func() { must(o.t, sched.Run(o.t.Context())) }()
		for range 5 { // the user types until second 100
			time.Sleep(20 * time.Second)
			o.SetIdle(0)
		}
		time.Sleep(85 * time.Second)
		equal(o.t, "suspended", sched.Status().Suspended, vision.SkipIdle)
		sched.ReportActivity(true)
		time.Sleep(50 * time.Second)
		o.SetIdle(0)
		o.SetLocked(true)
		time.Sleep(10 * time.Second)
		o.SetLocked(false)
		time.Sleep(30 * time.Second)
		equal(o.t, "captures", o.Captures(), 6)
	})
	equal(t, "skips", strings.Join(skips, " "), "unchanged unchanged unchanged idle idle unchanged locked unchanged")
}

func TestAnErrorThatABlackScreenHidIsToldAgain(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.show(0, "Error: the disk is full")
		awake, _ := r.display.Capture(r.t.Context(), 0)
		r.at(30)
		r.display.Show(image.NewGray(awake.Bounds()))
		r.at(120)
		r.display.Show(awake)
		r.at(150)
		r.wantNotified(30, 150)
		r.wantAnalyses(30)
	})
}
