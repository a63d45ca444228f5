package vision_test

import (
	"bytes"
	"context"
	"image"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// allIsWell is a model's report on a screen with no error.
const allIsWell = `{"description":"A desktop.","scenes":{"error_on_screen":{"present":false,"quote":""}}}`

// A rig is a running scheduler on fakes, in a synctest bubble.
type rig struct {
	*vision.Scheduler
	t       *testing.T
	screen  *vision.Screen
	display *visiontest.Display
	model   *visiontest.Model
	log     logBuffer
	start   time.Time

	mu       sync.Mutex
	captured []int // seconds since start
}

// watching runs f with a rig. Its analyzer is rig.model, unless edit changes that.
func watching(t *testing.T, opts vision.SchedulerOptions, f func(*rig), edit ...func(*vision.Options)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, display: visiontest.NewDisplay(240, 96), model: visiontest.NewModel(allIsWell), start: time.Now()}
		o := vision.Options{Analyzer: r.model, Logger: r.log.logger()}
		o.Capturer = vision.CapturerFunc(func(ctx context.Context, display int) (image.Image, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.captured = append(r.captured, r.second(time.Now()))
			return r.display.Capture(ctx, display)
		})
		for _, e := range edit {
			e(&o)
		}
		r.screen = newScreen(t, o)
		r.Scheduler = newScheduler(t, r.screen, opts)
		go func() { must(t, r.Run(t.Context())) }()
		synctest.Wait()
		f(r)
	})
}

func (r *rig) second(t time.Time) int { return int(t.Sub(r.start) / time.Second) }

// at lets everything happen that is due up to that second.
func (r *rig) at(second int) {
	time.Sleep(time.Until(r.start.Add(time.Duration(second) * time.Second)))
	synctest.Wait()
}

func (r *rig) look(message string) error {
	_, err := r.screen.Look(r.t.Context(), vision.LookRequest{Message: message})
	return err
}

// wantCaptures checks the seconds at which looks and checks captured.
func (r *rig) wantCaptures(want ...int) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	equal(r.t, "captures", r.captured, want)
}

func (r *rig) wantAnalyses(want ...int) {
	r.t.Helper()
	var got []int
	for _, c := range r.model.Requests() {
		got = append(got, r.second(c.Time))
	}
	equal(r.t, "analyses", got, want)
}

func (r *rig) wantNotified(want ...int) {
	r.t.Helper()
	var got []int
	for _, n := range r.Notifications() {
		got = append(got, r.second(n.Time))
	}
	equal(r.t, "notifications", got, want)
}

func newScreen(t testing.TB, o vision.Options) *vision.Screen {
	t.Helper()
	screen, err := vision.NewScreen(&o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, screen.Close()) })
	return screen
}

func newScheduler(t testing.TB, screen *vision.Screen, o vision.SchedulerOptions) *vision.Scheduler {
	t.Helper()
	sched, err := vision.NewScheduler(screen, &o)
	if err != nil {
		t.Fatal(err)
	}
	return sched
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, got string, want ...string) {
	t.Helper()
	if slices.ContainsFunc(want, func(w string) bool { return !strings.Contains(got, w) }) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}

func fails(t *testing.T, err error, want ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want one with %q", want)
		return
	}
	contains(t, err.Error(), want...)
}

type logBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *logBuffer) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}
