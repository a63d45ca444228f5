//go:build linux

package vision_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

const lookRequest = `{"service_name": "screen_vision", "tool_name": "look_screen", "message": "测试"}`

// clockWindow shows a terminal with a ticking clock on a new X server. It
// returns the environment for that server, and a function that prints in the window.
func clockWindow(t *testing.T) (env []string, show func(string)) {
	t.Helper()
	xServer(t, "-screen", "0", "1280x720x24")
	file := filepath.Join(t.TempDir(), "message")
	script := `while :; do printf '\033[HBuild monitor    %s\n\n\033[31m%s\033[0m' "$(date +%T)" "$(cat "$0" 2>/dev/null)"; sleep 0.2; done`
	testenv.Start(t, exec.Command(testenv.Program(t, "xterm"), "-fa", "DejaVu Sans Mono:pixelsize=15", "-bg", "#1e1e1e", "-fg", "#d4d4d4",
		"-geometry", "80x20+100+100", "-e", "sh", "-c", script, file))
	screen, ocr := newScreen(t, vision.Options{}), newOCR(t)
	testenv.Eventually(t, "the window", func() bool {
		text, _ := ocr.ReadText(t.Context(), capture(t, screen))
		return strings.Contains(text, "monitor")
	})
	return []string{"DISPLAY=" + os.Getenv("DISPLAY")}, func(message string) {
		if err := os.WriteFile(file, []byte(message), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// fetch makes a request, with the token if there is one, and wants 200.
func fetch(t *testing.T, method, url, token, body string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s, %v: %s", method, url, resp.Status, err, answer)
	}
	return string(answer)
}

func status(t *testing.T, s *testenv.Server, token string) (st vision.Status) {
	t.Helper()
	if err := json.Unmarshal([]byte(fetch(t, http.MethodGet, s.URL+"/proactive_vision/status", token, "")), &st); err != nil {
		t.Fatal(err)
	}
	return st
}

// afterChecks returns the status once n more checks have finished.
func afterChecks(t *testing.T, s *testenv.Server, n int) (st vision.Status) {
	t.Helper()
	goal := status(t, s, "").Checks + n
	testenv.Eventually(t, "checks", func() bool { st = status(t, s, ""); return st.Checks > goal })
	return st
}

func TestClockCostsNothingAndAnErrorIsToldOnce(t *testing.T) {
	env, show := clockWindow(t)
	s := testenv.Fullstack(t, env, "-vision-interval", "300ms", "-analyzer", "ocr")
	events, err := http.Get(s.URL + "/events") //nolint:bodyclose // the defer closes it; the goroutine hides that from the linter
	if err != nil {
		t.Fatal(err)
	}
	defer events.Body.Close()
	var streamed atomic.Int32
	go func() {
		for lines := bufio.NewScanner(events.Body); lines.Scan(); {
			if strings.Contains(lines.Text(), "An error is on the screen") {
				streamed.Add(1)
			}
		}
	}()

	if st := afterChecks(t, s, 35); st.Analyses != 1 || st.Notifications != 0 || st.Skips[vision.SkipMinor] < 10 {
		t.Fatalf("with only the clock ticking: %+v", st)
	}
	show("error: the disk is full, cannot write the report")
	testenv.Eventually(t, "the notification's event", func() bool { return streamed.Load() > 0 })
	if st := afterChecks(t, s, 10); st.Analyses != 2 || st.Notifications != 1 || streamed.Load() != 1 {
		t.Errorf("after the error: %+v, and %d events", st, streamed.Load())
	}

	session := s.Connect(t, nil)
	if text, _ := testenv.Call(t, session, "list_screen_notifications", nil); !strings.Contains(text, "the disk is full") {
		t.Errorf("list_screen_notifications: %s", text)
	}
	if text, _ := testenv.Call(t, session, "look_screen", map[string]any{"message": "What is there?"}); !strings.Contains(text, "shown at 1280x720") {
		t.Errorf("with OCR, look_screen should return the image: %s", text)
	}
	if metrics := fetch(t, http.MethodGet, s.URL+"/metrics", "", ""); !strings.Contains(metrics, `{reason="minor_change"}`) {
		t.Errorf("no skips among the metrics:\n%s", metrics)
	}
}

func TestLookPreventsTheNextCheck(t *testing.T) {
	const interval, token = 5 * time.Second, "a-token-for-both-processes"
	env, _ := clockWindow(t)
	env = append(env, "MCPKIT_TOKEN="+token)
	screenBin := testenv.Build(t, "./examples/screen")
	watcher := testenv.Fullstack(t, env, "-vision-interval", interval.String(), "-analyzer", "ocr")
	other := testenv.Serve(t, screenBin, env, "-scheduler", watcher.URL)

	for name, looker := range map[string]*testenv.Server{"in one process": watcher, "across two": other} {
		t.Run(name, func(t *testing.T) {
			var before vision.Status
			testenv.Eventually(t, "the last seconds before a check", func() bool {
				before = status(t, watcher, token)
				left := time.Until(before.NextCheck)
				return left > 1500*time.Millisecond && left < 2*time.Second
			})
			looked := time.Now()
			fetch(t, http.MethodPost, looker.URL+"/call", token, lookRequest)
			var after vision.Status
			testenv.Eventually(t, "the next check", func() bool { after = status(t, watcher, token); return after.Checks > before.Checks })
			if waited := after.LastCheck.Sub(looked); waited < interval || after.Resets != before.Resets+1 || after.LastReset != "mcp_call_screen_vision" {
				t.Errorf("the next check came %v after the look: %+v", waited, after)
			}
		})
	}

	watcher.Stop(10 * time.Second)
	if answer := fetch(t, http.MethodPost, other.URL+"/call", token, lookRequest); !strings.Contains(answer, "image/jpeg") {
		t.Errorf("with the scheduler gone: %.200s", answer)
	}
}

func TestModelJudgesAndAnswers(t *testing.T) {
	env, _ := clockWindow(t)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer := `{"description":"A terminal.","scenes":{"error_on_screen":{"present":true,"quote":"Build broke"}}}`
		if !strings.Contains(string(body), "data:image/jpeg;base64,") {
			answer = "no image came"
		} else if strings.Contains(string(body), "测试") {
			answer = "A terminal with a clock."
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, answer)
	}))
	defer model.Close()
	s := testenv.Fullstack(t, append(env, "OPENAI_BASE_URL="+model.URL, "OPENAI_MODEL=scripted"), "-vision-interval", "1h")
	if answer := fetch(t, http.MethodPost, s.URL+"/call", "", lookRequest); !strings.Contains(answer, "A terminal with a clock.") {
		t.Errorf("look: %s", answer)
	}
	if answer := fetch(t, http.MethodPost, s.URL+"/proactive_vision/check", "", ""); !strings.Contains(answer, "An error is on the screen: Build broke") {
		t.Errorf("check: %s", answer)
	}
}

