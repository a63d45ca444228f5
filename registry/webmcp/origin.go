package webmcp

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/toolname"
)

// ToolName returns the name under which clients see a site's tool, or "" if
// origin is not an HTTP or HTTPS origin. It depends on its arguments alone.
//
// The site's part is its host and any port but the default. It ends in a hash
// where two origins would otherwise read the same.
func ToolName(origin, tool string) string {
	o, err := parseOrigin(origin)
	if err != nil {
		return ""
	}
	return toolname.Join(o.prefix(), tool)
}

// An origin is in the form that browsers write: lower case, and no default port.
type origin struct{ scheme, host, port string }

var (
	defaultPorts = map[string]string{"http": "80", "https": "443"}
	hostPattern  = regexp.MustCompile(`^[a-z0-9_.-]{1,253}$`)
	// A plain host can be read back from its prefix: its last label cannot be
	// taken for a port or for a hash.
	plainHost = regexp.MustCompile(`^([a-z][a-z0-9-]*\.([a-z0-9-]+\.)*)?[a-z][a-z0-9]*$`)
	notAName  = regexp.MustCompile(`[^a-z0-9-]+`)
)

func parseOrigin(text string) (origin, error) {
	u, err := url.Parse(text)
	if err != nil || defaultPorts[u.Scheme] == "" || !strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		return origin{}, fmt.Errorf("%.100q is not an origin: write it as https://HOST or http://HOST:PORT", text)
	}
	o := origin{scheme: u.Scheme, host: strings.ToLower(u.Hostname())}
	if addr, err := netip.ParseAddr(o.host); err == nil && addr.Is6() {
		o.host = "[" + addr.String() + "]"
	} else if !hostPattern.MatchString(o.host) {
		return origin{}, fmt.Errorf("%.100q is not an origin: give one exact host, in ASCII", text)
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			return origin{}, fmt.Errorf("%.100q is not an origin: the port is out of range", text)
		}
		if p := strconv.FormatUint(port, 10); p != defaultPorts[o.scheme] {
			o.port = p
		}
	}
	return o, nil
}

func (o origin) String() string {
	return strings.TrimSuffix(o.scheme+"://"+o.host+":"+o.port, ":")
}

// prefix starts with a letter, as some model APIs require, and differs for each origin.
func (o origin) prefix() string {
	name := strings.Trim(notAName.ReplaceAllString(o.host+"."+o.port, "_"), "_")
	plain, usualScheme := plainHost.MatchString(o.host), "https"
	if _, err := netip.ParseAddr(o.host); err == nil { // IPv4: the others are in brackets
		name, plain, usualScheme = "ip_"+name, true, "http"
	} else if strings.HasSuffix("."+o.host, ".localhost") {
		usualScheme = "http"
	}
	if plain && o.scheme == usualScheme {
		return name
	}
	if name == "" || name[0] < 'a' {
		name = "site_" + name
	}
	sum := sha256.Sum256([]byte(o.String()))
	return fmt.Sprintf("%s-%x", name, sum[:5])
}
