package access_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const operatorToken = "operator-token"

var eras = []string{protocol.Old, protocol.New}

// A bed is a hub with a gate and two servers, "files" and "door".
type bed struct {
	*testing.T
	*access.Gate
	hub         *mcpkit.Hub
	files, door *mcpkittest.Server
	url         string // once it is served
}

var (
	read  = mcpkittest.Tool{Name: "read", Reply: "text", Definition: `{"name":"read","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`}
	write = mcpkittest.Tool{Name: "write", Reply: "written"}
)

func newBed(t *testing.T, policy string, opts *access.Options) *bed {
	b := &bed{T: t, hub: mcpkit.NewHub(nil), files: mcpkittest.NewServer(t, nil, read, write), door: mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "control", Reply: "moved"})}
	opts = cmp.Or(opts, &access.Options{})
	opts.Token = operatorToken
	b.Gate = access.New(b.hub, opts)
	t.Cleanup(b.close)
	b.must(b.hub.Add(b.files.Config("files")))
	b.must(b.hub.Add(b.door.Config("door")))
	b.must(b.hub.Wait(t.Context()))
	b.set(policy)
	return b
}

func (b *bed) close() {
	b.must(b.hub.Close())
	b.must(b.Close())
}

func (b *bed) must(err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func (b *bed) set(policy string) {
	b.Helper()
	var p access.Policy
	b.must(json.Unmarshal([]byte(policy), &p))
	b.must(b.Set(p))
}

func (b *bed) serve() *bed {
	mux := http.NewServeMux()
	mux.Handle("/", b.hub.Handler())
	mux.Handle("/approvals", b.Handler())
	mux.Handle("/approvals/", b.Handler())
	web := httptest.NewServer(mcpkit.Guard(mux, &mcpkit.GuardOptions{Token: operatorToken, Admit: b.Admit}))
	b.Cleanup(func() { b.close(); web.Close() })
	b.url = web.URL
	return b
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func as(token string) *http.Client { return &http.Client{Transport: bearer(token)} }

// open starts a request such as "GET /status".
func (b *bed) open(ctx context.Context, token, route, body string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, b.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return as(token).Do(req)
}

// fetch returns an answer as its status code and its body.
func (b *bed) fetch(token, route, body string) string {
	return answerOf(b.open(b.Context(), token, route, body))
}

func answerOf(resp *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, answer)
}

func (b *bed) connect(token, path, era string, opts *mcp.ClientOptions) *mcp.ClientSession {
	b.Helper()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: b.url + path, HTTPClient: as(token), MaxRetries: -1}
	if path == "" {
		transport = b.hub.Transport()
	} else if strings.HasPrefix(path, "/sse") {
		transport = &mcp.SSEClientTransport{Endpoint: b.url + path, HTTPClient: as(token)}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: era})
	b.must(err)
	b.Cleanup(func() { _ = session.Close() })
	return session
}

type tools interface {
	ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error)
	CallTool(context.Context, *mcp.CallToolParams) (*mcp.CallToolResult, error)
}

func (b *bed) list(from tools) string {
	res, err := from.ListTools(b.Context(), nil)
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, t := range res.Tools {
		names = append(names, t.Name)
	}
	return strings.Join(names, " ")
}

// call returns the outcome of one, and then its text or error.
func call(ctx context.Context, to tools, name, args string) string {
	res, err := to.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args), Meta: mcp.Meta{"progressToken": "p"}})
	text := fmt.Sprint(err)
	if err == nil && len(res.Content) > 0 {
		text = res.Content[0].(*mcp.TextContent).Text
	}
	return fmt.Sprintf("%s: %s", mcpkit.OutcomeOf(res, err), text)
}

func later(f func() string) <-chan string {
	result := make(chan string, 1)
	go func() { result <- f() }()
	return result
}

func (b *bed) eventually(what string, ok func() bool) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); !ok(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s", what)
		}
	}
}

// waiting returns the approvals once there are n.
func (b *bed) waiting(n int) (all []access.Approval) {
	b.Helper()
	b.eventually(fmt.Sprint(n, " approvals"), func() bool { all = b.Approvals(); return len(all) == n })
	return all
}

// has checks that got holds each of the parts, and none of those that start with "!".
func (b *bed) has(got any, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(fmt.Sprint(got), text) == absent {
			b.Errorf("got %v\nwant %q", got, part)
		}
	}
}

func (b *bed) is(got any, want string) {
	if b.Helper(); fmt.Sprint(got) != want {
		b.Errorf("got %v\nwant %s", got, want)
	}
}

func (b *bed) read(path string) string {
	b.Helper()
	data, err := os.ReadFile(path)
	b.must(err)
	return string(data)
}
