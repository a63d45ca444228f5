//go:build linux

package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
	"github.com/gomcpkit/go-mcpkit/registry"
)

const toolsPerServer = 50

// measureScale measures our gateway alone, with more and more servers.
func measureScale() {
	if !wanted("scale") {
		return
	}
	sizes := []int{1, 10, 100}
	figures := make([]struct{ startUp, idle, call, list, change series }, len(sizes))
	for range (*rounds + 2) / 3 { // these rounds are long, and vary little
		for i, n := range sizes {
			f, g := &figures[i], start(ours, stdioServers(n, toolsPerServer), load.OldEra)
			time.Sleep(time.Second)
			f.startUp, f.idle = append(f.startUp, micros(g.startUp)/1000), append(f.idle, g.megabytes())
			cost := func(times int, do func(n int)) float64 {
				before := g.cpu()
				for n := range times {
					do(n)
				}
				return micros(g.cpu()-before) / float64(times)
			}
			f.call = append(f.call, cost(3000, func(call int) { must(g.client.Call(ctx, fmt.Sprintf("s%d__echo", call%n), `{"text":"hello"}`)) }))
			f.list = append(f.list, cost(100, func(int) { must(g.client.Do(ctx, "tools/list", "{}")) }))
			const changes = 8
			f.change = append(f.change, cost(changes, func(int) {
				must(g.client.Call(ctx, "s0__change", "{}"))
				time.Sleep(2 * registry.MaxSettleTime)
			}))
			if !bytes.Contains(must(g.client.Do(ctx, "tools/list", "{}")), fmt.Appendf(nil, "revision %d.", changes)) {
				panic("the changes were not published")
			}
			stopAll()
		}
	}
	fmt.Println("\n| Servers | Tools | Start-up, ms | Idle, MB | Call, µs | List, µs | Change of one server, µs |\n|--:|--:|--:|--:|--:|--:|--:|")
	for i, f := range figures {
		fmt.Printf("| %d | %d | %.0f | %.1f | %.0f | %.0f | %.0f |\n",
			sizes[i], sizes[i]*toolsPerServer, f.startUp.median(), f.idle.median(), f.call.median(), f.list.median(), f.change.median())
	}
}
