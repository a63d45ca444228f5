package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// failedFinish matches the reasons for which a reply has ended badly, but might not again.
var failedFinish = regexp.MustCompile(`(?i)error|malformed|unexpected|insufficient|abort|fail|timeout`)

// A chatReply collects a chat completion.
type chatReply struct {
	*exchange
	text      strings.Builder
	reasoning map[string]*strings.Builder // by the field that it came in
	details   []*reasoningDetail
	extra     json.RawMessage
	calls     []*partialCall
	finish    string
	usage     agent.Usage
}

// A reasoningDetail is an item of OpenRouter's, whose text comes in pieces.
type reasoningDetail struct {
	fields rawjson.Object
	text   strings.Builder
}

type partialCall struct {
	index, id, name string
	args            strings.Builder
	extra           json.RawMessage
}

func (r *chatReply) isWhole(end error) bool { return r.finish != "" || errors.Is(end, errDone) }

// add takes a whole message or a delta, which have the same fields.
func (r *chatReply) add(data []byte, isEvent bool) error {
	body, err := rawjson.Parse(data)
	choices := rawjson.Items(body.Get("choices"))
	if kind := rawjson.Kind(body.Get("error")); err != nil || kind == '{' || kind == '"' || !isEvent && len(choices) == 0 {
		return r.refuse(data)
	}
	if usage := body.Object("usage"); usage != nil {
		r.usage = chatUsage(usage)
	}
	if len(choices) == 0 { // usage, or a content filter's report
		return nil
	}
	choice := rawjson.Split(choices[0])
	stopped := &Error{Status: http.StatusOK, Code: choice.String("finish_reason"), Message: "it was stopped: " + choice.String("finish_reason")}
	switch r.finish = cmp.Or(stopped.Code, r.finish); {
	case choice.Object("error") != nil:
		return r.refuse(choices[0])
	case failedFinish.MatchString(r.finish) || strings.Contains(choice.String("native_finish_reason"), "MALFORMED"):
		return provider.Broken{Err: stopped}
	case strings.HasPrefix(r.finish, "content_filter") || r.finish == "sensitive":
		return stopped
	}
	m := choice.Object(map[bool]string{false: "message", true: "delta"}[isEvent])
	pieces := []string{m.String("content"), m.String("refusal")}
	for _, part := range rawjson.Items(m.Get("content")) {
		pieces = append(pieces, rawjson.Split(part).String("text"))
	}
	text := strings.Join(pieces, "")
	r.text.WriteString(text)
	r.onText(text)
	r.addReasoning(m, isEvent)
	keepObject(&r.extra, m.Get("extra_content"))
	for _, piece := range rawjson.Items(m.Get("tool_calls")) {
		r.addCall(rawjson.Split(piece), !isEvent)
	}
	return nil
}

func chatUsage(u rawjson.Object) agent.Usage {
	usage := agent.Usage{
		Input: provider.Number(u.Get("prompt_tokens")), Output: provider.Number(u.Get("completion_tokens")),
		Cached:    cmp.Or(provider.Number(u.Object("prompt_tokens_details").Get("cached_tokens")), provider.Number(u.Get("prompt_cache_hit_tokens"))),
		Reasoning: provider.Number(u.Object("completion_tokens_details").Get("reasoning_tokens")),
	}
	if thought := provider.Number(u.Get("total_tokens")) - usage.Input - usage.Output; thought > 0 { // Gemini and xAI count that apart
		usage.Output, usage.Reasoning = usage.Output+thought, max(usage.Reasoning, thought)
	}
	return usage
}

func (r *chatReply) addReasoning(m rawjson.Object, isEvent bool) {
	for _, key := range []string{"reasoning_content", "reasoning"} {
		if rawjson.Kind(m.Get(key)) != '"' {
			continue
		}
		if r.reasoning == nil {
			r.reasoning = map[string]*strings.Builder{}
		}
		r.reasoning[key] = cmp.Or(r.reasoning[key], new(strings.Builder))
		r.reasoning[key].WriteString(m.String(key))
	}
	for _, item := range rawjson.Items(m.Get("reasoning_details")) {
		piece, n := rawjson.Split(item), len(r.details)
		if !isEvent || n == 0 || !r.details[n-1].isContinuedBy(piece) {
			r.details, n = append(r.details, &reasoningDetail{fields: piece}), n+1
		}
		detail := r.details[n-1]
		detail.text.WriteString(piece.String(detail.textKey()))
		for _, field := range piece { // the signature comes last
			if value := string(field.Value); value != "null" && value != `""` {
				detail.fields = detail.fields.Set(field.Key, field.Value)
			}
		}
	}
}

// textKey names the field that comes in pieces, if any.
func (d *reasoningDetail) textKey() string {
	return map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[d.fields.String("type")]
}

func (d *reasoningDetail) isContinuedBy(piece rawjson.Object) bool {
	return d.textKey() != "" && d.fields.String("signature") == "" &&
		piece.String("type") == d.fields.String("type") && bytes.Equal(piece.Get("index"), d.fields.Get("index"))
}

func keepObject(into *json.RawMessage, value json.RawMessage) {
	if rawjson.Kind(value) == '{' {
		*into = value
	}
}

func (r *chatReply) addCall(piece rawjson.Object, whole bool) {
	function := piece.Object("function")
	index, id, name := strings.TrimSuffix(string(piece.Get("index")), "null"), piece.String("id"), function.String("name")
	// Providers leave out the index, or give every call the same one. A piece
	// continues the last call of its index unless it shows that it is another.
	var call *partialCall
	for _, c := range slices.Backward(r.calls) {
		if index == "" && (id == "" || id == c.id) || index != "" && index == c.index {
			call = c
			break
		}
	}
	if whole || call == nil || id != "" && call.id != "" && id != call.id ||
		name != "" && call.name != "" && (name != call.name || rawjson.Kind([]byte(function.String("arguments"))) == '{' && json.Valid([]byte(call.args.String()))) {
		call = &partialCall{index: index}
		r.calls = append(r.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	if args := function.Get("arguments"); rawjson.Kind(args) == '{' { // not the string that it should be
		call.args.Write(args)
	} else {
		call.args.WriteString(rawjson.String(args))
	}
	keepObject(&call.extra, piece.Get("extra_content"))
}

// message ignores whether the finish reason mentions calls: Gemini's is "stop".
func (r *chatReply) message() agent.Message {
	m := agent.Message{Text: r.text.String(), Truncated: r.finish == "length" || r.finish == "model_length", Usage: r.usage}
	extra := rawjson.Object{}.Set("extra_content", r.extra)
	for _, key := range slices.Sorted(maps.Keys(r.reasoning)) {
		extra = extra.Set(key, rawjson.Quote(r.reasoning[key].String()))
	}
	var details []json.RawMessage
	for _, d := range r.details {
		if d.text.Len() > 0 {
			d.fields = d.fields.Set(d.textKey(), rawjson.Quote(d.text.String()))
		}
		details = append(details, d.fields.JSON())
	}
	if details != nil {
		extra = extra.Set("reasoning_details", rawjson.Array(details))
	}
	m.Extra = extra.OrNil()
	for i, c := range r.calls {
		call := r.tools.Call(c.id, c.name, c.args.String(), m.Truncated && i == len(r.calls)-1)
		call.Extra = rawjson.Object{}.Set("extra_content", c.extra).OrNil()
		m.Calls = append(m.Calls, call)
	}
	return m
}
