package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/registry"
)

const bankKey = "bank-key-0123456789"

type office struct {
	hub  *mcpkit.Hub
	gate *access.Gate
	web  http.Handler
	bank *mcpkittest.Server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start opens an office whose operator gives these answers.
func start(t *testing.T, answers string) (o office) {
	o.hub = mcpkit.NewHub(nil)
	t.Cleanup(func() { o.hub.Close() })
	var err error
	o.gate, o.web, err = open(o.hub, "the-operators-token", func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		if user, known := strings.CutPrefix(token, "badge-of-"); known {
			return &auth.TokenInfo{UserID: user}, nil
		}
		return nil, auth.ErrInvalidToken
	})
	must(t, err)
	t.Cleanup(func() { o.gate.Close() })
	go decide(o.hub.Events(t.Context()), o.gate, strings.NewReader(answers), io.Discard)
	o.bank = mcpkittest.NewServer(t, nil,
		mcpkittest.Tool{Name: "balance", Reply: "7 euros."}, mcpkittest.Tool{Name: "pay", Reply: "Paid."},
		mcpkittest.Tool{Name: "cheque", Description: "Deprecated."}, mcpkittest.Tool{Name: "log_in", Result: `{"content":[],"isError":true}`})
	cfg := o.bank.Config("bank")
	cfg.OAuthClient = mcpkit.OAuthClient{ID: "office", Secret: bankKey}
	must(t, o.hub.Add(cfg))
	return o
}

func TestWhoMayPay(t *testing.T) {
	o := start(t, "no\nyes\n")
	for _, tt := range []struct{ token, tool, want string }{
		{"forged", "balance", "token"},
		{"badge-of-sales", "balance", "7 euros."},
		{"badge-of-sales", "pay", "unknown tool"},
		{"badge-of-accounts", "cheque", "unknown tool"},
		{"badge-of-accounts", "pay", "declined"},
		{"badge-of-accounts", "pay", "Paid."},
	} {
		req := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/call", strings.NewReader(`{"service_name":"bank","tool_name":"`+tt.tool+`"}`))
		req.Header = http.Header{"Authorization": {"Bearer " + tt.token}, "Content-Type": {"application/json"}}
		answer := httptest.NewRecorder()
		if o.web.ServeHTTP(answer, req); !strings.Contains(answer.Body.String(), tt.want) {
			t.Errorf("%+v: %d %s", tt, answer.Code, answer.Body)
		}
	}
	if calls := o.bank.Calls(); !slices.Equal(calls, []string{"balance{}", "pay{}"}) {
		t.Errorf("the bank got %q", calls)
	}
}

func TestThePolicyWithoutACall(t *testing.T) {
	gate, pay := start(t, "").gate, &registry.Tool{Name: "bank__pay", Source: "bank", Original: "pay"}
	if asks, err := gate.Check(pay, []byte(`{"to":"the baker"}`)); !asks || err != nil {
		t.Errorf("the baker: %v, %v", asks, err)
	}
	if _, err := gate.Check(pay, []byte(`{"to":"Grand Casino"}`)); err == nil {
		t.Error("a casino could be paid")
	}
}

func TestAnAgentsOwnQuestionsJoinTheQueue(t *testing.T) {
	o, balance := start(t, "no\nyes\n"), mcpkittest.Calls("bank__balance", `{}`)
	a := agent.Agent{
		Tools: o.hub, Model: mcpkittest.NewModel(t, balance, balance.After("declined"), mcpkittest.Says("Seven.").After("7 euros.")),
		Approve: func(ctx context.Context, call agent.Call, _ *mcp.Tool) error {
			return o.gate.Ask(ctx, access.Approval{Caller: "auditor", Name: call.Name, Arguments: call.Args})
		},
	}
	_, err := a.Run(t.Context(), "How much is left?")
	must(t, err)
}

func TestAFailureIsForTheOperatorAndHasNoSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := start(t, "")
		seen := map[*mcpkit.View]chan string{o.hub.View: make(chan string, 1), o.hub.Select("bank"): make(chan string, 1)}
		for view, reviews := range seen {
			events := view.Events(t.Context())
			go func() {
				for e := range events {
					if e.Type == "to_review" {
						reviews <- e.Data.(string)
					}
				}
			}()
		}
		_, err := o.hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "bank__log_in", Arguments: map[string]any{"key": bankKey}})
		must(t, err)
		if got := <-seen[o.hub.View]; !strings.HasPrefix(got, `bank__log_in{"key":`) || strings.Contains(got, bankKey) {
			t.Errorf("the operator got %s", got)
		}
		synctest.Wait()
		for _, reviews := range seen {
			if len(reviews) > 0 {
				t.Errorf("a narrower view got %s", <-reviews)
			}
		}
	})
}
