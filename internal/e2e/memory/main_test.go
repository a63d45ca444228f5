//go:build linux

// Package memory_test sends a real gateway more than its budget, under a cap on
// its memory, and reads its peak from the kernel.
package memory_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

const (
	mib    = 1 << 20
	capKiB = 1_500_000_000 >> 10
)

func TestMain(m *testing.M) {
	switch os.Getenv("MEMORY_TEST_ROLE") {
	case "server":
		serveStdio()
	case "host":
		hostMounted()
	default:
		m.Run()
	}
}

// A gateway is a program that serves a hub.
type gateway struct {
	*testenv.Server
	t      *testing.T
	client *http.Client
	lastID atomic.Int64
	peakMB int // what it must stay below
}

// startCapped runs a program under the cap. When the test ends, it must be alive and have stayed below the peak.
func startCapped(t *testing.T, env []string, program string, args ...string) *gateway {
	script := filepath.Join(t.TempDir(), "capped")
	if err := os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\nulimit -d %d && exec \"$PROGRAM\" \"$@\"\n", capKiB), 0o700); err != nil {
		t.Fatal(err)
	}
	g := &gateway{Server: testenv.Serve(t, script, append(env, "PROGRAM="+program), args...), t: t, peakMB: 700, client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	t.Cleanup(func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.Cmd.Process.Pid)) // it has none if it has died
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kib int
		if _, err := fmt.Sscan(rest, &kib); err != nil {
			t.Fatalf("the gateway has died: %v", g.Wait())
		}
		if t.Logf("peak: %d MB", kib<<10/1e6); kib<<10 > g.peakMB*1e6 {
			t.Errorf("its peak is above %d MB", g.peakMB)
		}
	})
	return g
}

// post sends a body, and returns when the answer's header has come. The test's end closes it.
func (g *gateway) post(path, session string, body ...[]byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(g.t.Context(), http.MethodPost, g.URL+path, new(net.Buffers(slices.Clone(body))))
	if err != nil {
		return nil, err
	}
	for _, part := range body {
		req.ContentLength += int64(len(part))
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if session != "" {
		req.Header.Set("Mcp-Session-Id", session)
	}
	return g.client.Do(req)
}

// read returns the start of an answer.
func read(resp *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<10)) // an error leaves it short
	return string(start)
}

func (g *gateway) open(capabilities string) (session string) {
	resp, err := g.post("/mcp", "", []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`,"clientInfo":{"name":"t","version":"1"}}}`))
	if answer := read(resp, err); !strings.Contains(answer, "serverInfo") {
		g.t.Fatal(answer)
	}
	return resp.Header.Get("Mcp-Session-Id")
}

// A way makes calls by one way in.
type way func(tool string, args []byte) (*http.Response, error)

func (g *gateway) way(name string) way {
	if name == "route" {
		return func(tool string, args []byte) (*http.Response, error) {
			return g.post("/call", "", fmt.Appendf(nil, `{"tool_name":%q,"params":`, tool), args, []byte("}"))
		}
	}
	session := g.open(map[string]string{"fast": `{}`, "SDK": `{"elicitation":{}}`}[name])
	return func(tool string, args []byte) (*http.Response, error) {
		return g.post("/mcp", session, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":`, g.lastID.Add(1), tool), args, []byte("}}"))
	}
}

func (w way) wantSmallCall(t *testing.T) {
	t.Helper()
	if answer := read(w("ping", []byte("{}"))); !strings.Contains(answer, "pong") {
		t.Errorf("a small call: %s", answer)
	}
}

func padded(size int) []byte { return []byte(`{"pad":"` + strings.Repeat("x", size) + `"}`) }
