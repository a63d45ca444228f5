// Package recipes_test runs the manual's recipes against scripted models.
package recipes_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

const confirmed = "confirmed: light.living_room"

func run(t *testing.T, recipe string, env ...string) {
	cmd := exec.CommandContext(t.Context(), "go", "run", recipe)
	cmd.Env = testenv.Environ(env...)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), confirmed) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestEino(t *testing.T) {
	model := testenv.NewParrot(t, "Set lamp1", `turn_on_lamp1{"brightness":180}`)
	run(t, "./eino", append(model.Env, "OPENAI_API_KEY=scripted")...)
	if offered := fmt.Sprint(model.Offered.Load()); !strings.Contains(offered, "ha_control") {
		t.Errorf("the model was offered %s", offered)
	}
}

func TestAnthropicsToolRunner(t *testing.T) {
	claude := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		content, reason := `{"type":"tool_use","id":"call1","name":"turn_on_lamp1","input":{"brightness":180}}`, "tool_use"
		if _, result, ok := strings.Cut(string(body), confirmed); ok {
			content, reason = fmt.Sprintf(`{"type":"text","text":%q}`, confirmed+result[:10]), "end_turn"
		} else if strings.Contains(string(body), "tool_result") {
			content, reason = `{"type":"text","text":"It failed."}`, "end_turn"
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"m","type":"message","role":"assistant","content":[%s],"stop_reason":%q}`, content, reason)
	}))
	defer claude.Close()
	run(t, "./toolrunner", "ANTHROPIC_MODEL=scripted", "ANTHROPIC_API_KEY=scripted", "ANTHROPIC_BASE_URL="+claude.URL)
}
