package oauth

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
)

const maxRedirects = 5

// authorityClient returns the client for the URLs that a server names. Those may
// be anywhere, so a server on the internet cannot send it into this machine or
// its network. One that is there itself can, as an intranet's servers need.
func (a *account) authorityClient(ctx context.Context) *http.Client {
	client := *cmp.Or(a.server.HTTPClient, &http.Client{})
	client.Timeout, client.CheckRedirect = requestTimeout, stayAtOrigin
	standard, isStandard := http.DefaultTransport.(*http.Transport)
	if client.Transport != nil || !isStandard {
		return &client
	}
	transport := standard.Clone()
	if server, err := url.Parse(a.server.URL); err != nil || isDirect(transport, server) && !isNearby(ctx, server.Hostname()) {
		transport.DialContext = (&net.Dialer{Control: refuseNearby}).DialContext
	}
	client.Transport = transport
	return &client
}

// isDirect reports whether no proxy is used, which would be the only address dialled.
func isDirect(t *http.Transport, server *url.URL) bool {
	if t.Proxy == nil {
		return true
	}
	proxy, _ := t.Proxy(&http.Request{URL: server}) // a malformed one fails the request
	return proxy == nil
}

func isNearby(ctx context.Context, host string) bool {
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // what has no address is not
	return len(addrs) > 0 && !slices.ContainsFunc(addrs, isPublic)
}

// sharedSpace is that of carriers and of overlay networks such as Tailscale (RFC 6598).
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

func isPublic(addr netip.Addr) bool {
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !sharedSpace.Contains(addr.Unmap())
}

func refuseNearby(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !isPublic(to.Addr()) {
		return errors.New("a server on the internet has named an address in this machine's own network")
	}
	return nil
}

// stayAtOrigin keeps what may hold a secret from following a redirect elsewhere.
func stayAtOrigin(req *http.Request, via []*http.Request) error {
	first := via[0]
	isMetadata := first.Method == http.MethodGet && strings.Contains(first.URL.Path, "/.well-known/") && req.URL.Scheme == "https"
	if len(via) > maxRedirects || req.Method != first.Method || !isMetadata && (req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host) {
		return http.ErrUseLastResponse
	}
	return nil
}
