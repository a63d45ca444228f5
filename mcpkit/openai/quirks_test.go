package openai_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func has(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(got, want) == absent {
			t.Errorf("got %s\nwith (%t) %s", got, absent, want)
		}
	}
}

func chat(t *testing.T, c *openai.Client, req *agent.Request) agent.Message {
	t.Helper()
	reply, err := c.Chat(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// begunElsewhere is a conversation with another provider's fields and ids in it, and a screenshot.
var begunElsewhere = &agent.Request{OnText: func(string) {}, Tools: []*mcp.Tool{{Name: "look"}}, Messages: []agent.Message{
	{Role: agent.RoleUser, Text: "Look.", Images: []agent.Image{{MIMEType: "image/svg+xml", Data: []byte("<svg/>")}}},
	{Role: agent.RoleAssistant, Extra: []byte(`{"reasoning":"Hm.","anthropic_blocks":[]}`), Calls: []agent.Call{{ID: "toolu_01ABC", Name: "look"}}},
	{Role: agent.RoleTool, CallID: "toolu_01ABC", Name: "look", Images: []agent.Image{{MIMEType: "image/png", Data: []byte{1}}}},
}}

func TestARefusalThatSaysWhatIsWrongIsLearntFrom(t *testing.T) {
	for refusal, want := range map[string]string{
		`{"message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}}`:           "!stream_options",
		`{"message":"Unexpected role 'user' after role 'tool'","type":"invalid_request_message_order"}`: `{"content":"I have the results.","role":"assistant"},{"content":[`,
		`{"message":"Tool call id was toolu_01ABC but must be a-z, A-Z, 0-9, with a length of 9."}`:     "!toolu_",
		`{"error":{"message":"Missing reasoning_content field in the assistant message at index 1"}}`:   `"reasoning_content":""`,
		`[{"error":{"message":"Function call is missing a thought_signature in functionCall parts."}}]`: "skip_thought_signature_validator",
		`{"error":{"message":"'messages.1' : property 'reasoning' is unsupported"}}`:                    "!Hm.",
	} {
		client, p := connect(t, "", answer{400, "", refusal}, whole(`{"content":"Done."}`))
		chat(t, client, begunElsewhere)
		chat(t, client, begunElsewhere)
		has(t, p.bodies[0], "stream_options", "toolu_", `"reasoning":"Hm."`, "!I have the results", "!reasoning_content", "!signature", "!anthropic", "was left out: image/svg+xml")
		has(t, p.bodies[1], want)
		same(t, []string{p.bodies[1]}, p.bodies[2:])
	}
}

func TestReasoningAndUsageAreKept(t *testing.T) {
	client, p := connect(t, "", events(
		`{"choices":[{"delta":{"reasoning":"Let ","reasoning_details":[{"type":"reasoning.text","text":"Let ","index":0,"signature":null}]}}]}`,
		`{"choices":[{"delta":{"reasoning":"me.","reasoning_details":[{"type":"reasoning.text","text":"me.","index":0},{"type":"reasoning.text","signature":"s","index":0}]}}]}`,
		`{"choices":[{"delta":{"content":"Hi.","reasoning_details":[{"type":"reasoning.encrypted","data":"d","index":0}]},"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":30,"completion_tokens":9,"total_tokens":39,"prompt_tokens_details":{"cached_tokens":20},"completion_tokens_details":{"reasoning_tokens":7}}}`))
	reply := chat(t, client, &agent.Request{})
	same(t, agent.Usage{Input: 30, Output: 9, Cached: 20, Reasoning: 7}, reply.Usage)
	chat(t, client, &agent.Request{Messages: []agent.Message{reply}, Tools: []*mcp.Tool{{Name: "t"}}, ToolChoice: "t", Schema: []byte(`{"type":"object","additionalProperties":false}`)})
	has(t, p.bodies[1], `"reasoning":"Let me."`,
		`"reasoning_details":[{"type":"reasoning.text","text":"Let me.","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"d","index":0}]`,
		`"tool_choice":{"function":{"name":"t"},"type":"function"}`, `"json_schema":{"name":"answer","schema":{"type":"object","additionalProperties":false},"strict":true}`)
}

const response = `{"status":"completed","error":null,"output":[` +
	`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"},` +
	`{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","status":"completed","content":[{"type":"output_text","text":"One moment.","annotations":[]}]},` +
	`{"type":"function_call","id":"fc_1","call_id":"call_1","name":"look","arguments":"{\"n\":9007199254740993}","status":"completed"}],` +
	`"usage":{"input_tokens":30,"input_tokens_details":{"cached_tokens":20},"output_tokens":9,"output_tokens_details":{"reasoning_tokens":7},"total_tokens":39}}`

func TestResponses(t *testing.T) {
	stream := events(`{"type":"response.created","response":{"status":"in_progress","error":null}}`, `{"type":"response.output_text.delta","delta":"One "}`,
		`{"type":"response.output_text.delta","delta":"moment."}`, `{"type":"response.completed","response":`+response+`}`)
	for _, a := range []answer{{200, "Content-Type: application/json", response}, stream} {
		client, p := connect(t, openai.DefaultBaseURL, a)
		shown := ""
		reply := chat(t, client, &agent.Request{Tools: begunElsewhere.Tools, ToolChoice: "required", OnText: func(s string) { shown += s }})
		same(t, "https://api.openai.com/v1/responses One moment. One moment.", p.url+" "+shown+" "+reply.Text)
		same(t, agent.Usage{Input: 30, Output: 9, Cached: 20, Reasoning: 7}, reply.Usage)
		has(t, p.bodies[0], `"store":false`, `"include":["reasoning.encrypted_content"]`, `"strict":false`, `"tool_choice":"required"`)

		history := []agent.Message{reply, {Role: agent.RoleTool, CallID: "call_1", Text: "Seen."}}
		chat(t, client, &agent.Request{Messages: history})
		has(t, p.bodies[1], `"input":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"},`+
			`{"content":[{"annotations":[],"text":"One moment.","type":"output_text"}],"id":"msg_1","phase":"commentary","role":"assistant","status":"completed","type":"message"},`+
			`{"arguments":"{\"n\":9007199254740993}","call_id":"call_1","id":"fc_1","name":"look","type":"function_call"},`+
			`{"call_id":"call_1","output":"Seen.","type":"function_call_output"}]`)

		p.answers, p.bodies = []answer{{400, "", `{"error":{"code":"invalid_encrypted_content","message":"It could not be verified."}}`}, a}, nil
		chat(t, client, &agent.Request{Messages: history})
		history[0].Model = "openai/other"
		chat(t, client, &agent.Request{Messages: history})
		for _, body := range p.bodies[1:] {
			has(t, body, "One moment.", "call_1", "!sealed", "!fc_1", "!msg_1")
		}
	}
}

func TestResponsesThatEndBadly(t *testing.T) {
	for data, want := range map[string]string{
		`{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"Oops."}}}`:                     "HTTP 500: Oops.",
		`{"type":"error","code":"context_length_exceeded","message":"Too much."}`:                                                         "Too much. full",
		`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}}`:  "content_filter",
		`{"type":"response.incomplete","response":{"status":"incomplete","output":[{"type":"function_call","name":"t","arguments":""}]}}`: `truncated ""`,
		`[DONE]`: "ended early",
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := connect(t, "http://localhost/v1/responses", events(data))
			reply, err := client.Chat(t.Context(), &agent.Request{})
			got := fmt.Sprint(err, map[bool]string{true: " full"}[errors.Is(err, agent.ErrContextFull)])
			if reply.Truncated {
				got += " truncated " + string(reply.Calls[0].Args)
			}
			has(t, got, want)
		})
	}
}

