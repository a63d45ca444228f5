package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// A Role says who a [Message] is from.
type Role string

// The roles.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one entry of a conversation.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`

	// Of an assistant:
	Calls     []Call          `json:"calls,omitempty"`
	Truncated bool            `json:"truncated,omitempty"` // the model ran out of tokens
	Extra     json.RawMessage `json:"extra,omitempty"`     // what its provider needs to be sent back

	// Of a tool:
	CallID  string `json:"call_id,omitempty"`
	Name    string `json:"name,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
	// Outcome is empty in a transcript from before it was recorded.
	Outcome Outcome `json:"outcome,omitempty"`
}

// An Outcome is how a call ended: "ok", "error", "unknown", "not_sent" or
// "refused". It is the type of that name in package mcpkit, which explains them.
type Outcome = rpc.Outcome

// An Image is an encoded picture.
type Image struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// A Call is a model's request to run a tool.
type Call struct {
	Name string `json:"name"`
	// Args is a JSON object. If a model's arguments do not parse, it is a JSON
	// string that holds them, and the call is refused.
	Args  json.RawMessage `json:"args,omitempty"`
	ID    string          `json:"id,omitempty"`
	Extra json.RawMessage `json:"extra,omitempty"` // as in [Message]
}

// A Request is one turn for a model, which must not modify it.
type Request struct {
	Messages []Message
	Tools    []*mcp.Tool
	// OnText, if set, wants the reply's text piece by piece.
	OnText func(string)
}

// A Model continues a conversation with one assistant message.
type Model interface {
	Chat(context.Context, *Request) (Message, error)
}

// ModelFunc makes a function a [Model].
type ModelFunc func(context.Context, *Request) (Message, error)

// Chat calls f.
func (f ModelFunc) Chat(ctx context.Context, req *Request) (Message, error) { return f(ctx, req) }

// Tools is what an agent may use: a view of a hub, or an [*mcp.ClientSession].
type Tools interface {
	ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error)
	CallTool(context.Context, *mcp.CallToolParams) (*mcp.CallToolResult, error)
}

// A Transcript is a conversation without its system prompt. Its JSON form has a
// version, and later releases read it.
type Transcript struct {
	Messages []Message
}

// Text returns the model's answer, or "" if the conversation does not end in one.
func (t *Transcript) Text() string {
	if n := len(t.Messages); n > 0 && t.Messages[n-1].Role == RoleAssistant && len(t.Messages[n-1].Calls) == 0 {
		return t.Messages[n-1].Text
	}
	return ""
}

// String returns [Transcript.Text].
func (t *Transcript) String() string { return t.Text() }

const transcriptVersion = 1

type storedTranscript struct {
	Version  int       `json:"version"`
	Messages []Message `json:"messages"`
}

// MarshalJSON writes the transcript with its format's version.
func (t Transcript) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedTranscript{transcriptVersion, t.Messages})
}

// UnmarshalJSON reads what MarshalJSON wrote, in this release or an earlier one.
func (t *Transcript) UnmarshalJSON(data []byte) error {
	var s storedTranscript
	switch err := json.Unmarshal(data, &s); {
	case s.Version > transcriptVersion:
		return fmt.Errorf("agent.Transcript: format version %d is from a later release; this one reads %d", s.Version, transcriptVersion)
	case err != nil:
		return fmt.Errorf("agent.Transcript: %w", err)
	case s.Version < 1:
		return errors.New("agent.Transcript: not a transcript: it has no version")
	}
	t.Messages = s.Messages
	return nil
}
