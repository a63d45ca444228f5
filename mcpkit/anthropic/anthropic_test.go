package anthropic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/anthropic"
)

type answer struct {
	status int
	body   string
}

// stream makes the events of a message. Each block is its start, and then its deltas.
func stream(stop string, blocks ...[]string) answer {
	var b strings.Builder
	event := func(kind, members string) { fmt.Fprintf(&b, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, members) }
	event("message_start", `,"message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":3,"cache_creation_input_tokens":7,"cache_read_input_tokens":20,"output_tokens":1}}`)
	for i, block := range blocks {
		event("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, i, block[0]))
		for _, delta := range block[1:] {
			event("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":%s`, i, delta))
		}
		event("content_block_stop", fmt.Sprintf(`,"index":%d`, i))
	}
	if stop != "" {
		event("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":9,"output_tokens_details":{"thinking_tokens":5}}`)
		event("message_stop", "")
	}
	return answer{200, b.String()}
}

func text(pieces ...string) []string {
	block := []string{`{"type":"text","text":""}`}
	for _, piece := range pieces {
		block = append(block, fmt.Sprintf(`{"type":"text_delta","text":%q}`, piece))
	}
	return block
}

func call(id string, pieces ...string) []string {
	block := []string{`{"type":"tool_use","id":"` + id + `","name":"look","input":{}}`}
	for _, piece := range pieces {
		block = append(block, fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, piece))
	}
	return block
}

var thinking = []string{`{"type":"thinking","thinking":"","signature":""}`, `{"type":"thinking_delta","thinking":"Hm."}`, `{"type":"signature_delta","signature":"signed"}`}

func refusal(status int, kind, message string) answer {
	return answer{status, fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, kind, message)}
}

// An api gives its answers in order.
type api struct {
	answers []answer
	last    *http.Request
	bodies  []string
}

