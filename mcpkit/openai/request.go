package openai

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// An object encodes with sorted keys, so that a conversation's start keeps its bytes.
type object = map[string]any

// encode returns a request's body, and the tools' own names by those that it sends.
func (c *Client) encode(req *agent.Request) ([]byte, map[string]string, error) {
	body := object{}
	maps.Copy(body, c.opts.Params)
	body["model"], body["messages"] = c.model, encodeMessages(req.Messages)
	if req.OnText != nil && body["stream"] == nil {
		body["stream"] = true
	}
	names := map[string]string{}
	var tools []object
	for _, t := range slices.SortedStableFunc(slices.Values(req.Tools), func(a, b *mcp.Tool) int { return cmp.Compare(a.Name, b.Name) }) {
		name := toolname.Join("", t.Name)
		if _, repeated := names[name]; !repeated {
			names[name] = t.Name
			tools = append(tools, object{"type": "function", "function": object{"name": name, "description": t.Description, "parameters": parameters(t.InputSchema)}})
		}
	}
	if tools != nil {
		body["tools"] = tools
	}
	data, err := json.Marshal(body)
	return data, names, err
}

func encodeMessages(messages []agent.Message) []object {
	var out []object
	var images []object // of tool results, which may not hold them
	for i, m := range messages {
		o := object{"role": m.Role, "content": m.Text}
		switch m.Role {
		case agent.RoleAssistant:
			echo(o, m.Extra)
			if len(m.Calls) > 0 {
				o["tool_calls"] = encodeCalls(m.Calls)
				if m.Text == "" {
					o["content"] = nil
				}
			}
		case agent.RoleTool:
			text := cmp.Or(m.Text, "(no text)")
			if len(m.Images) > 0 {
				text += "\n(The result's images follow.)"
				images = append(images, parts(fmt.Sprintf("From the call of %s:", m.Name), m.Images)...)
			}
			if m.IsError {
				text = "Error: " + text
			}
			o["content"], o["tool_call_id"] = text, m.CallID
		default:
			if len(m.Images) > 0 {
				o["content"] = parts(m.Text, m.Images)
			}
		}
		out = append(out, o)
		// Nothing may come between the results of one turn.
		if images != nil && (i+1 == len(messages) || messages[i+1].Role != agent.RoleTool) {
			out, images = append(out, object{"role": agent.RoleUser, "content": images}), nil
		}
	}
	return out
}

func encodeCalls(calls []agent.Call) []object {
	var out []object
	for _, c := range calls {
		args := cmp.Or(string(c.Args), "{}")
		if rawjson.Kind([]byte(args)) != '{' { // servers that parse the history would refuse it
			args = fmt.Sprintf(`{"unparsed_arguments":%s}`, args)
		}
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(args)) == nil { // as it will be after the transcript was saved
			args = compact.String()
		}
		o := object{"id": c.ID, "type": "function", "function": object{"name": toolname.Join("", c.Name), "arguments": args}}
		echo(o, c.Extra)
		out = append(out, o)
	}
	return out
}

// echoed are the fields that providers refuse a conversation without.
var echoed = []string{"extra_content", "reasoning_content"}

func echo(o object, extra json.RawMessage) {
	fields, _ := rawjson.Parse(extra) // another model's may be anything
	for _, key := range echoed {
		if value := fields.Get(key); value != nil {
			o[key] = value
		}
	}
}

func parts(text string, images []agent.Image) []object {
	var out []object
	if text != "" {
		out = append(out, object{"type": "text", "text": text})
	}
	for _, img := range images {
		out = append(out, object{"type": "image_url", "image_url": object{"url": "data:" + img.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(img.Data)}})
	}
	return out
}
