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
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
	"github.com/gomcpkit/go-mcpkit/internal/freeport"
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

// start starts a program in a home of its own. A nil dial means stdio.
func start(p program, servers object, dial dialer, env ...string) *gateway {
	home := must(os.MkdirTemp(*dir, ""))
	config, addr := filepath.Join(home, "config.json"), freeAddr()
	content, ctx := object{"mcpServers": servers}, ctx
	if p.access != nil {
		content["access"], ctx = p.access, load.WithToken(ctx, p.token)
	}
	check(os.WriteFile(config, must(json.Marshal(content)), 0o600))
	if p.dial != nil {
		dial = p.dial
	}
	logFile := must(os.Create(filepath.Join(home, "log")))
	defer logFile.Close()
	cmd := p.command(setting{home, config, addr, servers})
	cmd.Env = slices.Concat(cmd.Env, env, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")})
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, logFile, logFile
	g := &gateway{dial: func() (*load.Client, error) { return dial(ctx, "http://"+addr+"/mcp") }}
	if dial == nil {
		cmd.Args, cmd.Stdout = append(cmd.Args[:3], "-stdio"), nil
		r, w := must(cmd.StdoutPipe()), must(cmd.StdinPipe())
		g.dial = func() (*load.Client, error) { return load.Stdio(ctx, r, w) }
	}
	began := time.Now()
	g.pid = launch(cmd)
	await(p.name, func() (err error) {
		if g.client == nil {
			if g.client, err = g.dial(); err != nil {
				return err
			}
		}
		list, err := g.client.Do(ctx, "tools/list", "{}")
		if n := bytes.Count(list, []byte(`echo"`)); err == nil && n != len(servers) {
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
	addr, release, err := freeport.Reserve()
	check(err)
	defer release() // programs start one at a time
	return addr.String()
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