func (p *api) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	p.last, p.bodies = r.Clone(r.Context()), append(p.bodies, string(schema.Encode(schema.Decode(body)))) // with sorted keys
	a := p.answers[min(len(p.bodies), len(p.answers))-1]
	if a.status == 0 {
		return nil, errors.New("connection refused")
	}
	kind := map[bool]string{true: "text/event-stream", false: "application/json"}[a.status == http.StatusOK]
	return &http.Response{StatusCode: a.status, Request: r, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func connect(t *testing.T, answers ...answer) (*anthropic.Client, *api) {
	for _, variable := range []string{"MCPKIT_MODEL=anthropic/claude", "ANTHROPIC_API_KEY=sk-secret-key\n", "ANTHROPIC_AUTH_TOKEN=", "ANTHROPIC_BASE_URL=http://localhost/v1/"} {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	p := &api{answers: answers}
	c, err := anthropic.FromEnv(&anthropic.Options{HTTPClient: &http.Client{Transport: p}, Params: map[string]any{"thinking": map[string]any{"type": "adaptive"}}})
	if err != nil {
		t.Fatal(err)
	}
	return c, p
}

func has(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(fmt.Sprintf("%+v", got), want) == absent {
			t.Errorf("got %+v\nwith (%t) %s", got, absent, want)
		}
	}
}

func chat(t *testing.T, c *anthropic.Client, req *agent.Request) agent.Message {
	t.Helper()
	reply, err := c.Chat(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

var look = []*mcp.Tool{{Name: "look", InputSchema: json.RawMessage(`{"properties":{"n":{"maximum":9007199254740993}}}`)}}

// converse returns a conversation in which the model has thought, and made two calls.
func converse(t *testing.T) (*anthropic.Client, *api, *agent.Request) {
	client, p := connect(t, stream("tool_use", thinking, text("One ", "moment."), call("a", `{"n":`, `9007199254740993}`), []string{`{"type":"redacted_thinking","data":"hidden"}`}, call("b")))
	var pieces []string
	req := &agent.Request{Tools: look, Messages: []agent.Message{{Role: agent.RoleSystem, Text: "Be brief."}, {Role: agent.RoleUser, Text: "Look."}}, OnText: func(s string) { pieces = append(pieces, s) }}
	reply := chat(t, client, req)
	has(t, pieces, "[One  moment.]")
	has(t, reply, "Usage:{Input:30 Output:9 Cached:20 Reasoning:5}", "Model:anthropic/claude")
	req.Messages = append(req.Messages, reply,
		agent.Message{Role: agent.RoleTool, CallID: "a", Images: []agent.Image{{MIMEType: "image/jpeg", Data: []byte("GIF89a")}}},
		agent.Message{Role: agent.RoleTool, CallID: "b", Text: "No.", IsError: true})
	return client, p, req
}

func TestAConversation(t *testing.T) {
	client, p, req := converse(t)
	req.ToolChoice, req.Schema = "required", []byte(`{"type":"object"}`)
	chat(t, client, req)
	has(t, p.last.URL.String()+p.last.Header.Get("X-Api-Key")+".", "http://localhost/v1/messagessk-secret-key.")
	const cached = `{"cache_control":{"type":"ephemeral"},`
	has(t, p.bodies[1], `"system":[`+cached+`"text":"Be brief."`, `"messages":[{"content":[`+cached+`"text":"Look."`,
		`{"content":[{"signature":"signed","thinking":"Hm.","type":"thinking"},{"text":"One moment.","type":"text"},`+
			`{"id":"a","input":{"n":9007199254740993},"name":"look","type":"tool_use"},{"data":"hidden","type":"redacted_thinking"},{"id":"b","input":{},"name":"look","type":"tool_use"}],"role":"assistant"}`,
		`{"content":[{"content":[{"text":"(no text)","type":"text"},{"source":{"data":"R0lGODlh","media_type":"image/gif","type":"base64"},"type":"image"}],"tool_use_id":"a","type":"tool_result"},`+
			cached+`"content":[{"text":"No.","type":"text"}],"is_error":true,"tool_use_id":"b","type":"tool_result"}],"role":"user"}`,
		`"input_schema":{"properties":{"n":{"maximum":9007199254740993}},"type":"object"}`, `"tool_choice":{"type":"any"}`, `"thinking":{"type":"adaptive"}`,
		`"output_config":{"format":{"schema":{"additionalProperties":false,"type":"object"},"type":"json_schema"}}`)
}

func TestThinkingWhosePastHasChangedIsLeftOutOnceThatIsRefused(t *testing.T) {
	client, p, req := converse(t)
	done := stream("end_turn", text("Done."))
	p.answers, p.bodies = []answer{refusal(400, "invalid_request_error", "messages.1.content.0: Invalid `signature` in `thinking` block"), done}, nil
	edited := *req
	edited.Messages = slices.Clone(req.Messages)
	edited.Messages[1].Text = "[A summary.] Look."
	for _, req := range []*agent.Request{&edited, &edited, req} {
		chat(t, client, req)
	}
	for i, want := range []string{"signed", "!signed", "!signed", "signed"} {
		has(t, p.bodies[i], want, "One moment.", `"id":"b"`)
	}
}

func TestAConversationThatBeganElsewhere(t *testing.T) {
	client, p := connect(t, stream("end_turn", text("Done.")))
	turn := []agent.Message{
		{Role: agent.RoleAssistant, Text: " ", Extra: []byte(`{"reasoning":"Hm."}`), Calls: []agent.Call{{ID: "functions.look:0", Name: "look", Args: []byte(`"{"`)}}},
		{Role: agent.RoleTool, CallID: "functions.look:0", Text: "Seen."},
	}
	chat(t, client, &agent.Request{Messages: slices.Concat([]agent.Message{{Role: agent.RoleUser, Text: "Go."}}, turn, turn, []agent.Message{{Role: agent.RoleUser, Text: "And?"}})})
	ids := regexp.MustCompile(`id":"(\w+)"`).FindAllStringSubmatch(p.bodies[0], -1)
	if len(ids) != 4 || ids[0][1] != ids[1][1] || ids[2][1] != ids[3][1] || ids[0][1] == ids[2][1] || strings.Count(p.bodies[0], `"role"`) != 5 {
		t.Errorf("sent %s", p.bodies[0])
	}
	has(t, p.bodies[0], "!Hm.", `!"text":" "`, `"input":{"unparsed_arguments":"{"}`)
}

func TestFailures(t *testing.T) {
	ok := stream("end_turn", text("A cat."))
	overloaded := answer{200, "event: error\ndata: " + refusal(0, "overloaded_error", "Overloaded").body + "\n\n"}
	for name, c := range map[string]struct {
		answers  []answer
		want     string
		requests int
	}{
		"passing":     {[]answer{{}, overloaded, stream(""), ok}, "A cat.", 4},
		"overloaded":  {[]answer{overloaded}, "HTTP 529: Overloaded", 4},
		"a wrong key": {[]answer{refusal(401, "authentication_error", "Bad key sk-secret-key.")}, "HTTP 401: Bad key [hidden].", 1},
		"too long":    {[]answer{refusal(400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum")}, "full", 1},
		"a refusal":   {[]answer{stream("refusal")}, "it was stopped: refusal", 1},
		"cut off":     {[]answer{stream("max_tokens", text("A c"))}, "A c\n[cut off", 1},
		"a proxy":     {[]answer{{403, "<h1>No</h1>"}}, "HTTP 403: <h1>No</h1>", 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, p := connect(t, c.answers...)
			got, err := client.Analyze(t.Context(), "What is it?", []byte{1}, "image/png")
			has(t, fmt.Sprintf("%s: %s %v %s, after %d", name, got, err, map[bool]string{true: "full"}[errors.Is(err, agent.ErrContextFull)], len(p.bodies)), c.want, fmt.Sprint("after ", c.requests))
			has(t, p.bodies[0], "!cache_control")
		})
	}
}

func TestArgumentsThatWereCutOffAreNoCall(t *testing.T) {
	for want, pieces := range map[string][]string{`"{\"n\":"`: {`{"n":`}, `""`: nil} {
		client, _ := connect(t, stream("max_tokens", call("a", pieces...)))
		if reply := chat(t, client, &agent.Request{Tools: look}); !reply.Truncated || string(reply.Calls[0].Args) != want {
			t.Errorf("got %+v", reply)
		}
	}
}

func TestARefusalOfTheRequestsFormIsMended(t *testing.T) {
	for words, want := range map[string]string{
		"This model does not support assistant message prefill.":        `"text":"Go on.","type":"text"}],"role":"user"}]`,
		"Thinking may not be enabled when tool_choice forces tool use.": "!adaptive",
	} {
		client, p := connect(t, refusal(400, "invalid_request_error", words), stream("end_turn", text("Done.")))
		chat(t, client, &agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Text: "Count."}, {Role: agent.RoleAssistant, Text: "1, 2", Truncated: true}}})
		has(t, p.bodies[1], want)
	}
}

func TestAnErrorsImageLeavesANote(t *testing.T) {
	client, p, req := converse(t)
	req.Messages[3].IsError = true
	chat(t, client, req)
	has(t, p.bodies[1], "an image of 6 bytes was left out", "!base64")
}

func TestAnAnalysisHasItsSchemaAndEveryImage(t *testing.T) {
	client, p := connect(t, stream("end_turn", text("{}")))
	const schema = `{"type":"object","properties":{"quote":{"type":"string","maxLength":9}}}`
	if _, err := client.AnalyzeImages(t.Context(), "What is it?", [][]byte{{1}, {2}}, "image/png", []byte(schema)); err != nil {
		t.Fatal(err)
	}
	has(t, p.bodies[0], `"output_config"`, `"quote"`, "!maxLength", "AQ==", "Ag==")
}
