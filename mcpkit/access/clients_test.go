package access_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

func TestAClientReachesOnlyItsView(t *testing.T) {
	b := newBed(t, `{"clients":{"tablet":{"token":"tablet-token","tools":["files__r*"]},"all":{"token":"all-token"}},"ask":["door__*"]}`, nil).serve()
	b.has(b.fetch("tablet-token", "GET /status", ""), "200", `"files"`, `"tool_count":1`, "!door")
	b.is(b.fetch("tablet-token", "GET /status?servers=door", ""), b.fetch("tablet-token", "GET /status?servers=attic", ""))
	b.has(b.fetch("tablet-token", "POST /call", `{"service_name":"door","tool_name":"control"}`), "404", "!door__")
	b.has(b.fetch("tablet-token", "POST /call", `{"tool_name":"writ"}`), "404", "!files__write")
	b.has(b.fetch("wrong", "GET /status", ""), "401")
	for _, route := range []string{"GET /approvals", "POST /approvals/X", "GET /metrics", "GET /console/api/state", "GET /status/../approvals"} {
		b.has(b.fetch("all-token", route, `{"approve":true}`), "403")
	}

	result := later(func() string { return call(t.Context(), b.hub, "door__control", `{}`) })
	b.must(b.Decide(b.waiting(1)[0].ID, true))
	<-result
	b.hub.Publish("", "last", nil)
	replay := func(token string) (events string) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, b.url+"/events", nil)
		req.Header.Set("Last-Event-ID", "0")
		resp, err := as(token).Do(req)
		b.must(err)
		defer resp.Body.Close()
		for lines := bufio.NewScanner(resp.Body); lines.Scan() && lines.Text() != "event: last"; {
			events += lines.Text()
		}
		return events
	}
	b.has(replay(operatorToken), `"status":"waiting"`, `"status":"approved"`, "event: tool_call")
	b.has(replay("all-token"), "!approval", "event: tool_call")
	b.has(replay("tablet-token"), "files__read", "!door", "!files__write")
}

func TestANewPolicyHoldsForWhatIsOpen(t *testing.T) {
	for _, era := range eras {
		b := newBed(t, `{"clients":{"tablet":{"token":"first-token"}},"ask":["files__write"]}`, nil).serve()
		var changes atomic.Int32
		session := b.connect("first-token", "/mcp", era, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes.Add(1) }})
		b.is(b.list(session), "door__control files__read files__write")
		stream, err := b.open(t.Context(), "first-token", "GET /events", "")
		b.must(err)
		result := later(func() string { return call(t.Context(), session, "files__write", `{}`) })
		waiting := b.waiting(1)[0]

		b.eventually("the client to be told", func() bool { // its stream may not be open yet
			b.set(`{"clients":{"tablet":{"token":"first-token"}},"ask":["files__write"]}`)
			b.set(`{"clients":{"tablet":{"token":"first-token","servers":["door"]}}}`)
			return changes.Load() > 0
		})
		b.is(b.list(session), "door__control")
		b.must(b.Decide(waiting.ID, true))
		b.has(<-result, "not_sent")
		b.hub.Publish("files", "of_files", nil)
		b.hub.Publish("door", "of_door", nil)
		for lines := bufio.NewScanner(stream.Body); lines.Scan() && lines.Text() != "event: of_door"; {
			b.has(lines.Text(), "!of_files")
		}

		b.set(`{"clients":{"tablet":{"token":"second-token"}}}`)
		_, _ = io.Copy(io.Discard, stream.Body) // which ends
		b.must(stream.Body.Close())
		b.has(b.list(session), "!door__control")
		b.has(b.fetch("second-token", "GET /status", ""), "200", "files")
		b.is(b.files.Calls(), "[]")
	}
}

func TestAVerifierNamesTheClient(t *testing.T) {
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		switch user, ok := strings.CutPrefix(token, "id-"); {
		case token == "down":
			return nil, errors.New("the provider is down")
		case token == "old":
			return &auth.TokenInfo{UserID: "admin", Expiration: time.Now().Add(-time.Hour)}, nil
		case ok:
			return &auth.TokenInfo{UserID: user}, nil
		}
		return nil, auth.ErrInvalidToken
	}
	b := newBed(t, `{"clients":{"admin":{},"*":{"servers":["door"]}}}`, &access.Options{Verify: verify}).serve()
	for token, want := range map[string][]string{
		"id-admin": {"files"}, "id-guest": {"door", "!files"}, "id-operator": {"401"}, "id-": {"401"}, "old": {"401"}, "forged": {"401"}, "down": {"503"},
	} {
		b.has(b.fetch(token, "GET /status", ""), want...)
	}
	b.set(`{"clients":{"admin":{}}}`)
	b.has(b.fetch("id-guest", "GET /status", ""), "401")
}

func TestARateLimit(t *testing.T) {
	const policy = `{"clients":{"tablet":{"token":"tablet-token","requests_per_minute":1},"other":{"token":"other-token"}}}`
	b := newBed(t, policy, nil).serve()
	b.has(b.fetch("tablet-token", "POST /call", `{"tool_name":"write"}`), "200")
	b.set(policy) // which gives nothing back
	b.has(b.fetch("tablet-token", "POST /call", `{"tool_name":"write"}`), "429", "1 a minute")
	b.has(b.list(b.connect("tablet-token", "/mcp", "", nil)), "files__write")
	b.has(b.fetch("other-token", "POST /call", `{"tool_name":"write"}`), "200")
	b.is(len(b.files.Calls()), "2")
}

