//go:build linux

package vision_test

import (
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestAnErrorInAWindowWakesTheAssistantOnce(t *testing.T) {
	env, show := clockWindow(t)
	env = append(env, testenv.Model(t, testenv.Calling("list_screen_notifications", `{}`))...)
	s := testenv.Fullstack(t, env, "-vision-interval", "300ms", "-analyzer", "ocr", "-config", testenv.ConfigFile(t, map[string]any{
		"assistant": map[string]any{"on": []map[string]string{{"event": "screen_notification", "prompt": "Explain this error."}}},
	}))
	afterChecks(t, s, 2)
	show("error: the disk is full, cannot write the report")
	s.AwaitTurns(t, 1)
	afterChecks(t, s, 8)
	turns := s.AwaitTurns(t, 1)
	if len(turns) != 1 || len(turns[0].Causes) != 1 || !strings.Contains(string(turns[0].Causes[0].Data), "the disk is full") || turns[0].Calls[0].Outcome != "ok" {
		t.Errorf("%+v", turns)
	}
}
