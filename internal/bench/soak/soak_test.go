//go:build linux

// Package soak_test keeps a hub under load while its servers and clients fail.
package soak_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
	"github.com/gomcpkit/go-mcpkit/internal/bench/load"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/metrics"
)

var calls = flag.Int("calls", 20_000, "how many calls to make")

const (
	clients = 64
	servers = 4
)

type soak struct {
	t                              *testing.T
	url, upstream, config, journal string

	mu       sync.Mutex
	outcomes map[string]string // by payload
}

func TestSoak(t *testing.T) {
	dir := t.TempDir()
	s := &soak{t: t, upstream: filepath.Join(dir, "upstream"), config: filepath.Join(dir, "config.json"), journal: filepath.Join(dir, "journal"), outcomes: map[string]string{}}
	if out, err := exec.Command("go", "build", "-o", s.upstream, "../upstream").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	s.writeConfig(0)
	cfg, err := mcpkit.ReadConfig(s.config)
	if err != nil {
		t.Fatal(err)
	}
	hub := mcpkit.NewHub(&mcpkit.Options{SessionTimeout: 10 * time.Second})
	defer hub.Close()
	metrics.New(hub)
	if err := errors.Join(hub.Load(cfg), hub.Wait(t.Context())); err != nil {
		t.Fatal(err)
	}
	hub.Watch(cfg)
	web := httptest.NewServer(hub.Handler())
	defer web.Close()
	s.url = web.URL
	before, began := measure(0), time.Now()

	ctx, stop := context.WithCancel(t.Context())
	var workers, faults sync.WaitGroup
	var stalled []net.Conn
	faults.Go(func() { stalled = s.makeFaults(ctx) })
	for i := range clients {
		workers.Go(func() { s.work(i) })
	}
	workers.Wait()
	stop()
	faults.Wait()
	took := time.Since(began)
	t.Logf("%v in %v", s.audit(), took.Round(time.Second))

	// The stalled clients stay: the hub has to drop them itself.
	s.writeConfig(0)
	after := measure(len(stalled))
	for deadline := time.Now().Add(90 * time.Second); !after.within(before) && time.Now().Before(deadline); after = measure(len(stalled)) {
		time.Sleep(time.Second)
	}
	if t.Logf("before: %+v; after: %+v", before, after); !after.within(before) {
		t.Error("the hub has not returned to its level")
	}
	for _, conn := range stalled {
		conn.Close()
	}
	for _, status := range hub.Status() {
		if status.State != mcpkit.StateReady {
			t.Errorf("%+v", status)
		}
	}
}

// writeConfig replaces the last server in odd rounds, and removes it in some.
func (s *soak) writeConfig(round int) {
	entries := map[string]any{}
	for i := range servers {
		tools := 5
		if i == servers-1 {
			if tools += round % 2; round%4 == 2 {
				break
			}
		}
		entries[fmt.Sprint("s", i)] = map[string]any{"command": s.upstream, "args": []string{"-journal", s.journal, "-tools", fmt.Sprint(tools)}}
	}
	data, _ := json.Marshal(map[string]any{"mcpServers": entries})
	if err := atomicfile.Replace(s.config, data, 0o600); err != nil {
		s.t.Error(err)
	}
}

func (s *soak) dial(ctx context.Context, kind int) (*load.Client, error) {
	switch kind % 3 {
	case 0:
		return load.OldEra(ctx, s.url+"/mcp")
	case 1:
		return load.NewEra(ctx, s.url+"/mcp")
	}
	return load.SSE(ctx, s.url+"/sse")
}

func (s *soak) work(id int) {
	life, end := context.WithCancel(s.t.Context())
	defer end()
	client, err := s.dial(life, id)
	if err != nil {
		s.t.Error(err)
		return
	}
	defer client.Close()
	for n := id; n < *calls; n += clients {
		payload := fmt.Sprint("call-", n)
		hung := time.AfterFunc(time.Minute, end)
		result, err := client.Call(life, fmt.Sprintf("s%d__echo", n/clients%servers), fmt.Sprintf(`{"text":%q,"ms":%d}`, payload, n%3))
		hung.Stop()
		switch text := fmt.Sprint(err); {
		case err == nil && strings.Contains(string(result), `"text":"`+payload+`"`):
			s.record(payload, "answered")
		case strings.Contains(text, "outcome unknown"):
			s.record(payload, "unknown")
		case strings.Contains(text, "not sent"), strings.Contains(text, "unknown tool"):
			s.record(payload, "refused")
		default:
			s.t.Errorf("%s got %s, %v", payload, result, err)
			return
		}
	}
}

func (s *soak) record(payload, outcome string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes[payload] = outcome
}

// audit holds what the clients were told against what the servers ran.
func (s *soak) audit() (counts map[string]int) {
	journal, err := os.ReadFile(s.journal)
	if err != nil {
		s.t.Fatal(err)
	}
	runs := map[string]int{}
	for payload := range strings.FieldsSeq(string(journal)) {
		runs[payload]++
	}
	counts = map[string]int{}
	for payload, outcome := range s.outcomes {
		counts[outcome]++
		if n := runs[payload]; n > 1 || outcome == "answered" && n == 0 || outcome == "refused" && n == 1 {
			s.t.Errorf("%s was %s, and ran %d times", payload, outcome, n)
		}
	}
	if counts["answered"]+counts["unknown"]+counts["refused"] != *calls || counts["answered"] < *calls/4 || counts["unknown"] == 0 {
		s.t.Errorf("of %d calls: %v", *calls, counts)
	}
	s.outcomes = nil
	return counts
}

type level struct{ Goroutines, Files, HeapKB int }

func measure(ownFiles int) level {
	runtime.GC()
	runtime.GC() // empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	files, _ := os.ReadDir("/proc/self/fd")
	return level{runtime.NumGoroutine(), len(files) - ownFiles, int(m.HeapAlloc >> 10)}
}

// within leaves room for what fills up once, such as the ring of events and the runtime's own tables.
func (l level) within(before level) bool {
	return l.Goroutines <= before.Goroutines && l.Files <= before.Files && l.HeapKB <= before.HeapKB+2048
}
