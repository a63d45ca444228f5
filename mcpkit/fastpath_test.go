package mcpkit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// TestTheFastPathAnswersAsTheSDKDoes sends the same requests, each valid or wrong in
// a few ways and from one of several users, to a hub with the fast path and to one without.
func TestTheFastPathAnswersAsTheSDKDoes(t *testing.T) {
	t.Parallel()
	failing := func(code int64) tool {
		return tool{Name: fmt.Sprint("fails", -code), Handle: func(context.Context, *handled) (string, error) {
			if code == jsonrpc.CodeMethodNotFound { // the SDK cannot be made to keep this one's data
				return "", &jsonrpc.Error{Code: code, Message: "no"}
			}
			return "", &jsonrpc.Error{Code: code, Message: "no", Data: []byte(`[1]`)}
		}}
	}
	users := []string{"ann", "bob", "cy"}
	var urls [2]string
	var sessions [2]map[string]string
	var callers [2]func() []string
	var servers [2]*mcpkittest.Server
	for i := range urls {
		servers[i] = mcpkittest.NewServer(t, &quirks{NewEra: true}, failing(-32601), failing(-32602), failing(-32021), failing(-32022), failing(-1),
			tool{Name: "echo", Handle: func(_ context.Context, c *handled) (string, error) {
				c.Progress(1)
				return mcpkittest.Text(string(c.Args)), nil
			}})
		hub := newHub(t, nil, servers[i].Config("s"))
		if i == 1 {
			hub.WithoutFastPath()
		}
		listed(t, hub)
		callers[i] = noteCallers(hub)
		urls[i], sessions[i] = serve(t, behindUserTokens(hub.Handler()))+"/mcp", map[string]string{}
		for _, user := range users {
			resp, _ := fetch(t, post, urls[i], initialize, "Authorization: Bearer "+user+".opening") //nolint:bodyclose // fetch has
			sessions[i][user] = "Mcp-Session-Id: " + resp.Header.Get("Mcp-Session-Id")
		}
	}

	rng := rand.New(rand.NewPCG(3, 4))
	usually := func(usual string, others ...string) string {
		if rng.IntN(8) > 0 {
			return usual
		}
		return others[rng.IntN(len(others))]
	}
	fast, ran, statuses := 0, 0, map[int]int{}
	const total = 800
	for n := range total {
		user := users[rng.IntN(len(users))]
		token := fmt.Sprint(user, ".", n) // each request's own, so that a session's first cannot stand in for it
		owner := usually(user, users...)
		authorization := usually("Authorization: Bearer "+token, "X: y", "Authorization: Bearer forged")
		era := eras[rng.IntN(2)]
		name := usually("s__echo", "s__fails32601", "s__fails32602", "s__fails32021", "s__fails32022", "s__fails1", "nope", "")
		method := usually("tools/call", "tools/list", "tools/list", "ping", "nope")
		meta := usually(`"x":1`, `"progressToken":"p"`, `"progressToken":7`, `"io.modelcontextprotocol/protocolVersion":"2025-11-25"`)
		headers := []string{
			authorization,
			usually("Content-Type: application/json", "Content-Type: text/plain", "Content-Type: application/json; charset=utf-8"),
			usually("Accept: application/json, text/event-stream", "Accept: */*", "Accept: application/json"),
			usually("Mcp-Protocol-Version: "+era, "X: y", "Mcp-Protocol-Version: 2020-01-01", "Mcp-Protocol-Version: "+newEra, "Mcp-Protocol-Version: "+oldEra, "Last-Event-ID: 1"),
		}
		if era == newEra {
			meta += usually(`,"io.modelcontextprotocol/protocolVersion":"2026-07-28"`, ``, `,"io.modelcontextprotocol/protocolVersion":"2027-01-01"`) +
				usually(`,"io.modelcontextprotocol/clientCapabilities":{}`, ``, `,"io.modelcontextprotocol/clientCapabilities":{"sampling":7}`) +
				usually(``, `,"io.modelcontextprotocol/clientInfo":{"name":"x"}`, `,"io.modelcontextprotocol/clientInfo":{"name":7}`)
			headers = append(headers, usually("Mcp-Method: "+method, "X: y", "Mcp-Method: ping"), usually("Mcp-Name: "+name, "X: y", "Mcp-Name: other"))
		}
		body := fmt.Sprintf(`{%s%s"method":%q,"params":{%s%s"_meta":%s}}`,
			usually(`"jsonrpc":"2.0",`, ``, `"jsonrpc":"1.0",`, `"jsonrpc":"2.0","extra":1,`),
			usually(`"id":1,`, `"id":"a",`, `"id":9007199254740993,`, `"id":1.5,`, `"id":null,`, `"id":{},`, `"id":-0,`, ``), method,
			usually(fmt.Sprintf(`"name":%q,`, name), ``, `"name":7,`, `"name":"x","name":"s__echo",`),
			usually(`"arguments":{"n":9007199254740993},`, ``, `"arguments":null,`, `"arguments":[],`, `"requestState":7,`, `"cursor":"x",`),
			usually("{"+meta+"}", "null", "7"))
		hasSession := (era == oldEra) == (usually("yes", "no") == "yes")

		var answers [2][]any
		for i, url := range urls {
			headers := headers
			if hasSession {
				headers = append(slices.Clip(headers), sessions[i][owner])
			}
			resp, text := fetch(t, post, url, body, headers...) //nolint:bodyclose // fetch has
			seen := callers[i]()
			answers[i] = append(messages(text), resp.StatusCode, seen)
			// The paths share their admission, so they could also be wrong alike.
			signedIn, inSession := strings.HasSuffix(authorization, token), hasSession && !slices.Contains(headers, "Mcp-Protocol-Version: "+newEra)
			switch mayPass := signedIn && (!inSession || owner == user); {
			case !mayPass && (resp.StatusCode < 400 || seen != nil):
				t.Fatalf("%s\nwith %q in the session of %s: status %d, and middleware saw %q", body, headers, owner, resp.StatusCode, seen)
			case seen != nil:
				ran++
				equal(t, "callers that middleware saw", fmt.Sprint(seen), fmt.Sprintf("[%s with %s]", user, token))
			}
			statuses[resp.StatusCode]++
			if i == 0 && resp.StatusCode == http.StatusOK && resp.Header.Get("Content-Type") == "application/json" {
				fast++
			}
		}
		if diff := cmp.Diff(answers[1], answers[0]); diff != "" {
			t.Fatalf("%s\nwith %q, session %v (-SDK +fast):\n%s", body, headers, hasSession, diff)
		}
	}
	if diff := cmp.Diff(servers[1].Calls(), servers[0].Calls()); diff != "" {
		t.Errorf("calls that arrived (-SDK +fast):\n%s", diff)
	}
	if fast < total/10 || fast > total*9/10 {
		t.Errorf("%d of %d requests took the fast path, which tests too little", fast, total)
	}
	if min(ran, statuses[http.StatusUnauthorized], statuses[http.StatusForbidden]) < total/50 {
		t.Errorf("middleware saw %d calls, and the statuses were %v, which tests too little", ran, statuses)
	}
}

