package homeassistant

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// baseURL reduces a pasted address to what precedes "/api". Its errors do not
// repeat the address, which may hold a password or be a misplaced token.
func baseURL(pasted string) (*url.URL, error) {
	text := strings.Trim(pasted, " \t\r\n\"'<>")
	if text == "" {
		return nil, errors.New("the URL is empty")
	}
	if strings.HasPrefix(text, "eyJ") { // how every JSON Web Token starts
		return nil, errors.New("the URL looks like a token")
	}
	if scheme, _, found := strings.Cut(text, "://"); !found || strings.ContainsAny(scheme, "/?#") {
		text = "//" + strings.TrimPrefix(text, "//")
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") {
		return nil, errors.New("the URL is malformed; it should be like http://homeassistant.local:8123")
	}
	base := &url.URL{Scheme: "https", Host: strings.ToLower(u.Host)}
	switch u.Scheme {
	case "http", "ws":
		base.Scheme = "http"
	case "https", "wss":
	case "":
		// A token must not cross the internet in the clear because of a guess.
		if isLocal(base.Hostname()) && u.Port() != "443" {
			base.Scheme = "http"
		}
	default:
		return nil, errors.New("the URL must start with http:// or https://")
	}
	// Home Assistant lives at the root, so any other path is a page of its
	// frontend, unless "/api" shows it to be a proxy's prefix.
	if prefix, _, found := strings.Cut(u.Path+"/", "/api/"); found {
		base.Path = strings.TrimRight(prefix, "/")
	}
	if base.Host == "supervisor" {
		base.Path = "/core"
	}
	return base, nil
}

func isLocal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		carrier := netip.MustParsePrefix("100.64.0.0/10") // Tailscale
		return ip.IsPrivate() || ip.IsLoopback() || ip.IsLinkLocalUnicast() || carrier.Contains(ip)
	}
	return !strings.Contains(host, ".") || slices.ContainsFunc(
		[]string{".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain", ".localhost"},
		func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// cleanToken removes what comes along when a token is copied or read from a file.
func cleanToken(pasted string) (string, error) {
	token := strings.TrimPrefix(strings.Trim(pasted, " \t\r\n\"'\ufeff"), "Bearer ")
	token = strings.Join(strings.Fields(token), "")
	if token == "" {
		return "", errors.New("the token is empty; create a long-lived access token under Security in your Home Assistant profile")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r < '!' || r > '~' }) {
		return "", errors.New("the token holds a character that no token has; copy it again")
	}
	return token, nil
}
