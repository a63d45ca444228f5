package anthropic

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/imagetype"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// A thinking block is signed together with all that came before it, which the agent may since have shortened.
const (
	onlyBoundThinking provider.Quirks = 1 << iota // send the blocks whose past is as it was
	noEarlierThinking
	noThinking // which cannot be on after a call that has no block, nor when a call is forced
	inTurns    // later models do not go on with a reply of their own
)

var (
	validID  = regexp.MustCompile(`^[\w-]{1,128}$`)
	remedies = []provider.Remedy{
		{Quirk: noThinking, Refusal: regexp.MustCompile(`(?i)expected .?thinking|must start with a thinking block|thinking.{0,40}tool_choice`), Once: true},
		{Quirk: inTurns, Refusal: regexp.MustCompile(`(?i)prefill|must end with a user|final assistant content`)},
		{Quirk: onlyBoundThinking, Refusal: aboutABlock},
		{Quirk: noEarlierThinking, Refusal: aboutABlock, Once: true},
	}
	aboutABlock = regexp.MustCompile(`(?i)signature|thinking.{0,20}block`)
)

// encode returns a request, and the digest of the conversation in it.
func (c *Client) encode(req *agent.Request, tools provider.Toolset, quirks provider.Quirks) (p sdk.MessageNewParams, prefix string) {
	p.Model, p.MaxTokens = c.endpoint.Model, DefaultMaxTokens
	past := sha256.New()
	digest := func() string { return hex.EncodeToString(past.Sum(nil)[:12]) }
	for _, t := range tools.Tools {
		fmt.Fprintf(past, "%q", t)
		tool := sdk.ToolParam{Name: t.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](t.Parameters)}
		if t.Description != "" {
			tool.Description = sdk.String(t.Description)
		}
		p.Tools = append(p.Tools, sdk.ToolUnionParam{OfTool: &tool})
	}
	history := provider.Messages(req.Messages, validID, true)
	if quirks&inTurns != 0 {
		history = provider.InTurns(history)
	}
	for _, m := range history {
		switch m.Role {
		case agent.RoleSystem:
			if strings.TrimSpace(m.Text) != "" {
				p.System = append(p.System, sdk.TextBlockParam{Text: m.Text})
			}
		case agent.RoleAssistant:
			var kept carried
			_ = json.Unmarshal(m.Extra, &kept) // another model's may be anything
			if m.Model != c.endpoint.Label || quirks&(noEarlierThinking|noThinking) != 0 || quirks&onlyBoundThinking != 0 && kept.Prefix != digest() {
				kept = carried{}
			}
			p.Messages = appendMessage(p.Messages, sdk.NewAssistantMessage(assistantBlocks(m, kept.Blocks)...))
		case agent.RoleTool:
			p.Messages = appendMessage(p.Messages, sdk.NewUserMessage(resultBlock(m)))
		default:
			p.Messages = appendMessage(p.Messages, sdk.NewUserMessage(userBlocks(m)...))
		}
		fmt.Fprintf(past, "%q %q %d %d", m.Role, m.Text, len(m.Images), len(m.Calls))
	}
	if p.Tools != nil {
		p.ToolChoice = toolChoice(req.ToolChoice)
	}
	if req.Schema != nil {
		p.OutputConfig.Format.Schema = answerSchema(req.Schema)
	}
	markForCaching(&p)
	return p, digest()
}

// appendMessage joins the blocks of one role in a row, since the results of a turn have to be in one message.
func appendMessage(messages []sdk.MessageParam, m sdk.MessageParam) []sdk.MessageParam {
	blocks := func(m sdk.MessageParam) *[]sdk.ContentBlockParamUnion {
		if m.OfUser != nil {
			return &m.OfUser.Content
		}
		return &m.OfAssistant.Content
	}
	switch last := len(messages) - 1; {
	case len(*blocks(m)) == 0:
	case last >= 0 && (messages[last].OfUser == nil) == (m.OfUser == nil):
		*blocks(messages[last]) = append(*blocks(messages[last]), *blocks(m)...)
	default:
		messages = append(messages, m)
	}
	return messages
}

// textBlocks returns none for a blank text, which the API refuses.
func textBlocks(text string) []sdk.ContentBlockParamUnion {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []sdk.ContentBlockParamUnion{sdk.NewTextBlock(text)}
}

