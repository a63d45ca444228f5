package compat

import (
	"context"
	"image"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func TestAPairedBrowserStaysPaired(t *testing.T) {
	token, err := webmcp.LoadToken(stored(t, "bridge.json"))
	check(t, err)
	bridge, err := webmcp.NewBridge(token, nil)
	check(t, err)
	defer bridge.Close()
	for token, paired := range map[string]bool{"IY6LBSULWRPMMJETUVYYFQHDJH": true, "another": false} {
		browser, err := webmcptest.Connect(t.Context(), bridge, token)
		if (err == nil) != paired {
			t.Errorf("with the token %s: %v, want paired %t", token, err, paired)
		}
		if err == nil {
			browser.Close()
		}
	}
}

// An instance of the release relays only to a host that gives the proof it would give itself.
func TestAnInstanceProvesItsKey(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	urls, ended := make(chan string, 1), make(chan error, 1)
	host := mcpkit.Host{
		Addr: "127.0.0.1:0", StateDir: filepath.Dir(stored(t, "instance.json")),
		Setup: func(site *mcpkit.Site) error { urls <- site.URL; return nil },
	}
	go func() { ended <- host.Run(ctx) }()
	var req *http.Request
	select {
	case url := <-urls:
		req = httptest.NewRequestWithContext(ctx, http.MethodGet, url+"/healthz", nil)
	case err := <-ended:
		t.Fatalf("the host ended: %v", err)
	}
	req.Header.Set("Mcpkit-Challenge", "hello")
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	check(t, err)
	resp.Body.Close()
	if got, want := resp.Header.Get("Mcpkit-Proof"), "6826632d9fa2f998c456e82aae6c0b171db0f4bf3d7988b6a78fe340d3309339"; got != want {
		t.Errorf("the proof is %q, want %q", got, want)
	}
	stop()
	check(t, <-ended)
}

// A fixedText is an OCR that always reads the same.
type fixedText struct {
	vision.Analyzer
	text string
}

func (f fixedText) ReadText(context.Context, image.Image) (string, error) { return f.text, nil }

func TestSavedVisionSettingsHold(t *testing.T) {
	screen, err := vision.NewScreen(&vision.Options{Capturer: visiontest.NewDisplay(200, 100), Analyzer: fixedText{text: "build FAILED"}})
	check(t, err)
	defer screen.Close()
	file := stored(t, "vision.json")
	// The options that the release was started with: under others, a saved change lapses.
	sched, err := vision.NewScheduler(screen, &vision.SchedulerOptions{Interval: time.Hour, MaxAnalysesPerHour: 60, StateFile: file})
	check(t, err)
	want := vision.SchedulerOptions{
		Interval: 45 * time.Second, BusyInterval: 3 * time.Minute, ResetServices: []string{"game", "home"}, MaxAnalysesPerHour: 20,
		Paused: true, QuietHours: "22:00-07:00", IdleAfter: 15 * time.Minute, StateFile: file,
		Rules: []vision.Rule{
			{
				Name: "build", Any: []string{"/FAIL(ED)?/", "错误"}, All: []string{"build"}, Absent: []string{"retrying"},
				Message: "{rule} broke: {match}", Cooldown: 90 * time.Second,
			},
			{Name: "meeting", Scene: "A call is ringing."},
		},
	}
	if diff := cmp.Diff(want, sched.Options()); diff != "" {
		t.Errorf("-saved +opened:\n%s", diff)
	}

	if res, err := sched.Check(t.Context()); err != nil || res.Skipped != vision.SkipPaused {
		t.Errorf("while paused: %+v, %v", res, err)
	}
	check(t, sched.Resume())
	if res, err := sched.Check(t.Context()); err != nil || len(res.Notifications) != 1 || res.Notifications[0].Message != "build broke: build FAILED" {
		t.Errorf("the saved rule did not notify: %+v, %v", res, err)
	}
}
