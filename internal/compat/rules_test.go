package compat

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// Saved rules lapse when the rules that they overrode are edited. The release
// recorded its own default rule as those, and today's default is no edit.
func TestSavedRulesOutliveTheDefaultRule(t *testing.T) {
	// What the program that wrote vision-extended.json was started with.
	extended := func(keyword string, cooldown time.Duration) []vision.Rule {
		rules := append(vision.DefaultRules(), vision.Rule{Name: "deploy", All: []string{"deploy", "finished"}})
		rules[0].Any, rules[0].Cooldown = append(rules[0].Any, keyword), cooldown
		return rules
	}
	var added struct{ Config, Overrode vision.SchedulerOptions }
	readJSON(t, "vision-added.json", &added)
	mine := []vision.Rule{{Name: "mine", Any: []string{"done"}}}
	shortened := added.Overrode.Rules[0]
	shortened.Any = shortened.Any[:3]

	for name, tc := range map[string]struct {
		file        string
		given, want []vision.Rule // want is nil if the saved rules lapse
	}{
		"no rules":               {"vision-added.json", nil, added.Config.Rules},
		"DefaultRules":           {"vision-added.json", vision.DefaultRules(), added.Config.Rules},
		"a copy in the config":   {"vision-added.json", added.Overrode.Rules, added.Config.Rules},
		"the copy, edited":       {"vision-added.json", []vision.Rule{shortened}, nil},
		"other rules":            {"vision-added.json", mine, nil},
		"the default, extended":  {"vision-extended.json", extended("<oops>", 5*time.Minute), mine},
		"another keyword":        {"vision-extended.json", extended("oops", 5*time.Minute), nil},
		"another cooldown":       {"vision-extended.json", extended("<oops>", time.Hour), nil},
		"the extension, dropped": {"vision-extended.json", vision.DefaultRules(), nil},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.want == nil {
				tc.want = tc.given
			}
			opts := &vision.SchedulerOptions{Rules: tc.given, StateFile: stored(t, tc.file)}
			for _, writer := range []string{"the release", "today's code"} {
				screen, err := vision.NewScreen(&vision.Options{Capturer: visiontest.NewDisplay(200, 100)})
				check(t, err)
				t.Cleanup(func() { screen.Close() })
				sched, err := vision.NewScheduler(screen, opts)
				check(t, err)
				if diff := cmp.Diff(tc.want, sched.Options().Rules); diff != "" {
					t.Errorf("from the file of %s, -want +got:\n%s", writer, diff)
				}
				check(t, sched.Pause()) // writes the file anew
			}
		})
	}
}
