package openai

import (
	"encoding/json"
	"regexp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

const chatPath = "/chat/completions"

var (
	chatID    = regexp.MustCompile(`^.{1,40}$`)
	mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	// echoed are the fields that providers refuse a conversation without.
	echoed = []string{"extra_content", "reasoning_content", "reasoning", "reasoning_details"}
	// noSignature is what Gemini documents for a call that it did not make.
	noSignature = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
)

func (c *Client) chatBody(req *agent.Request, tools provider.Toolset, quirks provider.Quirks) object {
	body, validID := c.newBody(c.opts.Params, req), chatID
	if quirks&shortIDs != 0 {
		validID = mistralID
	}
	history := withImagesAfterResults(provider.Messages(req.Messages, validID, false), quirks&inTurns != 0)
	if quirks&inTurns != 0 {
		history = provider.InTurns(history)
	}
	messages := []object{}
	for _, m := range history {
		if m.Model != "" && m.Model != c.endpoint.Label { // another's reasoning is signed for that one
			messages = append(messages, chatMessage(m, quirks|noEchoes))
		} else {
			messages = append(messages, chatMessage(m, quirks))
		}
	}
	if body["messages"] = messages; body["stream"] == true && body["stream_options"] == nil && quirks&noStreamOptions == 0 {
		body["stream_options"] = object{"include_usage": true}
	}
	var functions []object
	for _, t := range tools.Tools {
		functions = append(functions, object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Parameters}})
	}
	if functions != nil {
		if body["tools"] = functions; isMode(req.ToolChoice) {
			body["tool_choice"] = req.ToolChoice
		} else if req.ToolChoice != "" {
			body["tool_choice"] = object{"type": "function", "function": object{"name": provider.SafeName(req.ToolChoice)}}
		}
	}
	if req.Schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": answerFormat(req.Schema)}
	}
	return body
}

func chatMessage(m agent.Message, quirks provider.Quirks) object {
	o := object{"role": m.Role, "content": m.Text}
	switch {
	case m.Role == agent.RoleTool:
		o["tool_call_id"] = m.CallID
	case m.Role == agent.RoleAssistant:
		if echo(o, m.Extra, quirks); quirks&needsReasoning != 0 && o["reasoning_content"] == nil {
			o["reasoning_content"] = ""
		}
		if len(m.Calls) > 0 {
			if o["tool_calls"] = chatCalls(m.Calls, quirks); m.Text == "" {
				o["content"] = nil
			}
		}
	case len(m.Images) > 0:
		var parts []object
		if m.Text != "" {
			parts = append(parts, object{"type": "text", "text": m.Text})
		}
		for _, image := range m.Images {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": dataURL(image)}})
		}
		o["content"] = parts
	}
	return o
}

func chatCalls(calls []agent.Call, quirks provider.Quirks) (out []object) {
	for i, c := range calls {
		o := object{"id": c.ID, "type": "function", "function": object{"name": provider.SafeName(c.Name), "arguments": provider.Arguments(c)}}
		if echo(o, c.Extra, quirks); quirks&needsSignature != 0 && i == 0 && o["extra_content"] == nil {
			o["extra_content"] = noSignature
		}
		out = append(out, o)
	}
	return out
}

func echo(o object, extra json.RawMessage, quirks provider.Quirks) {
	fields, _ := rawjson.Parse(extra) // another model's may be anything
	for _, key := range echoed {
		if value := fields.Get(key); value != nil && quirks&noEchoes == 0 {
			o[key] = value
		}
	}
}
