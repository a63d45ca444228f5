package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/time/rate"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const (
	operator = "operator"
	anyUser  = "*"
)

// clientRoutes are those of [mcpkit.View.Handler].
var clientRoutes = []string{"/mcp", "/sse", "/call", "/status", "/events"}

// A client is a [Client] in force. The next policy's takes over its view, and so its sessions.
type client struct {
	token     string
	servers   []string
	tools     []string
	perMinute int
	limiter   *rate.Limiter // nil if there is no limit
	handler   http.Handler
	adjust    func(*mcpkit.View)
	admitted  context.Context // ends when the token is no longer good
	expel     context.CancelFunc
}

// narrow returns what the client may see of a view.
func (c *client) narrow(view *mcpkit.View) *mcpkit.View {
	if c.servers != nil {
		view = view.Select(c.servers...)
	}
	if c.tools != nil {
		view = view.Match(c.tools...)
	}
	return view
}

// carryClients gives next its clients, and leaves each only what both policies show it. So
// while the policy changes, no tool of the one is under the rules of the other.
func (g *Gate) carryClients(clients map[string]Client, next *policy) {
	old := g.policy.Load().clients
	for name, now := range clients {
		c := new(client)
		if was := old[name]; was != nil {
			*c = *was
		} else {
			view, adjust := g.hub.Adjustable()
			c.handler, c.adjust = view.Handler(), adjust
		}
		if c.admitted != nil && c.token != now.Token {
			c.expel()
		}
		if c.admitted == nil || c.admitted.Err() != nil {
			c.admitted, c.expel = context.WithCancel(context.Background())
		}
		if n := now.RequestsPerMinute; n == 0 {
			c.limiter = nil
		} else if n != c.perMinute {
			c.limiter = rate.NewLimiter(rate.Limit(n)/60, n)
		}
		c.token, c.perMinute, c.servers, c.tools = now.Token, now.RequestsPerMinute, slices.Clone(now.Servers), slices.Clone(now.Tools)
		if next.clients[name] = c; old[name] != nil {
			c.adjust(c.narrow(old[name].narrow(g.hub.View)))
		}
	}
	for name, c := range old {
		if next.clients[name] == nil {
			c.expel()
			c.adjust(g.hub.Select())
		}
	}
}

// client returns the one that a user is, or nil.
func (p *policy) client(user string) *client {
	if c := p.clients[user]; c != nil {
		return c
	}
	return p.clients[anyUser]
}

// Admit is for [mcpkit.GuardOptions.Admit]. It serves a client its own view, on the
// routes of [mcpkit.View.Handler] and no others, and returns nil for any other token.
func (g *Gate) Admit(r *http.Request, token string) http.Handler {
	p := g.policy.Load()
	caller := &auth.TokenInfo{UserID: p.byToken[sha256.Sum256([]byte(token))]}
	if caller.UserID == "" && g.opts.Verify != nil {
		var err error
		if caller, err = g.opts.Verify(r.Context(), token, r); err != nil && !errors.Is(err, auth.ErrInvalidToken) {
			g.log.Warn("a token cannot be verified", "error", strings.ReplaceAll(err.Error(), token, "[hidden]"))
			return refusal(http.StatusServiceUnavailable, "the token cannot be verified now")
		} else if err != nil || caller == nil {
			return nil
		}
	}
	c := p.client(caller.UserID)
	switch {
	case isReserved(caller.UserID) || c == nil || c.admitted.Err() != nil:
		return nil
	case !slices.Contains(clientRoutes, r.URL.Path):
		return refusal(http.StatusForbidden, "only the operator may use this route")
	}
	// The SDK's middleware is the only way to put a caller into a context. It also checks the expiry.
	identify := auth.RequireBearerToken(func(context.Context, string, *http.Request) (*auth.TokenInfo, error) { return caller, nil }, mayNotExpire)
	return identify(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(c.admitted, cancel)()
		if !caller.Expiration.IsZero() {
			defer time.AfterFunc(time.Until(caller.Expiration), cancel).Stop()
		}
		c.handler.ServeHTTP(w, r.WithContext(ctx))
	}))
}

var mayNotExpire = &auth.RequireBearerTokenOptions{AllowMissingExpiration: true}

func refusal(status int, detail string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { httpguard.Error(w, status, detail) })
}

func (g *Gate) limitRate(_ context.Context, req *mcpkit.Request) error {
	if req.Caller == nil || strings.HasSuffix(req.Method, "/list") {
		return nil
	}
	c := g.policy.Load().client(req.Caller.UserID)
	if c == nil || c.limiter == nil || c.limiter.Allow() {
		return nil
	}
	return rpc.Fail(rpc.NotSent, fmt.Errorf("%w: the limit is %d a minute, so this one was not sent", rpc.ErrTooOften, c.perMinute))
}

func isReserved(name string) bool { return name == "" || name == operator || name == rpc.Assistant }

func nameOf(ctx context.Context, caller *auth.TokenInfo) string {
	switch {
	case caller != nil:
		return caller.UserID
	case rpc.IsAssistant(ctx):
		return rpc.Assistant
	}
	return operator
}
