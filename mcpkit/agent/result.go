package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/imagetype"
)

const (
	maxImages     = 4 // in one result
	maxImageBytes = 4 << 20
	maxWhole      = 4 << 20 // bytes of a result that are kept for paging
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
			if kind := imagetype.Of(c.MIMEType, c.Data); kind != "" && len(m.Images) < maxImages && len(c.Data) <= maxImageBytes {
				m.Images = append(m.Images, Image{kind, c.Data})
			} else {
				texts = append(texts, imagetype.Note(c.MIMEType, c.Data))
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
	m.Text = strings.Join(texts, "\n")
	if res.StructuredContent != nil {
		if data := schema.Encode(res.StructuredContent); m.Text == "" {
			m.Text = string(data)
		} else if !slices.ContainsFunc(texts, func(text string) bool {
			return rawjson.Check([]byte(text)) == nil && schema.Equal([]byte(text), data) // perhaps with other escapes
		}) {
			m.Text += untold(m.Text, data)
		}
	}
	return m
}

// cut keeps the start and the end of a long text, within limit bytes.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head := headOf(text, limit)
	return text[:head] + cutNote(text) + strings.ToValidUTF8(text[len(text)-max(limit-len(cutNote(text)), 0)/4:], "")
}

// headOf returns how much of a long text's start [cut] keeps.
func headOf(text string, limit int) int {
	room := max(limit-len(cutNote(text)), 0)
	return runeStart(text, room-room/4)
}

func cutNote(text string) string { return fmt.Sprintf("\n[cut from %d bytes]\n", len(text)) }
