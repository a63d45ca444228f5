package mcpkit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// TestTheFastPathAnswersAsTheSDKDoes sends the same requests, each valid or wrong in
// a few ways, to a hub with the fast path and to one without.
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
	var urls, sessions [2]string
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
		urls[i] = serve(t, hub.Handler()) + "/mcp"
		sessions[i] = openSession(t, urls[i])
	}

	rng := rand.New(rand.NewPCG(3, 4))
	usually := func(usual string, others ...string) string {
		if rng.IntN(8) > 0 {
			return usual
		}
		return others[rng.IntN(len(others))]
	}
	fast := 0
	const total = 600
	for range total {
		era := eras[rng.IntN(2)]
		name := usually("s__echo", "s__fails32601", "s__fails32602", "s__fails32021", "s__fails32022", "s__fails1", "nope", "")
		method := usually("tools/call", "tools/list", "tools/list", "ping", "nope")
		meta := usually(`"x":1`, `"progressToken":"p"`, `"progressToken":7`, `"io.modelcontextprotocol/protocolVersion":"2025-11-25"`)
		headers := []string{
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
				headers = append(slices.Clip(headers), sessions[i])
			}
			resp, text := fetch(t, post, url, body, headers...) //nolint:bodyclose // fetch has
			answers[i] = append(messages(text), resp.StatusCode)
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