// behindUserTokens admits tokens of the form "user.anything".
func behindUserTokens(h http.Handler) http.Handler {
	return auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		user, _, ok := strings.Cut(token, ".")
		if !ok {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{UserID: user, Scopes: []string{token}, Expiration: time.Now().Add(time.Hour)}, nil
	}, nil)(h)
}

// noteCallers returns a function that takes the callers that middleware has seen since it was last called.
func noteCallers(hub *mcpkit.Hub) (take func() []string) {
	var mu sync.Mutex
	var seen []string
	hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
		return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
			caller := "nobody, or not the context's"
			if c.Caller != nil && c.Caller == auth.TokenInfoFromContext(ctx) {
				caller = c.Caller.UserID + " with " + c.Caller.Scopes[0]
			}
			mu.Lock()
			seen = append(seen, caller)
			mu.Unlock()
			return next(ctx, c)
		}
	})
	return func() (taken []string) {
		mu.Lock()
		defer mu.Unlock()
		taken, seen = seen, nil
		return taken
	}
}

// messages decodes a response, whether it is an event stream, JSON or text.
func messages(body string) (all []any) {
	for line := range strings.Lines(body) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "data: ")
		dec := json.NewDecoder(strings.NewReader(line))
		dec.UseNumber()
		var v any = line
		if _ = dec.Decode(&v); line != "" && line != "event: message" {
			all = append(all, v)
		}
	}
	return all
}
