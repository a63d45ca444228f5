package agent_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

// The model is far too small to choose a tool, so it gets examples, and the server's grammar holds it to the schema.
func TestLlamaCpp(t *testing.T) {
	addr := testenv.FreeAddr(t)
	host, port, _ := strings.Cut(addr, ":")
	testenv.Start(t, exec.Command(testenv.Program(t, "llama-server"), "--host", host, "--port", port, "--api-key", "key", "--ctx-size", "2048", "--parallel", "1",
		"--model", testenv.Installed(t, "smollm2-135m-instruct.gguf"), "--jinja", "--chat-template-file", "testdata/chatml-tools.jinja"))
	testenv.Eventually(t, "the model", func() bool {
		resp, err := http.Get("http://" + addr + "/health")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	client := func(key string, maxTokens int, toolChoice string) *openai.Client {
		c, err := openai.NewClient("smollm2", &openai.Options{
			BaseURL: "http://" + addr, APIKey: key, Retries: -1,
			Params: object{"temperature": 0, "max_tokens": maxTokens, "tool_choice": toolChoice, "parallel_tool_calls": false},
		})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	ask := func(text string) []agent.Message { return []agent.Message{{Role: agent.RoleUser, Text: text}} }

	t.Run("streaming", func(t *testing.T) {
		var pieces []string
		req := agent.Request{Messages: ask("Tell me a long story.")}
		whole, err := client("key", 12, "none").Chat(t.Context(), &req)
		req.OnText = func(piece string) { pieces = append(pieces, piece) }
		streamed, streamErr := client("key", 12, "none").Chat(t.Context(), &req)
		if err != nil || streamErr != nil || len(pieces) < 2 || strings.Join(pieces, "") != streamed.Text || whole.Text == "" || !whole.Truncated || !streamed.Truncated {
			t.Errorf("whole: %+v, %v\nstreamed: %+v, %v, in %q", whole, err, streamed, streamErr, pieces)
		}
	})

	t.Run("a call and its answer", func(t *testing.T) {
		lamp := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "turn_on", Reply: "The lamp is on.", Definition: `{"name":"turn_on","description":"Turn the lamp on.",
			"inputSchema":{"type":"object","properties":{"brightness":{"$ref":"#/$defs/level"}},"required":["brightness"],"$defs":{"level":{"type":"integer","minimum":0,"maximum":255}}}}`})
		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		if err := hub.Add(lamp.Config("home")); err != nil {
			t.Fatal(err)
		}
		var examples agent.Transcript
		for _, n := range []string{"10", "75", "200"} {
			examples.Messages = append(examples.Messages,
				agent.Message{Role: agent.RoleUser, Text: "Turn the lamp on at brightness " + n + "."},
				agent.Message{Role: agent.RoleAssistant, Calls: []agent.Call{{ID: n, Name: "home__turn_on", Args: []byte(`{"brightness":` + n + `}`)}}},
				agent.Message{Role: agent.RoleTool, CallID: n, Text: "The lamp is on."},
				agent.Message{Role: agent.RoleAssistant, Text: "Done."})
		}
		for _, onEvent := range []func(agent.Event){nil, func(agent.Event) {}} { // the second streams
			before := len(lamp.Calls())
			a := agent.Agent{Model: client("key", 200, "required"), Tools: hub, MaxSteps: 1, OnEvent: onEvent}
			transcript, err := a.Continue(t.Context(), &examples, "Turn the lamp on at brightness 180.")
			var args struct{ Brightness *int }
			if calls := lamp.Calls()[before:]; !errors.Is(err, agent.ErrMaxSteps) || len(calls) != 1 ||
				json.Unmarshal([]byte(strings.TrimPrefix(calls[0], "turn_on")), &args) != nil || args.Brightness == nil {
				t.Fatalf("calls %q, %v: %+v", calls, err, transcript.Messages)
			}
			a.Model = client("key", 20, "none")
			transcript, err = a.Continue(t.Context(), transcript, "")
			if last := transcript.Messages[len(transcript.Messages)-1]; err != nil && !errors.Is(err, agent.ErrTruncated) || last.Role != agent.RoleAssistant || last.Text == "" {
				t.Errorf("after the result: %+v, %v", last, err)
			}
			t.Logf("%s, then %q", lamp.Calls()[before], transcript.Text())
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for _, tt := range []struct {
			key, want string
			req       agent.Request
		}{
			{"wrong", "API Key", agent.Request{Messages: ask("Hi")}},
			{"key", "context size", agent.Request{Messages: ask(strings.Repeat("lamp ", 5000)), Tools: []*mcp.Tool{{Name: "no_schema"}}}},
			{"key", "image input is not supported", agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Images: []agent.Image{{MIMEType: "image/png", Data: []byte("png")}}}}}},
		} {
			_, err := client(tt.key, 1, "auto").Chat(t.Context(), &tt.req)
			if refusal, ok := errors.AsType[*openai.Error](err); !ok || !strings.Contains(refusal.Message, tt.want) {
				t.Errorf("got %v, want the server's words %q", err, tt.want)
			}
		}
	})
}
