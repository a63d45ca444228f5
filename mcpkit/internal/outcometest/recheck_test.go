package outcometest

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

var pay = mcpkittest.Tool{Name: "pay", Reply: "paid"}

func load(t *trial, servers ...mcpkit.ServerConfig) {
	t.must(t.hub.Load(&mcpkit.Config{Servers: servers}))
}

func wantChanged(t *trial, want verdict, servers ...*mcpkittest.Server) {
	t.Helper()
	res, err := t.hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__pay"})
	got := verdict{outcome: mcpkit.OutcomeOf(res, err)}
	for _, s := range servers {
		got.runs += len(s.Calls())
	}
	if got != want || errors.Is(err, mcpkit.ErrToolChanged) != (want != ranOK) {
		t.Errorf("got %+v, want %+v: %v", got, want, err)
	}
}

func TestAToolThatChangesWhileMiddlewareWaitsIsNotRun(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(t *trial, first, second *mcpkittest.Server)
		want   verdict
	}{
		{"dropped", func(_ *trial, s, _ *mcpkittest.Server) { s.SetTools() }, unsent},
		{"redefined", func(_ *trial, s, _ *mcpkittest.Server) {
			s.SetTools(mcpkittest.Tool{Name: "pay", Description: "Twice."})
		}, unsent},
		{"server removed", func(t *trial, _, _ *mcpkittest.Server) { t.must(t.hub.Remove("s")) }, unsent},
		{"server replaced", func(t *trial, _, s *mcpkittest.Server) { load(t, s.Config("s")) }, unsent},
		{"only another tool", func(_ *trial, s, _ *mcpkittest.Server) { s.SetTools(pay, mcpkittest.Tool{Name: "other"}) }, ranOK},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(test *testing.T) {
				t := &trial{T: test}
				first, second := mcpkittest.NewServer(t, nil, pay), mcpkittest.NewServer(t, nil, pay)
				t.hub = t.newHub()
				load(t, first.Config("s"))
				around(func(next proceed) (*mcpkit.Result, error) {
					c.change(t, first, second)
					time.Sleep(time.Minute)
					return next()
				})(t.hub)
				wantChanged(t, c.want, first, second)
			})
		})
	}
}

// A replacement keeps the earlier server's list until it has read its own.
func TestAToolThatANewFilterExcludesIsNotRunWhileStillListed(t *testing.T) {
	synctest.Test(t, func(test *testing.T) {
		t := &trial{T: test}
		slow := mcpkittest.NewServer(t, &mcpkittest.ServerOptions{StartDelay: 8 * time.Second}, pay)
		t.hub = t.newHub()
		cfg := slow.Config("s")
		load(t, cfg)
		t.must(t.hub.Wait(t.Context()))
		cfg.ExcludeTools = []string{"pay"}
		load(t, cfg)
		wantChanged(t, unsent, slow)
	})
}
