package assistant

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

func TestTheShortExample(t *testing.T) {
	s := testenv.Serve(t, testenv.Build(t, "./examples/assistant"), testenv.Model(t, testenv.Calling("turn_on_lamp1", `{}`)))
	session := s.Connect(t, nil)
	testenv.Call(t, session, "ha_control", object{"targets": []string{"input_boolean.open_front_door"}, "action": "turn_on"})
	testenv.Eventually(t, "what it says", func() bool { return strings.Contains(s.Output(), "\nDone.\n") })
	if text, _ := testenv.Call(t, session, "ha_get", object{"targets": []string{"lamp1"}}); !strings.Contains(text, "| on") {
		t.Errorf("the lamp: %s", text)
	}
	if text, _ := testenv.Call(t, session, "assistant_messages", nil); !strings.Contains(text, "(event): Done.") {
		t.Errorf("a client reads: %s", text)
	}
}

func TestAnApprovalOutlastsAKill(t *testing.T) {
	bin, env, state := testenv.Build(t, "./examples/fullstack"), testenv.Model(t, testenv.Calling("system_launch_program", `{}`)), t.TempDir()
	args := []string{"-state", state, "-config", testenv.ConfigFile(t, object{"assistant": object{
		"on": []object{{"event": "game_exited", "match": object{"code": "0"}, "prompt": "Start it again."}},
	}})}
	question := func(s *testenv.Server) access.Approval {
		var queue struct{ Approvals []access.Approval }
		testenv.Eventually(t, "the approval", func() bool { s.GetJSON(t, "/approvals", &queue); return len(queue.Approvals) == 1 })
		return queue.Approvals[0]
	}
	s := testenv.Serve(t, bin, env, args...)
	session := s.Connect(t, nil)
	testenv.Call(t, session, "system_launch_program", nil)
	testenv.Call(t, session, "game_quit", nil)
	asked := question(s)
	if out := fails(t, bin, env, args...); !strings.Contains(out, "assistant.db: another program has it open") {
		t.Errorf("a second program: %s", out)
	}
	if err := s.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-s.Done()

	s = testenv.Serve(t, bin, env, args...)
	if again := question(s); again.ID != asked.ID || again.Caller != "assistant" || post(s.URL+"/approvals/"+asked.ID, `{"approve":true}`) != http.StatusOK {
		t.Fatalf("%+v became %+v", asked, again)
	}
	if turn := s.AwaitTurns(t, 1)[0]; len(turn.Calls) != 1 || turn.Calls[0].Outcome != "ok" || turn.Causes[0].Event != "game_exited" {
		t.Errorf("%+v", turn)
	}
	s.Stop(10 * time.Second)

	file := filepath.Join(state, "assistant.db")
	if err := os.Truncate(file, 5000); err != nil {
		t.Fatal(err)
	}
	if out := fails(t, bin, env, args...); !strings.Contains(out, file+": it is damaged") {
		t.Errorf("with half a file: %s", out)
	}
}

func fails(t *testing.T, bin string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command(bin, append([]string{"-addr", testenv.FreeAddr(t)}, args...)...)
	cmd.Env = testenv.Environ(env...)
	p := testenv.Start(t, cmd)
	testenv.Eventually(t, "the program's end", func() bool { return chans.IsClosed(p.Done()) })
	if p.Wait() == nil {
		t.Error("it did not fail")
	}
	return p.Output()
}

func TestFullstackSaysThatNobodyWatchesTheScreen(t *testing.T) {
	env := []string{"MCPKIT_MODEL=openai/m", "OPENAI_API_KEY=k", "OPENAI_BASE_URL=http://" + testenv.FreeAddr(t)}
	on := []object{{"event": "screen_notification", "prompt": "Explain."}}
	s := testenv.Fullstack(t, env, "-config", testenv.ConfigFile(t, object{"assistant": object{"on": on}}))
	testenv.Eventually(t, "the advice", func() bool { return strings.Contains(s.Output(), "start with -vision-interval") })
}

func TestWithoutAModelFullstackSaysHowToSetOne(t *testing.T) {
	s := testenv.Fullstack(t, nil, "-config", testenv.ConfigFile(t, object{"assistant": object{}}))
	testenv.Eventually(t, "the advice", func() bool {
		return strings.Contains(s.Output(), "the assistant is off, since no model is set: set MCPKIT_MODEL")
	})
	if status := post(s.URL+"/assistant/messages", `{"text":"Hello?"}`); status != http.StatusNotFound {
		t.Errorf("a message got %d", status)
	}
}
