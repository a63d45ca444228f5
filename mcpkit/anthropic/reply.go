package anthropic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// A carried is what the API needs to see again of a reply that has thinking in it.
type carried struct {
	Blocks []block `json:"anthropic_blocks"`
	Prefix string  `json:"anthropic_prefix"` // the digest of the conversation before it
}

// A block is one of thinking, or the place of a text or a call.
type block struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
	Length    int    `json:"length,omitempty"` // of a text
}

// A reply collects a stream. The SDK's Accumulate would put {} in place of arguments that were cut off.
type reply struct {
	onText func(string)
	blocks []*openBlock
	stop   sdk.StopReason

	uncached, written, read, output, thought int64
}

type openBlock struct {
	block
	index    int64
	id, name string
	input    string          // if it came whole
	content  strings.Builder // the text, the thinking or the arguments
}

func (r *reply) add(event sdk.MessageStreamEventUnion) {
	switch event.Type {
	case "message_start":
		u := event.Message.Usage
		r.uncached, r.written, r.read, r.output = u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens
	case "message_delta":
		u := event.Usage
		r.uncached, r.written, r.read = cmp.Or(u.InputTokens, r.uncached), cmp.Or(u.CacheCreationInputTokens, r.written), cmp.Or(u.CacheReadInputTokens, r.read)
		r.stop, r.output, r.thought = cmp.Or(event.Delta.StopReason, r.stop), cmp.Or(u.OutputTokens, r.output), u.OutputTokensDetails.ThinkingTokens
	case "content_block_start":
		start := event.ContentBlock
		b := &openBlock{block: block{Type: start.Type, Signature: start.Signature, Data: start.Data}, index: event.Index, id: start.ID, name: start.Name, input: start.JSON.Input.Raw()}
		b.content.WriteString(start.Text + start.Thinking)
		r.blocks = append(r.blocks, b)
		r.onText(start.Text)
	case "content_block_delta":
		if i := slices.IndexFunc(r.blocks, func(b *openBlock) bool { return b.index == event.Index }); i >= 0 {
			delta := event.Delta
			r.blocks[i].content.WriteString(delta.Text + delta.Thinking + delta.PartialJSON)
			r.blocks[i].Signature += delta.Signature
			r.onText(delta.Text)
		}
	}
}

func (r *reply) message(tools provider.Toolset, prefix string) agent.Message {
	m := agent.Message{
		Truncated: r.stop == sdk.StopReasonMaxTokens || r.stop == sdk.StopReasonModelContextWindowExceeded,
		Usage:     agent.Usage{Input: int(r.uncached + r.written + r.read), Cached: int(r.read), Output: int(r.output), Reasoning: int(r.thought)},
	}
	kept, thought := carried{Prefix: prefix}, false
	for i, b := range r.blocks {
		content := b.content.String()
		switch cutOff := m.Truncated && i == len(r.blocks)-1; {
		case b.Type == "text":
			m.Text, b.Length = m.Text+content, len(content)
		case b.Type == "tool_use" && cutOff:
			m.Calls = append(m.Calls, tools.Call(b.id, b.name, content, true))
		case b.Type == "tool_use":
			m.Calls = append(m.Calls, tools.Call(b.id, b.name, cmp.Or(content, b.input), false))
		case (b.Type == "thinking" || b.Type == "redacted_thinking") && !cutOff:
			b.Thinking, thought = content, true
		default:
			continue
		}
		kept.Blocks = append(kept.Blocks, b.block)
	}
	if thought {
		m.Extra, _ = json.Marshal(kept) // only strings and numbers
	}
	return m
}

// failure returns why a reply that has ended is none.
func (r *reply) failure(m agent.Message) error {
	stopped := &agent.ModelError{Status: http.StatusOK, Code: string(r.stop), Message: "it was stopped: " + string(r.stop)}
	switch {
	case r.stop == sdk.StopReasonSchemaEnforcementFailed:
		return provider.Broken{Err: stopped}
	case r.stop == sdk.StopReasonRefusal, r.stop == sdk.StopReasonModelContextWindowExceeded && m.Text == "":
		return stopped
	}
	return nil
}
