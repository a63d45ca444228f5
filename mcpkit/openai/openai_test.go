package openai_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

type answer struct {
	status       int
	header, body string
}

func whole(message string) answer {
	return answer{200, "Content-Type: application/json", `{"choices":[{"message":` + message + `}]}`}
}

// streamed makes a stream of deltas. An item that is not an object is a finish reason.
func streamed(items ...string) answer {
	var b strings.Builder
	for _, item := range items {
		if item[0] == '{' {
			fmt.Fprintf(&b, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":null}]}\n\n", item)
		} else {
			fmt.Fprintf(&b, "data: {\"choices\":[{\"finish_reason\":%q}]}\n\ndata: {\"choices\":[]}\n\ndata: [DONE]\n\n", item)
		}
	}
	return answer{200, "Content-Type: text/event-stream; charset=utf-8", b.String()}
}

func events(data ...string) answer {
	return answer{200, "Content-Type: text/event-stream", "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

// A provider gives its answers in order.
type provider struct {
	answers []answer
	url     string
	bodies  []string
}

func (p *provider) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	p.url, p.bodies = r.URL.String(), append(p.bodies, string(body))
	a := p.answers[min(len(p.bodies), len(p.answers))-1]
	if a.status == 0 {
		return nil, errors.New("connection refused")
	}
	name, value, _ := strings.Cut(a.header, ": ")
	return &http.Response{StatusCode: a.status, Header: http.Header{name: {value}}, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func connect(t *testing.T, baseURL string, answers ...answer) (*openai.Client, *provider) {
	p := &provider{answers: answers}
	if baseURL == "" {
		baseURL = "http://localhost/v1"
	}
	c, err := openai.NewClient("m", &openai.Options{BaseURL: baseURL, APIKey: "sk-secret-key\n", HTTPClient: &http.Client{Transport: p}})
	if err != nil {
		t.Fatal(err)
	}
	return c, p
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestCallsAreAssembled(t *testing.T) {
	piece := func(fields, name, args string) string {
		return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, fields, name, args)
	}
	const two = `1:a{"n":9007199254740993} 2:b{} `
	for name, c := range map[string]struct {
		answer answer
		want   string
	}{
		"interleaved":   {streamed(piece(`"index":0,"id":"1",`, "a", `{"n":`), piece(`"index":1,"id":"2",`, "b", ``), piece(`"index":0,`, "", `9007199254740993}`), "tool_calls"), two},
		"Gemini":        {streamed(piece(`"id":"1",`, "a", `{"n":9007199254740993}`), piece(`"id":"2",`, "b", `{}`), "stop"), two},
		"no index":      {streamed(piece(`"id":"1",`, "a", `{"n":`), piece(``, "", `9007199254740993}`), piece(`"id":"2",`, "b", `{}`), "stop"), two},
		"one index":     {streamed(piece(`"index":0,"id":"1",`, "a", `{"n":9007199254740993}`), piece(`"index":0,"id":"2",`, "b", `{}`), "stop"), two},
		"no ids either": {streamed(piece(``, "a", `{"n":1}`), piece(``, "a", `{"n":2}`), "stop"), `:a{"n":1} :a{"n":2} `},
		"repeated name": {streamed(piece(`"index":0,"id":"1",`, "a", `{"n":`), piece(`"index":0,"id":"1",`, "a", `{}}`), "stop"), `1:a{"n":{}} `},
		"not streamed":  {whole(`{"content":null,"tool_calls":[{"id":"1","function":{"name":"a","arguments":{"n":9007199254740993}}},{"id":"2","function":{"name":"b"}}]}`), two},
		"cut off":       {streamed(piece(`"id":"1",`, "a", `{"n":`), "length"), `1:a"{\"n\":" `},
		"cut off early": {streamed(piece(`"id":"1",`, "a", ``), "length"), `1:a"" `},
	} {
		client, _ := connect(t, "", c.answer)
		m, err := client.Chat(t.Context(), &agent.Request{OnText: func(string) {}})
		var got strings.Builder
		for _, call := range m.Calls {
			fmt.Fprintf(&got, "%s:%s%s ", call.ID, call.Name, call.Args)
		}
		if err != nil || got.String() != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, &got, err, c.want)
		}
	}
}

func TestAConversationIsSentBackAsProvidersNeedIt(t *testing.T) {
	tools := []*mcp.Tool{{Name: "z"}, {Name: "look.screen"}}
	client, p := connect(t, "", whole(`{"content":"x"}`))
	if _, err := client.Chat(t.Context(), &agent.Request{Tools: tools}); err != nil {
		t.Fatal(err)
	}
	var sent struct {
		Tools    []struct{ Function struct{ Name string } }
		Messages []json.RawMessage
	}
	same(t, nil, json.Unmarshal([]byte(p.bodies[0]), &sent))
	safe := sent.Tools[0].Function.Name
	same(t, "look_screen_", safe[:12])

	p.answers = []answer{streamed(`{"reasoning_content":"Hm"}`, `{"reasoning_content":"m.","content":"One "}`, `{"content":"moment."}`,
		`{"tool_calls":[{"id":"1","function":{"name":"`+safe+`","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}},{"id":"2","function":{"name":"z","arguments":"{"}}]}`, "stop")}
	var pieces []string
	reply, err := client.Chat(t.Context(), &agent.Request{Tools: tools, OnText: func(s string) { pieces = append(pieces, s) }})
	same(t, nil, err)
	same(t, []string{"One ", "moment."}, pieces)
	same(t, "look.screen", reply.Calls[0].Name)

	history := []agent.Message{reply,
		{Role: agent.RoleTool, CallID: "1", Name: "look.screen", Images: []agent.Image{{MIMEType: "image/png", Data: []byte{1, 2}}}},
		{Role: agent.RoleTool, CallID: "2", Text: "bad", IsError: true}}
	for _, tools := range [][]*mcp.Tool{tools, {tools[1], tools[0]}} {
		_, err = client.Chat(t.Context(), &agent.Request{Tools: tools, Messages: history})
		same(t, nil, err)
	}
	same(t, p.bodies[2], p.bodies[3])
	same(t, nil, json.Unmarshal([]byte(p.bodies[2]), &sent))
	same(t, `[{"content":"One moment.","reasoning_content":"Hmm.","role":"assistant","tool_calls":[`+
		`{"extra_content":{"google":{"thought_signature":"s"}},"function":{"arguments":"{}","name":"`+safe+`"},"id":"1","type":"function"},`+
		`{"function":{"arguments":"{\"unparsed_arguments\":\"{\"}","name":"z"},"id":"2","type":"function"}]} `+
		`{"content":"(no text)\n(The result's images follow.)","role":"tool","tool_call_id":"1"} `+
		`{"content":"Error: bad","role":"tool","tool_call_id":"2"} `+
		`{"content":[{"text":"From the call of look.screen:","type":"text"},{"image_url":{"url":"data:image/png;base64,AQI="},"type":"image_url"}],"role":"user"}]`,
		fmt.Sprintf("%s", sent.Messages))
}

func TestSchemasAreMadeAcceptable(t *testing.T) {
	for in, want := range map[string]string{
		`null`: `{"properties":{},"type":"object"}`,
		`{"$schema":"x","properties":{"o":{"type":["object","null"]},"a":{"type":"array"},"t":{"type":"array","items":[{"type":"string"}]},"b":true},"required":["a","gone"]}`: `{"properties":{"a":{"items":{},"type":"array"},"b":{},"o":{"properties":{},"type":["object","null"]},"t":{"items":{"anyOf":[{"type":"string"}]},"type":"array"}},"required":["a"],"type":"object"}`,
		`{"anyOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`:                                           `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["k"],"type":"object"}`,
		`{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n","description":"d"},"max":{"maximum":9007199254740993}}}}}`:                 `{"properties":{"max":{"maximum":9007199254740993},"next":{"description":"d","properties":{},"type":"object"}},"type":"object"}`,
		`{"properties":{"$ref":{"type":"string"},"b":{"$ref":"#/properties/$ref"},"c":{"$ref":"https://a.example"},"d":{"default":{"type":"array"}}}}`:                         `{"properties":{"$ref":{"type":"string"},"b":{"type":"string"},"c":{},"d":{"default":{"type":"array"}}},"type":"object"}`,
	} {
		client, p := connect(t, "", whole(`{}`))
		if _, err := client.Chat(t.Context(), &agent.Request{Tools: []*mcp.Tool{{Name: "t", InputSchema: json.RawMessage(in)}}}); err != nil || !strings.Contains(p.bodies[0], `"parameters":`+want) {
			t.Errorf("%s\n got %s, %v\nwant %s", in, p.bodies[0], err, want)
		}
	}
}

func TestRetries(t *testing.T) {
	ok := whole(`{"content":"A cat."}`)
	for name, c := range map[string]struct {
		answers  []answer
		want     string
		requests int
		waited   time.Duration // 0 is any
	}{
		"Retry-After":        {[]answer{{429, "Retry-After: 7", ""}, ok}, "A cat.", 2, 7 * time.Second},
		"as a date":          {[]answer{{503, "Retry-After: Sat, 01 Jan 2000 00:00:09 GMT", ""}, ok}, "A cat.", 2, 9 * time.Second},
		"no route":           {[]answer{{}, ok}, "A cat.", 2, 0},
		"for ever":           {[]answer{{502, "", "<h1>Bad\n Gateway</h1>"}}, "HTTP 502: <h1>Bad Gateway</h1>", 4, 0},
		"too long":           {[]answer{{429, "Retry-After: 3600", `{"error":"slow down"}`}}, "slow down (retry after 1h0m0s)", 1, 0},
		"no money":           {[]answer{{429, "", `{"error":{"code":"insufficient_quota","message":"Pay."}}`}}, "HTTP 429: Pay.", 1, 0},
		"wrong key":          {[]answer{{401, "", `[{"error":{"message":"Bad key sk-secret-key."}}]`}}, "HTTP 401: Bad key [hidden].", 1, 0},
		"inside a 200":       {[]answer{{200, "Content-Type: text/event-stream", "data: {\"error\":{\"message\":\"Too long.\"}}\n\n"}}, "Too long.", 1, 0},
		"a web page":         {[]answer{{200, "", "<html>"}}, "<html>", 1, 0},
		"a 5xx in a stream":  {[]answer{events(`{"error":{"code":502,"message":"Gone."}}`), events(`{"error":{"type":"server_error"}}`), ok}, "A cat.", 3, 0},
		"its status":         {[]answer{events(`{"error":{"code":503,"message":"Busy."}}`)}, "HTTP 503: Busy.", 4, 0},
		"OpenRouter's cause": {[]answer{{400, "", `{"error":{"message":"Provider returned error","metadata":{"raw":"No such region."}}}`}}, "returned error: No such region.", 1, 0},
		"a failed finish":    {[]answer{streamed("insufficient_system_resource"), streamed("function_call_filter: MALFORMED_FUNCTION_CALL"), ok}, "A cat.", 3, 0},
		"a filter":           {[]answer{streamed("content_filter")}, "it was stopped: content_filter", 1, 0},
		"no eyes":            {[]answer{{500, "", `{"error":{"message":"image input is not supported"}}`}}, "not supported", 1, 0},
		"cut stream":         {[]answer{streamed(`{"content":"A c"}`), ok}, "A cat.", 2, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, p := connect(t, "", c.answers...)
			start := time.Now()
			got, err := client.Analyze(t.Context(), "What is it?", []byte{1}, "image/jpeg")
			if !strings.Contains(fmt.Sprint(got, err), c.want) || len(p.bodies) != c.requests || c.waited != 0 && time.Since(start) != c.waited {
				t.Errorf("%s: got %q, %v after %d requests and %v", name, got, err, len(p.bodies), time.Since(start))
			}
		})
	}
}

