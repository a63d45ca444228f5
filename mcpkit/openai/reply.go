package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const maxReply = 64 << 20

// A reply collects a model's message, from one body or from a stream of pieces.
type reply struct {
	onText   func(string)
	shown    bool
	redactor redact.Redactor // for errors

	text, reasoning strings.Builder
	reasoned        bool
	extra           json.RawMessage
	calls           []*partialCall
	finish          string
}

type partialCall struct {
	index, id, name string
	args            strings.Builder
	extra           json.RawMessage
}

func (r *reply) read(resp *http.Response) error {
	limited := io.LimitReader(resp.Body, maxReply)
	if resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(limited)
		if resp.StatusCode != http.StatusOK {
			return newError(resp, body, r.redactor)
		}
		if err != nil {
			return broken{err}
		}
		return r.add(resp, body, "message")
	}
	for events := wire.NewReader(context.Background(), limited, 4<<10, wire.Limits{Size: maxReply}); ; {
		_, data, err := events.Event()
		if string(data) == "[DONE]" || err != nil && r.finish != "" {
			return nil
		}
		if err != nil {
			return broken{fmt.Errorf("the reply's stream ended early: %w", err)}
		}
		if err := r.add(resp, data, "delta"); err != nil {
			return err
		}
	}
}

// add takes a whole message or a delta, which have the same fields.
func (r *reply) add(resp *http.Response, data []byte, key string) error {
	body, err := rawjson.Parse(data)
	choices := rawjson.Items(body.Get("choices"))
	if kind := rawjson.Kind(body.Get("error")); err != nil || kind == '{' || kind == '"' || key == "message" && len(choices) == 0 {
		return newError(resp, data, r.redactor)
	}
	if len(choices) == 0 { // usage, or a content filter's report
		return nil
	}
	choice := rawjson.Split(choices[0])
	if r.finish = cmp.Or(choice.String("finish_reason"), r.finish); r.finish == "content_filter" || r.finish == "error" {
		return &Error{Status: resp.StatusCode, Code: r.finish, Message: "the reply was stopped: " + r.finish}
	}
	m := choice.Object(key)
	pieces := []string{m.String("content"), m.String("refusal")}
	for _, part := range rawjson.Items(m.Get("content")) {
		pieces = append(pieces, rawjson.Split(part).String("text"))
	}
	text := strings.Join(pieces, "")
	if r.text.WriteString(text); text != "" && r.onText != nil {
		r.shown = true
		r.onText(text)
	}
	if rawjson.Kind(m.Get("reasoning_content")) == '"' {
		r.reasoned = true
		r.reasoning.WriteString(m.String("reasoning_content"))
	}
	keepObject(&r.extra, m.Get("extra_content"))
	for _, piece := range rawjson.Items(m.Get("tool_calls")) {
		r.addCall(rawjson.Split(piece), key == "message")
	}
	return nil
}

func keepObject(into *json.RawMessage, value json.RawMessage) {
	if rawjson.Kind(value) == '{' {
		*into = value
	}
}

func (r *reply) addCall(piece rawjson.Object, whole bool) {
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
func (r *reply) message(names map[string]string) agent.Message {
	m := agent.Message{Role: agent.RoleAssistant, Text: r.text.String(), Truncated: r.finish == "length"}
	extra := rawjson.Object{}.Set("extra_content", r.extra)
	if r.reasoned {
		extra = extra.Set("reasoning_content", rawjson.Quote(r.reasoning.String()))
	}
	m.Extra = extra.OrNil()
	for i, c := range r.calls {
		args := []byte(strings.TrimSpace(c.args.String()))
		if cutOff := m.Truncated && i == len(r.calls)-1; (len(args) == 0 || string(args) == "null") && !cutOff {
			args = []byte("{}")
		} else if rawjson.Check(args) != nil {
			args = rawjson.Quote(string(args))
		}
		m.Calls = append(m.Calls, agent.Call{
			ID: c.id, Name: cmp.Or(names[c.name], c.name), Args: args,
			Extra: rawjson.Object{}.Set("extra_content", c.extra).OrNil(),
		})
	}
	return m
}
