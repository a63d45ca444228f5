package mcpkit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

type servers = []mcpkit.ServerConfig

func TestDialects(t *testing.T) {
	dir := t.TempDir()
	home, err := os.UserHomeDir()
	must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, ".env"), []byte("\ufeff# keys\r\nKEY=\"from file\"\r\n"), 0o600)))
	t.Setenv("TOKEN", "tok")
	t.Setenv("API_KEY", "asked")
	const url = "https://a.example/mcp"
	bearer := map[string]string{"Authorization": "Bearer tok"}
	for client, c := range map[string]struct {
		text string
		want servers
	}{
		"Claude": {`{"globalShortcut":"","mcpServers":{
			"z":{"command":"run","args":["${UNSET:-é}","${userHome}","$${TOKEN}","echo $TOKEN ${f%.txt}",8080],"env":{"A":"${TOKEN}","B":"pa$word","C":true},"prefix":""},
			"a":{"type":"http","url":"` + url + `","headers":{"Authorization":"Bearer ${env:TOKEN}"}}}}`,
			servers{
				{Name: "z", Command: "run", Args: []string{"é", home, "${TOKEN}", "echo $TOKEN ${f%.txt}", "8080"}, Env: map[string]string{"A": "tok", "B": "pa$word", "C": "true"}, Prefix: new("")},
				{Name: "a", URL: url, Transport: "http", Headers: bearer},
			}},
		"mcp-remote": {`{"mcpServers":{"a":{"command":"npx","args":["Authorization:${AUTH}"],"env":{"AUTH":"Bearer x"}}}}`,
			servers{{Name: "a", Command: "npx", Args: []string{"Authorization:Bearer x"}, Env: map[string]string{"AUTH": "Bearer x"}}}},
		"VS Code": {"// mine\n" + `{"inputs":[],"servers":{"a":{"type":"stdio","command":"run","args":["${workspaceFolder}","${input:api-key}",],/* x */"envFile":"../.env",},},} // end`,
			servers{{Name: "a", Command: "run", Args: []string{dir, "asked"}, Env: map[string]string{"KEY": "from file"}}}},
		"VS Code settings": {`{"mcp":{"servers":{"a":{"type":"sse","url":"` + url + `"}}}}`, servers{{Name: "a", URL: url, Transport: "sse"}}},
		"Windsurf":         {`{"mcpServers":{"a":{"serverUrl":"` + url + `"}}}`, servers{{Name: "a", URL: url}}},
		"Cline": {`{"mcpServers":{"a":{"transportType":"streamableHttp","url":"` + url + `","timeout":1800,"disabledTools":["x"]},"off":{"disabled":true,"url":"${UNSET}"}}}`,
			servers{{Name: "a", URL: url, Transport: "http", Timeout: 30 * time.Minute, ExcludeTools: []string{"x"}}, {Name: "off", Disabled: true}}},
		"Gemini CLI": {`{"mcp":{"allowed":["a"]},"mcpServers":{"a":{"httpUrl":"` + url + `","headers":{"Authorization":"Bearer $TOKEN"},"timeout":5000,"includeTools":["x"],"excludeTools":["y"]}}}`,
			servers{{Name: "a", URL: url, Transport: "http", Headers: bearer, Timeout: 5 * time.Second, IncludeTools: []string{"x"}, ExcludeTools: []string{"y"}}}},
		"Zed": {`{"context_servers":{"a":{"command":{"path":"run","args":["x"],"env":{"A":"b"}}},"off":{"enabled":false}}}`,
			servers{{Name: "a", Command: "run", Args: []string{"x"}, Env: map[string]string{"A": "b"}}, {Name: "off", Disabled: true}}},
		"Codex": {"[mcp_servers.z]\ncommand = 'run'\ncwd = '..'\nenabled_tools = ['x']\ndisabled_tools = ['y']\ntool_timeout_sec = 1.5\n[mcp_servers.a]\nurl = '" + url + "'\nbearer_token_env_var = 'TOKEN'\nhttp_headers = {X = 'y'}\n",
			servers{
				{Name: "z", Command: "run", Dir: dir, IncludeTools: []string{"x"}, ExcludeTools: []string{"y"}, Timeout: 1500 * time.Millisecond},
				{Name: "a", URL: url, Headers: map[string]string{"Authorization": "Bearer tok", "X": "y"}},
			}},
		"opencode": {`{"mcp":{"a":{"type":"local","command":["run","x"],"environment":{"A":"{env:TOKEN}"}},"b":{"type":"remote","url":"` + url + `"}}}`,
			servers{{Name: "a", Command: "run", Args: []string{"x"}, Env: map[string]string{"A": "tok"}}, {Name: "b", URL: url}}},
		"endpoint": {`{"mcpServers":{"a":{"type":"streamable_http","endpoint":"` + url + `","timeout":"90s"}}}`, servers{{Name: "a", URL: url, Transport: "http", Timeout: 90 * time.Second}}},
	} {
		utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
			text, err := unicode.UTF16(order, bom).NewEncoder().String(c.text)
			must(t, err)
			return text
		}
		for _, text := range []string{
			c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n"),
			utf16(unicode.LittleEndian, unicode.UseBOM), utf16(unicode.BigEndian, unicode.UseBOM), utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		} {
			cfg, err := mcpkit.ParseConfig(filepath.Join(dir, ".vscode", "config"), []byte(text))
			if err != nil {
				t.Errorf("%s: %v", client, err)
			} else if diff := cmp.Diff(c.want, cfg.Servers, cmpopts.IgnoreUnexported(mcpkit.ServerConfig{}), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s:\n%s", client, diff)
			}
		}
	}
}

