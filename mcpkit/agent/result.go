package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxImages     = 4 // in one result
	maxImageBytes = 4 << 20
)

// readable turns a result into what a chat model can take, and names what it leaves out.
func readable(res *mcp.CallToolResult) Message {
	m := Message{IsError: res.IsError}
	var texts []string
	for _, content := range res.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			if len(m.Images) < maxImages && len(c.Data) <= maxImageBytes {
				m.Images = append(m.Images, Image{c.MIMEType, c.Data})
			} else {
				texts = append(texts, fmt.Sprintf("[an image of %d bytes was left out]", len(c.Data)))
			}
		case *mcp.ResourceLink:
			texts = append(texts, fmt.Sprintf("[%s](%s)", c.Name, c.URI))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil {
				texts = append(texts, cmp.Or(r.Text, fmt.Sprintf("[%d bytes of %s were left out]", len(r.Blob), r.URI)))
			}
		default:
			texts = append(texts, "[audio or other content was left out]")
		}
	}
	if data, err := json.Marshal(res.StructuredContent); len(texts) == 0 && res.StructuredContent != nil && err == nil {
		texts = append(texts, string(data))
	}
	m.Text = strings.Join(texts, "\n")
	return m
}

// cut keeps the start and the end of a long text, within limit bytes.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	note := fmt.Sprintf("\n[cut from %d bytes]\n", len(text))
	room := max(limit-len(note), 0)
	return strings.ToValidUTF8(text[:room-room/4], "") + note + strings.ToValidUTF8(text[len(text)-room/4:], "")
}
