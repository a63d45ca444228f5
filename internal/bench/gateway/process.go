//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

type (
	object = map[string]any
	dialer = func(context.Context, string) (*load.Client, error)
)

var (
	ctx     = context.Background()
	running []*procgroup.Process
)

// A gateway is a running gateway with one client.
type gateway struct {
	pid     int
	client  *load.Client
	dial    func() (*load.Client, error)
	startUp time.Duration // until the client had every tool
}

func peerScript() string { return filepath.Join(*dir, "peer/node_modules/mcp-hub/dist/cli.js") }

const guarded = "gateway with access"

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

// start starts "gateway", guarded, "baseline" or "peer". A nil dial means stdio.
func start(name string, servers object, dial dialer, env ...string) *gateway {
	home := must(os.MkdirTemp(*dir, ""))
	config, addr := filepath.Join(home, "config.json"), freeAddr()
	content, ctx := object{"mcpServers": servers}, ctx
	if name == guarded {
		name, content["access"], env, ctx = "gateway", accessSection(), append(env, "MCPKIT_TOKEN=operator-token"), load.WithToken(ctx, "token-0")
	}
	check(os.WriteFile(config, must(json.Marshal(content)), 0o600))
	cmd := exec.Command(filepath.Join(*dir, name), "-config", config, "-addr", addr)
	if name == "peer" { // it serves only SSE
		cmd, dial = exec.Command("node", peerScript(), "--config", config, "--port", addr[strings.Index(addr, ":")+1:]), load.SSE
	}
	logFile := must(os.Create(filepath.Join(home, "log")))
	defer logFile.Close()
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, env...), logFile, logFile
	g := &gateway{dial: func() (*load.Client, error) { return dial(ctx, "http://"+addr+"/mcp") }}
	if dial == nil {
		cmd.Args, cmd.Stdout = append(cmd.Args[:3], "-stdio"), nil
		r, w := must(cmd.StdoutPipe()), must(cmd.StdinPipe())
		g.dial = func() (*load.Client, error) { return load.Stdio(ctx, r, w) }
	}
	began := time.Now()
	g.pid = launch(cmd)
	await(name, func() (err error) {
		if g.client == nil {
			if g.client, err = g.dial(); err != nil {
				return err
			}
		}
		list, err := g.client.Do(ctx, "tools/list", "{}")
		if n := bytes.Count(list, []byte(`__echo"`)); err == nil && n != len(servers) {
			return fmt.Errorf("it lists %d of %d servers", n, len(servers))
		}
		return err
	})
	g.startUp = time.Since(began)
	return g
}

func launch(cmd *exec.Cmd) (pid int) {
	running = append(running, must(procgroup.Start(cmd)))
	return cmd.Process.Pid
}

func stopAll() {
	for _, p := range running {
		p.Stop(2 * time.Second)
	}
	running = nil
}

func await(what string, try func() error) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(deadline) {
			panic(fmt.Errorf("%s: %w", what, err))
		}
	}
}

func freeAddr() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// cpu returns the user and system time of all the process's threads, without its children's.
func (g *gateway) cpu() time.Duration {
	var t unix.Timespec
	check(unix.ClockGettime(int32(^g.pid<<3|2), &t)) // as clock_getcpuclockid(3) makes it
	return time.Duration(t.Nano())
}

// megabytes returns the process's resident memory.
func (g *gateway) megabytes() float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", g.pid)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)) * 1024 / 1e6
}

func stdioServers(n, tools int) object {
	servers := object{}
	for i := range n {
		servers[fmt.Sprint("s", i)] = object{"command": filepath.Join(*dir, "upstream"), "args": []string{"-tools", strconv.Itoa(tools)}}
	}
	return servers
}

func httpServer() object {
	addr := freeAddr()
	launch(exec.Command(filepath.Join(*dir, "upstream"), "-http", addr))
	await("the HTTP server", func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return object{"s0": object{"url": "http://" + addr + "/mcp"}}
}
