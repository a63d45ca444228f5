package webmcp_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

func TestEachOriginHasItsOwnNames(t *testing.T) {
	valid, seen := regexp.MustCompile(`^[a-z][\w-]{0,63}$`), map[string]string{}
	for _, host := range []string{
		"a.b", "a-b", "a_b", "a..b", "a.b.", "a", "a.1", "163.com", "site.163.com", "localhost", "a.localhost", "127.0.0.1", "ip.127.0.0.1", "[::1]",
		strings.Repeat("long.", 30) + "a", strings.Repeat("long.", 30) + "b",
	} {
		for _, origin := range []string{"http://" + host, "https://" + host, "http://" + host + ":1", "https://" + host + ":1"} {
			for _, tool := range []string{"t", "b__t", "_t", "搜索", "打开"} {
				name := webmcp.ToolName(origin, tool)
				if !valid.MatchString(name) || seen[name] != "" {
					t.Errorf("%s of %s is %q, as is %q", tool, origin, name, seen[name])
				}
				seen[name] = tool + " of " + origin
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`{"allowed_origins":["example.com"]}`:              "write it as https://HOST",
		`{"allowed_origins":["https://example.com/path"]}`: "write it as https://HOST",
		`{"allowed_origins":["https://*.example.com"]}`:    "one exact host",
		`{"allowed_origins":["https://a:70000"]}`:          "out of range",
		`{"call_timeout":"-1s"}`:                           "call_timeout",
		`{"origins":[]}`:                                   "origins",
	} {
		var opts webmcp.Options
		err := json.Unmarshal([]byte(options), &opts)
		if err == nil {
			_, err = webmcp.NewBridge(token, &opts)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", options, err, want)
		}
	}
	if _, err := webmcp.NewBridge(" \n", nil); err == nil {
		t.Error("a blank token was accepted")
	}
}
