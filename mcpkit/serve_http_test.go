package mcpkit_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const get, post = http.MethodGet, http.MethodPost

func TestBothErasAndSSEOnOneHandler(t *testing.T) {
	hub, files := twoServers(t, nil)
	url := serve(t, http.StripPrefix("/hub", hub.Handler())) + "/hub"
	clients := []*session{
		connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp?servers=files"}, oldEra, nil),
		connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp?servers=files"}, newEra, nil),
		connect(t, &mcp.SSEClientTransport{Endpoint: url + "/sse?servers=files"}, "2024-11-05", nil),
	}
	for _, c := range clients {
		equal(t, "tools", listed(t, c), "files__delete_file files__read_file files__search")
		equal(t, "call", call(t, c, "files__read_file"), "text")
		contains(t, call(t, c, "web__search"), "unknown tool")
	}
	for i, c := range clients {
		n := 0
		eventually(t, "a notification", func() bool { // a new-era client subscribes in the background
			if n++; n%60 == 1 {
				files.SetTools(tool{Name: fmt.Sprint("t", i, n)})
			}
			return c.changes.Load() > 0
		})
	}
}

func TestAURLOnlyNarrows(t *testing.T) {
	hub, _ := twoServers(t, nil)
	url := serve(t, hub.Select("web").Handler())
	for query, want := range map[string]string{"": "web__fetchURLTitle web__search", "?servers=": "", "?servers=web&mode=search": "call_tool search_tools"} {
		equal(t, "tools of "+query, listed(t, connect(t, &mcp.StreamableClientTransport{Endpoint: url + "/mcp" + query}, newEra, nil)), want)
	}
	for _, query := range []string{"servers=files", "servers=web,nope", "servers=web;x", "mode=all"} {
		contains(t, status(t, post, url+"/mcp?"+query, initialize), `400 {"detail"`)
	}
	contains(t, status(t, post, url+"/call", `{"service_name":"files","tool_name":"read_file"}`), "404")
	if got := status(t, get, url+"/status", ""); strings.Contains(got, "files") || !strings.Contains(got, `"name":"web"`) {
		t.Errorf("status: %s", got)
	}
}

func TestASessionStaysWithItsView(t *testing.T) {
	hub, _ := twoServers(t, nil)
	url := serve(t, hub.Handler()) + "/mcp"
	session := openSession(t, url+"?servers=web")
	read := request(oldEra, 1, "tools/call", `"name":"files__read_file"`)
	contains(t, status(t, post, url, read, session), "404")
	contains(t, status(t, post, serve(t, hub.Handler())+"/mcp?servers=web", read, session), "404")
	contains(t, status(t, post, url+"?servers=web", read, session), "unknown tool")
	// The hub's own header is not taken from a client.
	contains(t, status(t, post, url+"?servers=web", "["+request(oldEra, 1, "tools/call", `"name":"web__fetchURLTitle"`)+"]", session, `Mcpkit-Params: {"name":`), `"text":"{}"`)
	contains(t, status(t, http.MethodDelete, url+"?servers=web", "", session), "204")
	contains(t, status(t, post, url+"?servers=web", read, session), "404")
}

