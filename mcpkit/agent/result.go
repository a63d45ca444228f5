package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/picture"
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
			if kind := picture.Type(c.MIMEType, c.Data); kind != "" && len(m.Images) < maxImages && len(c.Data) <= maxImageBytes {
				m.Images = append(m.Images, Image{kind, c.Data})
			} else {
				texts = append(texts, picture.Note(c.MIMEType, c.Data))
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
		} else if !(&teller{text: m.Text}).tells("", data) && !slices.ContainsFunc(texts, func(text string) bool {
			return rawjson.Check([]byte(text)) == nil && schema.Equal([]byte(text), data) // with other escapes
		}) {
			m.Text += "\n" + string(data)
		}
	}
	return m
}

// A teller finds out whether a result's text has every value of its structured content.
type teller struct {
	text     string
	at       int // where the last value was found; the next mostly follows
	restarts int
}

const maxRestarts = 100 // keeps the search linear

func (t *teller) tells(key string, value json.RawMessage) bool {
	switch rawjson.Kind(value) {
	case '{':
		members, rows := rawjson.Split(value), map[string]bool{}
		for _, m := range members {
			if rawjson.Kind(m.Value) == '[' {
				rows[strconv.Itoa(len(rawjson.Items(m.Value)))] = true
			}
		}
		return !slices.ContainsFunc(members, func(m rawjson.Member) bool {
			countsRows := (m.Key == "total" || m.Key == "count") && rows[string(m.Value)] // which are there to be counted
			return !countsRows && !t.tells(m.Key, m.Value)
		})
	case '[':
		return !slices.ContainsFunc(rawjson.Items(value), func(item json.RawMessage) bool { return !t.tells(key, item) })
	case '"':
		return t.has(rawjson.String(value)) || t.has(string(value))
	case 't', 'f':
		return t.has(key) || t.has(string(value))
	case 'n':
		return true
	}
	return t.has(string(value))
}

func (t *teller) has(word string) bool {
	i := strings.Index(t.text[t.at:], word)
	if i >= 0 {
		t.at += i
		return true
	}
	if t.restarts++; t.restarts > maxRestarts {
		return false
	}
	i = strings.Index(t.text, word)
	t.at = max(i, 0)
	return i >= 0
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
