package vision_test

import (
	"encoding/json"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// showNew shows a screen that differs for each n.
func showNew(r *rig, n int) {
	img, err := visiontest.NewDisplay(1+n, 1).Capture(r.t.Context(), 0)
	must(r.t, err)
	r.display.Show(img)
}

// told runs a rule over a series of analyses a minute apart, each of a new
// screen, and returns what was notified after each.
func told(t *testing.T, rule vision.Rule, ocr bool, analyses ...string) (messages []string) {
	t.Helper()
	var current string
	watching(t, vision.SchedulerOptions{Interval: time.Minute, Rules: []vision.Rule{rule}}, func(r *rig) {
		for i, text := range analyses {
			showNew(r, i)
			r.model.Answer(text)
			current = text
			before := len(r.Notifications())
			r.at(60 * (i + 1))
			messages = append(messages, r.Status().LastError)
			for _, n := range r.Notifications()[before:] {
				messages[i] += n.Message
			}
		}
	}, func(o *vision.Options) {
		if ocr {
			o.Analyzer = reader(func(image.Image) string { return current })
		}
	})
	return messages
}

func TestKeywords(t *testing.T) {
	list := func(s ...string) []string { return s }
	for _, tc := range []struct {
		rule       vision.Rule
		text, want string
	}{
		{vision.Rule{Any: list("late", "DUE  now")}, "title\nRent due now", "r: Rent due now"},
		{vision.Rule{Any: list("late", "due")}, "Rent paid", ""},
		{vision.Rule{Any: list("错误")}, "发生错误了", "r: 发生错误了"},
		{vision.Rule{Any: list("a.b", "/")}, "axb", ""},
		{vision.Rule{Any: list(`/^FAIL\b/`)}, "no FAIL\nfail\nFAIL x", "r: FAIL x"},
		{vision.Rule{All: list("build", "done")}, "Build 7\nall done", "r: Build 7 | all done"},
		{vision.Rule{All: list("build", "done")}, "Build 7", ""},
		{vision.Rule{Any: list("done"), Absent: list("warning")}, "done\n1 Warning", ""},
		{vision.Rule{Absent: list("connected")}, "Offline", "r: no connected"},
		{vision.Rule{Any: list("[:error:]", "late")}, "late\nerror_test.go\nsh: x: not found", "r: late | sh: x: not found"},
		{vision.Rule{All: list("[:error:]", "deploy")}, "deploy\nno errors", ""},
		{vision.Rule{Any: list("done"), Absent: list("[:error:]")}, "Build failed\ndone", ""},
		{vision.Rule{Any: list("x"), Message: "{match} by {rule}"}, "x {rule}", "x {rule} by r"},
		{vision.Rule{Any: list("x")}, strings.Repeat("é", 400) + "x", "r: " + strings.Repeat("é", 300) + "…"},
	} {
		tc.rule.Name = "r"
		equal(t, tc.text, told(t, tc.rule, true, tc.text)[0], tc.want)
	}
}

func TestDefaultRule(t *testing.T) {
	equal(t, "from OCR", told(t, vision.DefaultRules()[0], true,
		"except OSError:\n0 failed, 9 passed",
		"$ go build\n./main.go:9:11: undefined: x\n$",
	), []string{"", "An error is on the screen: ./main.go:9:11: undefined: x"})

	equal(t, "from a model, whose verdict needs no keyword", told(t, vision.DefaultRules()[0], false,
		`{"description":"A red banner.","scenes":{"error_on_screen":{"present":true,"quote":"Zahlung abgelehnt"}}}`,
	), []string{"An error is on the screen: Zahlung abgelehnt"})

	data, err := json.Marshal(vision.SchedulerOptions{Rules: vision.DefaultRules()})
	must(t, err)
	var read vision.SchedulerOptions
	must(t, json.Unmarshal(data, &read))
	equal(t, "through JSON", read.Rules, vision.DefaultRules())
}

func TestEachFindingIsToldOnce(t *testing.T) {
	rule := vision.Rule{Name: "r", Any: []string{"error"}, Message: "{match}"}
	equal(t, "from OCR", told(t, rule, true,
		"error: disk full, retry in 9 s",
		"other text\nerror: dlsk full, retry in 4 s",
		"error: disk full, retry in 1 s\nerror: no network",
		"all is well",
		"error: no network",
	), []string{"error: disk full, retry in 9 s", "", "error: no network", "", "error: no network"})

	rule.Any = []string{"error", "失败"}
	equal(t, "in Chinese", told(t, rule, true, "连接服务器失败，请检查网络设置", "连按服务嚣失败，请检查网络设置", "保存失败"),
		[]string{"连接服务器失败，请检查网络设置", "", "保存失败"})

	equal(t, "from a model", told(t, rule, false, "I see an error about the disk.", "A dialog reports some error."),
		[]string{"I see an error about the disk.", ""})
}

func TestCooldownDelaysAndDoesNotDrop(t *testing.T) {
	rule := vision.Rule{Name: "r", Any: []string{"error"}, Message: "{match}", Cooldown: 3 * time.Minute}
	equal(t, "messages", told(t, rule, true, "error one", "error that passes", "error two", "error two", "error two"),
		[]string{"error one", "", "", "error two", ""})

	rule.Message = "at {time}"
	watching(t, vision.SchedulerOptions{Rules: []vision.Rule{rule}}, func(r *rig) {
		for i, text := range []string{"an error of some kind", "", "a later error on the screen"} {
			r.show(0, text+"!")
			r.at(60 * (i + 1))
		}
		r.at(600)
		r.wantNotified(30, 210) // on a screen that has not changed since
		r.wantAnalyses(30, 90, 150)
		equal(r.t, "message", r.Notifications()[0].Message, "at "+r.start.Add(30*time.Second).Format(time.TimeOnly))
	})
}

func TestScenes(t *testing.T) {
	rule := vision.Rule{Name: "call", Scene: "A video call is ringing.", Absent: []string{"muted"}}
	verdict := func(present, quote string) string {
		return `{"description":"A desktop.","scenes":{"call":{"present":` + present + `,"quote":"` + quote + `"}}}`
	}
	got := told(t, rule, false,
		verdict("false", ""),
		"Sure {here} it is:\n```json\n"+verdict("true", "Support is calling")+"\n```",
		verdict(`"Yes"`, "support is calling... Accept Decline"),
		verdict("true", "Reception wants to talk"),
		strings.Replace(verdict("true", "Sales is calling"), "A desktop", "Muted", 1),
		verdict("true", ""),
		"I think so.",
	)
	equal(t, "messages", got[:6], []string{"", "call: Support is calling", "", "call: Reception wants to talk", "", "call: A desktop."})
	contains(t, got[6], `no verdict on the scene of rule "call"`)

	got = told(t, rule, false, `{"scenes":{"call":true}}`, `{"scenes":{"call":{"quote":"Ringing"}}}`)
	equal(t, "a bare verdict", got[0], "call: A video call is ringing.")
	contains(t, got[1], "no verdict")

	equal(t, "a verdict outranks keywords", told(t, vision.DefaultRules()[0], false,
		`{"description":"An article titled Fatal error: a history.","scenes":{"error_on_screen":{"present":false}}}`), []string{""})

	watching(t, vision.SchedulerOptions{Rules: []vision.Rule{rule}}, func(r *rig) {
		r.at(60)
		r.wantAnalyses(30, 60) // an unusable answer is not remembered
		contains(r.t, r.model.Requests()[0].Prompt, `"call": A video call is ringing.`)
	})
	watching(t, vision.SchedulerOptions{Rules: []vision.Rule{rule}}, func(r *rig) {
		r.at(30)
		equal(r.t, "inactive", r.Status().InactiveRules, []string{"call"})
		equal(r.t, "skips", r.Status().Skips, map[string]int{vision.SkipNoRules: 1})
		contains(r.t, r.log.String(), "cannot match")
	}, func(o *vision.Options) { o.Analyzer = reader(nil) })
}

func TestOnlyTheLastNotificationsAreKept(t *testing.T) {
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		for i := range 106 {
			showNew(r, i)
			r.at(30 * (i + 1))
		}
		list := r.Notifications()
		equal(r.t, "count, first and last", []int{len(list), list[0].ID, list[99].ID}, []int{100, 6, 105})
	}, func(o *vision.Options) { o.Analyzer = nil })
}
