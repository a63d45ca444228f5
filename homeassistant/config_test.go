package homeassistant

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestPastedURLs(t *testing.T) {
	for pasted, want := range map[string]string{
		"homeassistant.local:8123":                       "http://homeassistant.local:8123",
		" 192.168.1.5:8123/\n":                           "http://192.168.1.5:8123",
		"localhost:8123/api":                             "http://localhost:8123",
		"[::1]:8123/api/":                                "http://[::1]:8123",
		"100.70.1.2:8123":                                "http://100.70.1.2:8123",
		"HTTP://HA.lan:8123/lovelace/0?edit=1#x":         "http://ha.lan:8123",
		"ha.lan/auth/authorize?redirect_uri=http://x.y/": "http://ha.lan",
		"http://ha:8123/api-dashboard/home":              "http://ha:8123",
		"wss://ha.example.org/api/websocket":             "https://ha.example.org",
		"ha.example.org/config/integrations":             "https://ha.example.org",
		"203.0.113.9:8123":                               "https://203.0.113.9:8123",
		"ha.lan:443":                                     "https://ha.lan:443",
		`"https://me:secret@example.org/ha/api/states"`:  "https://example.org/ha",
		"http://supervisor/core/api":                     "http://supervisor/core",
		"supervisor/core":                                "http://supervisor/core",

		"": "", "http://": "", "ftp://ha.lan": "", "http:/ha.lan": "", "http://me:secret@ha lan": "", "ha.lan:port": "", "eyJsecret.abc.def": "",
	} {
		u, err := baseURL(pasted)
		if want == "" && (err == nil || strings.Contains(err.Error(), "secret")) || want != "" && (err != nil || u.String() != want) {
			t.Errorf("%q: got %v, %v; want %q", pasted, u, err, want)
		}
	}
}

func TestPastedTokens(t *testing.T) {
	for pasted, want := range map[string]string{"a.b\r\n": "a.b", "\ufeffa.b": "a.b", `"Bearer a.b"`: "a.b", "a.\nb": "a.b", " \n": "", "a…b": ""} {
		if got, err := cleanToken(pasted); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", pasted, got, err)
		}
	}
}

func TestConfigJSON(t *testing.T) {
	const text = `{"version":1,"url":"ha.lan","token_file":"~/t","lights":{"a":"light.a"},"policy":{"read_only":true,"deny":["lock.*"]},"timeout":"3s"}`
	var cfg Config
	if err := json.Unmarshal([]byte(text), &cfg); err != nil || cfg.Timeout != 3*time.Second || !cfg.Policy.ReadOnly {
		t.Fatalf("%+v, %v", cfg, err)
	}
	cfg.Token = "secret"
	if data, err := json.Marshal(cfg); string(data) != text {
		t.Errorf("got %s, %v", data, err)
	}
	for bad, want := range map[string]string{`{"policy":{"readonly":true}}`: "policy.readonly", `{"token":"x"}`: "token_file", `{"policy":{"deny":"lock.*"}}`: "a list"} {
		if err := json.Unmarshal([]byte(bad), new(Config)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", bad, err)
		}
	}
}

