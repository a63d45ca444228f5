package agent

import (
	"context"
	"encoding/json"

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
	Model     string          `json:"model,omitempty"`     // who wrote it, as "openai/NAME"

	// Of a tool:
	CallID  string `json:"call_id,omitempty"`
	Name    string `json:"name,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
	// Outcome is empty in a transcript from before it was recorded.
	Outcome Outcome `json:"outcome,omitempty"`
	// Whole is the text before it was cut, for the model to page through.
	Whole string `json:"whole,omitempty"`
	// Found names the tools that a search has found, which are offered from then on.
	Found []string `json:"found,omitempty"`

	// Usage is what it cost to make the message, or its Summary.
	Usage Usage `json:"usage,omitzero"`
	// Summary, if set, is sent in place of all the messages before this one.
	Summary string `json:"summary,omitempty"`
}

// Usage counts tokens, as the provider reports them.
type Usage struct {
	Input     int `json:"input"`
	Output    int `json:"output"`
	Cached    int `json:"cached,omitempty"`    // the part of Input that was read from a cache
	Reasoning int `json:"reasoning,omitempty"` // the part of Output that was thought
}

func (u *Usage) add(more Usage) {
	*u = Usage{u.Input + more.Input, u.Output + more.Output, u.Cached + more.Cached, u.Reasoning + more.Reasoning}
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
	// Pending marks a call in a transcript that is known not to have begun.
	Pending bool `json:"pending,omitempty"`
	// Shown is a digest of the tool's definition as [Agent.Approve] saw it when it
	// suspended the run. The call is refused if the tool has changed since.
	Shown string `json:"shown,omitempty"`
}

// A Request is one turn for a model, which must not modify it.
type Request struct {
	Messages []Message
	Tools    []*mcp.Tool
	// OnText, if set, wants the reply's text piece by piece.
	OnText func(string)
	// OnRetry, if set, is for a model's client to call, with the reason, before it waits
	// to send the request again.
	OnRetry func(why string)
	// ToolChoice is "auto", "none", "required", or the name of the tool that
	// must be called. Empty leaves it to the model's options.
	ToolChoice string
	// Schema, if set, is a JSON Schema that the answer's text is to follow.
	Schema json.RawMessage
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
