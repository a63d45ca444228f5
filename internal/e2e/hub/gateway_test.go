package hub_test

import (
	"net"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// everything starts npm's reference server on HTTP.
func everything(t *testing.T, mode, addr string) *testenv.Process {
	_, port, _ := net.SplitHostPort(addr)
	cmd := exec.Command(testenv.Program(t, "node"), "--import", testdata(t, "loopback.mjs"), npmBin(t, "mcp-server-everything"), mode)
	cmd.Env = testenv.Environ("PORT=" + port)
	p := testenv.Start(t, cmd)
	listening(t, addr)
	return p
}

func TestRealServersOnEveryTransport(t *testing.T) {
	sse, web := testenv.FreeAddr(t), testenv.FreeAddr(t)
	servers := []*testenv.Process{everything(t, "sse", sse), everything(t, "streamableHttp", web)}
	s := testenv.Serve(t, testenv.Build(t, "./examples/gateway"), []string{"HUB_SECRET=hidden"}, "-config", testenv.ConfigFile(t, object{"mcpServers": object{
		"sse":  object{"url": "http://" + sse + "/sse"},
		"http": object{"url": "http://" + web + "/mcp"},
		"stdio": object{
			"command": testenv.Program(t, "node"), "args": []string{npmBin(t, "mcp-server-everything")}, "env": object{"OWN": "given"},
		},
	}}))
	var status struct{ Servers []mcpkit.ServerStatus }
	testenv.Eventually(t, "the servers", func() bool {
		s.GetJSON(t, "/status", &status)
		return !slices.ContainsFunc(status.Servers, func(s mcpkit.ServerStatus) bool { return s.State != mcpkit.StateReady })
	})
	for _, st := range status.Servers {
		if st.Transport != st.Name || (st.PostEndpoint != "") != (st.Name == "sse") {
			t.Errorf("status: %+v", st)
		}
	}

	for kind, path := range map[string]string{"v1": "/mcp", "v2": "/sse", "v2-new": "/mcp"} {
		t.Run(kind+path, func(t *testing.T) {
			c := newTSClient(t, kind, object{"url": s.URL + path})
			for _, server := range []string{"sse", "http", "stdio"} {
				c.want(server+"__echo", object{"message": "héllo"}, "héllo")
				c.want(server+"__trigger-elicitation-request", none, "from the client")
				var progress []int
				c.do(&progress, "callWithProgress", object{"name": server + "__trigger-long-running-operation", "arguments": object{"duration": 0.3, "steps": 3}})
				// The client drops what it reads together with the result.
				if len(progress) < 2 || !slices.Equal(progress, []int{1, 2, 3}[:len(progress)]) {
					t.Errorf("%s: progress %v", server, progress)
				}
			}
			if env := c.want("stdio__get-env", none, "given"); strings.Contains(env.String(), "hidden") {
				t.Errorf("the child sees the hub's environment: %s", env)
			}
			var prompt struct{ Messages []any }
			if c.do(&prompt, "getPrompt", object{"name": "http__simple-prompt"}); len(prompt.Messages) == 0 {
				t.Error("the prompt is empty")
			}
			c.quit()
		})
	}

	t.Run("restart", func(t *testing.T) {
		c := newTSClient(t, "v1", object{"url": s.URL + "/mcp"})
		before := c.tools()
		for _, p := range servers {
			p.Stop(0)
		}
		if r := c.call("http__echo", object{"message": "lost"}); !r.IsError {
			t.Errorf("with the server down: %s", r)
		}
		everything(t, "sse", sse)
		everything(t, "streamableHttp", web)
		c.want("sse__echo", object{"message": "back"}, "back")
		c.want("http__echo", object{"message": "back"}, "back")
		if after := c.tools(); !slices.Equal(before, after) || c.changes() != 0 {
			t.Errorf("%d notifications, and the list went from %v to %v", c.changes(), before, after)
		}
	})
}

// The TypeScript clients reject a whole list for one definition that they dislike.
func TestStrictClientsTakeARepairedList(t *testing.T) {
	tools := []mcpkittest.Tool{{Name: "good", Reply: "fine"}}
	for name, rest := range map[string]string{
		"absent": `"description":"no schema"`, "empty": `"inputSchema":{}`, "null": `"inputSchema":null,"description":null`,
		"string": `"inputSchema":{"type":"string"}`, "text": `"inputSchema":"{\"type\":\"object\"}"`,
		"required": `"inputSchema":{"type":"object","required":true}`, "properties": `"inputSchema":{"type":"object","properties":[]}`,
		"boolean": `"inputSchema":{"type":"object","properties":{"a":true}}`, "annotations": `"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":"yes"}`,
		"array_out": `"inputSchema":{"type":"object"},"outputSchema":{"type":"array"}`, "icons": `"inputSchema":{"type":"object"},"icons":"x","title":7`,
		"bad_out":  `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"type":"text"}}}`,
		"lost_ref": `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`,
		"header":   `"inputSchema":{"type":"object","properties":{"a":{"type":"object","x-mcp-header":"a b"}}}`,
	} {
		tools = append(tools, mcpkittest.Tool{Name: name, Definition: `{"name":"` + name + `",` + rest + `}`})
	}
	server, hub := mcpkittest.NewServer(t, nil, tools...), mcpkit.NewHub(nil)
	web := httptest.NewServer(hub.Handler())
	defer web.Close()
	defer hub.Close()
	if err := hub.Add(server.Config("s")); err != nil {
		t.Fatal(err)
	}
	for _, kind := range clientKinds {
		t.Run(kind, func(t *testing.T) {
			server.SetTools(tools...)
			testenv.Eventually(t, "the list", func() bool { return hub.Status()[0].ToolCount > 1 })
			c := newTSClient(t, kind, object{"url": web.URL + "/mcp"})
			if listed, st := c.tools(), hub.Status()[0]; len(listed) != st.ToolCount {
				t.Errorf("the client took %v of %+v", listed, st)
			}
			c.want("s__good", none, "fine")
			server.SetTools(tools[0])
			testenv.Eventually(t, "the notification", func() bool { return c.changes() > 0 })
			c.quit()
		})
	}
}

// Each sample is one config in another client's spelling.
func TestSharedConfigs(t *testing.T) {
	files, _ := filepath.Glob(testenv.Shared(t, "data", "configs", "*"))
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	t.Setenv("DOCS_TOKEN", "sesame")
	for _, file := range files {
		cfg, err := mcpkit.ReadConfig(file)
		if err != nil || len(cfg.Servers) != 2 {
			t.Fatalf("%s: %+v, %v", file, cfg, err)
		}
		local, remote := cfg.Servers[0], cfg.Servers[1]
		if local.Command != "npx" || len(local.Args) != 3 || strings.Contains(local.Args[2], "{") ||
			!strings.HasSuffix(remote.URL, "/mcp") || remote.Headers["Authorization"] != "Bearer sesame" {
			t.Errorf("%s: %+v", file, cfg.Servers)
		}
	}
}

func TestCheck(t *testing.T) {
	gateway := testenv.Build(t, "./examples/gateway")
	servers := object{"good": object{"command": testenv.Program(t, "node"), "args": []string{npmBin(t, "mcp-server-filesystem"), t.TempDir()}}}
	check := func() (string, error) {
		out, err := exec.Command(gateway, "-check", "-config", testenv.ConfigFile(t, object{"mcpServers": servers})).Output()
		return strings.Join(strings.Fields(string(out)), " "), err
	}
	if out, err := check(); err != nil || !strings.Contains(out, "good ready stdio") {
		t.Errorf("%v: %s", err, out)
	}
	servers["bad"] = object{"command": "sh", "args": []string{"-c", "echo no licence key >&2; exit 3"}}
	if out, err := check(); err == nil || !strings.Contains(out, "good ready") || !strings.Contains(out, "bad failed") || !strings.Contains(out, "no licence key") {
		t.Errorf("%v: %s", err, out)
	}
}
