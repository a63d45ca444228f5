// Package downstream serves a hub's views to MCP clients of both protocol eras,
// over streamable HTTP, legacy SSE and stdio.
//
// A request is read within the budget, and admitted (admit.go). Then it takes one
// of two paths. The SDK's path does handshakes, validation and streams. The fast
// path answers plainly valid calls and lists from raw bytes. Both end in [View.Serve].
package downstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// A View is the part of the hub that a client is served. It is all that this package sees of the hub.
type View interface {
	// Key is equal for views that show the same.
	Key() string
	// Check reports what makes the view unusable.
	Check() error
	// Serve answers a request.
	Serve(context.Context, *rpc.Request) (rawjson.Object, error)
	// Subscribe asks the server of a resource for its updates, until release is called.
	Subscribe(context.Context, *rpc.Request) (server string, release func(), _ error)
	// Instructions returns what the view's servers say of their use.
	Instructions(context.Context) (string, error)
	// Definition returns that of a listed tool, or nil.
	Definition(tool string) json.RawMessage
}

// Config is what an [Endpoint] shares with its hub.
type Config struct {
	Context        context.Context // ends when the hub closes
	Tasks          *task.Group     // waited for when it closes
	Clock          *atomic.Int64   // orders the arrivals of servers and clients
	Budget         *budget.Budget
	Implementation *mcp.Implementation
	Logger         *slog.Logger
	SessionTimeout time.Duration
	DrainTime      time.Duration // for the requests in flight when a stream ends
}

// An Endpoint is where all the clients of one hub are served.
type Endpoint struct {
	// NoFastPath is for tests that compare the two paths.
	NoFastPath bool

	cfg    Config
	info   json.RawMessage // cfg.Implementation
	token  json.RawMessage // stands for a large result on its way through the SDK
	sdk    *mcp.Server
	sender mcp.MethodHandler
	hosted taskTable

	mu        sync.Mutex
	listening map[*client]bool
}

// New returns an endpoint with no clients.
func New(cfg Config) *Endpoint {
	e := &Endpoint{cfg: cfg, token: rawjson.Quote(rand.Text()), listening: map[*client]bool{}}
	e.info, _ = json.Marshal(cfg.Implementation) // only strings
	e.setUpSDK()
	return e
}