// direct makes a request without a socket, which a bubble could not hold.
func direct(ctx context.Context, h http.Handler, method, body, session string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(ctx, method, "http://localhost/mcp", strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:1"
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if session != "" {
		r.Header.Set("Mcp-Session-Id", session)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func TestAnyRequestOrStreamKeepsASessionAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub(t, nil, mcpkittest.NewServer(t, nil, ping).Config("s")).Handler()
		open := func() string { return direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id") }
		use := func(session string) int {
			return direct(t.Context(), h, post, request(oldEra, 1, "tools/call", `"name":"s__ping"`), session).Code
		}
		idle, calling, listening := open(), open(), open()
		stream, hangUp := context.WithCancel(t.Context())
		go direct(stream, h, get, "", listening)
		for range 5 {
			time.Sleep(mcpkit.DefaultSessionTimeout - time.Minute)
			equal(t, "a session that calls", use(calling), 200)
		}
		equal(t, "an idle session", use(idle), 404)
		equal(t, "a session that listens", use(listening), 200)
		hangUp()
		time.Sleep(mcpkit.DefaultSessionTimeout + time.Minute)
		equal(t, "a session that has stopped listening", use(listening), 404)
	})
}

func TestALongCallIsKeptAliveAndCanBeCancelled(t *testing.T) {
	for _, fast := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			server := mcpkittest.NewServer(t, nil, blocking("work", nil))
			hub := newHub(t, nil, server.Config("s"))
			if !fast {
				hub.WithoutFastPath()
			}
			h := hub.Handler()
			session := direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id")
			work := request(oldEra, 1, "tools/call", `"name":"s__work"`)
			time.AfterFunc(45*time.Second, func() {
				direct(t.Context(), h, post, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`, session)
			})
			contains(t, direct(t.Context(), h, post, work, session).Body, ":\n\nevent: message", "outcome unknown")
			synctest.Wait()
			equal(t, "cancellations", server.Count("notifications/cancelled"), 1)
		})
	}
}

func TestCallRoute(t *testing.T) {
	hub, files := twoServers(t, nil)
	must(t, hub.Add(mcpkittest.NewServer(t, nil, tool{Name: "fails", Result: `{"isError":true,"content":[{"type":"text","text":"no such lamp"}]}`}).Config("s")))
	url := serve(t, hub.Handler()) + "/call"
	for body, want := range map[string]string{
		`{"service_name":"files","tool_name":"read_file","message":"hi","params":{"n":9007199254740993}}`: `200 {"status":"ok","result":{"content":[{"type":"text","text":"text"}]}}`,
		`{"tool_name":"fetchURLTitle","message":"测试"}`:                                                    `{\"message\":\"测试\"}`,
		`{"tool_name":"fails"}`:                       `500 {"detail":"no such lamp"}`,
		`{"service_name":"nope","tool_name":"fails"}`: `404 {"detail":"unknown server \"nope\""}`,
		`{"tool_name":"search"}`:                      `404 {"detail":"unknown tool`,
		`{"tool_name":"read_file","params":[1]}`:      `400 {"detail":"params is not an object"}`,
		`{"tool_name":"read_file","arguments":{}}`:    `400 {"detail":"arguments: unknown field`,
		`{"tool_name":"read_file","params":{`:         `400 {"detail":"invalid JSON"}`,
		`{}`:                                          `400 {"detail":"tool_name is missing"}`,
	} {
		contains(t, status(t, post, url, body), want)
	}
	equal(t, "calls that arrived", fmt.Sprint(files.Calls()), `[read_file{"n":9007199254740993}]`)
}

func TestEventsRoute(t *testing.T) {
	hub, _ := twoServers(t, nil)
	listed(t, hub)
	resp, err := http.Get(serve(t, hub.Handler()) + "/events?servers=web")
	must(t, err)
	defer resp.Body.Close()
	call(t, hub, "read_file")
	hub.Alert("files", errors.New("not for this view"))
	call(t, hub, "web__search")
	hub.Alert("web", errors.New("authentication failed"))
	var got string
	for lines := bufio.NewScanner(resp.Body); !strings.Contains(got, "authentication failed") && lines.Scan(); {
		got += lines.Text() + "\n"
	}
	contains(t, got, "event: tool_call\n", `"name":"web__search","server":"web","status":"ok"`, "event: system_alert\n", `"source":"web"`)
	equal(t, "events of other servers", strings.Contains(got, "files"), false)
}

func TestEveryRouteIsGuarded(t *testing.T) {
	hub, files := twoServers(t, nil)
	bare, locked := serve(t, hub.Handler()), serve(t, mcpkit.Guard(hub.Handler(), &mcpkit.GuardOptions{Token: "t", AllowedHosts: []string{"hub.example"}}))
	const body, token = `{"tool_name":"read_file"}`, "Authorization: Bearer t"
	for _, route := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp", "GET /sse", "POST /sse", "POST /call", "GET /status", "GET /events", "GET /healthz"} {
		method, path, _ := strings.Cut(route, " ")
		for _, header := range []string{"Host: evil.example", "Origin: https://evil.example", "X-Forwarded-For: 192.0.2.1"} {
			contains(t, status(t, method, bare+path, body, header), "403")
		}
		contains(t, status(t, method, locked+path, body, token, "Origin: https://evil.example"), "403")
		contains(t, status(t, method, locked+path, body), map[bool]string{true: "200", false: "401"}[path == "/healthz"])
	}
	equal(t, "calls that arrived", len(files.Calls()), 0)
	contains(t, status(t, post, locked+"/call", body, token, "Host: hub.example", "X-Forwarded-For: 192.0.2.1"), "200")
	contains(t, status(t, post, locked+"/mcp", initialize, token, "Host: hub.example"), "200")
}

func TestBadRequestsAreRefusedQuickly(t *testing.T) {
	url := serve(t, newHub(t, nil).Handler())
	for _, path := range []string{"/mcp", "/call"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n", path) // and no body
		answer, _ := io.ReadAll(conn)
		contains(t, string(answer), "413", "limit of 16 MiB")
	}
	contains(t, status(t, post, url+"/mcp", `{"jsonrpc":`), "400", "-32700")
	contains(t, status(t, post, url+"/mcp", strings.Repeat("[", 1<<20)), "400", "nested too deeply")
}

func TestAClientThatReadsNothingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := memhttp.Dial(newHub(t, nil).Handler())
		defer conn.Close()
		fmt.Fprint(conn, "GET /status HTTP/1.1\r\nHost: localhost\r\n\r\n") // its answer fits the server's buffer
		time.Sleep(31 * time.Second)
		if n, err := conn.Read(make([]byte, 1)); err == nil {
			t.Errorf("the connection is still open: read %d bytes", n)
		}
	})
}

func TestAHostRefusesAnOpenAddressWithoutAToken(t *testing.T) {
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		contains(t, (&mcpkit.Host{Addr: addr}).Run(t.Context()), "set a token")
	}
}

func TestRequestsBeforeEOFAreAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, &quirks{StartDelay: time.Second}, ping).Config("s"))
		var out strings.Builder
		must(t, hub.ServeStream(t.Context(), strings.NewReader(initialize+"\r\n"+request(oldEra, 1, "tools/call", `"name":"s__ping"`)), &out))
		contains(t, out.String(), "serverInfo", "pong")
	})
}

func TestALongCallOutlastsTheTimeForItsBody(t *testing.T) {
	for _, buffered := range []bool{false, true} {
		bubble(t, fmt.Sprint("buffered ", buffered), func(t *testing.T) {
			release := make(chan struct{})
			time.AfterFunc(time.Minute, func() { close(release) })
			h := newHub(t, nil, mcpkittest.NewServer(t, nil, blocking("work", release)).Config("s")).Handler()
			read := postTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if buffered {
					peek(r, "")
				}
				h.ServeHTTP(w, r)
			}), "/call", `{"tool_name":"work"}`)
			contains(t, read(), "200", "released")
		})
	}
}
