package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/anthropic"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

// The model is far too small to choose a tool, so it gets examples, and the server's grammar holds it to the schema.
func TestLlamaCpp(t *testing.T) {
	addr := testenv.FreeAddr(t)
	host, port, _ := strings.Cut(addr, ":")
	testenv.Start(t, exec.Command(testenv.Program(t, "llama-server"), "--host", host, "--port", port, "--api-key", "key", "--ctx-size", "1024", "--parallel", "1",
		"--model", testenv.Installed(t, "smollm2-135m-instruct.gguf"), "--jinja", "--chat-template-file", "testdata/chatml-tools.jinja"))
	testenv.Eventually(t, "the model", func() bool {
		resp, err := http.Get("http://" + addr + "/health")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	// client returns one for an API that is named as in apis.
	client := func(api, key string, maxTokens int) (c agent.Model) {
		params := object{"temperature": 0, "max_tokens": maxTokens, "parallel_tool_calls": false}
		var err error
		if api == "messages" {
			c, err = anthropic.NewClient("smollm2", &anthropic.Options{BaseURL: "http://" + addr, APIKey: key, Params: params})
		} else {
			c, err = openai.NewClient("smollm2", &openai.Options{BaseURL: "http://" + addr, API: api, APIKey: key, Params: params})
		}
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	ask := func(text string) []agent.Message { return []agent.Message{{Role: agent.RoleUser, Text: text}} }

	lamp := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "turn_on", Reply: "The lamp is on.", Definition: `{"name":"turn_on","description":"Turn the lamp on.",
		"inputSchema":{"type":"object","properties":{"brightness":{"$ref":"#/$defs/level"}},"required":["brightness"],"$defs":{"level":{"type":"integer","minimum":0,"maximum":255}}}}`})
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Add(lamp.Config("home")); err != nil {
		t.Fatal(err)
	}
	examples := func(n int) *agent.Transcript {
		var t agent.Transcript
		for i := range n {
			level := strconv.Itoa(10 + i*65%200)
			t.Messages = append(t.Messages,
				agent.Message{Role: agent.RoleUser, Text: "Turn the lamp on at brightness " + level + "."},
				agent.Message{Role: agent.RoleAssistant, Calls: []agent.Call{{ID: level, Name: "home__turn_on", Args: []byte(`{"brightness":` + level + `}`)}}},
				agent.Message{Role: agent.RoleTool, CallID: level, Text: "The lamp is on."},
				agent.Message{Role: agent.RoleAssistant, Text: "Done."})
		}
		return &t
	}
	choosing := func(choice string) func(context.Context, *agent.Request) error {
		return func(_ context.Context, req *agent.Request) error { req.ToolChoice = choice; return nil }
	}

	for i, api := range apis {
		t.Run(api+" streams", func(t *testing.T) {
			var pieces []string
			req := agent.Request{Messages: ask("Tell me a long story.")}
			whole, err := client(api, "key", 12).Chat(t.Context(), &req)
			req.OnText = func(piece string) { pieces = append(pieces, piece) }
			streamed, streamErr := client(api, "key", 12).Chat(t.Context(), &req)
			if err != nil || streamErr != nil || len(pieces) < 2 || strings.Join(pieces, "") != streamed.Text || whole.Text == "" ||
				whole.Usage.Output != 12 || streamed.Usage.Output != 12 || streamed.Usage.Input != whole.Usage.Input || streamed.Usage.Cached == 0 ||
				api != "responses" && (!whole.Truncated || !streamed.Truncated) { // there the server calls every response complete
				t.Errorf("whole: %+v, %v\nstreamed: %+v, %v, in %q", whole, err, streamed, streamErr, pieces)
			}
		})

		t.Run(api+" calls, and the next API answers", func(t *testing.T) {
			for n, onEvent := range []func(agent.Event){nil, func(agent.Event) {}} { // the second streams
				before := len(lamp.Calls())
				a := agent.Agent{Model: client(api, "key", 60), Tools: hub, MaxSteps: 1, OnEvent: onEvent, BeforeTurn: choosing("required")}
				transcript, err := a.Continue(t.Context(), examples(3), "Turn the lamp on at brightness 180.")
				var args struct{ Brightness *int }
				if calls := lamp.Calls()[before:]; !errors.Is(err, agent.ErrMaxSteps) || len(calls) != 1 ||
					json.Unmarshal([]byte(strings.TrimPrefix(calls[0], "turn_on")), &args) != nil || args.Brightness == nil {
					t.Fatalf("calls %q, %v: %+v", calls, err, transcript.Messages[12:])
				}
				asked := transcript.Usage()
				a.Model, a.BeforeTurn = client(apis[(i+n)%len(apis)], "key", 20), choosing("none")
				transcript, err = a.Continue(t.Context(), transcript, "")
				last := transcript.Messages[len(transcript.Messages)-1]
				if err != nil && !errors.Is(err, agent.ErrTruncated) || last.Role != agent.RoleAssistant || last.Text == "" || asked.Output == 0 || last.Usage.Input <= asked.Input {
					t.Errorf("after %+v and the result: %+v, %v", asked, last, err)
				}
				t.Logf("%s, then %q, for %+v", lamp.Calls()[before], transcript.Text(), transcript.Usage())
			}
		})

		t.Run(api+" overflows", func(t *testing.T) {
			long, overflows := examples(16), 0
			model := client(api, "key", 16)
			a := agent.Agent{Tools: hub, BeforeTurn: choosing("none"), Model: agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
				reply, err := model.Chat(ctx, req)
				if errors.Is(err, agent.ErrContextFull) {
					overflows++
				}
				return reply, err
			})}
			transcript, err := a.ContinueWithImages(t.Context(), long, "Say hello.", agent.Image{MIMEType: "image/png", Data: []byte("png")}) // which it cannot see
			if err != nil && !errors.Is(err, agent.ErrTruncated) || transcript.Text() == "" || overflows == 0 || len(transcript.Messages) < len(long.Messages)+2 ||
				!slices.ContainsFunc(transcript.Messages, func(m agent.Message) bool { return m.Summary != "" }) {
				t.Errorf("after %d overflows: %q, %v", overflows, transcript, err)
			}
		})

		t.Run(api+" refuses", func(t *testing.T) {
			_, err := client(api, "wrong", 1).Chat(t.Context(), &agent.Request{Messages: ask("Hi")})
			if refusal, ok := errors.AsType[*agent.ModelError](err); !ok || !strings.Contains(refusal.Message, "API Key") {
				t.Errorf("got %v, want the server's words", err)
			}
		})
	}

	t.Run("a bearer token stands in for Anthropic's key", func(t *testing.T) {
		c, err := anthropic.NewClient("smollm2", &anthropic.Options{BaseURL: "http://" + addr, AuthToken: "key", Retries: -1, Params: object{"max_tokens": 1}})
		if err == nil {
			_, err = c.Chat(t.Context(), &agent.Request{Messages: ask("Hi")})
		}
		if err != nil {
			t.Error(err)
		}
	})

	t.Run("an answer follows its schema", func(t *testing.T) {
		reply, err := client("chat", "key", 40).Chat(t.Context(), &agent.Request{
			Messages: ask("Is it on?"), Schema: []byte(`{"type":"object","properties":{"on":{"type":"boolean"}},"required":["on"],"additionalProperties":false}`),
		})
		var answer struct{ On *bool }
		if err != nil || json.Unmarshal([]byte(reply.Text), &answer) != nil || answer.On == nil {
			t.Errorf("got %q, %v", reply.Text, err)
		}
	})
}

var apis = []string{"chat", "responses", "messages"}
