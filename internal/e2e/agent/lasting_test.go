package agent_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// bank serves a tool "pay" on the SDK, and returns a config for it, and how often it has been called.
func bank(t *testing.T, pay mcp.ToolHandler) (config string, calls *atomic.Int32) {
	server, calls := mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil), new(atomic.Int32)
	server.AddTool(&mcp.Tool{Name: "pay", InputSchema: object{"type": "object"}}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calls.Add(1)
		return pay(ctx, req)
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	return testenv.ConfigFile(t, object{"mcpServers": object{"bank": object{"url": web.URL}}}), calls
}

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func TestAKilledChatHasItsCallOnRecord(t *testing.T) {
	killed := make(chan struct{})
	config, calls := bank(t, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		<-killed
		return says("Paid."), nil
	})
	model := testenv.NewParrot(t)
	chat := []string{testenv.Build(t, "./examples/agent"), "-config", config, "-yes", "-transcript", filepath.Join(t.TempDir(), "chat.json")}
	cmd := exec.Command(chat[0], append(chat[1:], `bank__pay{"euros":5}`)...)
	cmd.Env = testenv.Environ(model.Env...)
	p := testenv.Start(t, cmd)
	testenv.Eventually(t, "the call", func() bool { return calls.Load() == 1 })
	if err := cmd.Process.Kill(); err != nil || p.Wait() == nil {
		t.Errorf("it was not killed: %v", err)
	}
	close(killed)

	run(t, model.Env, "", append(chat, ""), 0, "Message 3 says: Error: The program ended during the call, outcome unknown")
	if calls.Load() != 1 {
		t.Errorf("it paid %d times", calls.Load())
	}
}

func TestAServerAsksInTheTerminal(t *testing.T) {
	config, _ := bank(t, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Sure?", RequestedSchema: object{"type": "object", "properties": object{"pin": object{"type": "integer"}}}})
		if err != nil {
			return nil, err
		}
		return says(fmt.Sprint(answer.Action, " ", answer.Content)), nil
	})
	model, chat := testenv.NewParrot(t), []string{testenv.Build(t, "./examples/agent"), "-config", config, "-yes", "bank__pay{}"}
	run(t, model.Env, "y\n1234\n", chat, 0, "bank__pay asks: Sure?", "says: accept map[pin:1234]")
	run(t, model.Env, "n\n", chat, 0, "says: decline")
}

func TestARunIsResumedByAnotherProcess(t *testing.T) {
	config, calls := bank(t, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return says("Paid."), nil })
	dir, bin := t.TempDir(), filepath.Join(t.TempDir(), "errand")
	run(t, nil, "", []string{"go", "build", "-o", bin, "../programs/errand"}, 0)
	run(t, nil, "", []string{"cp", config, filepath.Join(dir, "mcp.json")}, 0)
	model, errand := testenv.NewParrot(t), []string{"env", "-C", dir, bin}
	run(t, model.Env, "", append(errand, `bank__pay{"euros":5}`), 0, `May I run bank__pay {"euros":5}?`)
	before := calls.Load()
	run(t, model.Env, "", append(errand, "yes"), 0, "Message 3 says: Paid.")
	if before != 0 || calls.Load() != 1 {
		t.Errorf("%d calls before the approval, and %d in all", before, calls.Load())
	}
}

func TestFullstackCountsTheTokensOfClaude(t *testing.T) {
	claude := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range [][2]string{
			{"message_start", `"message":{"usage":{"input_tokens":7,"cache_read_input_tokens":100}}`},
			{"content_block_start", `"index":0,"content_block":{"type":"text","text":"A bare desktop."}`},
			{"message_delta", `"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":4}`},
		} {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", event[0], event[1])
		}
	}))
	defer claude.Close()
	display, _ := testenv.Xvfb(t, "800x600")
	run(t, nil, "", []string{testenv.Program(t, "xsetroot"), "-display", display, "-mod", "16", "16"}, 0) // no model is asked about a screen of one colour
	s := testenv.Fullstack(t, []string{"DISPLAY=" + display, "MCPKIT_MODEL=anthropic/any", "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=" + claude.URL})
	if text, _ := testenv.Call(t, s.Connect(t, nil), "look_screen", object{"message": "What is open?"}); !strings.Contains(text, "A bare desktop.") {
		t.Errorf("the look gave %q", text)
	}
	resp, err := http.Get(s.URL + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	for _, want := range []string{`{kind="input"} 107`, `{kind="cached"} 100`, `{kind="output"} 4`} {
		if !strings.Contains(string(page), "model_tokens_total"+want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
}
