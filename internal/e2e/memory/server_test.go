//go:build linux

package memory_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

var (
	largeText = sync.OnceValue(func() []byte { return bytes.Repeat([]byte("x"), 60*mib) })
	version   atomic.Int64 // of the list of tools
)

// answer returns the parts of the response to a message, or nil if there is none.
// The tool hang never answers, large returns 60 MiB, and change changes a list of 1 MB.
func answer(message []byte) net.Buffers {
	var m struct {
		ID     json.RawMessage
		Method string
		Params struct{ Name string }
	}
	if json.Unmarshal(message, &m) != nil || m.ID == nil || m.Params.Name == "hang" {
		return nil
	}
	result := [][]byte{[]byte(`{"content":[{"type":"text","text":"pong"}]}`)}
	switch {
	case m.Method == "initialize":
		result[0] = []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}}}`)
	case m.Method == "tools/list":
		result[0] = fmt.Appendf(nil, `{"tools":[{"name":"ping"},{"name":"hang"},{"name":"large"},{"name":"change","description":"v%d %s"}]}`, version.Load(), largeText()[:1e6])
	case m.Params.Name == "large":
		result = [][]byte{[]byte(`{"content":[{"type":"text","text":"`), largeText(), []byte(`"}]}`)}
	case m.Params.Name == "change":
		version.Add(1)
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
	}
	return slices.Concat([][]byte{fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":`, m.ID)}, result, [][]byte{[]byte("}\n")})
}

func serveStdio() {
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		parts := answer(line)
		_, _ = parts.WriteTo(os.Stdout) // the next read fails too
	}
}

func serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what is cut short gets no answer
	switch parts := answer(body); {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case parts != nil:
		_, _ = parts.WriteTo(w) // the gateway may give up on it
	case bytes.Contains(body[:min(len(body), 200)], []byte(`"hang"`)):
		<-r.Context().Done()
	}
}

// hostMounted is a gateway whose tools are its own.
func hostMounted() {
	host := mcpkit.Host{Addr: os.Args[2], Setup: func(site *mcpkit.Site) error {
		return site.Hub.Mount("s", mcpkit.ToolsetFunc(func(s *mcp.Server) {
			mcp.AddTool(s, &mcp.Tool{Name: "hang"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ map[string]any) (*mcp.CallToolResult, any, error) {
				<-ctx.Done()
				return nil, nil, ctx.Err()
			})
			mcp.AddTool(s, &mcp.Tool{Name: "ping"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong"}}}, nil, nil
			})
		}))
	}}
	fmt.Println(host.Run(context.Background()))
}

// start runs a gateway in front of a server of the given kind.
func start(t *testing.T, program, kind string) *gateway {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	entry := map[string]any{"prefix": "", "command": self, "env": map[string]string{"MEMORY_TEST_ROLE": "server"}}
	switch kind {
	case "mounted":
		return startCapped(t, []string{"MEMORY_TEST_ROLE=host"}, self)
	case "http":
		web := httptest.NewServer(http.HandlerFunc(serveHTTP))
		t.Cleanup(web.Close)
		entry = map[string]any{"prefix": "", "url": web.URL}
	}
	return startCapped(t, nil, program, "-log-payloads", "-config", testenv.ConfigFile(t, map[string]any{"mcpServers": map[string]any{"s": entry}}))
}
