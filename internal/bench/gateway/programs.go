//go:build linux

package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
)

// A program is a gateway that can be measured.
type program struct {
	name    string
	command func(setting) *exec.Cmd
	access  object // that section of the config
	token   string
	dial    dialer // if it serves only one transport
	bare    bool   // its tools have no prefix
	slow    bool   // it gets a fifth of the small calls, to keep a run short
}

// A setting is what one start of a program is given.
type setting struct {
	home, config, addr string
	servers            object
}

func (s setting) port() string {
	_, port, _ := net.SplitHostPort(s.addr) // a listener's
	return port
}

var (
	ours     = program{name: "ours", command: built("gateway")}
	baseline = program{name: "plain SDK", command: built("baseline")}
	guarded  = program{name: "ours with access", access: accessSection(), token: "token-0", command: func(s setting) *exec.Cmd {
		cmd := ours.command(s)
		cmd.Env = []string{"MCPKIT_TOKEN=operator-token"}
		return cmd
	}}
	floor = program{name: "ReverseProxy", bare: true, command: func(s setting) *exec.Cmd {
		return exec.Command(filepath.Join(*dir, "floor"), "-addr", s.addr, "-server", s.servers["s0"].(object)["url"].(string))
	}}
	mcpHub = program{name: "mcp-hub", dial: load.SSE, command: func(s setting) *exec.Cmd {
		// It downloads its marketplace's catalogue unless it has a fresh one.
		cache := filepath.Join(s.home, ".local/share/mcp-hub/cache")
		catalogue := object{"lastFetchedAt": time.Now().UnixMilli(), "registry": object{"servers": []object{{"id": "none"}}}}
		check(os.MkdirAll(cache, 0o700))
		check(os.WriteFile(filepath.Join(cache, "registry.json"), must(json.Marshal(catalogue)), 0o600))
		return exec.Command(installed("bin/node"), installed(mcpHubPackage, "dist/cli.js"), "--config", s.config, "--port", s.port())
	}}
	fastMCP = program{name: "FastMCP", bare: true, slow: true, command: func(s setting) *exec.Cmd {
		cmd := exec.Command(installed("bin/python"), "-c", fastMCPProxy, s.config, s.port())
		cmd.Env = []string{"FASTMCP_CHECK_FOR_UPDATES=off", "FASTMCP_TELEMETRY_MODE=off"}
		return cmd
	}}
)

//go:embed fastmcp_proxy.py
var fastMCPProxy string

const mcpHubPackage = "npm/node_modules/mcp-hub"

func built(name string) func(setting) *exec.Cmd {
	return func(s setting) *exec.Cmd {
		return exec.Command(filepath.Join(*dir, name), "-config", s.config, "-addr", s.addr)
	}
}

// installed returns the path of a file that setup.sh installs.
func installed(elem ...string) string {
	return filepath.Join(must(os.UserCacheDir()), "go-mcpkit-bench", filepath.Join(elem...))
}

// peerVersions names the peers and their runtimes. It fails if one is not installed.
func peerVersions() (string, error) {
	node, err := exec.Command(installed("bin/node"), "-p", "`mcp-hub ${require(process.argv[1]).version} on Node ${process.versions.node}`",
		installed(mcpHubPackage, "package.json")).Output()
	if err != nil {
		return "", err
	}
	python, err := exec.Command(installed("bin/python"), "-c",
		`import importlib.metadata as m, platform; print("FastMCP", m.version("fastmcp"), "on Python", platform.python_version())`).Output()
	return fmt.Sprintf("%s, %s", bytes.TrimSpace(node), bytes.TrimSpace(python)), err
}

// accessSection has 10 clients, 100 rules that are tried in vain, pins and an audit.
func accessSection() object {
	clients, deny, ask := object{}, []any{}, []any{}
	for i := range 10 {
		clients[fmt.Sprint("c", i)] = object{"token": fmt.Sprint("token-", i), "servers": []string{"s0"}, "tools": []string{"s0__*"}, "requests_per_minute": 1e8}
	}
	for i := range 25 {
		deny = append(deny, fmt.Sprintf("s%d__delete*", i), fmt.Sprintf("*__wipe%d", i))
		ask = append(ask, fmt.Sprintf("s0__write%d*", i), object{"tool": fmt.Sprintf("s%d__echo", i%5), "arguments": object{"text": fmt.Sprintf("open %d*", i)}})
	}
	return object{"clients": clients, "deny": deny, "ask": ask, "pin": true, "audit": "audit.jsonl"}
}
