package homeassistant

import (
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is an MCP client, the tools and a fake, all in memory.
type rig struct {
	*testing.T
	ha               *hatest.Server
	home             *Home
	client           *Client
	session          *mcp.ClientSession
	alerts, failures atomic.Int32
}

type setup struct {
	Config
	noWebSocket bool
	whole       bool                 // WholeHome, at UTC-8
	ordinary    bool                 // the token
	prepare     func(*hatest.Server) // before the client connects
}

// run runs test on a fake clock.
func (s setup) run(t *testing.T, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		opts := &hatest.Options{InMemory: true, NoWebSocket: s.noWebSocket}
		if s.whole {
			opts.Home = hatest.WholeHome()
			opts.Home.TimeZone = "America/Los_Angeles"
		}
		r := &rig{T: t, ha: hatest.NewServer(opts)}
		defer r.ha.Close()
		if s.prepare != nil {
			s.prepare(r.ha)
		}
		cfg := s.Config
		cfg.URL, cfg.HTTPClient = r.ha.URL, r.ha.Client()
		if s.ordinary {
			cfg.Token = r.ha.UserToken
		}
		if cfg.Token == "" && cfg.TokenFile == "" {
			cfg.Token = r.ha.Token
		}
		if cfg.Lights == nil {
			cfg.Lights = map[string]string{"lamp1": "light.living_room"}
		}
		cfg.OnAlert, cfg.OnFailure = func(error) { r.alerts.Add(1) }, func(error) { r.failures.Add(1) }
		home, err := Open(cfg)
		if err != nil {
			t.Fatal(err)
		}
		defer home.Close()
		r.home, r.client, r.session = home, home.Client(), connect(t, home)
		defer r.session.Close()
		test(r)
	})
}

// both runs test with a WebSocket and without.
func (s setup) both(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Run("socket", func(t *testing.T) { s.run(t, test) })
	s.noWebSocket = true
	t.Run("rest", func(t *testing.T) { s.run(t, test) })
}

func connect(t testing.TB, home *Home) *mcp.ClientSession {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "home"}, nil)
	home.AddTools(server)
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// A reply is a tool's result.
type reply struct {
	t          testing.TB
	text, data string
	isError    bool
}

func callTool(t testing.TB, session *mcp.ClientSession, tool, args string) reply {
	t.Helper()
	res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		t.Fatalf("%s %s: %v", tool, args, err)
	}
	data, err := json.Marshal(res.StructuredContent)
	if err != nil || data[0] != '{' {
		t.Fatalf("%s %s: structured content %s, %v", tool, args, data, err)
	}
	return reply{t, res.Content[0].(*mcp.TextContent).Text, string(data), res.IsError}
}

func (r *rig) call(tool, args string) reply {
	r.Helper()
	return callTool(r.T, r.session, tool, args)
}

// pass lets the fake clock run.
func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) wantCalls(n int) {
	r.Helper()
	if calls := r.ha.Calls(); len(calls) != n {
		r.Errorf("the server got %d calls, want %d: %v", len(calls), n, calls)
	}
}

func (p reply) ok(parts ...string) reply {
	p.t.Helper()
	return p.has(false, parts)
}

func (p reply) fails(parts ...string) reply {
	p.t.Helper()
	return p.has(true, parts)
}

func (p reply) has(isError bool, parts []string) reply {
	p.t.Helper()
	if p.isError != isError {
		p.t.Errorf("isError = %v for:\n%s", p.isError, p.text)
	}
	for _, part := range parts {
		if !strings.Contains(p.text, part) {
			p.t.Errorf("no %q in:\n%s", part, p.text)
		}
	}
	return p.lacks("homeassistant.Client", "homeassistant.Control")
}

func (p reply) lacks(parts ...string) reply {
	p.t.Helper()
	for _, part := range parts {
		if strings.Contains(p.text+p.data, part) {
			p.t.Errorf("%q in:\n%s\n%s", part, p.text, p.data)
		}
	}
	return p
}
