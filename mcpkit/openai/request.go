package openai

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// newBody starts a request's body with what both APIs have in common.
func (c *Client) newBody(params map[string]any, req *agent.Request) object {
	body := object{}
	maps.Copy(body, params)
	if body["model"] = c.endpoint.Model; req.OnText != nil && body["stream"] == nil {
		body["stream"] = true
	}
	if len(req.Tools) == 0 { // OpenAI refuses these then
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
	}
	return body
}

func isMode(toolChoice string) bool {
	return toolChoice == "auto" || toolChoice == "none" || toolChoice == "required"
}

func dataURL(image agent.Image) string {
	return "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// withImagesAfterResults moves the images of results to a user's message after them, which
// is the only place where every endpoint takes them. A bridge is an assistant's message in between.
func withImagesAfterResults(messages []agent.Message, bridge bool) (out []agent.Message) {
	var moved agent.Message
	for i, m := range messages {
		if m.Role == agent.RoleTool {
			if m.Text = provider.ResultText(m); len(m.Images) > 0 {
				m.Text += "\n(The result's images follow.)"
				moved.Text += fmt.Sprintf("From the call of %s:\n", m.Name)
				moved.Images, m.Images = append(moved.Images, m.Images...), nil
			}
			if m.IsError {
				m.Text = "Error: " + m.Text
			}
		}
		out = append(out, m)
		if m.Role != agent.RoleTool || i+1 < len(messages) && messages[i+1].Role == agent.RoleTool { // nothing may come between the results of one turn
			continue
		}
		if bridge && (moved.Images != nil || i+1 < len(messages) && messages[i+1].Role == agent.RoleUser) {
			out = append(out, agent.Message{Role: agent.RoleAssistant, Text: "I have the results."})
		}
		if moved.Images != nil {
			out, moved = append(out, agent.Message{Role: agent.RoleUser, Text: strings.TrimSpace(moved.Text), Images: moved.Images}), agent.Message{}
		}
	}
	return out
}

// answerFormat asks for an answer by a schema. OpenAI enforces only one that allows nothing unlisted or optional.
func answerFormat(s json.RawMessage) object {
	root := schema.Object(s)
	strict := root["type"] == "object"
	schema.Rewrite(root, func(s object) any {
		if properties, _ := s["properties"].(object); properties != nil || s["type"] == "object" {
			strict = strict && s["additionalProperties"] == false && len(schema.Required(s)) == len(properties)
		}
		return s
	})
	return object{"name": "answer", "schema": s, "strict": strict}
}
