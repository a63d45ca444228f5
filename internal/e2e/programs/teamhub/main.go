// Teamhub serves a config's servers to named users, and prints a line for each
// request. A token is its user's name, and guests may only list.
//
// POST /confirm makes one call as an approval page would: it binds the call, shows
// what would run, and runs it when a line comes on standard input.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func main() { log.Fatal(run(os.Args[2], os.Args[3])) } // -addr ADDRESS CONFIG

func run(addr, configPath string) error {
	cfg, err := mcpkit.ReadConfig(configPath)
	if err != nil {
		return err
	}
	hub := mcpkit.NewHub(&mcpkit.Options{MemoryBudget: mcpkit.DefaultMemoryBudget / 4})
	defer hub.Close()
	hub.Observe(mcpkit.Observer{
		Before: func(_ context.Context, req *mcpkit.Request) error {
			if req.Caller.UserID == "guest" && !strings.HasSuffix(req.Method, "/list") {
				return errors.New("guests may only look")
			}
			return nil
		},
		After: func(_ context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, _ error) {
			fmt.Printf("%s %s %s %q: %s\n", req.ID, req.Caller.UserID, req.Method, req.Name, outcome)
		},
	})
	if err := hub.Load(cfg); err != nil {
		return err
	}
	hub.Watch(cfg)

	mux, stdin := http.NewServeMux(), bufio.NewScanner(os.Stdin)
	mux.Handle("/", hub.Handler())
	mux.HandleFunc("POST /confirm", func(w http.ResponseWriter, r *http.Request) {
		outcome, err := confirm(r.Context(), hub.View, &mcp.CallToolParams{Name: r.FormValue("tool")}, func(call *mcpkit.Call) bool {
			fmt.Printf("Run %s of %s for %s?\n", call.Tool.Original, call.Server, call.Caller.UserID)
			return stdin.Scan()
		})
		fmt.Fprintln(w, outcome, errors.Is(err, mcpkit.ErrToolChanged))
	})
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}, nil
	}
	handler := auth.RequireBearerToken(verify, nil)(mux)
	return http.ListenAndServe(addr, mcpkit.Guard(handler, nil))
}

func confirm(ctx context.Context, view *mcpkit.View, params *mcp.CallToolParams, approve func(*mcpkit.Call) bool) (mcpkit.Outcome, error) {
	call, err := view.Bind(ctx, params)
	if err != nil || !approve(call) {
		return mcpkit.OutcomeRefused, err
	}
	res, err := view.CallTool(ctx, params)
	return mcpkit.OutcomeOf(res, err), err
}
