// Baseline is the plain gateway: the SDK's client behind the SDK's server, with
// no logging, metrics or supervision.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	configPath := flag.String("config", "", "the `file` that lists the servers")
	addr := flag.String("addr", "", "serve HTTP on this `address`")
	stdio := flag.Bool("stdio", false, "serve stdio")
	flag.Parse()
	var config struct {
		MCPServers map[string]struct {
			Command, URL string
			Args         []string
		}
	}
	check(json.Unmarshal(must(os.ReadFile(*configPath)), &config))

	ctx, self := context.Background(), &mcp.Implementation{Name: "baseline", Version: "1"}
	server := mcp.NewServer(self, nil)
	for prefix, s := range config.MCPServers {
		var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: s.URL}
		if s.URL == "" {
			transport = &mcp.CommandTransport{Command: exec.Command(s.Command, s.Args...)}
		}
		session := must(mcp.NewClient(self, nil).Connect(ctx, transport, nil))
		for tool, err := range session.Tools(ctx, nil) {
			check(err)
			exposed := *tool
			exposed.Name = prefix + "__" + tool.Name
			server.AddTool(&exposed, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: req.Params.Arguments})
			})
		}
	}
	if *stdio {
		check(server.Run(ctx, &mcp.StdioTransport{}))
		return
	}
	get := func(*http.Request) *mcp.Server { return server }
	stateful, stateless := mcp.NewStreamableHTTPHandler(get, nil), mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true})
	check(http.ListenAndServe(*addr, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= "2026-07-28" {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
