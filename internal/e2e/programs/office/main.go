// Office serves a config's servers to the people whom a company's directory knows.
// Its policy is written in Go, and a person at its terminal approves each payment.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/registry"
)

var policy = access.Policy{
	Clients: map[string]access.Client{"accounts": {}, "*": {Tools: []string{"*__balance"}}},
	Deny:    []access.Rule{{Tool: "bank__pay", Arguments: map[string]any{"to": "*casino*"}}},
	Ask:     []access.Rule{{Tool: "bank__pay"}},
}

func main() { log.Fatal(run()) }

func run() error {
	cfg, err := mcpkit.ReadConfig("mcp.json")
	if err != nil {
		return err
	}
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	gate, handler, err := open(hub, os.Getenv("MCPKIT_TOKEN"), func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		if user := os.Getenv("USER_OF_" + token); user != "" { // in place of the directory
			return &auth.TokenInfo{UserID: user}, nil
		}
		return nil, auth.ErrInvalidToken
	})
	if err != nil {
		return err
	}
	defer gate.Close()
	go decide(hub.Events(context.Background()), gate, os.Stdin, os.Stdout)
	if err := hub.Load(cfg); err != nil {
		return err
	}
	return http.ListenAndServe("127.0.0.1:8003", handler)
}

func open(hub *mcpkit.Hub, token string, verify auth.TokenVerifier) (*access.Gate, http.Handler, error) {
	hub.Vet(func(l *mcpkit.Listing) {
		l.Tools = slices.DeleteFunc(l.Tools, func(t *registry.Tool) bool {
			return !l.InProcess && strings.Contains(string(t.JSON), "Deprecated")
		})
	})
	hub.Observe(mcpkit.Observer{After: func(_ context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, _ error) {
		if outcome == mcpkit.OutcomeError || outcome == mcpkit.OutcomeUnknown { // for the operator's eyes alone
			hub.PublishPrivate("to_review", hub.Redact(req.Server, req.Name+string(req.Arguments)))
		}
	}})
	gate := access.New(hub, &access.Options{Token: token, Verify: verify})
	return gate, mcpkit.Guard(hub.Handler(), &mcpkit.GuardOptions{Token: token, Admit: gate.Admit}), gate.Set(policy)
}

func decide(events iter.Seq[mcpkit.Event], gate *access.Gate, in io.Reader, out io.Writer) {
	answers := bufio.NewScanner(in)
	for e := range events {
		if e.Type != access.EventApproval {
			continue
		}
		for _, a := range gate.Approvals() {
			fmt.Fprintf(out, "May %s run %s %q?\n", a.Caller, a.Name, a.Arguments)
			if err := gate.Decide(a.ID, answers.Scan() && answers.Text() == "yes"); errors.Is(err, access.ErrNotWaiting) {
				fmt.Fprintln(out, "Too late.")
			}
		}
	}
}
