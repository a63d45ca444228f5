//go:build linux

package vision_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestAnErrorInAWindowWakesTheAssistantOnce(t *testing.T) {
	env, show := clockWindow(t)
	env = append(env, testenv.Model(t, testenv.Calling("list_screen_notifications", `{}`))...)
	s := testenv.Fullstack(t, env, "-vision-interval", "300ms", "-analyzer", "ocr", "-config", testenv.ConfigFile(t, map[string]any{
		"assistant": map[string]any{"on": []object{
			{"event": "screen_notification", "match": object{"app": "XTerm", "display": "0", "rule": "error_on_screen"}, "prompt": "Explain this error."},
			{"event": "screen_notification", "match": object{"app": "firefox"}, "prompt": "Explain this page."},
		}},
	}))
	afterChecks(t, s, 2)
	show("error: the disk is full, cannot write the report")
	s.AwaitTurns(t, 1)
	afterChecks(t, s, 8)
	turns := s.AwaitTurns(t, 1)
	if len(turns) != 1 || len(turns[0].Causes) != 1 || !strings.Contains(string(turns[0].Causes[0].Data), "the disk is full") || turns[0].Calls[0].Outcome != "ok" {
		t.Fatalf("%+v", turns)
	}

	// The assistant knows the fields by name, and would take a new one for a misspelling.
	var fields object
	check(t, json.Unmarshal(turns[0].Causes[0].Data, &fields))
	if got := strings.Join(slices.Sorted(maps.Keys(fields)), " "); got != "app display id match message regions rule time title" {
		t.Errorf("the event has %s", got)
	}
}
