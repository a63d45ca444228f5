package mcpkit_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const oldEra, newEra = "2025-11-25", "2026-07-28"

var eras = []string{oldEra, newEra}

type (
	tool    = mcpkittest.Tool
	quirks  = mcpkittest.ServerOptions
	handled = mcpkittest.Call
)

func TestMain(m *testing.M) {
	if role := os.Getenv("MCPKIT_TEST_CHILD"); role != "" {
		runChild(role)
		return
	}
	goleak.VerifyTestMain(m)
}

// forEras runs test in a bubble for each pair of a client's and a server's era.
func forEras(t *testing.T, test func(t *testing.T, client string, server *quirks)) {
	for _, client := range eras {
		for _, server := range eras {
			t.Run("client "+client+" server "+server, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(t, client, &quirks{NewEra: server == newEra}) })
			})
		}
	}
}

func newHub(t *testing.T, opts *mcpkit.Options, servers ...mcpkit.ServerConfig) *mcpkit.Hub {
	t.Helper()
	hub := mcpkit.NewHub(opts)
	t.Cleanup(func() {
		hub.Close()
		eventually(t, "every claim on the budget to be released", func() bool { return hub.Held() == 0 })
	})
	for _, cfg := range servers {
		must(t, hub.Add(cfg))
	}
	return hub
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprintf("%+v", got); !strings.Contains(text, want) {
			t.Errorf("got %.2000s\nwant it to contain %s", text, want)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// eventually is for real processes and sockets, which a bubble cannot hold.
func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

type lister interface {
	ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error)
	CallTool(context.Context, *mcp.CallToolParams) (*mcp.CallToolResult, error)
}

// listed returns the names of the tools, joined by spaces.
func listed(t *testing.T, from lister) string {
	t.Helper()
	res, err := from.ListTools(t.Context(), nil)
	must(t, err)
	var names []string
	for _, tool := range res.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// call returns a call's text, or its error.
func call(t *testing.T, to lister, name string, args ...string) string {
	res, err := to.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(append(args, "{}")[0])})
	if err != nil {
		return "error: " + err.Error()
	}
	text := ""
	if res.IsError {
		text = "tool error: "
	}
	for _, c := range res.Content {
		if c, ok := c.(*mcp.TextContent); ok {
			text += c.Text
		}
	}
	return text
}

// A session is an SDK client that counts the changes it hears of.
type session struct {
	*mcp.ClientSession
	changes atomic.Int32
}

func connect(t *testing.T, transport mcp.Transport, era string, opts *mcp.ClientOptions) *session {
	t.Helper()
	s := new(session)
	if opts == nil {
		opts = new(mcp.ClientOptions)
	}
	opts.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { s.changes.Add(1) }
	var err error
	s.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: era})
	must(t, err)
	t.Cleanup(func() { s.Close() })
	equal(t, "protocol", s.InitializeResult().ProtocolVersion, era)
	return s
}

// hears lets things settle in a bubble, and checks how many changes were announced meanwhile.
func (s *session) hears(t *testing.T, what string, want int32) {
	t.Helper()
	time.Sleep(2 * time.Second)
	equal(t, "notifications for "+what, s.changes.Swap(0), want)
}

// A rawClient shows the bytes that an SDK client would decode.
type rawClient struct {
	t    *testing.T
	era  string
	pipe net.Conn
	in   *bufio.Reader
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`

func connectRaw(t *testing.T, v *mcpkit.View, era string) *rawClient {
	near, far := net.Pipe()
	ended := make(chan error)
	go func() { ended <- v.ServeStream(t.Context(), far, far) }()
	t.Cleanup(func() { must(t, errors.Join(<-ended, near.Close())) })
	c := &rawClient{t, era, near, bufio.NewReader(near)}
	if era == oldEra {
		c.write(initialize)
		c.read()
	}
	return c
}

func (c *rawClient) write(line string) {
	_, err := io.WriteString(c.pipe, line+"\n")
	must(c.t, err)
}

func (c *rawClient) read() string {
	line, err := c.in.ReadString('\n')
	must(c.t, err)
	return strings.TrimSpace(line)
}

// request writes a request of the given era. members and meta go inside params and its _meta.
func request(era string, id int, method, members string, meta ...string) string {
	if era == newEra {
		meta = append(meta, `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`)
	}
	params := slices.DeleteFunc([]string{members, `"_meta":{` + strings.Join(meta, ",") + `}`}, func(s string) bool { return s == "" })
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, strings.Join(params, ","))
}

func (c *rawClient) do(method, members string, meta ...string) string {
	c.write(request(c.era, 1, method, members, meta...))
	return c.read()
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// fetch makes a request. headers are "Name: value".
func fetch(t *testing.T, method, url, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ": ")
		if req.Header.Set(name, value); name == "Host" {
			req.Host = value
		}
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp, string(data)
}

// status is fetch for when the status and the body are all that matters.
func status(t *testing.T, method, url, body string, headers ...string) string {
	t.Helper()
	resp, text := fetch(t, method, url, body, headers...) //nolint:bodyclose // fetch has
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(text))
}

// openSession returns the header of a new old-era session.
func openSession(t *testing.T, url string) string {
	t.Helper()
	resp, _ := fetch(t, http.MethodPost, url, initialize) //nolint:bodyclose // fetch has
	return "Mcp-Session-Id: " + resp.Header.Get("Mcp-Session-Id")
}

// blocking is a tool that runs until it is cancelled or released.
func blocking(name string, release <-chan struct{}) tool {
	return tool{Name: name, Handle: func(ctx context.Context, _ *handled) (string, error) {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return mcpkittest.Text("released"), nil
	}}
}

func text(s string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
}

func addTool(s *mcp.Server, name string, h mcp.ToolHandler) {
	s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, h)
}

// sdkServer has a tool, echo, that returns its arguments.
func sdkServer(opts *mcp.ServerOptions) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, opts)
	addTool(s, "echo", func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return text(string(req.Params.Arguments)), nil
	})
	return s
}

func sdkHandler(s *mcp.Server, era string) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: era == newEra, PropagateRequestCancellation: true})
}