func TestTextThatWasShownIsNotRepeated(t *testing.T) {
	client, p := connect(t, "", streamed(`{"content":"A c"}`))
	if _, err := client.Chat(t.Context(), &agent.Request{OnText: func(string) {}}); !strings.Contains(fmt.Sprint(err), "ended early") || len(p.bodies) != 1 {
		t.Errorf("got %v after %d requests", err, len(p.bodies))
	}
}

func TestBaseURLs(t *testing.T) {
	for base, want := range map[string]string{
		"http://h:11434":               "http://h:11434/v1/chat/completions",
		"  http://h/v1beta/openai/\n":  "http://h/v1beta/openai/chat/completions",
		"http://h/v1/chat/completions": "http://h/v1/chat/completions",
		"http://h/x?api-version=1":     "http://h/x/chat/completions?api-version=1",
	} {
		client, p := connect(t, base, whole(`{}`))
		_, _ = client.Chat(t.Context(), &agent.Request{})
		same(t, want, p.url)
	}
	t.Setenv("OPENAI_MODEL", "")
	t.Setenv("MCPKIT_MODEL", "")
	if _, err := openai.FromEnv(nil); !errors.Is(err, openai.ErrNoModel) {
		t.Errorf("got %v", err)
	}
}

func TestAnAnalysisAsksForItsSchemaUntilThatIsRefused(t *testing.T) {
	ok := whole(`{"content":"{}"}`)
	client, p := connect(t, "", ok, answer{400, "", `{"error":{"message":"Too dark."}}`},
		answer{400, "", `{"error":{"message":"This response_format type is unavailable now"}}`}, ok)
	var failed, held []bool
	for range 4 {
		_, err := client.AnalyzeImages(t.Context(), "What is it?", [][]byte{{1}, {2}}, "image/jpeg", []byte(`{"type":"object"}`))
		failed = append(failed, err != nil)
	}
	for _, body := range p.bodies {
		held = append(held, strings.Contains(body, `"response_format":{"json_schema"`))
		same(t, 2, strings.Count(body, "data:image/jpeg"))
	}
	same(t, []bool{false, true, false, false}, failed)
	same(t, []bool{true, true, true, false, false}, held)
}
