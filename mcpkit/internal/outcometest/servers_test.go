package outcometest

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A kind is a kind of server.
type kind struct {
	name       string
	start      func(*trial) // adds it to the trial's hub, ready to do the fault's act
	acts       []act
	except     map[act]verdict // where it differs from other kinds
	realTime   bool            // it needs a socket or a process
	downByCall bool            // a call that cannot connect is what shows it to be down
}

func (k kind) suffers(f fault) bool {
	return slices.Contains(k.acts, f.act) && (f.client == nil || slices.Contains(k.acts, answerHTTP)) && (!f.slow || !k.realTime)
}

var (
	pipeActs = []act{succeed, fail, reject, hang, crash, omitResult, nullResult, beDown}
	webActs  = append(slices.Clip(pipeActs), answerHTTP)
)

var servers = []kind{
	{name: "stdio", start: func(t *trial) { addPiped(t, t.hub) }, acts: pipeActs},
	{name: "child process", start: startChild, acts: []act{succeed, crash, panics}, realTime: true},
	{name: "old HTTP", start: streamable(oldEra, true), acts: webActs, downByCall: true},
	{name: "old HTTP without sessions", start: streamable(oldEra, false), acts: webActs, downByCall: true},
	{name: "new HTTP", start: streamable(newEra, false), acts: webActs, downByCall: true},
	{name: "SSE", start: startSSE, acts: webActs},
	{name: "mounted", start: startMounted, acts: []act{succeed, fail, reject, hang, overrun, panics}},
	{name: "hub over HTTP", start: startHubOverHTTP, acts: append(slices.Clip(webActs), turnAway)},
	{name: "hub over stdio", start: startHubOverStdio, acts: append(slices.Clip(pipeActs), turnAway)},
}

// timeout is shorter than an agent's, which would otherwise end a call first.
const timeout = time.Minute

func (t *trial) add(hub *mcpkit.Hub, cfg mcpkit.ServerConfig, timeout time.Duration) {
	cfg.Name, cfg.Prefix, cfg.Timeout = "s", new(""), timeout
	t.must(hub.Add(cfg))
}

// newServer returns a server with one tool, which calls ran and then does a.
func newServer(life context.Context, a act, opts *mcp.ServerOptions, ran, die func()) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "server"}, opts)
	s.AddTool(&mcp.Tool{Name: "work", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		switch ran(); a {
		case reject:
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "no"}
		case hang:
			select {
			case <-ctx.Done():
			case <-life.Done(): // without a session, no cancellation finds the call
			}
		case overrun:
			return nil, mcpkit.ErrOutcomeUnknown
		case crash:
			die()
		case panics:
			panic("on purpose")
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "did " + string(a)}}, IsError: a == fail}, nil
	})
	return s
}

func (t *trial) newServer(opts *mcp.ServerOptions, die func()) *mcp.Server {
	s := newServer(t.Context(), t.fault.act, opts, func() { t.ran.Add(1) }, die)
	t.Cleanup(func() {
		t.hub.Close() // first, or it would open another session
		for session := range s.Sessions() {
			session.Close()
		}
	})
	return s
}

var (
	toOmit = regexp.MustCompile(`,"result":.*"did omit".*}`)
	toNull = regexp.MustCompile(`,"result":.*"did null".*}`)
)

// A spoiler writes the answers that the SDK will not: those without a result.
type spoiler struct{ io.Writer }

func (s spoiler) Write(message []byte) (int, error) {
	_, err := s.Writer.Write(toNull.ReplaceAll(toOmit.ReplaceAll(message, []byte("}")), []byte(`,"result":null}`)))
	return len(message), err
}

func (spoiler) Close() error { return nil }

// addPiped adds a stdio server that needs no process.
func addPiped(t *trial, hub *mcpkit.Hub) {
	l := newLink(t)
	server := t.newServer(nil, l.cut)
	t.stop = func() { l.refuse(); l.cut() }
	t.add(hub, mcpkit.ServerConfig{Dial: func(context.Context) (io.ReadWriteCloser, error) {
		return l.dial(func(far net.Conn) error {
			_, err := server.Connect(t.Context(), &mcp.IOTransport{Reader: far, Writer: spoiler{far}}, nil)
			return err
		})
	}}, timeout)
}

// The variables that make this test binary a server.
const childAct, childTally = "OUTCOMETEST_ACT", "OUTCOMETEST_TALLY"

func runChild() {
	ran := func() {
		tally, _ := os.ReadFile(os.Getenv(childTally)) // there is none at first
		if err := os.WriteFile(os.Getenv(childTally), append(tally, '|'), 0o600); err != nil {
			panic(err)
		}
	}
	_ = newServer(context.Background(), act(os.Getenv(childAct)), nil, ran, func() { os.Exit(3) }).Run(context.Background(), &mcp.StdioTransport{})
}

func startChild(t *trial) {
	path := filepath.Join(t.TempDir(), "tally")
	t.Cleanup(func() { t.hub.Close() }) // before the folder goes
	t.runs = func() int {
		tally, _ := os.ReadFile(path) // there is none until it has run
		return len(tally)
	}
	t.add(t.hub, mcpkit.ServerConfig{Command: os.Args[0], Env: map[string]string{childAct: string(t.fault.act), childTally: path, "GORACE": "atexit_sleep_ms=0"}}, timeout)
}

func streamable(era string, sessions bool) func(*trial) {
	return func(t *trial) {
		// With no change to announce it holds no stream, whose end would tell the hub of an outage.
		opts := &mcp.ServerOptions{SupportedProtocolVersions: []string{era}, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
		l := newLink(t)
		server := t.newServer(opts, l.cut)
		t.addSite(l, "/mcp", "http", timeout, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: !sessions, PropagateRequestCancellation: true}))
		t.must(t.hub.Wait(t.Context()))
		if got := t.hub.Status()[0]; got.Protocol != era {
			t.Fatalf("the server does not speak %s: %+v", era, got)
		}
	}
}

func startSSE(t *trial) {
	l := newLink(t)
	server := t.newServer(nil, l.cut)
	t.addSite(l, "/sse", "sse", timeout, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil))
}

func startMounted(t *trial) {
	t.add(t.hub, mcpkit.ServerConfig{Server: t.newServer(nil, nil)}, timeout)
}

// innerHub returns a hub whose own server does the act. It gives up before the outer hub does.
func innerHub(t *trial) *mcpkit.Hub {
	inner := t.newHub()
	addPiped(t, inner)
	if t.fault.act == turnAway {
		refuseInObserver(inner)
	}
	t.must(inner.Wait(t.Context()))
	return inner
}

func startHubOverHTTP(t *trial) {
	inner, stopItsServer := innerHub(t), t.stop
	t.addSite(newLink(t), "/mcp", "http", 2*timeout, inner.Handler())
	if t.fault.client == nil {
		t.stop = stopItsServer
	}
}

func startHubOverStdio(t *trial) {
	inner := innerHub(t)
	t.add(t.hub, mcpkit.ServerConfig{Dial: func(context.Context) (io.ReadWriteCloser, error) { return streamTo(t, inner), nil }}, 2*timeout)
}
