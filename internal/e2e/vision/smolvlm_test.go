//go:build linux

package vision_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// A wiretap keeps the bodies of the last exchange with a model.
type wiretap struct {
	request, response string
	dropsSchema       bool // as a server does that ignores it
}

func (w *wiretap) RoundTrip(r *http.Request) (*http.Response, error) {
	var fields object
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return nil, err
	}
	if w.dropsSchema {
		delete(fields, "response_format")
		fields["max_tokens"] = 20
	}
	body, _ := json.Marshal(fields)
	r = r.Clone(r.Context())
	w.request, r.Body, r.ContentLength = string(body), io.NopCloser(bytes.NewReader(body)), int64(len(body))
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	w.response = string(body)
	return &http.Response{StatusCode: resp.StatusCode, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(body))}, err
}

func (w *wiretap) images(t *testing.T) (sizes []image.Point) {
	t.Helper()
	for _, m := range regexp.MustCompile(`data:image/jpeg;base64,([^"]+)`).FindAllStringSubmatch(w.request, -1) {
		data, err := base64.StdEncoding.DecodeString(m[1])
		check(t, err)
		sizes = append(sizes, decode(t, data).Bounds().Size())
	}
	return sizes
}

// The model is too small to judge a screen, so only the protocol is asserted.
func TestSmolVLM(t *testing.T) {
	addr := testenv.FreeAddr(t)
	host, port, _ := strings.Cut(addr, ":")
	testenv.Start(t, exec.Command(testenv.Program(t, "llama-server"), "--host", host, "--port", port, "--api-key", "key", "--ctx-size", "4096", "--parallel", "1",
		"--no-warmup", "--jinja",
		"--model", testenv.Installed(t, "smolvlm-256m-instruct", "model.gguf"), "--mmproj", testenv.Installed(t, "smolvlm-256m-instruct", "mmproj.gguf")))
	xDesktop(t, "openbox")
	_, show := logWindow(t)
	testenv.Eventually(t, "the model", func() bool {
		resp, err := http.Get("http://" + addr + "/health")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	tap := new(wiretap)
	model, err := openai.NewClient("smolvlm", &openai.Options{
		BaseURL: "http://" + addr, APIKey: "key", API: "chat", Params: object{"temperature": 0}, HTTPClient: &http.Client{Transport: tap},
	})
	check(t, err)
	screen := newScreen(t, vision.Options{Analyzer: model, MaxEdge: 960, AnalysisTimeout: 4 * time.Minute})
	sched, err := vision.NewScheduler(screen, nil)
	check(t, err)

	// held checks, and wants an answer that is the schema's JSON and nothing else.
	held := func() []image.Point {
		t.Helper()
		res, err := sched.Check(t.Context())
		var reply struct {
			Choices []struct{ Message struct{ Content string } }
		}
		var report struct {
			Scenes map[string]struct{ Present *bool }
		}
		if err != nil || res.Skipped != "" || json.Unmarshal([]byte(tap.response), &reply) != nil || len(reply.Choices) != 1 ||
			json.Unmarshal([]byte(reply.Choices[0].Message.Content), &report) != nil || report.Scenes["error_on_screen"].Present == nil {
			t.Fatalf("got %+v, %v from %s", res, err, tap.response)
		}
		t.Log(reply.Choices[0].Message.Content)
		if len(res.Notifications) > 0 && !*report.Scenes["error_on_screen"].Present {
			t.Errorf("notified against the verdict: %+v", res)
		}
		wantText(t, tap.request, `"response_format":{"json_schema"`, `"strict":true`)
		return tap.images(t)
	}

	tap.dropsSchema = true
	if _, err := sched.Check(t.Context()); err == nil || sched.Status().Failures != 1 || !strings.Contains(sched.Status().LastError, "no verdict") {
		t.Errorf("without the schema: %v, %+v from %s", err, sched.Status(), tap.response)
	}
	tap.dropsSchema = false
	whole, detail := image.Pt(960, 540), image.Pt(480, 200)
	if sizes := held(); !slices.Equal(sizes, []image.Point{whole}) {
		t.Errorf("the first check sent %v", sizes)
	}

	want := []image.Point{detail}
	if len(sched.Notifications()) > 0 { // only the whole can tell whether that is still there
		want = []image.Point{whole, detail}
	}
	before := capture(t, screen)
	show("error: the disk is full\n")
	testenv.Eventually(t, "the text", func() bool { return vision.Compare(before, capture(t, screen)).Significant })
	if sizes := held(); !slices.Equal(sizes, want) {
		t.Errorf("the check after a new line sent %v, want %v", sizes, want)
	}

	seen, err := screen.Look(t.Context(), vision.LookRequest{Message: "What does the text say?", Region: vision.Region{X: 100, Y: 110, Width: 400, Height: 120}})
	if err != nil || seen.Answer == "" || tap.images(t)[0] != image.Pt(400, 120) {
		t.Fatalf("a look: %+v, %v", seen, err)
	}
	t.Log(seen.Answer)
}
