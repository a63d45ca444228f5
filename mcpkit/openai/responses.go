package openai

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

const responsesPath = "/responses"

var responsesID = regexp.MustCompile(`^[\w-]{1,64}$`)

// A carried is what the Responses API needs to see again of a reply, since nothing is stored there.
// Its items keep their order, and only those of reasoning their content.
type carried struct {
	Items []json.RawMessage `json:"responses_items"`
}

func hasChatOnlyParams(params map[string]any) bool {
	return slices.ContainsFunc(strings.Fields("audio frequency_penalty logit_bias logprobs modalities n prediction presence_penalty seed stop web_search_options"),
		func(name string) bool { return params[name] != nil })
}

// responsesParams gives those of chat completions the names and places that they have in the Responses API.
func responsesParams(chat map[string]any) object {
	if chat == nil {
		return nil
	}
	params := schema.Object(chat) // a deep copy
	for old, place := range map[string][]string{
		"max_tokens": {"max_output_tokens"}, "max_completion_tokens": {"max_output_tokens"},
		"reasoning_effort": {"reasoning", "effort"}, "verbosity": {"text", "verbosity"}, "response_format": {"text", "format"},
	} {
		if value := params[old]; value != nil {
			delete(params, old)
			set(params, hoist(value, "json_schema"), place...)
		}
	}
	if choice := params["tool_choice"]; choice != nil {
		params["tool_choice"] = hoist(choice, "function")
	}
	delete(params, "stream_options")
	return params
}

// hoist replaces an object's member by that member's own.
func hoist(value any, key string) any {
	o, _ := value.(object)
	if inner, ok := o[key].(object); ok {
		delete(o, key)
		maps.Copy(o, inner)
	}
	return value
}

func set(o object, value any, place ...string) {
	if len(place) > 1 {
		inner, _ := o[place[0]].(object)
		if inner == nil {
			inner = object{}
		}
		inner[place[1]], value = value, inner
	}
	o[place[0]] = value
}

func (c *Client) responsesBody(req *agent.Request, tools provider.Toolset, quirks provider.Quirks) object {
	body := c.newBody(responsesParams(c.opts.Params), req)
	input := []any{}
	for _, m := range withImagesAfterResults(provider.Messages(req.Messages, responsesID, true), false) {
		switch m.Role {
		case agent.RoleTool:
			input = append(input, object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text})
		case agent.RoleAssistant:
			if m.Model != c.endpoint.Label || quirks&noReasoningItems != 0 {
				m.Extra = nil
			}
			input = append(input, outputItems(m)...)
		default:
			input = append(input, inputMessage(m))
		}
	}
	if body["input"] = input; body["store"] == nil {
		body["store"] = false
	}
	if body["include"] == nil && quirks&noEncryption == 0 {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	var functions []object
	for _, t := range tools.Tools { // strict is the default here, and would make every argument required
		functions = append(functions, object{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Parameters, "strict": false})
	}
	if functions != nil {
		if body["tools"] = functions; isMode(req.ToolChoice) {
			body["tool_choice"] = req.ToolChoice
		} else if req.ToolChoice != "" {
			body["tool_choice"] = object{"type": "function", "name": provider.SafeName(req.ToolChoice)}
		}
	}
	if req.Schema != nil {
		format := answerFormat(req.Schema)
		format["type"] = "json_schema"
		set(body, format, "text", "format")
	}
	return body
}

func inputMessage(m agent.Message) object {
	var parts []object
	if m.Text != "" || len(m.Images) == 0 {
		parts = append(parts, object{"type": "input_text", "text": m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "input_image", "image_url": dataURL(image), "detail": "auto"})
	}
	return object{"type": "message", "role": m.Role, "content": parts}
}

// outputItems returns an earlier reply as input. Its text and calls are the message's, which may have been edited.
func outputItems(m agent.Message) (items []any) {
	var kept carried
	_ = json.Unmarshal(m.Extra, &kept) // another model's may be anything
	text, calls := m.Text, m.Calls
	var reasoning []any // it is refused unless what it led to follows
	reasoned := false
	place := func(item object, was rawjson.Object) {
		if reasoned = reasoned || reasoning != nil; reasoned && was.Get("id") != nil { // and an id is refused without its reasoning
			item["id"] = was.Get("id")
		}
		items, reasoning = append(append(items, reasoning...), item), nil
	}
	say := func(was rawjson.Object) {
		item := object{"type": "message", "role": "assistant", "content": text}
		if phase := was.String("phase"); phase != "" {
			item["phase"] = phase
		}
		if place(item, was); item["id"] != nil { // only the form of an output has one
			item["status"], item["content"] = "completed", []object{{"type": "output_text", "text": text, "annotations": []any{}}}
		}
		text = ""
	}
	call := func(was rawjson.Object) {
		place(object{"type": "function_call", "call_id": calls[0].ID, "name": provider.SafeName(calls[0].Name), "arguments": provider.Arguments(calls[0])}, was)
		calls = calls[1:]
	}
	for _, item := range kept.Items {
		switch was := rawjson.Split(item); {
		case was.String("type") == "reasoning":
			reasoning = append(reasoning, item)
		case was.String("type") == "message" && text != "":
			say(was)
		case was.String("type") == "function_call" && len(calls) > 0:
			call(was)
		}
	}
	if reasoning = nil; text != "" {
		say(nil)
	}
	for len(calls) > 0 {
		call(nil)
	}
	return items
}
