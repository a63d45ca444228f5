package mcpkit_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// runChild is this test binary as a stdio server, or as a process that one starts.
func runChild(role string) {
	if role == "stubborn" || role == "grandchild" {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Minute) // ignores EOF
		if _, err := net.Dial("tcp", os.Getenv("LIFELINE")); err != nil || role == "grandchild" {
			return
		}
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), "MCPKIT_TEST_CHILD=grandchild")
		if cmd.Start() != nil {
			return
		}
	}
	fmt.Println("a banner on stdout")
	fmt.Fprintln(os.Stderr, "my key is", os.Getenv("API_KEY"))
	s := sdkServer(nil)
	addTool(s, "env", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return text(strings.Join(os.Environ(), "\n")), nil
	})
	addTool(s, "exit", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		os.Exit(3)
		return nil, nil
	})
	_ = s.Run(context.Background(), &mcp.StdioTransport{})
}

func child(role string, env ...string) mcpkit.ServerConfig {
	cfg := mcpkit.ServerConfig{Name: "child", Command: os.Args[0], Env: map[string]string{"MCPKIT_TEST_CHILD": role, "GORACE": "atexit_sleep_ms=0"}}
	for i := 0; i < len(env); i += 2 {
		cfg.Env[env[i]] = env[i+1]
	}
	return cfg
}

func TestChildProcess(t *testing.T) {
	t.Setenv("HUB_SECRET", "s3cret")
	hub := newHub(t, nil, child("server", "API_KEY", "key-1234"))
	must(t, hub.Wait(t.Context()))
	env := call(t, hub, "env")
	if contains(t, strings.ToUpper(env), "API_KEY=KEY-1234", "PATH="); strings.Contains(env, "HUB_SECRET") {
		t.Error("the hub's environment reached the child")
	}
	contains(t, call(t, hub, "exit"), "outcome unknown", "exit status 3")
	equal(t, "after the restart", call(t, hub, "echo", `{"a":1}`), `{"a":1}`)
	contains(t, hub.Status()[0], "Transport:stdio", "Restarts:1", "exit status 3", "a banner on stdout", "my key is [hidden]")
}

func TestAChildGetsItsSurroundingsAndNoSecret(t *testing.T) {
	passed := []string{"NO_PROXY=localhost", "REQUESTS_CA_BUNDLE=/ca", "DISPLAY=:9", "XAUTHORITY=/x", "XDG_SESSION_TYPE=x11", "DOCKER_HOST=ssh://me@box", "JAVA_HOME=/jdk@21", "NPM_CONFIG_REGISTRY=https://127.0.0.1/@team"}
	withheld := []string{
		"HTTPS_PROXY=http://me:s3cret@127.0.0.1:1", "ALL_PROXY=me:s3cret@127.0.0.1:2", "PIP_INDEX_URL=https://s3cret@127.0.0.1:3/simple",
		"NPM_CONFIG__AUTHTOKEN=s3cret", "SSH_AUTH_SOCK=s3cret", "XDG_ACTIVATION_TOKEN=s3cret", "http_proxy=s3cret",
	}
	for _, v := range append(passed, withheld...) {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
	hub := newHub(t, nil, child("server", "HTTP_PROXY", "http://own:pw@127.0.0.1:4"))
	env := call(t, hub, "env")
	contains(t, env, append(passed, "=http://127.0.0.1:1", "=127.0.0.1:2", "=https://127.0.0.1:3/simple", "=http://own:pw@127.0.0.1:4")...)
	if strings.Contains(env, "s3cret") {
		t.Errorf("a secret reached the child:\n%s", env)
	}
	contains(t, hub.Status()[0].Warnings, "PIP_INDEX_URL", "without the user and password")
}

func TestAMissingFolderIsNamed(t *testing.T) {
	cfg := child("server")
	cfg.Dir = "no-such-folder"
	hub := newHub(t, nil, cfg)
	must(t, hub.Wait(t.Context()))
	contains(t, hub.Status()[0], "State:failed", "working folder no-such-folder")
}

func TestAMissingProgramIsNamed(t *testing.T) {
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", Command: "no-such-program"})
	must(t, hub.Wait(t.Context()))
	contains(t, hub.Status()[0], "State:failed", "no-such-program", "not found")
}

func TestCloseEndsAStubbornProcessGroup(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	hub := newHub(t, nil, child("stubborn", "LIFELINE", l.Addr().String()))
	var lifelines [2]net.Conn
	for i := range lifelines {
		lifelines[i], err = l.Accept()
		must(t, err)
		defer lifelines[i].Close()
	}
	must(t, hub.Close())
	for _, c := range lifelines {
		must(t, c.SetReadDeadline(time.Now().Add(20*time.Second)))
		if _, err := c.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Error("a process outlived the hub")
		}
	}
}
