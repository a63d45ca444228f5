//go:build unix

package hub_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestAnUnreadStderrHoldsNothingUp(t *testing.T) {
	echo := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	mcp.AddTool(echo, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in object) (*mcp.CallToolResult, object, error) {
		return nil, in, nil
	})
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return echo }, nil))
	defer upstream.Close()
	config := testenv.ConfigFile(t, object{"mcpServers": object{"s": object{"url": upstream.URL}}})
	for program, args := range map[string][]string{"gateway": nil, "fullstack": {"-state", t.TempDir()}} {
		t.Run(program, func(t *testing.T) {
			unread, stderr, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer unread.Close()
			defer stderr.Close()
			addr := testenv.FreeAddr(t)
			cmd := exec.Command(testenv.Build(t, "./examples/"+program), append(args, "-addr", addr, "-config", config, "-log-payloads")...)
			cmd.Env, cmd.Stderr = testenv.Environ(), stderr
			p, client := testenv.Start(t, cmd), http.Client{Timeout: 20 * time.Second}
			testenv.Eventually(t, program, func() bool {
				resp, err := client.Get("http://" + addr + "/healthz")
				return err == nil && resp.Body.Close() == nil
			})
			call := `{"tool_name": "s__echo", "params": {"text": "` + strings.Repeat("x", 4000) + `"}}`
			for i := range 300 { // over 2 MB of log
				resp, err := client.Post("http://"+addr+"/call", "application/json", strings.NewReader(call))
				if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusOK {
					t.Fatalf("call %d: %v, %v", i, resp, err)
				}
			}
			_ = cmd.Process.Signal(syscall.SIGTERM)
			select {
			case <-p.Done():
				if err := p.Wait(); err != nil {
					t.Errorf("on SIGTERM: %v", err)
				}
			case <-time.After(20 * time.Second):
				t.Error("it ignored SIGTERM")
			}
		})
	}
}
