package mcpkit

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

// GuardOptions say who may make requests.
type GuardOptions struct {
	// Token is a bearer token that every path needs, except /healthz and those
	// in Public. Without one, only programs on this machine are admitted, and no
	// request that a proxy has forwarded.
	Token string
	// AllowedHosts are host names, besides loopback and IP addresses, that
	// requests may carry in Host and Origin. They count only with a token.
	AllowedHosts []string
	// Public are paths that need no token, and that browser extensions may reach.
	// One that ends in "/*" is a subtree.
	Public []string
	// Admit, if set, is asked about a request whose bearer token is not Token. The handler
	// that it returns serves the request in place of the guarded one, and nil refuses it.
	// A gate of package access has such a method.
	Admit func(r *http.Request, token string) http.Handler
}

// Guard protects h from web pages and from other machines: it checks Host and
// Origin on every request, and the token if there is one. opts may be nil.
//
// If the server has no ReadTimeout, a client has 30 seconds to send a request's
// body. A handler can allow more with [http.ResponseController.SetReadDeadline].
func Guard(h http.Handler, opts *GuardOptions) http.Handler {
	opts = cmp.Or(opts, &GuardOptions{})
	return httpguard.Guard{Token: strings.TrimSpace(opts.Token), Hosts: slices.Clone(opts.AllowedHosts), Public: slices.Clone(opts.Public), Admit: opts.Admit}.Wrap(h)
}
