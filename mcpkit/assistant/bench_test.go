package assistant_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
)

// BenchmarkUnmatched is an event of a type that some triggers wait for, so its fields have to be read.
func BenchmarkUnmatched(b *testing.B) {
	for _, n := range []int{1, 8, 64} {
		b.Run(fmt.Sprint(n, " triggers"), func(b *testing.B) {
			hub := mcpkit.NewHub(nil)
			defer hub.Close()
			opts := assistant.Options{File: filepath.Join(b.TempDir(), "assistant.db")}
			for i := range n {
				match := []fields{
					{"entity_id": fmt.Sprint("binary_sensor.*door_", i), "to": "on"},
					{"entity_id": fmt.Sprintf("sensor.washer_%d*", i)},
					{"name": fmt.Sprintf("*battery %d*", i), "to": "?"},
					{"entity_id": fmt.Sprint("person.resident_", i), "to": "home"},
				}[i%4]
				opts.On = append(opts.On, assistant.Trigger{Event: "home_changed", Match: match, Prompt: "Look."})
			}
			a, err := assistant.New(hub, agent.ModelFunc(stubborn), &opts)
			check(b, err)
			defer a.Close()
			change := homeassistant.Change{EntityID: "sensor.kitchen_power", Name: "Kitchen Power", From: "230.1", To: "230.4", Time: time.Now()}
			for b.Loop() {
				check(b, a.Notify("home_changed", change))
			}
			b.ReportMetric(100*5000*b.Elapsed().Seconds()/float64(b.N), "%core@5000/s")
		})
	}
}

// A year's sizes, of one half of it.
type sizes struct{ request, stored, heap int }

// liveAYear has a morning's turn, a door and a person's message each day, and returns the largest sizes of each half.
// With a file, it copies that at the middle.
func liveAYear(t *testing.T, file string, contextTokens int) (halves [2]sizes) {
	synctest.Test(t, func(t *testing.T) {
		now := new(sizes)
		model := agent.ModelFunc(func(_ context.Context, req *agent.Request) (agent.Message, error) {
			size := 0
			for _, m := range req.Messages {
				size += len(m.Text)
			}
			if now.request = max(now.request, size); len(req.Tools) == 0 || last(req).Role == agent.RoleTool {
				return says(strings.Repeat("Some words. ", 40)).Reply, nil
			}
			return calls("list_triggers", `{}`).Reply, nil
		})
		r := newRig(t, model, assistant.Options{File: file, ContextTokens: contextTokens, On: triggers{{Cron: "0 7 * * *", Prompt: "Morning."}, {Event: "door", Prompt: "Light."}}})
		for day := range 364 {
			for range 4 {
				r.notify("door", fields{"to": "on"})
				pass(6 * time.Hour)
			}
			if r.tell("What happened today?"); day%26 != 25 {
				continue
			}
			r.mu.Lock()
			r.said = nil
			r.mu.Unlock()
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			now.heap, now.stored = max(now.heap, int(memory.HeapAlloc)), max(now.stored, storedBytes(r, file))
			if halves[day/182] = *now; day == 181 {
				now = new(sizes)
				r.crash(0)
				if content, err := os.ReadFile(file); err == nil {
					check(t, os.WriteFile(file+".half", content, 0o600))
				}
			}
		}
	})
	return halves
}

func storedBytes(r *rig, file string) (n int) {
	if info, err := os.Stat(file); err == nil {
		return int(info.Size())
	}
	for _, value := range r.store.clone().values {
		n += len(value)
	}
	return n
}

func TestNothingGrowsOverAYear(t *testing.T) {
	file, contextTokens := "", 3000
	if os.Getenv("MCPKIT_YEAR_ON_DISK") != "" { // which takes a sync for each step
		file, contextTokens = filepath.Join(t.TempDir(), "assistant.db"), assistant.DefaultContextTokens
	}
	halves := liveAYear(t, file, contextTokens)
	first, second := halves[0], halves[1]
	t.Logf("largest request, store and heap in bytes: %v in the first half, %v in the second", first, second)
	if second.request > first.request*21/20 || second.stored > first.stored*21/20 || first.request > 4*contextTokens {
		t.Errorf("it grew from %+v to %+v", first, second)
	}
	if file != "" {
		for _, path := range []string{file + ".half", file} {
			t.Logf("start-up with %s: %v", filepath.Base(path), testing.Benchmark(func(b *testing.B) {
				for b.Loop() {
					_, err := open(path)
					check(b, err)
				}
			}))
		}
	}
}
