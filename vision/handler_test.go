package vision_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

// serve hands a request to h as if it came from this machine.
func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	r.Host, r.RemoteAddr = "127.0.0.1:8003", "127.0.0.1:50000"
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// route returns the status and body of a request such as "GET status".
func route(s *vision.Scheduler, request, body string) string {
	method, name, _ := strings.Cut(request, " ")
	w := serve(vision.Handler(s), httptest.NewRequest(method, "/proactive_vision/"+name, strings.NewReader(body)))
	return fmt.Sprint(w.Code, " ", w.Body)
}

func TestRoutes(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.show(0, "Error: the disk is full")
		for _, step := range [][]string{
			{"POST reset_timer", `{"reason":"mcp_call_screen_vision"}`, `200 {"message":"the check timer was reset","reason":"mcp_call_screen_vision","success":true}`},
			{"POST reset_timer", ``, `"reason":"external_trigger"`},
			{"POST reset_timer", `{"reason":"a\nb"}`, `"reason":"a b"`},
			{"POST reset_timer", `{"reason":7}`, `400 {"error":"reason: got number, want a string","success":false}`},
			{"POST reset_timer", `{`, `400 `},
			{"POST reset_timer", strings.Repeat(" ", 1<<20+1), `400 `, "at most"},
			{"GET reset_timer", ``, `405 `},
			{"POST enable", `{"enabled":false}`, `200 `},
			{"GET status", ``, `"enabled":false`, `"suspended":"paused"`, `"resets":3`},
			{"POST check", ``, `200 {"success":true,"skipped":"paused"}`},
			{"POST enable", `{"enable":false}`, `400 `, "enable: unknown field"},
			{"POST enable", ``, `"enabled":true`},
			{"POST activity", `{"active":false}`, `200 `},
			{"GET status", ``, `"enabled":true`, `"suspended":"idle"`},
			{"POST activity", ``, `"active":true`},
			{"POST check", ``, `"success":true`, "disk is full"},
			{"GET notifications", ``, `"id":1`},
			{"PATCH config", `{"interval":"10s"}`, `200 `, `"interval":"10s"`, "error_on_screen"},
			{"GET status", ``, `"checks":1,"analyses":1`, `"skips":{"paused":1}`, `"analyzer":"model"`},
		} {
			contains(r.t, route(r.Scheduler, step[0], step[1]), step[2:]...)
		}
		config := strings.TrimPrefix(route(r.Scheduler, "GET config", ""), "200 ")
		contains(r.t, route(r.Scheduler, "PUT config", config), "200 ", strings.TrimSpace(config))
		r.at(10)
		r.wantCaptures(0, 10)
		r.display.Fail(errors.New("unplugged"))
		contains(r.t, route(r.Scheduler, "POST check", ""), "502 ", "unplugged")
	})
}

func TestRoutesWithWatchingOff(t *testing.T) {
	for _, request := range []string{"POST reset_timer", "POST enable", "POST check", "POST activity", "POST config", "GET config"} {
		contains(t, route(nil, request, `{}`), "200 ", `"success":false`, "watching is off")
	}
	contains(t, route(nil, "GET status", ""), "200 ", `"enabled":false`, `"checks":0,"analyses":0`)
}

func TestRoutesRefuseOtherSites(t *testing.T) {
	r := httptest.NewRequest(http.MethodGet, "/proactive_vision/status", nil)
	r.Header.Set("Origin", "https://example.com")
	equal(t, "status", serve(vision.Handler(nil), r).Code, http.StatusForbidden)
}

