//go:build linux

package memory_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// inParallel makes n calls at once, and returns their responses as they come.
func inParallel(n int, call func() (*http.Response, error)) <-chan func() string {
	responses := make(chan func() string, n)
	for range n {
		go func() {
			resp, err := call() //nolint:bodyclose // read does, or the end of the test
			responses <- func() string { return read(resp, err) }
		}()
	}
	return responses
}

func TestLargeRequestsToAHungServer(t *testing.T) {
	program, args := testenv.Build(t, "./examples/gateway"), padded(15*mib)
	for _, c := range [][2]string{{"stdio", "fast"}, {"stdio", "SDK"}, {"stdio", "route"}, {"http", "fast"}, {"mounted", "SDK"}} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			call := start(t, program, c[0]).way(c[1])
			responses := inParallel(30, func() (*http.Response, error) { return call("hang", args) })
			for range 20 { // ten may be admitted
				if answer := (<-responses)(); !strings.Contains(answer, "not sent: overloaded") {
					t.Errorf("a call past the budget: %s", answer)
				}
			}
			call.wantSmallCall(t)
		})
	}
}

func TestLargeResultsThatNobodyReads(t *testing.T) {
	program := testenv.Build(t, "./examples/gateway")
	for _, c := range [][2]string{{"stdio", "fast"}, {"stdio", "SDK"}, {"stdio", "route"}, {"http", "fast"}} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			call := start(t, program, c[0]).way(c[1])
			responses := inParallel(12, func() (*http.Response, error) { return call("large", []byte("{}")) })
			var unread []func() string
			for range 12 {
				unread = append(unread, <-responses)
			}
			call.wantSmallCall(t)
			delivered := 0
			for _, read := range unread {
				if answer := read(); strings.Contains(answer, "xxxx") {
					delivered++
				} else if !strings.Contains(answer, "outcome unknown") || !strings.Contains(answer, "budget") {
					t.Errorf("a result past the budget: %s", answer)
				}
			}
			if delivered == 0 {
				t.Error("no result was delivered")
			}
		})
	}
}

func TestLargeResultsThatAreReadAllArrive(t *testing.T) {
	program := testenv.Build(t, "./examples/gateway")
	for _, kind := range []string{"stdio", "http"} {
		t.Run(kind, func(t *testing.T) {
			call := start(t, program, kind).way("SDK")
			var wg sync.WaitGroup
			for range 12 {
				wg.Go(func() {
					resp, err := call("large", []byte("{}"))
					if err != nil {
						t.Error(err)
						return
					}
					defer resp.Body.Close()
					if n, err := io.Copy(io.Discard, resp.Body); n < 60*mib {
						t.Errorf("%d bytes: %v", n, err)
					}
				})
			}
			wg.Wait()
		})
	}
}

// startSmall starts a gateway for a case that should need little of the budget.
func startSmall(t *testing.T) *gateway {
	g := start(t, testenv.Build(t, "./examples/gateway"), "stdio")
	g.peakMB = 150
	return g
}

func TestABatchOfLargeLists(t *testing.T) {
	g := startSmall(t)
	var batch []string
	for id := range 300 {
		batch = append(batch, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`, id))
	}
	resp, err := g.post("/mcp", g.open("{}"), []byte("["+strings.Join(batch, ",")+"]"))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if n, err := io.Copy(io.Discard, resp.Body); n < 300e6 {
		t.Errorf("%d bytes: %v", n, err)
	}
}

func TestALargeListThatKeepsChanging(t *testing.T) {
	g := startSmall(t)
	call, session := g.way("fast"), g.open("{}")
	for v := 1; v <= 160; v++ {
		read(call("change", []byte("{}")))
		testenv.Eventually(t, "the change", func() bool {
			list := read(g.post("/mcp", session, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)))
			return strings.Contains(list, fmt.Sprintf(`"v%d `, v))
		})
	}
}

func TestSessionsWithLargeHandshakes(t *testing.T) {
	g := startSmall(t)
	for range 40 {
		g.open(`{"sampling":` + string(padded(2*mib)) + `,"experimental":{"a":` + string(padded(2*mib)) + `}}`)
	}
	g.way("fast").wantSmallCall(t)
}