func TestReadEnv(t *testing.T) {
	type m = map[string]string
	for _, tt := range []struct {
		env        m
		file, want Config
	}{
		{m{}, Config{URL: "a.lan"}, Config{URL: "a.lan"}},
		{
			m{"HA_URL": "b.lan", "HA_TOKEN": "t\n", "HA_LIGHTS": "x=light.x, y = light.y,"},
			Config{URL: "a.lan", Lights: m{"x": "light.old", "z": "light.z"}},
			Config{URL: "b.lan", Token: "t", Lights: m{"x": "light.x", "y": "light.y", "z": "light.z"}},
		},
		{m{"SUPERVISOR_TOKEN": "s"}, Config{}, Config{URL: "http://supervisor/core", Token: "s"}},
		{m{"SUPERVISOR_TOKEN": "s", "HA_URL": "b.lan"}, Config{}, Config{URL: "b.lan"}},
		{m{"SUPERVISOR_TOKEN": "s", "HA_TOKEN": "t"}, Config{}, Config{Token: "t"}},
	} {
		for _, name := range []string{"HA_URL", "HA_TOKEN", "HA_LIGHTS", "SUPERVISOR_TOKEN"} {
			t.Setenv(name, tt.env[name])
		}
		if err := tt.file.ReadEnv(); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(tt.want, tt.file); diff != "" {
			t.Errorf("%v:\n%s", tt.env, diff)
		}
	}
	for _, bad := range []string{"light.x", "a=light.x,a=light.y"} {
		t.Setenv("HA_LIGHTS", bad)
		if err := new(Config).ReadEnv(); err == nil {
			t.Errorf("HA_LIGHTS=%s was accepted", bad)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	for want, cfg := range map[string]Config{
		"but no URL":        {Token: "t"},
		"but no token":      {URL: "127.0.0.1:0"},
		"token_file: open":  {URL: "127.0.0.1:0", TokenFile: filepath.Join(t.TempDir(), "none")},
		"the token itself":  {URL: "127.0.0.1:0", TokenFile: "eyJabc"},
		"version 2":         {Version: 2},
		`the name "my amp"`: {Lights: map[string]string{"my amp": "light.a"}},
		`"lock.a" is not`:   {Lights: map[string]string{"a": "lock.a"}},
		`deny: "lock"`:      {Policy: Policy{Deny: []string{"lock"}}},
		`deny: "lock.[a"`:   {Policy: Policy{Deny: []string{"lock.[a"}}},
		`allow: "a.*, b.*"`: {Policy: Policy{Allow: []string{"a.*, b.*"}}},
		"negative":          {Options: Options{Timeout: -1}},
	} {
		if _, err := Open(cfg); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "homeassistant.Open: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSimulatedHomeSaysSo(t *testing.T) {
	home, err := Open(Config{Lights: map[string]string{"desk": "light.desk"}, Policy: Policy{Services: []string{"*"}}})
	if err != nil {
		t.Fatal(err)
	}
	defer home.Close()
	session := connect(t, home)
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil || !strings.Contains(tool.Description, "simulated") {
			t.Fatalf("%v, %v", tool, err)
		}
		if p := callTool(t, session, tool.Name, `{}`); !strings.Contains(p.text, "simulated") || !strings.Contains(p.data, `"simulated":true`) {
			t.Errorf("%s: %s %s", tool.Name, p.text, p.data)
		}
	}
	callTool(t, session, "turn_on_desk", `{"brightness":9}`).ok("confirmed")
}

func TestNewTokenInFileIsUsed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	write := func(token string) {
		if err := os.WriteFile(path, []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("old")
	setup{Config: Config{TokenFile: path}}.run(t, func(r *rig) {
		r.call("turn_on_lamp1", `{}`).fails("authentication failed")
		r.call("turn_on_lamp1", `{}`).fails("authentication failed")
		write(r.ha.Token)
		r.call("turn_on_lamp1", `{}`).ok("confirmed")
		if n := r.ha.FailedLogins(); n != 1 || !r.client.Status().Live {
			r.Errorf("%d failed logins, %+v", n, r.client.Status())
		}
	})
}

// The requests are those of docs/home.md.
func TestSimulatedHomeServesTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/home.md")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		home, err := Open(Config{})
		if err != nil {
			t.Fatal(err)
		}
		defer home.Close()
		session := connect(t, home)
		defer session.Close()
		time.Sleep(day)
		callTool(t, session, "ha_control", `{"targets":["input_boolean.open_front_door"],"action":"turn_on"}`).ok("confirmed")
		calls := regexp.MustCompile("`(ha_\\w+)({\".*})`").FindAllStringSubmatch(string(manual), -1)
		for _, call := range calls {
			// One of the lights is unplugged.
			if p := callTool(t, session, call[1], call[2]); p.isError && !strings.Contains(p.text, "unavailable: light.garage") || strings.Contains(p.text, "Not reached") {
				t.Errorf("%s: %s", call[0], p.text)
			} else {
				t.Logf("%s\n%s", call[0], p.text)
			}
		}
		if len(calls) < 8 {
			t.Errorf("found %d calls", len(calls))
		}
	})
}
