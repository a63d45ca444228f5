package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestATaskIsItsCallersAlone(t *testing.T) {
	hub := newHub(t, nil, taskServer(newEra, time.Hour, completed).overPipe())
	url := serve(t, auth.RequireBearerToken(func(_ context.Context, user string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: user, Expiration: time.Now().Add(time.Hour)}, nil
	}, nil)(hub.Handler()))
	as := func(user, method, name, members string) string {
		return status(t, http.MethodPost, url+"/mcp", declaring(knowsTasks, method, members),
			"Authorization: Bearer "+user, "Mcp-Protocol-Version: "+newEra, "Mcp-Method: "+method, "Mcp-Name: "+name)
	}
	_, id, _ := strings.Cut(as("one", "tools/call", "s__work", `"name":"s__work"`), `"taskId":"`)
	id, _, _ = strings.Cut(id, `"`)
	for _, method := range []string{"tasks/get", "tasks/cancel"} {
		contains(t, as("other", method, id, `"taskId":"`+id+`"`), "unknown task")
	}
	contains(t, as("one", "tasks/get", id, `"taskId":"`+id+`"`), `"status":"working"`)
}

func TestATaskEndsWithTheTimeThatItsClientGaveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := taskServer(oldEra, time.Hour, completed)
		c := &taskClient{rawClient: connectRaw(t, newHub(t, nil, server.overPipe()).View, oldEra)}
		contains(t, c.begin(`"task":{"ttl":60000}`), `"ttl":60000`)
		time.Sleep(2 * time.Minute)
		contains(t, c.ask("tasks/get"), "unknown task")
		equal(t, "cancellations", len(server.requests("tasks/cancel")), 1)
	})
}

func TestRunningTasksAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := taskServer(oldEra, time.Hour, completed)
		answer := server.answer
		server.answer = func(method string, params rawjson.Object) string { // it is seldom polled
			return strings.ReplaceAll(answer(method, params), ":2000", ":3600000")
		}
		hub := newHub(t, nil, server.overPipe())
		var last string
		for n := 0; n <= 1024; {
			c := &taskClient{rawClient: connectRaw(t, hub.View, oldEra)}
			for end := min(n+100, 1025); n < end; n++ {
				last = c.begin(`"task":{}`)
			}
		}
		contains(t, last, "overloaded: 1024 tasks")
		equal(t, "calls", len(server.requests("tools/call")), 1024)
	})
}

func TestATaskWhoseEndIsOutOfReachHasAnUnknownOutcome(t *testing.T) {
	bubble(t, "its server stays down", func(t *testing.T) {
		polls, server := 0, taskServer(newEra, time.Hour, completed)
		hub := newHub(t, nil, server.overHTTP(func(w http.ResponseWriter, r *http.Request) bool {
			down := r.Header.Get("Mcp-Method") == "tasks/get"
			if down {
				polls++
				w.WriteHeader(http.StatusBadGateway)
			}
			return down
		}))
		contains(t, call(t, hub, "s__work"), "may have run", "502")
		equal(t, "polls", polls, 6)
	})
	bubble(t, "its result is forgotten", func(t *testing.T) {
		server := taskServer(oldEra, 0, `"status":"completed","error":{"code":-32602,"message":"no such task"}`)
		_, err := newHub(t, nil, server.overPipe()).CallTool(t.Context(), &mcp.CallToolParams{Name: "s__work"})
		equal(t, "unknown", errors.Is(err, mcpkit.ErrOutcomeUnknown), true)
	})
}

func TestAnOlderServersQuestionInATaskReachesNoOtherClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := taskServer(oldEra, time.Minute, `"status":"input_required"`)
		answer := server.answer
		server.answer = func(method string, params rawjson.Object) string {
			if method == "tools/list" {
				return `{"tools":[{"name":"work","execution":{"taskSupport":"required"}},{"name":"wait"}]}`
			} else if method == "tasks/result" || params.String("name") == "wait" {
				time.Sleep(5 * time.Minute)
				return mcpkittest.Text("done")
			}
			return answer(method, params)
		}
		hub := newHub(t, nil, server.overPipe())
		owner, other := answeringClient(t, hub.View), answeringClient(t, hub.View)
		owner.write(request(oldEra, 1, "tools/call", `"name":"s__work"`))
		other.write(request(oldEra, 1, "tools/call", `"name":"s__wait"`))
		firstLine := func(c *rawClient) <-chan string {
			heard := make(chan string, 1)
			go func() { heard <- c.read(); _, _ = io.Copy(io.Discard, c.in) }()
			return heard
		}
		ownerHeard, otherHeard := firstLine(owner), firstLine(other)
		for id, message := range []string{"early", "awaited"} {
			time.Sleep(45 * time.Second)
			server.say(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"elicitation/create","params":{"message":%q,`+
				`"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"theirs"}}}}`, id, message))
		}
		time.Sleep(time.Hour)
		question := <-ownerHeard
		contains(t, question, "awaited")
		omits(t, question, "theirs")
		contains(t, <-otherHeard, "done")
	})
}