func TestBadConfigIsRefusedAndTheOldStays(t *testing.T) {
	file := filepath.Join(t.TempDir(), "vision.json")
	sched := newScheduler(t, newScreen(t, vision.Options{}), vision.SchedulerOptions{MaxAnalysesPerHour: 10, StateFile: file})
	before := route(sched, "GET config", "")
	for config, want := range map[string]string{
		`{"interval":30}`:                                         "interval: got 30",
		`{"interval":"5ms"}`:                                      "interval: got 5ms, want at least 1s",
		`{"interval":"5s","quiet_hours":"22-7"}`:                  "quiet_hours: ",
		`{"quiet_hours":"07:00-07:00"}`:                           "quiet_hours: ",
		`{"max_analyses_per_hour":11}`:                            "max_analyses_per_hour: got 11",
		`{"max_analyses_per_hour":0}`:                             "max_analyses_per_hour: got 0",
		`{"max_analyses_per_hour":-1}`:                            "max_analyses_per_hour: got -1",
		`{"rules":[{"any":["a"]}]}`:                               "rules[0].name: is required",
		`{"rules":[{"name":"a"}]}`:                                "rules[0]: needs any",
		`{"rules":[{"name":"a","all":["b"," "]}]}`:                "rules[0].all[1]: is empty",
		`{"rules":[{"name":"a","absent":["/(/"]}]}`:               "rules[0].absent[0]: error parsing",
		`{"rules":[{"name":"a","scene":"b"},{"name":"a"}]}`:       "rules[1].name: ",
		`{"rules":[{"name":"a","scene":"b","message":"{text}"}]}`: "rules[0].message: unknown placeholder {text}",
		`{"masks":[]}`:                                            "masks: unknown field",
		`{"region":{}}`:                                           "region: unknown field",
		`{"display":1}`:                                           "display: unknown field",
		`{"analyzer":"ocr"}`:                                      "analyzer: unknown field",
		`{"StateFile":"x"}`:                                       "StateFile: unknown field",
	} {
		contains(t, route(sched, "POST config", config), "400 ", want)
		equal(t, "config", route(sched, "GET config", ""), before)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a refused config was saved")
	}
}

func TestChangesAreSaved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	opts := vision.SchedulerOptions{Interval: time.Minute, StateFile: filepath.Join(dir, "vision.json")}
	restart := func() *vision.Scheduler { return newScheduler(t, newScreen(t, vision.Options{}), opts) }
	sched := restart()
	contains(t, route(sched, "POST config", `{"interval":"5s","rules":[{"name":"<a>","any":["b"],"cooldown":"1s"}]}`), "200 ")
	must(t, sched.Pause())
	equal(t, "after a restart", restart().Options(), sched.Options())
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("files: %v", entries)
	}

	opts.Interval, opts.QuietHours = time.Hour, "01:00-02:00"
	want := sched.Options()
	want.Interval, want.QuietHours = opts.Interval, opts.QuietHours
	equal(t, "after the program's options were edited", restart().Options(), want)
}

func TestBadStateIsNeitherUsedNorOverwritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "vision.json")
	for content, want := range map[string]string{
		`{"version":1,"con`:                   "unexpected end",
		`{"version":2}`:                       "version 2",
		`{"version":1,"config":{"masks":[]}}`: "masks: unknown field",
		`{"version":1,"config":{"max_analyses_per_hour":99},"overrode":{"max_analyses_per_hour":5}}`: "max_analyses_per_hour",
	} {
		must(t, os.WriteFile(file, []byte(content), 0o600))
		_, err := vision.NewScheduler(newScreen(t, vision.Options{}), &vision.SchedulerOptions{MaxAnalysesPerHour: 5, StateFile: file})
		fails(t, err, file, want)
		after, _ := os.ReadFile(file)
		equal(t, "file", string(after), content)
	}
}

func TestWhenSavingFails(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	sched := newScheduler(t, newScreen(t, vision.Options{}), vision.SchedulerOptions{StateFile: filepath.Join(dir, "vision.json")})
	must(t, os.WriteFile(dir, nil, 0o600))
	contains(t, route(sched, "POST config", `{"interval":"5s"}`), "500 ", "could not be saved")
	equal(t, "interval", sched.Options().Interval, vision.DefaultInterval)
	fails(t, sched.Pause(), "watching is paused, but")
	equal(t, "suspended", sched.Status().Suspended, vision.SkipPaused)
}
