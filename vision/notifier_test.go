package vision_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func to(h http.Handler) transport {
	return func(r *http.Request) (*http.Response, error) { return serve(h, r.Clone(r.Context())).Result(), nil }
}

// remote returns a screen, as another process would have it, that notifies through via.
func remote(t *testing.T, via transport, log *logBuffer) *vision.Screen {
	t.Helper()
	n, err := vision.NewNotifier("http://user:secret@127.0.0.1:8003/?key=secret", &vision.NotifierOptions{
		Token: "token", HTTPClient: &http.Client{Transport: via}, Logger: log.logger(),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, errors.Join(n.Close(), n.Close())) })
	return newScreen(t, vision.Options{Capturer: monitors{}, OnLook: n.ResetCheckTimer})
}

func TestLookInAnotherProcessResets(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		screen := remote(r.t, func(req *http.Request) (*http.Response, error) {
			equal(r.t, "authorization", req.Header.Get("Authorization"), "Bearer token")
			return to(vision.Handler(r.Scheduler))(req)
		}, &r.log)
		r.at(25)
		_, err := screen.Look(r.t.Context(), vision.LookRequest{})
		must(r.t, err)
		r.at(60)
		r.wantCaptures(55)
		contains(r.t, r.log.String(), `level=DEBUG msg="reset the scheduler's timer"`, `"check timer reset" reason=mcp_call_screen_vision`)
	})
}

func TestNotifierFailsOnlyIntoTheDebugLog(t *testing.T) {
	for want, tc := range map[string]struct {
		via   transport
		after time.Duration
	}{
		"connection refused": {via: func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }},
		"watching is off":    {via: to(vision.Handler(nil))},
		"HTTP 404":           {via: to(http.NotFoundHandler())},
		"deadline exceeded":  {func(r *http.Request) (*http.Response, error) { <-r.Context().Done(); return nil, r.Context().Err() }, 3 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log logBuffer
			start := time.Now()
			_, err := remote(t, tc.via, &log).Look(t.Context(), vision.LookRequest{})
			must(t, err)
			equal(t, "the look's delay", time.Since(start), 0)
			if tc.after > 0 {
				time.Sleep(tc.after - time.Millisecond)
				synctest.Wait()
				equal(t, "log before the timeout", log.String(), "")
				time.Sleep(time.Millisecond)
			}
			synctest.Wait()
			contains(t, log.String(), "level=DEBUG", want)
			if strings.Count(log.String(), "\n") != 1 || strings.Contains(log.String(), "secret") {
				t.Errorf("log: %s", log.String())
			}
		})
	}
}

func TestFloodCostsOnePendingNotification(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bodies := make(chan string, 1000)
		n, err := vision.NewNotifier("http://127.0.0.1:8003", &vision.NotifierOptions{HTTPClient: &http.Client{
			Transport: transport(func(r *http.Request) (*http.Response, error) {
				body, _ := io.ReadAll(r.Body)
				bodies <- string(body)
				<-r.Context().Done()
				return nil, r.Context().Err()
			}),
		}})
		must(t, err)
		n.ResetCheckTimer("first")
		synctest.Wait()
		for range 500 {
			n.ResetCheckTimer("more")
		}
		n.ResetCheckTimer("last")
		time.Sleep(time.Minute)
		must(t, n.Close())
		n.ResetCheckTimer("after Close")
		equal(t, "requests", len(bodies), 2)
		equal(t, "bodies", <-bodies+<-bodies, `{"reason":"first"}{"reason":"last"}`)
	})
}

func TestNotifierNeedsAURL(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:8003", "localhost:8003", "ftp://localhost"} {
		_, err := vision.NewNotifier(url, nil)
		fails(t, err, "want a URL")
	}
}
