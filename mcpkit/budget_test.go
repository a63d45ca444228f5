package mcpkit_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const kib, mib = 1 << 10, 1 << 20

func padded(size int) string { return `{"pad":"` + strings.Repeat("x", size) + `"}` }

// postTo makes a request through memory, and leaves its answer unread.
func postTo(t *testing.T, h http.Handler, path, body string, headers ...string) (read func() string) {
	conn := memhttp.Dial(h)
	t.Cleanup(func() { conn.Close() })
	go fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\nContent-Length: %d\r\n%s\r\n%s",
		path, len(body), strings.Join(append(headers, ""), "\r\n"), body)
	return func() string {
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		must(t, err)
		return fmt.Sprint(resp.StatusCode, " ", string(data))
	}
}

// waysIn returns, for each way in, a function that starts a call and returns the one that reads its answer.
func waysIn(t *testing.T, hub *mcpkit.Hub) map[string]func(name, args string) func() string {
	h, id := hub.Handler(), 0
	rpcCall := func(name, args string) string {
		id++
		return request(oldEra, id, "tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, name, args))
	}
	overHTTP := func(capabilities string) func(name, args string) func() string {
		hello := strings.Replace(initialize, `"capabilities":{}`, `"capabilities":`+capabilities, 1)
		session := "Mcp-Session-Id: " + direct(t.Context(), h, post, hello, "").Header().Get("Mcp-Session-Id")
		return func(name, args string) func() string { return postTo(t, h, "/mcp", rpcCall(name, args), session) }
	}
	return map[string]func(name, args string) func() string{
		"fast path": overHTTP("{}"),
		"SDK path":  overHTTP(`{"elicitation":{}}`),
		"route": func(name, args string) func() string {
			return postTo(t, h, "/call", fmt.Sprintf(`{"tool_name":%q,"params":%s}`, name, args))
		},
		"stdio": func(name, args string) func() string {
			c := connectRaw(t, hub.View, oldEra)
			c.write(rpcCall(name, args))
			return c.read
		},
		"Go": func(name, args string) func() string {
			answer := make(chan string, 1)
			go func() { answer <- call(t, hub, name, args) }()
			return func() string { return <-answer }
		},
	}
}

func TestRequestsPastTheBudgetAreNotSent(t *testing.T) {
	for _, way := range []string{"fast path", "SDK path", "route", "stdio", "Go"} {
		bubble(t, way, func(t *testing.T) {
			release := make(chan struct{})
			server := mcpkittest.NewServer(t, nil, blocking("work", release), ping)
			hub := newHub(t, &mcpkit.Options{MemoryBudget: 2 * mib}, server.Config("s"))
			start, seen := waysIn(t, hub)[way], observe(hub)
			var answers []func() string
			for range 10 {
				answers = append(answers, start("s__work", padded(240*kib)))
				synctest.Wait()
			}
			time.Sleep(10 * time.Second)
			admitted := len(server.Calls())
			if admitted < 4 || admitted > 5 || hub.Held() > 2*mib {
				t.Errorf("%d calls were admitted, and hold %d bytes", admitted, hub.Held())
			}
			equal(t, "refusals seen", strings.Count(seen.take(), "not_sent"), 10-admitted)
			contains(t, start("s__ping", "{}")(), "pong")
			close(release)
			for i, read := range answers {
				contains(t, read(), map[bool]string{true: "released", false: "not sent: overloaded"}[i < admitted])
			}
			synctest.Wait()
			equal(t, "bytes held afterwards", hub.Held() < 4*kib, true)
		})
	}
}

func TestARequestWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, &mcpkit.Options{MemoryBudget: mib}, mcpkittest.NewServer(t, nil, tool{Name: "work", Handle: func(context.Context, *handled) (string, error) {
			time.Sleep(time.Second)
			return mcpkittest.Text("done"), nil
		}}).Config("s"))
		start := waysIn(t, hub)["Go"]
		first, second := start("s__work", padded(400*kib)), start("s__work", padded(400*kib))
		equal(t, "answers", first()+second(), "donedone")
		contains(t, start("s__work", padded(mib))(), "too large for the budget")
	})
}

