package hub_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// startNginx runs the manual's config in front of the gateways, after some replacements.
func startNginx(t *testing.T, gateways [2]*testenv.Server, replacements ...string) (url string) {
	dir, addr := t.TempDir(), testenv.FreeAddr(t)
	config := "daemon off; master_process off; pid pid; error_log stderr; events {} http { access_log off; " +
		"client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;\n" +
		strings.NewReplacer(append(replacements, "127.0.0.1:8080", addr,
			"127.0.0.1:8001", strings.TrimPrefix(gateways[0].URL, "http://"), "127.0.0.1:8002", strings.TrimPrefix(gateways[1].URL, "http://"),
		)...).Replace(testenv.ManualBlock(t, "http.md", "nginx")) + "}"
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.Start(t, exec.Command(testenv.Program(t, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	testenv.Eventually(t, "nginx", func() bool {
		resp, err := http.Get("http://" + addr + "/healthz")
		return err == nil && resp.Body.Close() == nil
	})
	return "http://" + addr + "/mcp"
}

func TestTwoGatewaysBehindNginx(t *testing.T) {
	bin := testenv.Build(t, "./examples/gateway")
	config := testenv.ConfigFile(t, map[string]any{"mcpServers": map[string]any{"everything": map[string]any{
		"command": testenv.Program(t, "node"), "args": []string{testenv.Installed(t, "node/node_modules/.bin/mcp-server-everything")},
	}}})
	var gateways [2]*testenv.Server
	for i := range gateways {
		gateways[i] = testenv.Serve(t, bin, []string{"MCPKIT_TOKEN=secret"}, "-config", config, "-allow-hosts", "mcp.example.com")
	}
	roundRobin, sticky := startNginx(t, gateways), startNginx(t, gateways, "# ip_hash;", "ip_hash;")
	connect := func(url, token, version string) (*mcp.ClientSession, error) {
		return mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	}
	echo := func(session *mcp.ClientSession, times int) {
		t.Helper()
		for n := range times {
			message := fmt.Sprint("call ", n)
			if text, _ := testenv.Call(t, session, "everything__echo", map[string]any{"message": message}); text != "Echo: "+message {
				t.Fatalf("%s: %s", message, text)
			}
		}
	}

	if _, err := connect(roundRobin, "guess", "2026-07-28"); err == nil || !strings.Contains(err.Error(), "Unauthorized") {
		t.Errorf("with a wrong token: %v", err)
	}
	session, err := connect(roundRobin, "secret", "2026-07-28")
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	echo(session, 20)
	testenv.Eventually(t, "each gateway to have served half", func() bool {
		return strings.Count(gateways[0].Output(), "status=ok") == 10 && strings.Count(gateways[1].Output(), "status=ok") == 10
	})

	if old, err := connect(roundRobin, "secret", "2025-11-25"); err == nil {
		if errors.Join(old.Ping(t.Context(), nil), old.Ping(t.Context(), nil), old.Ping(t.Context(), nil)) == nil {
			t.Error("an older client got through without stickiness, although the manual says that it cannot")
		}
		old.Close()
	}
	old, err := connect(sticky, "secret", "2025-11-25")
	if err != nil {
		t.Fatal(err)
	}
	echo(old, 4)
	old.Close()

	gateways[0].Stop(10 * time.Second)
	echo(session, 20)
}
