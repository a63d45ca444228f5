package mcpkit_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const showsPages = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`

// app has one page, which names its server, and a tool of its own for that page.
func app(name, era string) (*scripted, mcpkit.ServerConfig) {
	server := &scripted{era: era, capabilities: `{"tools":{},"resources":{}}`, answer: func(method string, params rawjson.Object) string {
		return map[string]string{
			"tools/list": `{"tools":[{"name":"show","_meta":{"ui":{"resourceUri":"ui://app/page"},"ui/resourceUri":"ui://app/page"}},` +
				`{"name":"poll_` + name + `","description":"show more","_meta":{"ui":{"visibility":["app"]}}},` +
				`{"name":"think_` + name + `","_meta":{"ui":{"visibility":["model"]}}}]}`,
			"tools/call":     mcpkittest.Text("ran " + params.String("name")),
			"resources/list": `{"resources":[{"name":"page","uri":"ui://app/page"}]}`,
			"resources/read": fmt.Sprintf(`{"contents":[{"uri":%s,"text":"%s of %s"}]}`, params.Get("uri"), params.String("uri"), name),
		}[method]
	}}
	cfg := server.overPipe()
	cfg.Name = name
	return server, cfg
}

func TestApps(t *testing.T) {
	for _, era := range eras {
		bubble(t, era, func(t *testing.T) {
			server, one := app("one", era)
			_, two := app("two", era)
			hub := newHub(t, nil, one, two, mcpkittest.NewServer(t, nil, ping).Config("plain"))
			host := connectRaw(t, hub.View, newEra)
			do := func(method, members string) string {
				host.write(declaring(showsPages, method, members))
				return host.read()
			}
			contains(t, do("server/discover", ""), `"io.modelcontextprotocol/ui":{}`)
			contains(t, server.requests(""), `"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}`)
			contains(t, do("tools/list", ""), `"resourceUri":"ui://one__app/page"`, `"ui/resourceUri":"ui://two__app/page"`, "two__poll_two")
			contains(t, do("resources/list", ""), `"ui://one__app/page"`, `"ui://two__app/page"`)
			contains(t, do("resources/read", `"uri":"ui://two__app/page"`), `"uri":"ui://two__app/page","text":"ui://app/page of two"`)
			contains(t, do("resources/read", `"uri":"ui://app/page"`), `"uri":"ui://app/page","text":"ui://app/page of one"`)

			contains(t, do("tools/call", `"name":"poll_two"`), "ran poll_two")
			contains(t, do("tools/call", `"name":"show"`), "several servers have it")
			contains(t, do("tools/call", `"name":"think_two"`), "unknown tool")
			contains(t, do("tools/call", `"name":"ping"`), "unknown tool")

			narrow := connectRaw(t, hub.Match("two__show"), oldEra)
			contains(t, narrow.do("resources/read", `"uri":"ui://two__app/page"`), "of two")
			contains(t, narrow.do("tools/call", `"name":"poll_two"`), "unknown tool")
			for _, hidden := range []string{"ui://one__app/page", "ui://two__app/other"} {
				contains(t, narrow.do("resources/read", `"uri":"`+hidden+`"`), "not found")
			}
		})
	}
}

func TestNoModelIsOfferedAPagesOwnTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, cfg := app("s", oldEra)
		hub := newHub(t, nil, cfg)
		for _, from := range []lister{hub, connect(t, hub.Transport(), oldEra, nil), connect(t, hub.Transport(), newEra, nil)} {
			equal(t, "tools", listed(t, from), "s__show s__think_s")
		}
		omits(t, call(t, hub.Search(), "search_tools", `{"query":"show more"}`), "poll")

		capabilities := new(mcp.ClientCapabilities)
		capabilities.AddExtension("io.modelcontextprotocol/ui", nil)
		host := connect(t, hub.Transport(), oldEra, &mcp.ClientOptions{Capabilities: capabilities})
		equal(t, "tools of a host of pages", listed(t, host), "s__poll_s s__show s__think_s")
		model := mcpkittest.NewModel(t, mcpkittest.Says("Yes."))
		_, err := (&agent.Agent{Model: model, Tools: host}).Run(t.Context(), "Ready?")
		must(t, err)
		equal(t, "tools of its agent", len(model.Requests()[0].Tools), 2)
	})
}