func TestWhichAPIIsUsed(t *testing.T) {
	refusal := answer{400, "", `{"error":{"message":"Function tools with reasoning_effort are not supported for m in /v1/chat/completions.","param":"reasoning_effort"}}`}
	p := &provider{answers: []answer{refusal, {200, "", response}}}
	connect := func(o openai.Options) *openai.Client {
		o.HTTPClient = &http.Client{Transport: p}
		client, err := openai.FromEnv(&o)
		same(t, nil, err)
		return client
	}
	for _, variable := range []string{"MCPKIT_MODEL=openai/org/m", "OPENAI_MODEL=other", "OPENAI_API=", "OPENAI_API_KEY=", "OPENAI_BASE_URL="} {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	client := connect(openai.Options{BaseURL: "http://localhost", Params: map[string]any{"max_tokens": 5, "reasoning_effort": "low"}})
	chat(t, client, begunElsewhere)
	chat(t, client, begunElsewhere)
	same(t, "http://localhost/v1/responses 3", fmt.Sprint(p.url, " ", len(p.bodies)))
	has(t, p.bodies[2], `"max_output_tokens":5`, `"reasoning":{"effort":"low"}`, `"model":"org/m"`, "!max_tokens", `"type":"input_image"`)

	for _, o := range []openai.Options{{API: "chat"}, {Params: map[string]any{"seed": 1}, Retries: -1}} {
		p.answers = []answer{{400, "", "No."}}
		_, _ = connect(o).Chat(t.Context(), begunElsewhere)
		same(t, "https://api.openai.com/v1/chat/completions", p.url)
	}
	for variable, want := range map[string]string{"MCPKIT_MODEL=gpt": "openai/NAME or", "MCPKIT_MODEL=anthropic/m": "no model is set", "OPENAI_API=new": `"chat" or "responses"`} {
		t.Setenv("MCPKIT_MODEL", "")
		t.Setenv("OPENAI_API", "")
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
		_, err := openai.FromEnv(nil)
		has(t, fmt.Sprint(err), want)
	}
}

func TestLargeSchemasAreStableAndFlat(t *testing.T) {
	var refs, actions []string
	for i := range 300 {
		refs = append(refs, fmt.Sprintf(`"p%d":{"$ref":"#/$defs/big"}`, i))
		actions = append(actions, fmt.Sprintf(`{"properties":{"action":{"const":"a%d"}}}`, i))
	}
	req := &agent.Request{Tools: []*mcp.Tool{
		{Name: "refs", InputSchema: json.RawMessage(`{"properties":{` + strings.Join(refs, ",") + `},"$defs":{"big":{"description":"` + strings.Repeat("x", 1000) + `"}}}`)},
		{Name: "union", InputSchema: json.RawMessage(`{"anyOf":[` + strings.Join(actions, ",") + `]}`)},
	}}
	client, p := connect(t, "", whole(`{}`))
	for range 6 {
		chat(t, client, req)
	}
	same(t, 1, len(slices.Compact(p.bodies)))
	same(t, 1, strings.Count(p.bodies[0], "anyOf"))
	same(t, 300, strings.Count(p.bodies[0], "const"))
}

func TestAConversationWithFailedRunsTakesTurns(t *testing.T) {
	c, p := connect(t, "", answer{500, "A: b", `{"error":{"message":"conversation roles must alternate user/assistant"}}`}, whole(`{"content":"Done."}`))
	user, reply := agent.Message{Role: agent.RoleUser, Text: "U"}, agent.Message{Role: agent.RoleAssistant, Text: "A"}
	chat(t, c, &agent.Request{Messages: []agent.Message{user, {Role: agent.RoleAssistant, Truncated: true}, user, reply, reply}})
	const goesOn = `{"content":"A","role":"assistant"},{"content":"Go on.","role":"user"}`
	has(t, p.bodies[1], `[{"content":"U\n\nU","role":"user"},`+goesOn+","+goesOn+"]")
}

func TestAnotherModelsReasoningIsNotSent(t *testing.T) {
	for model, want := range map[string]string{"openai/m": "signed", "": "signed", "openai/other": "!signed"} {
		c, p := connect(t, "", whole(`{"content":"Done."}`))
		chat(t, c, &agent.Request{Messages: []agent.Message{{Role: agent.RoleAssistant, Text: "A", Model: model, Extra: []byte(`{"reasoning_details":[{"signature":"signed"}]}`)}}})
		has(t, p.bodies[0], want)
	}
}

func TestAStreamsErrorIsRetriedHoweverItNamesItsStatus(t *testing.T) {
	for _, detail := range []string{`"status":503`, `"status_code":500`, `"code":"502"`, `"type":"service_unavailable_error"`} {
		synctest.Test(t, func(t *testing.T) {
			c, _ := connect(t, "", events(`{"error":{"message":"Later.",`+detail+`}}`), whole(`{"content":"Done."}`))
			same(t, "Done.", chat(t, c, &agent.Request{}).Text)
		})
	}
}

func TestAReplyWithoutAnIDIsAPlainMessage(t *testing.T) {
	c, p := connect(t, "http://localhost/v1/responses", answer{200, "A: b", `{"output":[]}`})
	chat(t, c, &agent.Request{Messages: []agent.Message{{Role: agent.RoleAssistant, Text: "A"}}})
	has(t, p.bodies[0], `"input":[{"content":"A","role":"assistant","type":"message"}]`)
}