func TestASectionThatIsNotUnderstood(t *testing.T) {
	t.Setenv("SET", "a-token")
	for section, want := range map[string]string{
		`{"denny":["a"]}`:                          "denny: unknown field",
		`{"deny":"files__*"}`:                      "deny: got string, want a list",
		`{"deny":["files.*"]}`:                     `"files.*" can match no tool`,
		`{"deny":["files__["]}`:                    "deny[0]",
		`{"deny":[null]}`:                          "deny[0]",
		`{"ask":[{"tool":"a","args":{}}]}`:         "ask[0]: args: unknown field",
		`{"ask":[{"arguments":{"a":1}}]}`:          "ask[0]",
		`{"ask":[{"tool":"a","arguments":["x"]}]}`: "want an object",
		`{"ask":["a"],"ask":["b"]}`:                "appears twice",
		`{"pin":true}`:                             "needs a state folder",
		`{"audit":"."}`:                            "audit: ",
		`{"clients":{"a":{"token":"${UNSET_}"}}}`:  "UNSET_, which is not set",
		`{"clients":{"a":{}}}`:                     "token is empty",
		`["deny"]`:                                 "want an object",

		`{"clients":{"a":{"token":"x","server":["b"]}}}`:               "clients.a: server: unknown field",
		`{"clients":{"a":{"token":"x","servers":null}}}`:               "clients.a: servers: it has no value",
		`{"clients":{"a":{"token":"` + operatorToken + `"}}}`:          "is the operator's",
		`{"clients":{"a":{"token":"${SET}"},"b":{"token":"a-token"}}}`: "the same token",
	} {
		b := newBed(t, `{"deny":["door__*"]}`, nil)
		cfg, err := mcpkit.ParseConfig(filepath.Join(t.TempDir(), "mcp.json"), []byte(`{"mcpServers":{},"access":`+section+`}`))
		b.must(err)
		b.has(b.Follow(cfg), want, "!a-token")
		b.is(b.list(b.hub), "files__read files__write")
	}
	b := newBed(t, `{}`, nil)
	b.has(access.New(b.hub, nil).Set(access.Policy{Clients: map[string]access.Client{"a": {Token: "x"}}}), "set MCPKIT_TOKEN")
}

func TestAReloadTakesAllOrNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, path := newBed(t, `{}`, nil), filepath.Join(t.TempDir(), "mcp.json")
		save := func(content string) {
			b.must(os.WriteFile(path, []byte(content), 0o600))
			time.Sleep(2 * time.Second)
		}
		save(`{"mcpServers":{}}`)
		cfg, err := mcpkit.ReadConfig(path)
		b.must(errors.Join(err, b.Follow(cfg), b.hub.Load(cfg)))
		b.hub.Watch(cfg)
		save(`{"mcpServers":{},"access":{"deny":["door__*","write"],"audit":"logs/audit.jsonl"}}`)
		b.is(b.list(b.hub), "files__read files__write")
		b.has(b.read(filepath.Join(filepath.Dir(path), "logs", "audit.jsonl")), "tools/list")
		b.has(b.Warnings(), `"write" matches no tool`, "!door")
		for _, broken := range []string{`"access":{"denny":[]}`, `"acess":{"deny":[]}`} {
			save(`{"mcpServers":{"new":{"command":"x","disabled":true}},` + broken + `}`)
			b.is(b.list(b.hub), "files__read files__write")
			b.has(b.hub.Status(), "!new")
		}
		save(`{"mcpServers":{"access":{"ask":["door__*"]}}}`) // a brace too late
		b.is(b.list(b.hub), "files__read files__write")
		save(`{"mcpServers":{}}`)
		b.has(b.list(b.hub), "door__control")
	})
}

// Neither policy lets a client move the door, so no moment between the two may.
func TestAWiderViewComesWithItsRules(t *testing.T) {
	b := newBed(t, `{}`, nil).serve()
	policy := func(servers ...string) access.Policy {
		p := access.Policy{Clients: map[string]access.Client{}}
		for i := range 500 { // which makes the change take a while
			p.Clients[fmt.Sprint(i)] = access.Client{Token: fmt.Sprint("token-", i), Servers: servers}
		}
		return p
	}
	narrow, wide := policy("files"), policy("files", "door")
	wide.Deny = []access.Rule{{Tool: "door__*"}}
	for range 10 {
		b.must(b.Set(narrow))
		for done := later(func() string { return fmt.Sprint(b.Set(wide)) }); len(done) == 0; {
			b.has(b.fetch("token-0", "POST /call", `{"tool_name":"door__control"}`), "!moved")
		}
	}
}

func TestAClientsPatternThatMatchesNothingIsNamed(t *testing.T) {
	b := newBed(t, `{"clients":{"a":{"token":"a-token","tools":["files__*","!write","!*__read"]}}}`, nil)
	b.has(b.Warnings(), `"!write", which matches no tool`, "!files__", "!read")
}
