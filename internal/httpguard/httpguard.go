// Package httpguard keeps web pages and other machines away from local routes.
package httpguard

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A Guard decides who may make a request. Its zero value admits programs on
// this machine and the server's own pages, and nobody else.
type Guard struct {
	Token  string   // bearer token, required on every path that is not public
	Hosts  []string // host names besides loopback; honoured only with a token
	Public []string // paths that need no token; one that ends in "/*" is a subtree
	// Admit, if set, returns what serves a request with another token, or nil.
	Admit func(r *http.Request, token string) http.Handler
}

type checkedKey struct{}

// Default guards h with the zero [Guard], unless an outer guard has admitted
// the request. It makes a handler safe for users who mount it bare.
func Default(h http.Handler) http.Handler {
	guarded := Guard{}.Wrap(h)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(checkedKey{}) != nil {
			h.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}

// Wrap returns h behind the guard.
func (g Guard) Wrap(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(context.WithValue(r.Context(), checkedKey{}, true))
		limitBody(w, r)
		public := g.isPublic(r.URL.Path)
		if reason := g.forbid(r, public); reason != "" {
			Error(w, http.StatusForbidden, reason)
			return
		}
		if g.Token == "" || public {
			h.ServeHTTP(w, r)
		} else if admitted := g.admit(r, h); admitted != nil {
			admitted.ServeHTTP(w, r)
		} else {
			w.Header().Set("WWW-Authenticate", "Bearer")
			Error(w, http.StatusUnauthorized, "missing or wrong token: send the header Authorization: Bearer TOKEN")
		}
	})
}

func (g Guard) forbid(r *http.Request, public bool) (reason string) {
	host := hostname(r.Host)
	if g.Token == "" {
		// A peer with no IP address is on a Unix socket or a pipe.
		if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && !peer.Addr().Unmap().IsLoopback() {
			return "requests from other machines need the server to have a token"
		}
		for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip", "Via"} {
			if len(r.Header[name]) > 0 {
				return "forwarded requests need the server to have a token"
			}
		}
	}
	// DNS rebinding needs a name, so an IP address is safe with a token.
	if !IsLoopback(host) {
		if _, notIP := netip.ParseAddr(host); g.Token == "" || notIP != nil && !g.allows(host) {
			return fmt.Sprintf("host %q is not allowed", r.Host)
		}
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		switch {
		case err != nil:
		case public && strings.HasSuffix(u.Scheme, "-extension"): // the browser bridge pairs these itself
			return ""
		case u.Scheme != "http" && u.Scheme != "https":
		case strings.EqualFold(u.Host, r.Host), g.Token != "" && g.allows(u.Hostname()):
			return ""
		}
		return fmt.Sprintf("origin %q is not allowed", origin)
	}
	// An <img> or <script> of another site sends no Origin. A link may be followed.
	if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document" {
		return "requests from other sites are not allowed"
	}
	return ""
}

func (g Guard) allows(host string) bool {
	return host != "" && slices.ContainsFunc(g.Hosts, func(h string) bool { return strings.EqualFold(hostname(strings.TrimSpace(h)), host) })
}

func (g Guard) isPublic(p string) bool {
	if p != path.Clean(p) {
		return false
	}
	return p == "/healthz" || slices.ContainsFunc(g.Public, func(pattern string) bool {
		tree, isTree := strings.CutSuffix(pattern, "*")
		return p == pattern || isTree && strings.HasPrefix(p, tree)
	})
}

// admit returns h to the holder of the guard's token.
func (g Guard) admit(r *http.Request, h http.Handler) http.Handler {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch token = strings.TrimSpace(token); {
	case !strings.EqualFold(scheme, "Bearer") || token == "":
	case subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) == 1:
		return h
	case g.Admit != nil:
		return g.Admit(r, token)
	}
	return nil
}

func hostname(hostport string) string {
	if host, _, err := net.SplitHostPort(hostport); err == nil {
		return host
	}
	return strings.Trim(hostport, "[]")
}

// IsLoopback reports whether host, a name or IP address, is this machine alone.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.Unmap().IsLoopback()
}

// Error answers with {"detail": detail}, the form of every route's refusals.
func Error(w http.ResponseWriter, status int, detail string) {
	JSON(w, status, map[string]string{"detail": detail})
}

// JSON answers with v, marked so that no browser takes it for anything else.
func JSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // the client has left
}
