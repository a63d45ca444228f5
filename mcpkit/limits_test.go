package mcpkit_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const requestLimit, sessionLimit, backlogLimit = 4096, 4096, 8 << 20

func TestAHubBoundsItsRequestsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil, ping).Config("s"))
		listed(t, hub)
		// They wait in middleware, where no server's bound applies.
		release := make(chan struct{})
		hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
			return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
				if string(c.Arguments) != "{}" {
					<-release
				}
				return next(ctx, c)
			}
		})
		var wg sync.WaitGroup
		hold := func(n int) {
			for range n {
				wg.Go(func() { equal(t, "an admitted call", call(t, hub, "s__ping", `{"hold":true}`), "pong") })
			}
			synctest.Wait()
		}
		outcome := func() mcpkit.Outcome {
			return mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__ping"}))
		}
		hold(requestLimit - 1)
		equal(t, "the last call that fits", outcome(), mcpkit.OutcomeOK)
		hold(1)
		equal(t, "one call too many", outcome(), mcpkit.OutcomeNotSent)
		equal(t, "a list meanwhile", listed(t, hub), "s__ping")
		for range requestLimit { // one by one, within the server's bound
			release <- struct{}{}
			synctest.Wait()
		}
		wg.Wait()
		equal(t, "a call afterwards", outcome(), mcpkit.OutcomeOK)
	})
}

func TestASessionTooManyEndsTheLongestIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub(t, nil).Handler()
		open := func() string {
			time.Sleep(time.Millisecond)
			return direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id")
		}
		use := func(session string) int {
			return direct(t.Context(), h, post, request(oldEra, 1, "tools/list", ""), session).Code
		}
		listening, used, idlest, next := open(), open(), open(), open()
		go direct(t.Context(), h, get, "", listening)
		for range sessionLimit - 4 {
			open()
		}
		equal(t, "an early session, at the limit", use(used), http.StatusOK)
		equal(t, "a session over the limit", use(open()), http.StatusOK)
		equal(t, "the longest idle", use(idlest), http.StatusNotFound)
		for _, session := range []string{listening, used, next} {
			equal(t, "another session", use(session), http.StatusOK)
		}
	})
}

func TestASessionTooManyIsRefusedIfNoneIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub(t, nil).Handler()
		stream := func(life time.Duration) *httptest.ResponseRecorder {
			ctx, cancel := context.WithTimeout(t.Context(), life)
			defer cancel()
			r, w := httptest.NewRequestWithContext(ctx, get, "http://localhost/sse", nil), httptest.NewRecorder()
			r.RemoteAddr = "127.0.0.1:1"
			h.ServeHTTP(w, r)
			return w
		}
		var wg sync.WaitGroup
		for range sessionLimit {
			wg.Go(func() { equal(t, "a session that fits", stream(10*time.Second).Code, http.StatusOK) })
		}
		synctest.Wait()
		w := stream(time.Second)
		equal(t, "one too many", fmt.Sprint(w.Code, " ", w.Header().Get("Mcpkit-Outcome")), "503 not_sent")
		wg.Wait()
		synctest.Wait()
		equal(t, "one afterwards", stream(time.Second).Code, http.StatusOK)
	})
}

func TestASlowCallerLosesNotificationsButNotItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 256 << 10
		hub := newHub(t, nil, mcpkittest.NewServer(t, nil, tool{Name: "chatty", Handle: func(_ context.Context, c *handled) (string, error) {
			for range 2 * backlogLimit / size {
				c.Notify("notifications/message", `{"level":"info","data":"`+strings.Repeat("x", size)+`"}`)
				time.Sleep(time.Millisecond)
			}
			return mcpkittest.Text("done"), nil
		}}).Config("s"))
		c := connectRaw(t, hub.View, oldEra)
		c.write(request(oldEra, 1, "tools/call", `"name":"s__chatty"`))
		time.Sleep(time.Second)
		kept, line := 0, c.read()
		for ; strings.Contains(line, "notifications/message"); line = c.read() {
			kept++
		}
		contains(t, line, "done")
		equal(t, "notifications kept, with the one that was being written", kept, backlogLimit/size+1)
	})
}