func TestUnreadResultsStayWithinTheBudget(t *testing.T) {
	for _, way := range []string{"fast path", "SDK path", "route", "stdio"} {
		bubble(t, way, func(t *testing.T) {
			hub := newHub(t, &mcpkit.Options{MemoryBudget: 2 * mib}, mcpkittest.NewServer(t, nil, tool{Name: "large", Reply: strings.Repeat("x", 500*kib)}, ping).Config("s"))
			start := waysIn(t, hub)[way]
			var answers []func() string
			for range 10 {
				answers = append(answers, start("s__large", "{}"))
				time.Sleep(time.Millisecond)
			}
			began := time.Now()
			contains(t, start("s__ping", "{}")(), "pong")
			if waited := time.Since(began); waited > 2*time.Second || hub.Held() < mib || hub.Held() > 2*mib {
				t.Errorf("a small call waited %v; %d bytes are held", waited, hub.Held())
			}
			whole := 0
			for _, read := range answers {
				if answer := read(); strings.Count(answer, "x") >= 500*kib {
					whole++
				} else {
					contains(t, answer, "outcome unknown", "used up the budget")
				}
			}
			if whole < 2 || whole > 3 {
				t.Errorf("%d results arrived whole", whole)
			}
			equal(t, "a large result afterwards", strings.Count(start("s__large", "{}")(), "x") >= 500*kib, true)
		})
	}
}

// A watchedWriter notes the most that a hub holds while it writes.
type watchedWriter struct {
	*httptest.ResponseRecorder
	hub  *mcpkit.Hub
	most int64
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	runtime.Gosched() // a slow client
	w.most = max(w.most, w.hub.Held())
	return w.ResponseRecorder.Write(p)
}

func TestABatchLargerThanTheBudgetIsAnsweredInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, &mcpkit.Options{MemoryBudget: mib}, mcpkittest.NewServer(t, nil, tool{Name: "t", Description: strings.Repeat("x", 100*kib)}).Config("s"))
		h, watched := hub.Handler(), &watchedWriter{ResponseRecorder: httptest.NewRecorder(), hub: hub}
		session := direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id")
		batch := func(n int) string {
			var items []string
			for id := range n {
				items = append(items, request(oldEra, id, "tools/list", ""))
			}
			return "[" + strings.Join(items, ",") + "]"
		}
		direct(t.Context(), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { h.ServeHTTP(watched, r) }), post, batch(50), session)
		if watched.most < 100*kib || watched.most > mib {
			t.Errorf("%d bytes were held", watched.most)
		}
		equal(t, "lists", strings.Count(watched.Body.String(), `"name":"s__t"`), 50)
		contains(t, direct(t.Context(), h, post, batch(1025), session).Body, "a batch may have 1024 messages")
	})
}

func TestRequestsLeaveRoomForAResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mcpkittest.NewServer(t, nil, tool{Name: "large", Reply: strings.Repeat("x", 5*mib)})
		hub := newHub(t, &mcpkit.Options{MemoryBudget: 64 * mib}, server.Config("s"))
		hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
			return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
				if len(c.Arguments) > kib {
					<-ctx.Done()
				}
				return next(ctx, c)
			}
		})
		for range 900 {
			go call(t, hub, "s__large", padded(64*kib))
		}
		time.Sleep(10 * time.Second)
		equal(t, "the result's size", len(call(t, hub, "s__large")), 5*mib)
	})
}

func TestAnEnvelopeOfManyMembersIsRefused(t *testing.T) {
	client, junk := connectRaw(t, newHub(t, nil).View, oldEra), strings.Repeat(`"a":0,`, 1000)
	contains(t, client.do("tools/list", junk+`"b":0`), `"id":1`, "more than 256 members")
	contains(t, client.do("tools/list", "", junk+`"b":0`), `"id":1`, "more than 256 members")
	contains(t, client.do("tools/call", `"name":"t","arguments":{`+junk+`"b":0}`), "unknown tool")
}

func TestASessionKeepsNoPayload(t *testing.T) {
	h := newHub(t, nil).Handler()
	before := liveHeap()
	for _, member := range []string{`"capabilities":{"elicitation":`, `"capabilities":{"experimental":`, `"capabilities":{},"_meta":{"a":`} {
		hello := strings.Replace(initialize, `"capabilities":{}`, member+padded(4*mib)+"}", 1)
		session := direct(t.Context(), h, post, hello, "").Header().Get("Mcp-Session-Id")
		contains(t, direct(t.Context(), h, post, request(oldEra, 1, "tools/list", ""), session).Body, `"tools":[]`)
	}
	for range 20 { // little as text, and much once decoded
		objects := `{"a":[` + strings.Repeat(`{"a":{}},`, 400) + `{}]}`
		direct(t.Context(), h, post, strings.Replace(initialize, `"capabilities":{}`, `"capabilities":{"experimental":`+objects+`},"_meta":`+objects, 1), "")
	}
	if grown := liveHeap() - before; grown > 2*mib {
		t.Errorf("the sessions hold %d bytes", grown)
	}
	runtime.KeepAlive(h)
}

