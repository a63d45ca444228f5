package oauth

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func TestAResourceCoversItsOwnServerOnly(t *testing.T) {
	server, _ := url.Parse("https://example.com/v1/mcp?project=a")
	for resource, want := range map[string]bool{
		"https://example.com/v1/mcp": true, "https://EXAMPLE.com/v1/mcp/": true, "https://example.com": true, "https://example.com/v1/mcp?project=a": true,
		"https://example.com/v1/m": false, "https://example.com/v2": false, "http://example.com": false, "https://example.com:8443": false, "": false,
	} {
		if covers(resource, server) != want {
			t.Errorf("%q: want %t", resource, want)
		}
	}
}

func TestAServerOnTheInternetCannotNameNearbyAddresses(t *testing.T) {
	for address, public := range map[string]bool{
		"198.51.100.7:443": true, "[2001:db8::1]:443": true,
		"127.0.0.1:80": false, "10.0.0.1:80": false, "169.254.0.1:80": false, "100.64.0.1:80": false, "[::ffff:192.168.0.1]:80": false, "[fd00::1]:80": false, "0.0.0.0:80": false,
	} {
		if err := refuseNearby("tcp", address, nil); (err == nil) != public { // nothing is dialled
			t.Errorf("%s: %v", address, err)
		}
	}
	var reached atomic.Bool
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer local.Close()
	a := NewStore("", nil).account(mcpkit.ServerConfig{URL: "https://198.51.100.7/mcp"})
	if proxy, _ := http.ProxyFromEnvironment(httptest.NewRequest(http.MethodGet, a.server.URL, nil)); proxy != nil {
		return // which is then the judge of that
	}
	if _, err := readMetadata(t.Context(), a.authorityClient(t.Context()), local.URL); err == nil || reached.Load() {
		t.Errorf("reading from this machine: %v", err)
	}
}
