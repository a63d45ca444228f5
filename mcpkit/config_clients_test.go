package mcpkit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// configTree writes files under a new folder, which has the user's home and the working folder too.
func configTree(t *testing.T, files map[string]string) (at func(string) string) {
	root := t.TempDir()
	at = func(name string) string { return filepath.Join(root, name) }
	for _, dir := range []string{"home", "cwd"} {
		must(t, os.Mkdir(at(dir), 0o700))
	}
	t.Setenv("HOME", at("home"))
	t.Setenv("USERPROFILE", at("home"))
	t.Chdir(at("cwd"))
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(at(name)), 0o700))
		must(t, os.WriteFile(at(name), []byte(text), 0o600))
	}
	return at
}

func readsAs(t *testing.T, path, text string, want ...mcpkit.ServerConfig) {
	t.Helper()
	cfg, err := mcpkit.ParseConfig(path, []byte(text))
	must(t, err)
	if diff := cmp.Diff(want, cfg.Servers, cmpopts.IgnoreUnexported(mcpkit.ServerConfig{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s: %s\n%s", filepath.Base(path), text, diff)
	}
}

func TestRelativePathsStartAtTheProject(t *testing.T) {
	at := configTree(t, map[string]string{"p/.vscode/own/file": "", "plugin/.claude-plugin/plugin.json": ""})
	for _, c := range []struct{ file, cwd, want string }{
		{"p/.vscode/mcp.json", "", "p"},
		{"p/.cursor/mcp.json", "", "p"},
		{"p/.kiro/settings/mcp.json", "", "p"},
		{"p/.mcp.json", "", "p"},
		{"p/opencode.json", "", "p"},
		{"p/.gemini/settings.json", "./x", "p/x"},
		{"p/.gemini/settings.json", "../x", "x"},
		{"p/.vscode/mcp.json", ".", "p"},
		{"p/.vscode/mcp.json", "own", "p/.vscode/own"},
		{"p/.vscode/mcp.json", "..", "p"},
		{"p/mcp.json", "x", "p/x"},
		{"p/mcp.json", "", ""},
		{"home/.cursor/mcp.json", "", ""},
		{"home/.gemini/settings.json", "./x", "cwd/x"},
		{"plugin/.mcp.json", "", ""},
		{"plugin/.mcp.json", "${CLAUDE_PLUGIN_ROOT}", "plugin"},
		{"plugin/.claude-plugin/plugin.json", "${CLAUDE_PLUGIN_ROOT}", "plugin"},
		{"plugin/.mcp.json", "${CLAUDE_PROJECT_DIR}", "cwd"},
		{"ext/gemini-extension.json", "${extensionPath}", "ext"},
	} {
		t.Setenv("CLAUDE_PROJECT_DIR", "")
		t.Setenv("CLAUDE_PLUGIN_ROOT", "")
		want := mcpkit.ServerConfig{Name: "a", Command: "run"}
		if c.want != "" {
			want.Dir = at(c.want)
		}
		readsAs(t, at(c.file), `{"mcpServers":{"a":{"command":"run","cwd":"`+c.cwd+`"}}}`, want)
	}
}

func TestClaudeCodesProjects(t *testing.T) {
	at := configTree(t, map[string]string{"one/sub/file": "", "two/file": ""})
	project := func(dir, members string) string { return fmt.Sprintf(`%s:{%s}`, rawjson.Quote(at(dir)), members) }
	file := func(projects ...string) string {
		return `{"numStartups":3,"mcpServers":{"a":{"command":"user"},"b":{"command":"user"}},"projects":{` + strings.Join(projects, ",") + `}}`
	}
	one := project("one", `"mcpServers":{"a":{"command":"local"}},"disabledMcpServers":["b"]`)
	two := project("two", `"mcpServers":{"c":{"command":"other"}}`)
	inOne := servers{{Name: "b", Disabled: true}, {Name: "a", Command: "local", Dir: at("one")}}
	path := at("home/.claude.json")

	readsAs(t, path, file(one, project("home", `"mcpServers":{}`)), inOne...) // the only one
	readsAs(t, path, file(one, two), servers{{Name: "a", Command: "user"}, {Name: "b", Command: "user"}}...)
	hub, _ := loadStubbed(t, path, file(one, two))
	contains(t, hub.Status(), "other projects are left out", at("one"), at("two"))
	t.Chdir(at("one/sub"))
	readsAs(t, path, file(two, one), inOne...)
}

func TestAFileWithNoWrapper(t *testing.T) {
	at := configTree(t, nil)
	const url = "http://127.0.0.1:1"
	readsAs(t, at(".mcp.json"), `{"a":{"command":"run"},"browser":{"url":"`+url+`"}}`,
		servers{{Name: "a", Command: "run", Dir: at("")}, {Name: "browser", URL: url}}...)
	readsAs(t, at("any.json"), `{"a":{"type":"sse","url":"`+url+`"}}`, mcpkit.ServerConfig{Name: "a", URL: url, Transport: "sse"})
	// Sections are no servers.
	readsAs(t, at("mcp.json"), `{"home":{"url":"`+url+`"},"game":{"command":["run"]}}`)
	readsAs(t, at("app.json"), `{"db":{"url":"`+url+`"},"build":{"command":"make"}}`)

	cfg, err := mcpkit.ParseConfig(at(".mcp.json"), []byte(`{"browser":{"command":"run"},"build":{"command":"make"}}`))
	must(t, err)
	var section map[string]any
	if must(t, cfg.Section("browser", &section)); section != nil {
		t.Errorf("a server was given out as a section: %v", section)
	}
	if must(t, cfg.Section("build", &section)); section["command"] != "make" || len(cfg.Servers) != 1 {
		t.Errorf("a section is still a server: got %v and %v", section, cfg.Servers)
	}
}

func TestVariablesOfOtherClients(t *testing.T) {
	at := configTree(t, map[string]string{"key.txt": "from file\r\n", "home/key": "from home"})
	t.Setenv("SET", "set")
	run := func(env map[string]string, args ...string) mcpkit.ServerConfig {
		return mcpkit.ServerConfig{Name: "a", Command: "run", Args: args, Env: env}
	}
	const inputs = `"inputs":[{"id":"my port","default":8080},{"id":"set","default":"unused"},{"id":"dir","default":"${workspaceFolder}"}]`
	const entry = `"servers":{"a":{"command":"run","args":["${input:my port}","${input:set}","${input:dir}","${user_config.set}","{file:key.txt}"]}}`
	readsAs(t, at("c.json"), `{`+inputs+`,`+entry+`}`, run(nil, "8080", "set", at(""), "set", "{file:key.txt}"))
	readsAs(t, at("c.json"), `{"mcp":{`+inputs+`,`+entry+`}}`, run(nil, "8080", "set", at(""), "set", "{file:key.txt}"))
	readsAs(t, at("c.json"), `{"mcp":{"a":{"command":["run","{file:key.txt}","<{file:~/key}>"]}}}`, run(nil, "from file", "<from home>"))
	readsAs(t, at("c.toml"), "[mcp_servers.a]\ncommand='run'\nenv_vars=['UNSET',{name='SET',source='local'}]", run(map[string]string{"SET": "set"}))
}

func TestEnvFileValuesStayAsWritten(t *testing.T) {
	at := configTree(t, nil)
	t.Setenv("BASE", "/base")
	for line, want := range map[string]string{
		`V=pa$SWORD9x`:                "pa$SWORD9x",
		`V=pa$BASE$$`:                 "pa$BASE$$",
		`V=${BASE}/data`:              "/base/data",
		`V=${UNSET}/${UNSET:-d}`:      "${UNSET}/d",
		`V=$FIRST-${FIRST}`:           "1-1",
		`V="C:\Users\me"`:             `C:\Users\me`,
		`V="C:\new\temp\"`:            `C:\new\temp\`,
		`V=C:\Users\me\`:              `C:\Users\me\`,
		`V=a#b # comment`:             "a#b",
		"export\tV=\"a ; b\"":         "a ; b",
		`export V = 'a # b'`:          "a # b",
		`V={"a":"it's"}`:              `{"a":"it's"}`,
		"V=\"two\r\nlines\"":          "two\nlines",
		`V="-----BEGIN KEY-----\nAB"`: "-----BEGIN KEY-----\nAB",
	} {
		must(t, os.WriteFile(at(".env"), []byte("FIRST=1\r\n"+line+"\r\nLAST=2"), 0o600))
		readsAs(t, at("c.json"), `{"servers":{"a":{"command":"run","envFile":".env"}}}`,
			mcpkit.ServerConfig{Name: "a", Command: "run", Env: map[string]string{"FIRST": "1", "V": want, "LAST": "2"}})
	}
	for text, want := range map[string]string{"A=secret1\n\n  secret1": "line 3 is not", "A=\"secret\nB=1": "closing quote", "# db\nA=Host=x ;Pwd=secret": `the ";" at A`} {
		must(t, os.WriteFile(at(".env"), []byte(text), 0o600))
		_, err := loadStubbed(t, at("c.json"), `{"servers":{"a":{"command":"run","envFile":".env"}}}`)
		if contains(t, err, want); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}

func TestATimeoutsUnitDoesNotDependOnAFilter(t *testing.T) {
	for number, want := range map[string]time.Duration{"300": 5 * time.Minute, "2000": 2 * time.Second, "30000": 30 * time.Second} {
		entry := `{"mcpServers":{"a":{"command":"run","timeout":` + number
		readsAs(t, "c.json", entry+`}}}`, mcpkit.ServerConfig{Name: "a", Command: "run", Timeout: want})
		readsAs(t, "c.json", entry+`,"excludeTools":["x"],"trust":true}}}`, mcpkit.ServerConfig{Name: "a", Command: "run", Timeout: want, ExcludeTools: []string{"x"}})
	}
}

func TestYAML(t *testing.T) {
	t.Setenv("TOKEN", "tok")
	const url = "http://127.0.0.1:1"
	readsAs(t, "continue.yaml", `name: mine
mcpServers:
  - name: z
    command: run
    args: [007, 1.10, no, 8080, "${{ secrets.TOKEN }}"]
  - name: a
    type: streamable-http
    url: `+url+`
    requestOptions:
      headers: {X: y}
`, servers{{Name: "z", Command: "run", Args: []string{"007", "1.10", "no", "8080", "tok"}}, {Name: "a", URL: url, Transport: "http", Headers: map[string]string{"X": "y"}}}...)
	readsAs(t, "goose.yml", `extensions:
  developer: {type: builtin, enabled: true}
  a: {type: stdio, cmd: run, envs: {A: b}, env_keys: [TOKEN], timeout: 300, available_tools: []}
  b: {type: sse, uri: "`+url+`", available_tools: [x]}
  c: {cmd: run, enabled: False}
`, servers{
		{Name: "a", Command: "run", Env: map[string]string{"A": "b", "TOKEN": "tok"}, Timeout: 5 * time.Minute},
		{Name: "b", URL: url, Transport: "sse", IncludeTools: []string{"x"}}, {Name: "c", Disabled: true},
	}...)
	readsAs(t, "named.json", "# shared\nmcpServers:\n  a: &a {command: run, excludeTools: [x]}\n  b: {<<: *a, command: other}\n",
		servers{{Name: "a", Command: "run", ExcludeTools: []string{"x"}}, {Name: "b", Command: "other", ExcludeTools: []string{"x"}}}...)
	for text, want := range map[string]string{
		"mcpServers:\n  a:\n\tcommand: run":      "line 3: a tab",
		"mcpServers:\n  a: {url: *secret}":       "unknown value",
		"mcpServers: &a {a: *a}":                 "contains itself",
		"mcpServers: {}\nmcpServers: {}":         "already defined",
		"mcpServers: {}\n---\nexcludeTools: [x]": "more than one",
		"# nothing":                              "empty",
	} {
		_, err := mcpkit.ParseConfig("c.yaml", []byte(text))
		if contains(t, err, want); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}

func TestOAuthInEachSpelling(t *testing.T) {
	t.Setenv("SECRET", "s3")
	const url = "http://127.0.0.1:1"
	type client = mcpkit.OAuthClient
	ab := []string{"a", "b"}
	for members, want := range map[string]client{
		`"oauth":{"client_id":"id","client_secret":"${SECRET}","scopes":["a","b"],"callback_port":81,"grant_type":"client_credentials"}`: {ID: "id", Secret: "s3", Scopes: ab, CallbackPort: 81, Grant: "client_credentials"},

		`"oauth":{"clientId":"id","callbackPort":81.0,"scopes":"a b"}`:                      {ID: "id", Scopes: ab, CallbackPort: 81},
		`"auth":{"CLIENT_ID":"id","CLIENT_SECRET":"${env:SECRET}","scopes":["a","b"]}`:      {ID: "id", Secret: "s3", Scopes: ab},
		`"oauth":{"enabled":true,"clientId":12,"redirectUri":"http://localhost:81/return"}`: {ID: "12", CallbackPort: 81},
		`"oauth":{"clientId":"id","clientSecret":"{env:SECRET}","scope":"a, b"}`:            {ID: "id", Secret: "s3", Scopes: ab},
		`"oauth":{"enabled":false,"clientId":"${UNSET}"}`:                                   {},
		`"oauth":false`: {},
	} {
		readsAs(t, "c.json", `{"mcpServers":{"a":{"url":"`+url+`",`+members+`}}}`, mcpkit.ServerConfig{Name: "a", URL: url, OAuthClient: want})
	}
	readsAs(t, "c.toml", "mcp_oauth_callback_port=81\n[mcp_servers.a]\nurl='"+url+"'\nscopes=['a','b']\noauth={client_id='id'}",
		mcpkit.ServerConfig{Name: "a", URL: url, OAuthClient: client{ID: "id", Scopes: ab, CallbackPort: 81}})
}

func TestCapabilities(t *testing.T) {
	for value, want := range map[string]string{
		`null`:                                   "[]string(nil)",
		`[]`:                                     "[]string{}",
		`{}`:                                     "[]string{}",
		`["roots"]`:                              `[]string{"roots"}`,
		`{"roots":{},"apps":true,"tasks":false}`: `[]string{"roots", "apps"}`,
		`{"elicitation":false,"apps":false}`:     `[]string{"sampling", "roots", "tasks"}`,
	} {
		cfg, err := mcpkit.ParseConfig("c.json", []byte(`{"mcpServers":{"a":{"command":"run","capabilities":`+value+`}}}`))
		must(t, err)
		equal(t, value, fmt.Sprintf("%#v", cfg.Servers[0].Capabilities), want)
	}
	contains(t, newHub(t, nil).Add(mcpkit.ServerConfig{Name: "a", Command: "run", Capabilities: []string{"all"}}), `unknown capability "all"`)
}
