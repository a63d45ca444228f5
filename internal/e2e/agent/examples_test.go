package agent_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

type object = map[string]any

// run runs a program to its end, and checks its exit status and its output.
func run(t *testing.T, env []string, input string, args []string, status int, want ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stdin = testenv.Environ(env...), strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	ok := cmd.ProcessState.ExitCode() == status
	for _, part := range want {
		ok = ok && strings.Contains(string(out), part)
	}
	if !ok {
		t.Errorf("%q: %v\n%s\nwant status %d and %q", args[1:], err, out, status, want)
	}
}

func TestLangGraph(t *testing.T) {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	env := append([]string{"HA_URL=" + ha.URL, "HA_TOKEN=" + ha.Token, "HA_LIGHTS=lamp1=light.living_room"}, testenv.NewParrot(t).Env...)
	client := []string{testenv.Installed(t, "agent/bin/python"), filepath.Join(testenv.Root(), "examples/langgraph/client.py"), testenv.Build(t, "./examples/lamp")}
	run(t, env, "", append(client, `turn_on_lamp1{"brightness":180}`), 0, "tool: confirmed: light.living_room", "ai: Message 3 says:")
	if lamp := ha.Entity("light.living_room"); lamp.State != "on" {
		t.Errorf("the lamp is %+v", lamp)
	}
}

func TestLangGraphWithARunningHub(t *testing.T) {
	example, err := os.ReadFile(filepath.Join(testenv.Root(), "examples/langgraph/client.py"))
	if err != nil {
		t.Fatal(err)
	}
	entry := strings.Replace(testenv.ManualBlock(t, "recipes.md", "python"), "http://127.0.0.1:8003", testenv.Fullstack(t, nil).URL, 1)
	edited := regexp.MustCompile(`MultiServerMCPClient\(.*`).ReplaceAllLiteralString(string(example), "MultiServerMCPClient("+entry+")")
	client := []string{testenv.Installed(t, "agent/bin/python"), "-c", edited, "no-lamp", `turn_on_lamp1{"brightness":180}`}
	run(t, testenv.NewParrot(t).Env, "", client, 0, "tool: confirmed: light.")
}

func TestTerminalChat(t *testing.T) {
	model, bin := testenv.NewParrot(t, "paint", "\x1b[2Jwiped"), testenv.Build(t, "./examples/agent")
	lamp := object{"command": testenv.Build(t, "./examples/lamp")}
	config := testenv.ConfigFile(t, object{"mcpServers": object{"home": lamp, "shed": lamp}})
	agent := func(args ...string) []string { return append([]string{bin, "-config", config}, args...) }
	const call = `home__turn_on_lamp1{"brightness":180}`

	run(t, model.Env, "", agent("-yes", call), 0, "14 tools", "Message 3 says: confirmed")
	run(t, model.Env, "", agent(call), 0, "nobody is there to approve it")
	run(t, model.Env, call+"\nn\n\n"+call+"\ny\n", agent(), 0, "Message 3 says: Error: Not run", "Message 7 says: confirmed")
	run(t, model.Env, "", agent("-yes", "-servers", "shed", call), 0, "7 tools", "Not run")
	run(t, model.Env, "", agent("-servers", "attic", "Hi"), 1, `unknown server "attic"`)
	run(t, model.Env, "", agent("paint"), 0, "\uFFFD[2Jwiped")
	run(t, nil, "", agent("Hi"), 1, "set OPENAI_MODEL")
	run(t, model.Env, "", agent("-yes", "-text-calls", `Say {"action":"call_tool","tool":"home__turn_off_lamp1","args":{}}`), 0, "← already")

	saved := filepath.Join(t.TempDir(), "chat.json")
	run(t, model.Env, "", agent("-transcript", saved, "Hi"), 0, "Message 1 says: Hi")
	run(t, model.Env, "", agent("-transcript", saved, "Again"), 0, "Message 3 says: Again")
	run(t, model.Env, "", agent("-transcript", config, "Hi"), 1, "-transcript "+config)

	cmd := exec.Command(bin, "-config", config, "wait")
	cmd.Env = testenv.Environ(model.Env...)
	p := testenv.Start(t, cmd)
	testenv.Eventually(t, "the answer to start", func() bool { return strings.Contains(p.Output(), "says: wait") })
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil || p.Wait() != nil {
		t.Errorf("after an interrupt: %v, %v", err, p.Wait())
	}
}
