package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// A responseReply collects a response. Its last event has all of it, so the others only give the text early.
type responseReply struct {
	*exchange
	streamed bool
	done     []json.RawMessage // the items so far, for servers whose last event has none
	response rawjson.Object
}

func (r *responseReply) isWhole(error) bool { return r.response != nil }

func (r *responseReply) add(data []byte, isEvent bool) error {
	event, err := rawjson.Parse(data)
	switch kind := event.String("type"); {
	case err != nil || kind == "error" || event.Object("error") != nil && (isEvent || event.Get("output") == nil):
		return r.refuse(data)
	case !isEvent:
		return r.finish(event)
	case kind == "response.output_text.delta" || kind == "response.refusal.delta":
		r.streamed = true
		r.onText(event.String("delta"))
	case kind == "response.output_item.done":
		r.done = append(r.done, event.Get("item"))
	case kind == "response.completed" || kind == "response.incomplete" || kind == "response.failed":
		return r.finish(event.Object("response"))
	}
	return nil
}

func (r *responseReply) finish(response rawjson.Object) error {
	r.response = response
	switch status, reason := response.String("status"), response.Object("incomplete_details").String("reason"); {
	case response.Object("error") != nil || status == "failed" || response.Get("output") == nil && r.done == nil:
		return r.refuse(response.JSON())
	case status == "cancelled" || status == "incomplete" && reason == "content_filter":
		return &Error{Status: http.StatusOK, Code: cmp.Or(reason, status), Message: "it was stopped: " + cmp.Or(reason, status)}
	case !r.streamed:
		r.onText(r.message().Text)
	}
	return nil
}

func (r *responseReply) message() agent.Message {
	usage := r.response.Object("usage")
	m := agent.Message{Truncated: r.response.String("status") == "incomplete", Usage: agent.Usage{
		Input: provider.Number(usage.Get("input_tokens")), Cached: provider.Number(usage.Object("input_tokens_details").Get("cached_tokens")),
		Output: provider.Number(usage.Get("output_tokens")), Reasoning: provider.Number(usage.Object("output_tokens_details").Get("reasoning_tokens")),
	}}
	items := rawjson.Items(r.response.Get("output"))
	if len(items) == 0 {
		items = r.done
	}
	var kept carried
	var text strings.Builder
	for i, data := range items {
		item := rawjson.Split(data)
		outline := slices.DeleteFunc(slices.Clone(item), func(f rawjson.Member) bool { return f.Key != "type" && f.Key != "id" && f.Key != "phase" })
		switch item.String("type") {
		case "reasoning":
			if item.String("encrypted_content") == "" && len(rawjson.Items(item.Get("content"))) == 0 {
				continue // it would be looked up, and was not stored
			}
			outline = item.Without("status")
		case "message":
			for _, part := range rawjson.Items(item.Get("content")) {
				text.WriteString(rawjson.Split(part).String("text") + rawjson.Split(part).String("refusal"))
			}
		case "function_call":
			m.Calls = append(m.Calls, r.tools.Call(item.String("call_id"), item.String("name"), item.String("arguments"), m.Truncated && i == len(items)-1))
		default:
			continue
		}
		kept.Items = append(kept.Items, outline.JSON())
	}
	if m.Text = text.String(); kept.Items != nil {
		m.Extra, _ = json.Marshal(kept) // it was decoded from JSON
	}
	return m
}
