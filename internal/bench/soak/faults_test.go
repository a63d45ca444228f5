//go:build linux

package soak_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
)

// makeFaults makes faults until ctx ends, and returns the sockets that it has stopped reading.
func (s *soak) makeFaults(ctx context.Context) (stalled []net.Conn) {
	rng, made := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	defer func() { s.t.Logf("faults: %v", made) }()
	for step := 0; ctx.Err() == nil; step++ {
		time.Sleep(50 * time.Millisecond)
		server, payload := fmt.Sprint("s", rng.IntN(servers)), fmt.Sprint("fault-", step)
		// A client that leaves without a word, at the latest in the middle of its call.
		brief, leave := context.WithTimeout(s.t.Context(), 200*time.Millisecond)
		client, err := s.dial(brief, step/5)
		if err != nil {
			leave()
			continue
		}
		switch step % 5 {
		case 0:
			_, _ = client.Call(brief, server+"__exit", "{}")
			made["server exits"]++
		case 1:
			_, _ = client.Call(brief, server+"__change", "{}")
			made["list changes"]++
		case 2:
			_, _ = client.Call(brief, server+"__echo", fmt.Sprintf(`{"text":%q,"ms":500}`, payload))
			s.record(payload, "abandoned")
			made["client vanishes"]++
		case 3:
			s.writeConfig(1 + step/15)
			made["config is written"]++
		case 4:
			stalled = append(stalled, s.stall())
			made["client stops reading"]++
		}
		leave()
		client.Close()
	}
	return stalled
}

// stall asks for more than the system buffers, and reads none of it.
func (s *soak) stall() net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		panic(err)
	}
	client, _ := load.NewEra(s.t.Context(), s.url)
	for i := range 16 {
		tool := fmt.Sprintf("s%d__image", i%servers)
		body := client.Request("tools/call", `{"name":"`+tool+`"}`)
		fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
			"Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: %s\r\nContent-Length: %d\r\n\r\n%s", tool, len(body), body)
	}
	return conn
}