func imageBlock(image agent.Image) sdk.ContentBlockParamUnion {
	return sdk.NewImageBlockBase64(image.MIMEType, base64.StdEncoding.EncodeToString(image.Data))
}

func userBlocks(m agent.Message) (blocks []sdk.ContentBlockParamUnion) {
	for _, image := range m.Images {
		blocks = append(blocks, imageBlock(image))
	}
	return append(blocks, textBlocks(m.Text)...)
}

func resultBlock(m agent.Message) sdk.ContentBlockParamUnion {
	if m.IsError { // an error may have only text
		for _, image := range m.Images {
			m.Text += "\n" + imagetype.Note(image.MIMEType, image.Data)
		}
		m.Images = nil
	}
	m.Text = strings.TrimSpace(m.Text)
	result := &sdk.ToolResultBlockParam{ToolUseID: m.CallID, Content: []sdk.ToolResultBlockParamContentUnion{{OfText: &sdk.TextBlockParam{Text: provider.ResultText(m)}}}}
	for _, image := range m.Images {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfImage: imageBlock(image).OfImage})
	}
	if m.IsError {
		result.IsError = sdk.Bool(true)
	}
	return sdk.ContentBlockParamUnion{OfToolResult: result}
}

// assistantBlocks puts a reply's thinking back between its text and calls, if those still fit the outline.
func assistantBlocks(m agent.Message, outline []block) (blocks []sdk.ContentBlockParamUnion) {
	length, calls := 0, 0
	for _, b := range outline {
		if length += b.Length; b.Type == "tool_use" {
			calls++
		}
	}
	if length != len(m.Text) || calls != len(m.Calls) || slices.ContainsFunc(outline, func(b block) bool { return b.Length < 0 }) {
		outline = append([]block{{Type: "text", Length: len(m.Text)}}, slices.Repeat([]block{{Type: "tool_use"}}, len(m.Calls))...)
	}
	for _, b := range outline {
		switch b.Type {
		case "thinking":
			blocks = append(blocks, sdk.NewThinkingBlock(b.Signature, b.Thinking))
		case "redacted_thinking":
			blocks = append(blocks, sdk.NewRedactedThinkingBlock(b.Data))
		case "text":
			blocks, m.Text = append(blocks, textBlocks(m.Text[:b.Length])...), m.Text[b.Length:]
		case "tool_use":
			c := m.Calls[0]
			blocks, m.Calls = append(blocks, sdk.NewToolUseBlock(c.ID, json.RawMessage(provider.Arguments(c)), provider.SafeName(c.Name))), m.Calls[1:]
		}
	}
	return blocks
}

func toolChoice(choice string) (c sdk.ToolChoiceUnionParam) {
	switch choice {
	case "":
	case "auto":
		c.OfAuto = &sdk.ToolChoiceAutoParam{}
	case "none":
		c.OfNone = new(sdk.NewToolChoiceNoneParam())
	case "required":
		c.OfAny = &sdk.ToolChoiceAnyParam{}
	default:
		c = sdk.ToolChoiceParamOfTool(provider.SafeName(choice))
	}
	return c
}

// answerSchema closes each object, as the API demands.
func answerSchema(s json.RawMessage) map[string]any {
	root := schema.Object(s)
	schema.Rewrite(root, func(s map[string]any) any {
		if s["type"] == "object" && s["additionalProperties"] == nil {
			s["additionalProperties"] = false
		}
		delete(s, "maxLength") // which the API refuses
		return s
	})
	return root
}

// markForCaching marks the end of what all turns share, of the last request, and
// of this one. A lone question gets no mark, since writing to the cache costs extra.
func markForCaching(p *sdk.MessageNewParams) {
	mark := sdk.NewCacheControlEphemeralParam()
	if n := len(p.System); n > 0 {
		p.System[n-1].CacheControl = mark
	} else if n := len(p.Tools); n > 0 {
		p.Tools[n-1].OfTool.CacheControl = mark
	}
	if len(p.Tools) == 0 && len(p.Messages) <= 1 {
		return
	}
	for _, i := range []int{len(p.Messages) - 3, len(p.Messages) - 1} {
		if i >= 0 && p.Messages[i].OfUser != nil {
			blocks := p.Messages[i].OfUser.Content
			*blocks[len(blocks)-1].GetCacheControl() = mark
		}
	}
}
