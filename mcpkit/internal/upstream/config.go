package upstream

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
)

// Transports.
const (
	Stdio     = "stdio"
	HTTP      = "http"
	SSE       = "sse"
	InProcess = "in-process"
)

// Config says how to reach a server, and whom to tell about it. The callbacks
// must be set, and must not block.
type Config struct {
	Name      string
	Transport string
	TrySSE    bool // if the URL does not speak streamable HTTP

	Command string
	Args    []string
	Env     map[string]string
	Dir     string
	Dial    func(context.Context) (io.ReadWriteCloser, error)
	Server  *mcp.Server // with [Bridge] among its middleware

	URL        string
	Headers    map[string]string
	OAuth      auth.OAuthHandler
	HTTPClient *http.Client

	// HeadersHelper is a shell command that prints more headers, as a JSON object.
	HeadersHelper string

	Capabilities []string // unless nil, the only ones to claim

	Budget  *budget.Budget
	Roots   json.RawMessage // the answer to roots/list, if any
	Timeout time.Duration
	Secrets []string        // kept out of errors, as are Env, Headers and the URL's credentials
	Hub     string          // random, and the same for all the servers of one hub
	Info    json.RawMessage // the hub's name and version

	// OnList is called with each reading of a list; items is nil if it failed.
	// settled says that the server has debounced the change already.
	OnList func(l List, items []json.RawMessage, settled bool)
	// OnReady is called when a connection has been made and its tools read.
	OnReady func()
	// OnDown is called when a connection fails or ends, with the count of failures in a row.
	OnDown            func(err error, failures int)
	OnResourceUpdated func(uri string)
	// OnSignIn is called when the server comes to need a sign-in, and with nil when it no longer does.
	OnSignIn func(need error)
}
