// Package protocol names the parts of MCP that the SDK keeps to itself.
//
// MCP has two eras. Up to 2025-11-25 a handshake opens a session, in which the
// server may send requests of its own. From 2026-07-28 each request stands
// alone and carries its version in _meta; the server asks for input through its
// result, and announces changes on a subscriptions/listen request.
package protocol

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// The latest version of each era.
const (
	Old = "2025-11-25"
	New = "2026-07-28"
)

// IsNew reports whether version belongs to the era without sessions.
func IsNew(version string) bool { return version >= New }

// Requests.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	Listen        = "subscriptions/listen"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Complete      = "completion/complete"
	SetLevel      = "logging/setLevel"
	ListRoots     = "roots/list"
	Elicit        = "elicitation/create"
	Sample        = "sampling/createMessage"
	GetTask       = "tasks/get"
	CancelTask    = "tasks/cancel"
	TaskResult    = "tasks/result" // of the older era only
	UpdateTask    = "tasks/update" // of the newer era only
)

// Notifications.
const (
	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	Log              = "notifications/message"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)

// Extensions, as they are named among the capabilities.
const (
	ExtensionApps  = "io.modelcontextprotocol/ui"
	ExtensionTasks = "io.modelcontextprotocol/tasks"
)

// MetaRelatedTask ties a message of the older era to a task.
const MetaRelatedTask = "io.modelcontextprotocol/related-task"

// The states of a task.
const (
	TaskWorking   = "working"
	TaskAsking    = "input_required"
	TaskCompleted = "completed"
	TaskFailed    = "failed"
	TaskCancelled = "cancelled"
)

// HTTP headers.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

// MetaSettled marks a list change that has waited out a settle window already,
// so that a hub further on does not add its own.
const MetaSettled = "go-mcpkit/settled"

// MaxDefinitionDepth bounds the nesting of a definition. A list puts up to four more levels
// around it, and a client that cannot read that deep loses the whole list: the
// limit is 1,000 in Go, 200 in Python, and by default 64 in .NET.
const MaxDefinitionDepth = 60

// Codes that the SDK gives to failures of its own connection.
const (
	CodeClosing  = -32004
	CodeRejected = -32005
)

// Errorf returns a JSON-RPC error.
func Errorf(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// InvalidParams returns the error for a request that names nothing known.
func InvalidParams(format string, args ...any) *jsonrpc.Error {
	return Errorf(jsonrpc.CodeInvalidParams, format, args...)
}
