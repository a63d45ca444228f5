package mcpkit_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// A person is an OAuth handler that prompts, and takes its time.
type person struct {
	takes   time.Duration
	answer  error
	prompts atomic.Int32
	token   atomic.Value
}

func (p *person) TokenSource(context.Context) (oauth2.TokenSource, error) {
	token, _ := p.token.Load().(string)
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: cmp.Or(token, "none")}), nil
}

func (p *person) Authorize(ctx context.Context, _ *http.Request, _ *http.Response) error {
	p.prompts.Add(1)
	select {
	case <-time.After(p.takes):
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.answer == nil {
		p.token.Store("granted-token")
	}
	return p.answer
}

// locked refuses the requests that match, unless they have the token that a person gets.
func locked(matching string, requests *atomic.Int32) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if requests.Add(1); r.Header.Get("Authorization") == "Bearer granted-token" || matching != "" && !peek(r, matching) {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://localhost/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
}

func TestAPersonIsPromptedOnceHoweverLongTheyTake(t *testing.T) {
	for _, era := range eras {
		bubble(t, era, func(t *testing.T) {
			p := &person{takes: 17 * time.Minute}
			cfg := (&scripted{era: era, answer: answers(map[string]string{"tools/call": `{"code":1,"message":"bad: granted-token"}`})}).overHTTP(locked("", new(atomic.Int32)))
			cfg.OAuth = p
			hub := newHub(t, nil, cfg)
			must(t, hub.Wait(t.Context()))
			equal(t, "tools", listed(t, hub), "s__work")
			equal(t, "prompts", p.prompts.Load(), 1)
			equal(t, "era", hub.Status()[0].Protocol, era)
			contains(t, call(t, hub, "s__work"), "bad: [hidden]")
		})
	}
}

func TestARefusalIsOnePromptAndOneAlert(t *testing.T) {
	for name, c := range map[string]struct {
		answer  error
		prompts int32
	}{
		"of a person":         {fmt.Errorf("%w: declined", mcpkit.ErrNeedsSignIn), 1},
		"that may pass again": {errors.New("declined"), 12},
	} {
		bubble(t, name, func(t *testing.T) {
			p, requests := &person{answer: c.answer}, new(atomic.Int32)
			cfg := (&scripted{answer: answers(nil)}).overHTTP(locked("", requests))
			cfg.OAuth = p
			hub := newHub(t, nil, cfg)
			time.Sleep(59 * time.Minute)
			equal(t, "prompts", p.prompts.Load(), c.prompts)
			equal(t, "requests", requests.Load(), 2*c.prompts) // a greeting of each era
			contains(t, hub.Status()[0], "needs_sign_in", "declined", "HTTPStatus:401")
			equal(t, "alerts", strings.Count(replay(t, hub.View), "event: system_alert"), 1)
			contains(t, call(t, hub, "s__work"), `server "s" needs a sign-in`)
		})
	}
}

func TestAServerThatLocksOnlySomeToolsKeepsTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &scripted{answer: answers(map[string]string{"tools/list": `{"tools":[{"name":"open"},{"name":"private"}]}`, "tools/call": mcpkittest.Text("done")})}
		cfg := server.overHTTP(locked("private", new(atomic.Int32)))
		cfg.OAuth = &person{answer: mcpkit.ErrNeedsSignIn}
		hub := newHub(t, nil, cfg)
		_, err := hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__private"})
		equal(t, fmt.Sprint("not sent for want of a sign-in: ", err), errors.Is(err, mcpkit.ErrNeedsSignIn) && errors.Is(err, mcpkit.ErrNotSent), true)
		time.Sleep(time.Hour)
		equal(t, "state", hub.Status()[0].State, mcpkit.StateNeedsSignIn)
		equal(t, "call", call(t, hub, "s__open"), "done")
	})
}

func TestWithNoAuthorizerTheStatusNamesTheRemedy(t *testing.T) {
	gate := locked("", new(atomic.Int32))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { gate(w, r) }))
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "bare", URL: url}, mcpkit.ServerConfig{Name: "wrong", URL: url, Headers: map[string]string{"authorization": "Bearer old"}})
	must(t, hub.Wait(t.Context()))
	contains(t, hub.Status()[0], "needs_sign_in", "package oauth")
	contains(t, hub.Status()[1], "failed", "HTTP 401")
}

func TestACallAsksAgainAfterARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &person{answer: mcpkit.ErrNeedsSignIn}
		cfg := (&scripted{answer: answers(nil)}).overHTTP(locked("", new(atomic.Int32)))
		cfg.OAuth = p
		hub := newHub(t, nil, cfg)
		time.Sleep(time.Hour)
		call(t, hub, "other__work")
		time.Sleep(time.Hour)
		equal(t, "prompts after a call to another server", p.prompts.Load(), 1)
		call(t, hub, "s__work")
		time.Sleep(time.Hour)
		equal(t, "prompts after one to the server", p.prompts.Load(), 2)
		p.token.Store("granted-token")
		call(t, hub, "s__work")
		time.Sleep(time.Minute)
		equal(t, "tools", listed(t, hub), "s__work")
		equal(t, "error", hub.Status()[0].LastError, "")
	})
}

func TestAServerThatLocksOnlyItsNotificationsIsReady(t *testing.T) {
	for _, era := range eras {
		bubble(t, era, func(t *testing.T) {
			gate := locked("", new(atomic.Int32))
			server := &scripted{era: era, capabilities: `{"tools":{"listChanged":true}}`, answer: answers(nil)}
			cfg := server.overHTTP(func(w http.ResponseWriter, r *http.Request) bool {
				return (r.Method == http.MethodGet || peek(r, "subscriptions/listen")) && gate(w, r)
			})
			cfg.OAuth = &person{answer: mcpkit.ErrNeedsSignIn}
			hub := newHub(t, nil, cfg)
			time.Sleep(time.Hour)
			equal(t, "state", hub.Status()[0].State, mcpkit.StateReady)
			omits(t, replay(t, hub.View), "system_alert")
		})
	}
}

// Over SSE, the loss of a sign-in ends the stream on which the answers to earlier calls would come.
func TestACallThatMayHaveRunIsNotSaidToNeedASignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serverOf("quick")
		server.AddTool(&mcp.Tool{Name: "slow", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			time.Sleep(time.Minute)
			return &mcp.CallToolResult{}, nil
		})
		start, gate := time.Now(), locked("", new(atomic.Int32))
		handler := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
		hub := newHub(t, nil, mcpkit.ServerConfig{
			Name: "s", URL: "http://localhost/sse", Transport: "sse", OAuth: &person{answer: mcpkit.ErrNeedsSignIn},
			HTTPClient: memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if time.Since(start) < 10*time.Second || !gate(w, r) {
					handler.ServeHTTP(w, r)
				}
			})),
		})
		time.AfterFunc(20*time.Second, func() { call(t, hub, "s__quick") })
		_, err := hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__slow"})
		contains(t, err, "may have run", "needs a sign-in")
		equal(t, "it counts as one that was not taken", errors.Is(err, mcpkit.ErrNeedsSignIn) || errors.Is(err, mcpkit.ErrNotSent), false)
		time.Sleep(time.Minute)
	})
}

func TestAHeadersHelperIsRunAgainWhenItsTokenIsRefused(t *testing.T) {
	dir := t.TempDir()
	var valid atomic.Value
	rotate := func(token string) {
		valid.Store("Bearer " + token)
		must(t, os.WriteFile(filepath.Join(dir, "headers"), []byte(`{"authorization": "Bearer `+token+`"}`), 0o600))
	}
	rotate("first-token")
	server := &scripted{answer: answers(map[string]string{"tools/call": `{"code":1,"message":"bad: second-token"}`})}
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != valid.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, server.reply(body))
	}))
	show := map[bool]string{false: "cat", true: "type"}[runtime.GOOS == "windows"]
	cfg, err := mcpkit.ParseConfig("mcp.json", fmt.Appendf(nil, `{"mcpServers":{"s":{"url":%q,"headersHelper":%q},"broken":{"url":%[1]q,"headersHelper":"echo a-secret"}}}`,
		url, show+` "`+filepath.Join(dir, "headers")+`"`))
	must(t, err)
	hub := newHub(t, nil)
	must(t, errors.Join(hub.Load(cfg), hub.Wait(t.Context())))
	rotate("second-token")
	contains(t, call(t, hub, "s__work"), "bad: [hidden]")
	equal(t, "error", hub.Status()[1].LastError, "headersHelper did not print a JSON object of strings")
}
