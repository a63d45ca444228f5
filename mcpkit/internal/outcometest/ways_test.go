package outcometest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

const oldEra, newEra = "2025-11-25", "2026-07-28"

// A way is how a call enters the hub.
type way struct {
	name       string
	open       func(*trial) caller
	throughSDK bool // and not by the fast path, or directly
	isAgent    bool
}

// A caller makes the trial's call, and returns what it is told.
type caller func() (outcome mcpkit.Outcome, detail string)

var ways = []way{
	{name: "Go", open: func(t *trial) caller { return calling(t, t.hub) }},
	{name: "agent", open: byAgent, isAgent: true},
	{name: "call route", open: byCallRoute},
	{name: "old HTTP fast", open: client{era: oldEra, over: overHTTP}.open},
	{name: "old HTTP SDK", open: client{era: oldEra, over: overHTTP, elicits: true}.open, throughSDK: true},
	{name: "new HTTP fast", open: client{era: newEra, over: overHTTP}.open},
	{name: "new HTTP SDK", open: client{era: newEra, over: overHTTPWithCharset}.open, throughSDK: true},
	{name: "new HTTP parked", open: client{era: newEra, over: overHTTP, elicits: true}.open},
	{name: "SSE fast", open: client{era: oldEra, over: overSSE}.open},
	{name: "SSE SDK", open: client{era: oldEra, over: overSSE, elicits: true}.open, throughSDK: true},
	{name: "old stdio fast", open: client{era: oldEra, over: overStdio}.open},
	{name: "old stdio SDK", open: client{era: oldEra, over: overStdio, elicits: true}.open, throughSDK: true},
	{name: "new stdio fast", open: client{era: newEra, over: overStdio}.open},
	{name: "new stdio SDK", open: client{era: newEra, over: overStdioWithExtraParam}.open, throughSDK: true},
}

func calling(t *trial, tools agent.Tools) caller {
	return func() (mcpkit.Outcome, string) {
		res, err := tools.CallTool(t.Context(), &mcp.CallToolParams{Name: t.tool, Arguments: json.RawMessage(t.args)})
		text, _ := json.Marshal(res)
		return mcpkit.OutcomeOf(res, err), fmt.Sprintf("%s, %v", text, err)
	}
}

func byAgent(t *trial) caller {
	return func() (mcpkit.Outcome, string) {
		messages, err := (&agent.Agent{Tools: t.hub}).Dispatch(t.Context(), agent.Call{Name: t.tool, Args: []byte(t.args)})
		t.must(err)
		m := messages[0]
		if m.IsError == (m.Outcome == ok) {
			t.Errorf("IsError is %v for the outcome %q", m.IsError, m.Outcome)
		}
		return m.Outcome, m.Text
	}
}

var callStatuses = map[mcpkit.Outcome][]int{
	ok:      {http.StatusOK},
	failed:  {http.StatusInternalServerError, http.StatusBadGateway}, // the tool's error, or the server's
	unknown: {http.StatusBadGateway},
	notSent: {http.StatusServiceUnavailable},
	refused: {http.StatusInternalServerError},
}

func byCallRoute(t *trial) caller {
	return func() (mcpkit.Outcome, string) {
		body := fmt.Appendf(nil, `{"tool_name":%q,"params":%s}`, t.tool, t.args)
		resp, err := memhttp.Client(t.hub.Handler()).Post("http://localhost/call", "application/json", bytes.NewReader(body))
		t.must(err)
		defer resp.Body.Close()
		text, err := io.ReadAll(resp.Body)
		t.must(err)
		outcome := mcpkit.Outcome(resp.Header.Get("Mcpkit-Outcome"))
		if !slices.Contains(callStatuses[outcome], resp.StatusCode) {
			t.Errorf("status %d for the outcome %q, want one of %v", resp.StatusCode, outcome, callStatuses[outcome])
		}
		return outcome, string(text)
	}
}

// A client is the SDK's.
type client struct {
	era     string
	over    func(*trial) mcp.Transport
	elicits bool
}

func (c client) open(t *trial) caller {
	opts := new(mcp.ClientOptions)
	if c.elicits {
		opts.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, opts).Connect(t.Context(), c.over(t), &mcp.ClientSessionOptions{ProtocolVersion: c.era})
	t.must(err)
	t.Cleanup(func() { session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != c.era {
		t.Fatalf("the client speaks %s, want %s", got, c.era)
	}
	return calling(t, session)
}

func overHTTP(t *trial) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: memhttp.Client(t.hub.Handler())}
}

func overHTTPWithCharset(t *trial) mcp.Transport {
	h := t.hub.Handler()
	return &mcp.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Content-Type", "application/json; charset=utf-8")
		h.ServeHTTP(w, r)
	}))}
}

func overSSE(t *trial) mcp.Transport {
	return &mcp.SSEClientTransport{Endpoint: "http://localhost/sse", HTTPClient: memhttp.Client(t.hub.Handler())}
}

func overStdio(t *trial) mcp.Transport {
	pipe := streamTo(t, t.hub)
	return &mcp.IOTransport{Reader: pipe, Writer: pipe}
}

func overStdioWithExtraParam(t *trial) mcp.Transport {
	pipe := streamTo(t, t.hub)
	return &mcp.IOTransport{Reader: pipe, Writer: extraParam{pipe}}
}

type extraParam struct{ io.WriteCloser }

func (w extraParam) Write(line []byte) (int, error) {
	_, err := w.WriteCloser.Write(bytes.Replace(line, []byte(`"arguments":`), []byte(`"extra":1,"arguments":`), 1))
	return len(line), err
}

// streamTo returns what a hub's standard input and output would be.
func streamTo(t *trial, hub *mcpkit.Hub) net.Conn {
	near, far := net.Pipe()
	go func() { _ = hub.ServeStream(t.Context(), far, far) }() // a failure shows in the call
	return near
}
