package outcometest

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/metrics"
)

const (
	ok      = mcpkit.OutcomeOK
	failed  = mcpkit.OutcomeError
	unknown = mcpkit.OutcomeUnknown
	notSent = mcpkit.OutcomeNotSent
	refused = mcpkit.OutcomeRefused
)

func TestMain(m *testing.M) {
	if os.Getenv(childAct) != "" {
		runChild()
		return
	}
	debug.SetGCPercent(800) // thousands of short-lived hubs on a small heap
	goleak.VerifyTestMain(m)
}

// A verdict is a call's outcome, and how often it really ran.
type verdict struct {
	outcome mcpkit.Outcome
	runs    int
}

// honest is the oracle: no call runs twice, and each outcome keeps its promise.
func (v verdict) honest() bool {
	switch v.outcome {
	case ok:
		return v.runs == 1
	case failed, unknown:
		return v.runs <= 1
	case notSent, refused:
		return v.runs == 0
	}
	return false
}

func TestOutcomes(t *testing.T) {
	for turn, k := range slices.Concat(servers, toolsets) {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			for _, f := range faults {
				if k.suffers(f) {
					t.Run(f.name, func(t *testing.T) { try(t, k, f, turn) })
					turn++
				}
			}
		})
	}
}

// try runs the ways side by side, since those in real time mostly wait. Outside
// CI it takes every third, in turns, so that each still meets every kind.
func try(t *testing.T, k kind, f fault, turn int) {
	var wg sync.WaitGroup
	for i, w := range ways {
		if (i+turn)%3 != 0 && os.Getenv("CI") == "" {
			continue
		}
		trial := &trial{way: w, kind: k, fault: f}
		wg.Go(func() {
			t.Run(w.name, func(t *testing.T) {
				if trial.realTime() {
					trial.run(t)
				} else {
					synctest.Test(t, trial.run)
				}
			})
		})
	}
	wg.Wait()
}

// A trial is one call, with a hub and a server of its own.
type trial struct {
	*testing.T
	way   way
	kind  kind
	fault fault
	hub   *mcpkit.Hub
	ran   atomic.Int32

	// Set by the kind of server.
	tool, args string
	runs       func() int
	stop       func() // takes the server down
	warm       func() // if set, leaves a used connection idle for the call
}

func (t *trial) realTime() bool { return t.kind.realTime || t.fault.realTime }

func (t *trial) want() verdict {
	if t.way.isAgent && t.fault.forAgent != nil {
		return *t.fault.forAgent
	}
	if v, differs := t.kind.except[t.fault.act]; differs {
		return v
	}
	return t.fault.want
}

func (t *trial) run(test *testing.T) {
	t.T, t.tool, t.args, t.runs = test, "work", "{}", func() int { return int(t.ran.Load()) }
	t.hub = t.newHub()
	t.kind.start(t)
	t.must(t.hub.Wait(t.Context()))
	if t.fault.prepare != nil {
		t.fault.prepare(t.hub)
	}
	call, witnesses := t.way.open(t), t.watch()
	t.settle()
	if t.warm != nil {
		t.warm()
		t.settle()
	}
	if t.fault.act == beDown {
		t.stop()
		t.settle()
	}

	told, detail := call()

	want := t.want()
	if t.fault.realTime && told == unknown && !strings.Contains(detail, "dial tcp") {
		want.outcome = unknown // it was written to a connection from before the port was closed
	}
	t.settle() // a repeat may be on its way
	if t.realTime() && told == want.outcome {
		t.eventually("the server to count its run", func() bool { return t.runs() >= want.runs })
	}
	if got := (verdict{told, t.runs()}); !got.honest() {
		t.Errorf("a false promise: %q of a call that ran %d times: %s", got.outcome, got.runs, detail)
	} else if got != want {
		t.Errorf("got %+v, want %+v: %s", got, want, detail)
	}
	witnesses(told)
	if t.fault.act == beDown && t.kind.downByCall {
		t.eventually("the server to be shown as down", func() bool { return t.hub.Status()[0].State == mcpkit.StateFailed })
	}
}

// watch returns a check that all who report on the call agree with what its caller was told.
func (t *trial) watch() func(told mcpkit.Outcome) {
	var mu sync.Mutex
	var said []string
	say := func(who string, what ...any) {
		mu.Lock()
		defer mu.Unlock()
		said = append(said, who+": "+strings.TrimSpace(fmt.Sprintln(what...)))
	}
	t.hub.Observe(mcpkit.Observer{After: func(_ context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, _ error) {
		if req.Method == "tools/call" {
			say("observer", outcome)
			// An observer runs on the request's goroutine, whose stack shows the path.
			say("through the SDK", strings.Contains(string(debug.Stack()), "go-sdk/mcp."))
		}
	}})
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.New(t.hub))
	events := t.hub.Events(t.Context())

	return func(told mcpkit.Outcome) {
		t.hub.Publish("", "end", nil)
		for e := range events {
			if call, isCall := e.Data.(mcpkit.CallEvent); isCall {
				say("event", call.Outcome, call.Status)
			} else if e.Type == "end" {
				break
			}
		}
		families, err := registry.Gather()
		t.must(err)
		for _, family := range families {
			for _, m := range family.GetMetric() {
				name, labels := family.GetName(), m.GetLabel()
				if name == "mcp_tool_calls_total" || name == "mcp_requests_total" && labels[0].GetValue() == "tools/call" {
					say(name, labels[1].GetValue(), m.GetCounter().GetValue())
				}
			}
		}
		status := told // the coarser word
		if told == notSent || told == refused {
			status = failed
		}
		want := []string{
			fmt.Sprintf("observer: %s", told),
			fmt.Sprintf("through the SDK: %v", t.way.throughSDK),
			fmt.Sprintf("event: %s %s", told, status),
			fmt.Sprintf("mcp_requests_total: %s 1", told),
			fmt.Sprintf("mcp_tool_calls_total: %s 1", status),
		}
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(said, want) {
			t.Errorf("the caller was told %q, so\nwant %q\n got %q", told, want, said)
		}
	}
}

func (t *trial) newHub() *mcpkit.Hub {
	hub := mcpkit.NewHub(&mcpkit.Options{GracePeriod: time.Hour}) // a server that is down stays listed
	t.Cleanup(func() { hub.Close() })
	return hub
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// settle lets a bubble come to rest.
func (t *trial) settle() {
	if !t.realTime() {
		time.Sleep(time.Second)
	}
}

func (t *trial) eventually(what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
