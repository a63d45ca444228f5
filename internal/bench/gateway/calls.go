//go:build linux

package main

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
)

const warmUpRounds = 3 // mcp-hub gets several times cheaper once it is compiled

// A scenario is one kind of call. The first program is compared with the others.
type scenario struct {
	name           string
	programs       []program
	withPeers      bool // mcp-hub and FastMCP too
	threads        int  // GOMAXPROCS of every Go program; 0 leaves each its default
	dial           dialer
	tool           string
	calls, clients int // calls of each client in a round
	httpUpstream   bool
}

var pair = []program{ours, baseline}

var scenarios = []scenario{
	{name: "small call", programs: pair, withPeers: true, threads: 1, dial: load.OldEra, tool: "echo", calls: 1000, clients: 1},
	{name: "small call, two threads", programs: pair, threads: 2, dial: load.OldEra, tool: "echo", calls: 1000, clients: 1},
	{name: "HTTP server", programs: []program{ours, baseline, floor}, withPeers: true, threads: 1, dial: load.OldEra, tool: "echo", calls: 500, clients: 1, httpUpstream: true},
	{name: "16 clients", programs: pair, withPeers: true, threads: 1, dial: load.OldEra, tool: "echo", calls: 100, clients: 16},
	{name: "1 MB of text", programs: pair, withPeers: true, threads: 1, dial: load.OldEra, tool: "text", calls: 15, clients: 1},
	{name: "1 MB image", programs: pair, withPeers: true, threads: 1, dial: load.OldEra, tool: "image", calls: 15, clients: 1},
	{name: "2026-07-28 client", programs: pair, threads: 1, dial: load.NewEra, tool: "echo", calls: 1000, clients: 1},
	{name: "stdio client, two threads", programs: pair, threads: 2, tool: "echo", calls: 1000, clients: 1},
	{name: "small call, unequal default threads", programs: pair, dial: load.OldEra, tool: "echo", calls: 1000, clients: 1},
	{name: "access", programs: []program{guarded, ours}, threads: 1, dial: load.OldEra, tool: "echo", calls: 1000, clients: 1},
}

// A series is one figure of each round.
type series []float64

func (s series) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)))]
}

func (s series) median() float64 { return s.quantile(0.5) }

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// A subject is one gateway in one scenario.
type subject struct {
	*gateway
	program             program
	clients             []*load.Client
	cpu, p50, p99, rate series
}

func measureCalls() {
	fmt.Println("\n| Scenario | Gateway | CPU a call, µs | Ours ÷ it (range) | p50, µs | p99, µs | Calls/s |\n|---|---|--:|--:|--:|--:|--:|")
	for _, sc := range scenarios {
		if !wanted(sc.name) {
			continue
		}
		programs, servers := sc.programs, stdioServers(1, 5)
		if sc.withPeers && *peers != "" {
			programs = slices.Concat(programs, []program{mcpHub, fastMCP})
		}
		var env []string
		if sc.threads > 0 {
			env = []string{fmt.Sprint("GOMAXPROCS=", sc.threads)}
		}
		if sc.httpUpstream {
			servers = httpServer()
		}
		var subjects []*subject
		for _, p := range programs {
			g := start(p, servers, sc.dial, env...)
			s := &subject{gateway: g, program: p, clients: []*load.Client{g.client}}
			for len(s.clients) < sc.clients {
				s.clients = append(s.clients, must(g.dial()))
			}
			for range warmUpRounds {
				(&subject{gateway: g, program: p, clients: s.clients}).round(sc)
			}
			subjects = append(subjects, s)
		}
		for round := range *rounds {
			for i := range subjects {
				subjects[(i+round)%len(subjects)].round(sc)
			}
		}
		for i, s := range subjects {
			var ratios series
			for round, cpu := range s.cpu {
				ratios = append(ratios, subjects[0].cpu[round]/cpu)
			}
			label, ratio := "", fmt.Sprintf("%.3f (%.3f–%.3f)", ratios.median(), slices.Min(ratios), slices.Max(ratios))
			if i == 0 {
				label, ratio = sc.name, ""
			}
			fmt.Printf("| %s | %s | %.0f | %s | %.0f | %.0f | %.0f |\n", label, s.program.name, s.cpu.median(), ratio, s.p50.median(), s.p99.median(), s.rate.median())
		}
		stopAll()
	}
}

func (s *subject) round(sc scenario) {
	tool := "s0__" + sc.tool
	if s.program.bare {
		tool = sc.tool
	}
	if s.program.slow && sc.tool == "echo" {
		sc.calls /= 5
	}
	latencies := make(series, sc.calls*len(s.clients))
	var group errgroup.Group
	cpu, began := s.gateway.cpu(), time.Now()
	for i, client := range s.clients {
		group.Go(func() error {
			for n := i * sc.calls; n < (i+1)*sc.calls; n++ {
				text, sent := fmt.Sprintf(`"call %d"`, n), time.Now()
				result, err := client.Call(ctx, tool, `{"text":`+text+`}`)
				latencies[n] = micros(time.Since(sent))
				if whole := sc.tool == "echo" && bytes.Contains(result, []byte(text)) || len(result) > 1<<20; !whole {
					return fmt.Errorf("%s, %s: got %.100s, %w", sc.name, s.program.name, result, err)
				}
			}
			return nil
		})
	}
	check(group.Wait())
	took, calls := time.Since(began), float64(len(latencies))
	time.Sleep(50 * time.Millisecond) // a collection that the calls have started counts too
	s.cpu = append(s.cpu, micros(s.gateway.cpu()-cpu)/calls)
	s.p50, s.p99, s.rate = append(s.p50, latencies.median()), append(s.p99, latencies.quantile(0.99)), append(s.rate, calls/took.Seconds())
}
