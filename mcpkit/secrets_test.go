package mcpkit_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func TestTheStatusHidesASecretInAnySpelling(t *testing.T) {
	const key = "-----BEGIN KEY-----\nTUlJRXZRSUJBREFO\n-----END KEY-----\n"
	inJSON, _ := json.Marshal("a<b&c>d")
	for name, c := range map[string]struct{ secret, echo string }{
		"trimmed":       {"tok-1234\n", "tok-1234"},
		"a key's line":  {key, "TUlJRXZRSUJBREFO"},
		"JSON escapes":  {"a<b&c>d", strings.Trim(string(inJSON), `"`)},
		"query escapes": {"a+b=c d", url.QueryEscape("a+b=c d")},
	} {
		addr := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf("bad (%s) with (%s)", c.echo, r.Header.Get("Authorization")), http.StatusUnauthorized)
		}))
		t.Run(name, func(t *testing.T) {
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: strings.Replace(addr, "//", "//ann:sesame@", 1), Env: map[string]string{"KEY": c.secret}})
			must(t, hub.Wait(t.Context()))
			contains(t, hub.Status()[0].LastError, "bad ([hidden]) with (Basic [hidden]")
		})
	}
}

func TestATOMLErrorQuotesNoValue(t *testing.T) {
	for value, want := range map[string]string{
		`hunterhunter`:         "needs quotes",
		`0777777777_77_`:       "needs quotes",
		`77777777777777777777`: "needs quotes",
		`7777-77-77`:           "needs quotes",
		`77hunter`:             "to end with a newline",
		`["a" hunter]`:         "expected a comma",
		`"hunter\hunter"`:      "backslash",
		`"hunter`:              "newlines",
	} {
		_, err := mcpkit.ParseConfig("config.toml", []byte("[mcp_servers.a.env]\nKEY = "+value+"\n"))
		if contains(t, err, "line 2", want); strings.Contains(fmt.Sprint(err), "hunter") || strings.Contains(fmt.Sprint(err), "777") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
