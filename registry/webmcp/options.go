package webmcp

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

// DefaultCallTimeout is the default of [Options.CallTimeout].
const DefaultCallTimeout = time.Minute

// LingerTime is how long a tool stays listed after its last tab has dropped it.
// A call in that time waits for the tool to return, or fails as not sent.
const LingerTime = 3 * time.Second

// extension/limits.js keeps a page within the limits that it can reach.
const (
	maxBrowsers  = 32
	maxSites     = 1024
	maxTabs      = 256 // of a browser
	maxCalls     = 256 // in flight to a browser
	maxTools     = 256 // of a tab; a site may have as many again that linger
	maxToolBytes = 64 << 10
	maxListBytes = 1 << 20
	maxArguments = 1 << 20
	maxHello     = 4 << 10
	maxMessage   = 8 << 20
	ioTimeout    = 10 * time.Second // for hello, and for each write
)

// Options configure a [Bridge].
type Options struct {
	// AllowedOrigins, such as "https://example.com" or "http://localhost:3000",
	// need no approval in the extension's popup. There are no wildcards.
	AllowedOrigins []string `json:"allowed_origins,omitempty"`
	// CallTimeout is how long a page has to answer a call.
	CallTimeout time.Duration `json:"call_timeout,omitempty"`
	// Logger receives connections, registrations and tools that were left out.
	// Nil is silent.
	Logger *slog.Logger `json:"-"`
}

// UnmarshalJSON reads durations as strings such as "30s", and refuses unknown fields.
func (o *Options) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, o) }

// MarshalJSON writes what UnmarshalJSON reads.
func (o Options) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(o) }

// resolved returns a checked copy with the defaults filled in.
func (o Options) resolved() (Options, error) {
	if o.CallTimeout < 0 {
		return o, fmt.Errorf("call_timeout is %v: it must be positive", o.CallTimeout)
	}
	origins := make([]string, len(o.AllowedOrigins))
	for i, text := range o.AllowedOrigins {
		origin, err := parseOrigin(text)
		if err != nil {
			return o, fmt.Errorf("allowed_origins: %w", err)
		}
		origins[i] = origin.String()
	}
	o.AllowedOrigins = origins
	o.CallTimeout = cmp.Or(o.CallTimeout, DefaultCallTimeout)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return o, nil
}