var faults = map[string]string{
	"":                                 "the file is empty",
	"[]":                               "not a JSON object",
	"{\n\"a\":1\n\"b\":2}":             "line 3",
	"{\n\"a\":\"C:\\Users\\secret\"}":  "line 2, column 5: invalid string: write each backslash of a path twice",
	"{\n“a”:1}":                        "line 2, column 1: typographic quote",
	"{\"a\":\n\"\xe9\"}":               "line 2: not UTF-8",
	"[mcp_servers.a]\ncommand = npx\n": "line 2",
	"```json\n{}\n```":                 "remove the Markdown fence",
	"{\n\u00a0\"a\":1}":                "no-break spaces",
	`{"mcpservers":{}}`:                `found "mcpservers" but no "mcpServers"`,
	`{"mcpServers":[]}`:                "mcpServers must be an object",

	`{"mcpServers":{"a":{}}}`:                                  `server "a": it has neither a command nor a url`,
	`{"mcpServers":{"a":7}}`:                                   `server "a": the entry is not an object`,
	`{"mcpServers":{"a":{"url":"secret:1"}}}`:                  `server "a": the url is not of the form`,
	`{"mcpServers":{"a":{"url":"${UNSET}"}}}`:                  `needs the environment variable UNSET`,
	`{"mcpServers":{"a":{"url":"http://x","type":"ws"}}}`:      `unknown type "ws"`,
	`{"mcpServers":{"a":{"url":"http://x","command":"x"}}}`:    `more than one way`,
	`{"mcpServers":{"a":{"command":"x","args":"-y"}}}`:         `args must be a list`,
	`{"mcpServers":{"a":{"command":"x","timeout":"soon"}}}`:    `timeout must be`,
	`{"mcpServers":{"a":{"command":"x","envFile":"missing"}}}`: `envFile: open`,
	`{"mcpServers":{"a":{"command":"x"},"a":{"command":"y"}}}`: `declared twice`,

	`{"mcpServers":{"a":{"url":"http://x","oauth":{"callback_port":70000}}}}`:    `the callback port 70000`,
	`{"mcpServers":{"a":{"url":"http://x","oauth":{"callback_port":"any"}}}}`:    `oauth.callback_port must be`,
	`{"mcpServers":{"a":{"url":"http://x","oauth":{"grant_type":"password"}}}}`:  `unknown grant type "password"`,
	`{"mcpServers":{"a":{"url":"http://x","oauth":{"client_secret":"secret"}}}}`: `no client id`,
	`{"mcpServers":{"a":{"url":"http://x","oauth":"yes"}}}`:                      `oauth must be an object`,
	`{"mcpServers":{"a":{"url":"${config:my.url}"}}}`:                            `only VS Code can fill in`,
	`{"mcp":{"a":{"url":"{file:missing}"}}}`:                                     `{file:missing}: open`,
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	for text, want := range faults {
		cfg, err := mcpkit.ParseConfig("mcp.json", []byte(text))
		if err == nil {
			err = newHub(t, nil).Load(cfg)
		}
		if contains(t, err, "mcp.json: ", want); strings.Contains(strings.ReplaceAll(fmt.Sprint(err), "client secret", ""), "secret") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}

func FuzzParseConfig(f *testing.F) {
	for text := range faults {
		f.Add([]byte(text))
	}
	f.Add([]byte("[mcp_servers.a]\ncommand = 'x'\nargs = ['${A:-b}']\n[mcp_servers.a.env]\nA = 1"))
	f.Add([]byte("mcpServers:\n  a: &a {command: x, args: [1]}\n  b: {<<: [*a]}"))
	f.Add([]byte(`{"mcp":{"a":{"command":["x"]}},"tools":{"a*_?":false},"projects":{"p":{"mcpServers":{}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if strings.Contains(string(data), "envFile") || strings.Contains(string(data), "{file:") {
			return // it would open any file that the fuzzer names
		}
		cfg, err := mcpkit.ParseConfig("mcp.json", data)
		if (cfg == nil) == (err == nil) || err != nil && !strings.Contains(err.Error(), "mcp.json") {
			t.Fatalf("got %v, %v", cfg, err)
		}
	})
}

func TestOneBadEntryDoesNotStopTheRest(t *testing.T) {
	hub := newHub(t, nil)
	contains(t, hub.Load(&mcpkit.Config{Servers: servers{{Name: "bad"}, mcpkittest.NewServer(t, nil, ping).Config("good"), {Name: "off", Disabled: true}}}), `server "bad"`)
	equal(t, "tools", listed(t, hub), "good__ping")
	var table strings.Builder
	must(t, mcpkit.WriteStatus(&table, hub.Status()))
	contains(t, strings.Join(strings.Fields(table.String()), " "), "bad failed 0 it has neither", "good ready stdio 1", "off disabled")
}

func TestLoadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept, changed := sdkServer(nil), mcpkittest.NewServer(t, nil, ping)
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil, ping).Config("added"))
		load := func(more ...mcpkit.ServerConfig) error {
			return hub.Load(&mcpkit.Config{Servers: append(more, mcpkit.ServerConfig{Name: "kept", Server: kept})})
		}
		must(t, load(changed.Config("s")))
		client := connect(t, hub.Transport(), oldEra, nil)
		equal(t, "tools", listed(t, client), "added__ping kept__echo s__ping")

		cfg := changed.Config("s")
		cfg.Timeout = time.Minute
		must(t, load(cfg))
		equal(t, "a call during the replacement", call(t, client, "s__ping"), "pong")
		client.hears(t, "a new connection to the same tools", 0)
		equal(t, "connections", changed.Count("initialize"), 2)

		contains(t, load(mcpkit.ServerConfig{Name: "s"}), "neither a command")
		equal(t, "a server whose entry went bad", call(t, client, "s__ping"), "pong")
		contains(t, load(changed.Config("added")), "already a server")
		equal(t, "tools", listed(t, client), "added__ping kept__echo")
		client.hears(t, "a removal", 1)
	})
}

func TestWatch(t *testing.T) {
	t.Parallel()
	server := sdkServer(nil)
	url, path := serve(t, sdkHandler(server, oldEra)), filepath.Join(t.TempDir(), "mcp.json")
	write := func(entries string) {
		must(t, os.WriteFile(path, []byte(strings.ReplaceAll(`{"mcpServers":{`+entries+`}}`, "URL", url)), 0o600))
	}
	sessions := func() (ids string) {
		for s := range server.Sessions() {
			if p := s.InitializeParams(); p != nil {
				ids += s.ID() + " "
			}
		}
		return ids
	}
	write(`"a":{"url":"URL"}`)
	cfg, err := mcpkit.ReadConfig(path)
	must(t, err)
	hub := newHub(t, nil)
	must(t, errors.Join(hub.Load(cfg), hub.Wait(t.Context())))
	hub.Watch(cfg)
	first := sessions()

	events := hub.Events(t.Context())
	write(`"a":{`)
	for e := range events {
		if e.Type == mcpkit.EventAlert {
			contains(t, e.Data, "the old config stays in force", "mcp.json: line ")
			break
		}
	}
	equal(t, "call", call(t, hub, "echo"), "{}")
	write(`"b":{"url":"URL"}, "a": {"url": "URL"}`)
	eventually(t, "the new server", func() bool { return listed(t, hub) == "a__echo b__echo" })
	contains(t, sessions(), first)
}
