package hub_test

import (
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func peer(t *testing.T, elem ...string) string {
	return testenv.Installed(t, append([]string{"peers"}, elem...)...)
}

// buildHere compiles a main package of this module.
func buildHere(t *testing.T, pkg string) string {
	bin := filepath.Join(t.TempDir(), filepath.Base(pkg))
	if out, err := exec.Command("go", "build", "-o", bin, pkg).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return bin
}

// fastMCP starts a server with tasks of the newer era, and returns its URL.
func fastMCP(t *testing.T) string {
	addr := testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	testenv.Start(t, exec.Command(peer(t, "bin/python"), testdata(t, "fastmcp_server.py"), port))
	listening(t, addr)
	return "http://" + addr + "/mcp"
}

func awaitStates(t *testing.T, s *testenv.Server, want mcpkit.State) []mcpkit.ServerStatus {
	t.Helper()
	var status struct{ Servers []mcpkit.ServerStatus }
	testenv.Eventually(t, "the state "+string(want), func() bool {
		status.Servers = nil
		s.GetJSON(t, "/status", &status)
		return !slices.ContainsFunc(status.Servers, func(s mcpkit.ServerStatus) bool { return s.State != want })
	})
	return status.Servers
}

// The tools of server-everything that need arguments. The others get none.
var everythingArguments = map[string]object{
	"echo":                           {"message": "hi"},
	"get-annotated-message":          {"messageType": "success"},
	"get-structured-content":         {"location": "Chicago"},
	"get-sum":                        {"a": 1, "b": 2},
	"gzip-file-as-resource":          {"data": "data:text/plain,hi"}, // its default is on the internet
	"trigger-long-running-operation": {"duration": 0.1, "steps": 1},
	"trigger-sampling-request":       {"prompt": "hi"},
	"trigger-url-elicitation":        {"url": "http://127.0.0.1/consent", "message": "hi"},
	"simulate-research-query":        {"topic": "python", "ambiguous": true},
}

func TestServersAndClientsOfEverySDK(t *testing.T) {
	mcpgo, mcpgoAddr := buildHere(t, "./mcpgo"), testenv.FreeAddr(t)
	testenv.Start(t, exec.Command(mcpgo, mcpgoAddr))
	listening(t, mcpgoAddr)
	hub := gatewayFor(t, object{
		"everything":  object{"command": testenv.Program(t, "node"), "args": []string{npmBin(t, "mcp-server-everything")}, "roots": []string{"."}},
		"python":      object{"command": peer(t, "bin/python"), "args": []string{testdata(t, "fastmcp_server.py")}},
		"python-http": object{"url": fastMCP(t)},
		"java":        object{"command": testenv.Program(t, "java"), "args": []string{"-cp", filepath.Join(peer(t, "jars"), "*"), testdata(t, "JavaServer.java")}},
		"go":          object{"command": mcpgo},
		"go-http":     object{"url": "http://" + mcpgoAddr + "/mcp"},
	})
	awaitStates(t, hub, mcpkit.StateReady)
	url := hub.URL + "/mcp"
	typescript := func(kind string) func(*testing.T) *tsClient {
		return func(t *testing.T) *tsClient {
			return newTSClient(t, kind, object{"url": url, "capabilities": object{"sampling": none, "elicitation": object{"form": none, "url": none}}})
		}
	}
	python := func(mode string) func(*testing.T) *tsClient {
		return func(t *testing.T) *tsClient {
			return steer(t, exec.Command(peer(t, "bin/python"), testdata(t, "client.py"), mode, url))
		}
	}
	for name, connect := range map[string]func(*testing.T) *tsClient{
		"typescript old": typescript("v1"), "typescript new": typescript("v2-new"), "python old": python("legacy"), "python new": python("auto"),
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t)
			var instructions string
			c.do(&instructions, "getInstructions")
			for _, want := range []string{"# everything\n", "Greet in Python.", "Greet in Java.", "Greet in Go."} {
				if !strings.Contains(instructions, want) {
					t.Errorf("the instructions lack %q: %s", want, instructions)
				}
			}
			for _, server := range []string{"python", "python-http", "java", "go", "go-http"} {
				c.want(server+"__greet", object{"name": "wörld"}, "Hello, wörld!")
			}
			c.want("java__ask", none, "Hello, from the client!")
			c.want("python__slow_compute", object{"label": "it"}, "Computed it")
			c.want("python-http__confirm_delete", none, "from the client")
			called := 0
			for _, tool := range c.tools() {
				if own, ok := strings.CutPrefix(tool, "everything__"); ok {
					args := object{}
					maps.Copy(args, everythingArguments[own])
					if r := c.want(tool, args, ""); own == "simulate-research-query" && !strings.Contains(r.String(), "After receiving clarification") {
						t.Errorf("the task's question was not answered: %s", r)
					}
					called++
				}
			}
			if t.Logf("called %d tools of server-everything", called); called < 17 {
				t.Error("some of its tools are not listed")
			}
			c.quit()
		})
	}

	t.Run("a client that asks for tasks", func(t *testing.T) {
		c := typescript("v1")(t)
		for tool, want := range map[string]string{"everything__simulate-research-query": "After receiving clarification", "python__confirm_delete": "from the client"} {
			args := object{}
			maps.Copy(args, everythingArguments[strings.TrimPrefix(tool, "everything__")])
			var steps []string
			c.do(&steps, "callAsTask", object{"name": tool, "arguments": args})
			if !slices.Contains(steps, "working") || !slices.Contains(steps, "input_required") || !strings.Contains(steps[len(steps)-1], want) {
				t.Errorf("%s: %q", tool, steps)
			}
		}
	})
}

func TestTwoAppsWithOnePage(t *testing.T) {
	app := object{"command": testenv.Program(t, "node"), "args": []string{peer(t, "npm/node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js"), "--stdio"}}
	hub := gatewayFor(t, object{"one": app, "two": app})
	awaitStates(t, hub, mcpkit.StateReady)
	apps := object{"extensions": object{"io.modelcontextprotocol/ui": object{"mimeTypes": []string{"text/html;profile=mcp-app"}}}}
	for _, kind := range []string{"v1", "v2-new"} {
		c := newTSClient(t, kind, object{"url": hub.URL + "/mcp", "capabilities": apps})
		var list struct {
			Tools []struct {
				Meta struct{ UI struct{ ResourceURI string } } `json:"_meta"`
			}
		}
		c.do(&list, "listTools")
		pages := map[string]bool{}
		for _, tool := range list.Tools {
			uri := tool.Meta.UI.ResourceURI
			var page struct{ Contents []struct{ URI, Text string } }
			c.do(&page, "readResource", object{"uri": uri})
			pages[uri] = page.Contents[0].URI == uri && strings.Contains(page.Contents[0].Text, "<html")
		}
		if want := map[string]bool{"ui://one__get-time/mcp-app.html": true, "ui://two__get-time/mcp-app.html": true}; !maps.Equal(pages, want) {
			t.Errorf("%s: pages %v, want %v", kind, pages, want)
		}
		// As the page calls it.
		newTSClient(t, kind, object{"url": hub.URL + "/mcp?servers=two", "capabilities": apps}).want("get-time", none, "Z")
	}
}