func TestNoClientTakesAllOfAServer(t *testing.T) {
	for _, capabilities := range []*mcp.ClientOptions{nil, answering("")} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			hub := newHub(t, nil, mcpkittest.NewServer(t, nil, blocking("work", release), ping).Config("s"), mcpkittest.NewServer(t, nil, ping).Config("idle"))
			transport := func() mcp.Transport {
				return &mcp.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: memhttp.Client(hub.Handler()), DisableStandaloneSSE: true}
			}
			greedy := connect(t, transport(), oldEra, capabilities)
			var wg sync.WaitGroup
			for range 1024 {
				wg.Go(func() { equal(t, "an admitted call", call(t, greedy, "s__work"), "released") })
			}
			synctest.Wait()
			contains(t, call(t, greedy, "idle__ping"), "not sent: overloaded: this client has 1024")
			equal(t, "another client", call(t, connect(t, transport(), oldEra, nil), "s__ping"), "pong")
			close(release)
			wg.Wait()
		})
	}
}

func TestAUsersShareIsOneForAllTheirRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil, blocking("work", release), ping).Config("s"))
		h := authenticated(hub.Handler())
		for i := range 1024 {
			postTo(t, h, "/call", `{"tool_name":"s__work"}`, "Authorization: Bearer ann", fmt.Sprint("User-Agent: ", i))
		}
		synctest.Wait()
		contains(t, postTo(t, h, "/call", `{"tool_name":"s__ping"}`, "Authorization: Bearer ann")(), "503", "this client has 1024")
		for range 1024 { // nor can two take it all
			postTo(t, h, "/call", `{"tool_name":"s__work"}`, "Authorization: Bearer bob")
		}
		synctest.Wait()
		contains(t, postTo(t, h, "/call", `{"tool_name":"s__ping"}`, "Authorization: Bearer cat")(), "pong")
		close(release)
	})
}

func TestManyCallsThatEachAskAreAllAnswered(t *testing.T) {
	for _, era := range eras {
		for _, overHTTP := range []bool{false, true} {
			bubble(t, fmt.Sprint(era, overHTTP), func(t *testing.T) {
				hub := newHub(t, nil, mcpkittest.NewServer(t, nil, asking("sample", false, "sampling/createMessage", sample)).Config("s"))
				opts, transport := answering("one"), hub.Transport()
				answer, n := opts.CreateMessageHandler, new(atomic.Int64)
				opts.CreateMessageHandler = func(ctx context.Context, req *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
					time.Sleep(time.Duration(1+n.Add(1)*37%100) * time.Second) // in no order
					return answer(ctx, req)
				}
				want := "sampled by one"
				if overHTTP {
					transport = &mcp.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: memhttp.Client(hub.Handler())}
				}
				if overHTTP && era == newEra {
					want = "" // nothing shows that such requests are one client's, so the hub declines; none may hang
				}
				client := connect(t, transport, era, opts)
				start := time.Now()
				var wg sync.WaitGroup
				for range 100 {
					wg.Go(func() { contains(t, call(t, client, "s__sample"), want) })
				}
				wg.Wait()
				if took := time.Since(start); took > 5*time.Minute {
					t.Errorf("they took %v", took)
				}
			})
		}
	}
}

func TestAClientThatDoesNotReadHoldsUpNoClose(t *testing.T) {
	hub := newHub(t, nil, mcpkittest.NewServer(t, nil, tool{Name: "large", Reply: strings.Repeat("x", 100*kib)}).Config("s"))
	h := hub.Handler()
	session := direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id")
	stuck := &stuckWriter{ResponseRecorder: httptest.NewRecorder(), writing: make(chan struct{}), cut: make(chan struct{})}
	go direct(t.Context(), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { h.ServeHTTP(stuck, r) }),
		post, "["+request(oldEra, 1, "tools/call", `"name":"s__large"`)+"]", session)
	<-stuck.writing
	must(t, hub.Close()) // or the test times out
}

// A stuckWriter blocks until it is given a deadline that is near.
type stuckWriter struct {
	*httptest.ResponseRecorder
	writing, cut chan struct{}
}

func (w *stuckWriter) Write([]byte) (int, error) {
	close(w.writing)
	<-w.cut
	return 0, os.ErrDeadlineExceeded
}

func (w *stuckWriter) SetWriteDeadline(at time.Time) error {
	if !at.IsZero() && time.Until(at) < time.Second {
		close(w.cut)
	}
	return nil
}