func TestConfigStateAndOtherServices(t *testing.T) {
	state := t.TempDir()
	config := testenv.ConfigFile(t, map[string]any{"vision": map[string]any{"reset_services": []string{"home"}}})
	args := []string{"-state", state, "-config", config, "-analyzer", "none"}
	s := testenv.Fullstack(t, nil, append(args, "-vision-interval", "1h")...)
	fetch(t, http.MethodPost, s.URL+"/call", "", `{"service_name":"home","tool_name":"turn_off_lamp1"}`)
	if st := status(t, s, ""); st.LastReset != "mcp_call_home" {
		t.Errorf("after a call to a listed service: %+v", st)
	}
	fetch(t, http.MethodPost, s.URL+"/proactive_vision/config", "", `{"quiet_hours":"03:00-03:01"}`)
	s.Stop(10 * time.Second)

	s = testenv.Fullstack(t, nil, append(args, "-vision-interval", "2h")...)
	if got := fetch(t, http.MethodGet, s.URL+"/proactive_vision/config", "", ""); !strings.Contains(got, "03:00-03:01") || !strings.Contains(got, `"2h0m0s"`) {
		t.Errorf("after a restart: %s", got)
	}
	s = testenv.Fullstack(t, nil, args...)
	if got := fetch(t, http.MethodPost, s.URL+"/proactive_vision/enable", "", ""); !strings.Contains(got, `"success":false`) {
		t.Errorf("without the flag, enable answered %s", got)
	}
}
