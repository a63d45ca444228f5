package webmcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Bridge is the WebSocket endpoint that browsers connect to, and the table of
// their pages' tools. It is safe for concurrent use.
type Bridge struct {
	token    string
	opts     Options
	log      *slog.Logger
	registry *registry.Registry
	ctx      context.Context // ends on Close
	stop     context.CancelFunc
	serving  sync.WaitGroup

	mu       sync.Mutex // guards these, and every browser, site and tab
	browsers int
	sites    map[origin]*site
	serial   int64 // numbers calls, and orders uses of tabs
}

// NewBridge returns a bridge for extensions that know the token. opts may be nil.
func NewBridge(token string, opts *Options) (*Bridge, error) {
	if token = strings.TrimSpace(token); token == "" || len(token) > maxHello/8 {
		return nil, fmt.Errorf("webmcp.NewBridge: the token must have 1 to %d bytes", maxHello/8)
	}
	if opts == nil {
		opts = new(Options)
	}
	resolved, err := opts.resolved()
	if err != nil {
		return nil, fmt.Errorf("webmcp.NewBridge: %w", err)
	}
	b := &Bridge{token: token, opts: resolved, log: resolved.Logger, sites: map[origin]*site{}}
	b.registry = registry.New(&registry.Options{Logger: b.log})
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b, nil
}

// AddTools serves the pages' tools on server, and keeps them current.
func (b *Bridge) AddTools(server *mcp.Server) { b.registry.AddTools(server) }

// Close disconnects the browsers, and ends the calls in flight.
func (b *Bridge) Close() error {
	b.mu.Lock()
	b.stop()
	b.mu.Unlock()
	b.serving.Wait()
	b.mu.Lock()
	for _, s := range b.sites {
		s.expiry.Stop()
	}
	b.mu.Unlock()
	return b.registry.Close()
}

// A page cannot choose the Origin of its requests, so this keeps out every page,
// even one that has learnt the token.
var extensionOrigin = regexp.MustCompile(`^(chrome|moz|safari-web)-extension://[\w-]+$`)

// ServeHTTP serves one browser until it leaves. Unless it is behind a guard
// that admits more, it accepts loopback requests only.
func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !extensionOrigin.MatchString(r.Header.Get("Origin")) {
		httpguard.Error(w, http.StatusForbidden, "only the browser extension may connect here")
		return
	}
	// The guard and the WebSocket library would refuse any foreign origin.
	r = r.Clone(r.Context())
	r.Header.Del("Origin")
	r.Header.Del("Sec-Fetch-Site")
	httpguard.Default(http.HandlerFunc(b.accept)).ServeHTTP(w, r)
}

func (b *Bridge) accept(w http.ResponseWriter, r *http.Request) {
	if err := b.enter(); err != nil {
		httpguard.Error(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	defer b.leave()
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer conn.CloseNow() //nolint:errcheck // there is nobody left to tell
	br := &browser{bridge: b, conn: conn, tabs: map[string]*tab{}, calls: map[string]chan message{}, gone: make(chan struct{})}
	br.serve()
}

func (b *Bridge) enter() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.ctx.Err() != nil:
		return errors.New("the bridge is closed")
	case b.browsers == maxBrowsers:
		return fmt.Errorf("%d browsers are connected already", maxBrowsers)
	}
	b.browsers++
	b.serving.Add(1)
	return nil
}

func (b *Bridge) leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.browsers--
	b.serving.Done()
}
