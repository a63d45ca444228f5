package mcpkit_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const knowsTasks = `{"elicitation":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}`

// taskServer makes a task of each call. It works for some time, and then has the status that end returns.
func taskServer(era string, work time.Duration, end string) *scripted {
	var began atomic.Pointer[time.Time]
	const task = `"taskId":"theirs","pollInterval":2000,"pollIntervalMs":2000,`
	s := &scripted{era: era, capabilities: `{"tools":{},"tasks":{"requests":{"tools":{"call":{}}}},"extensions":{"io.modelcontextprotocol/tasks":{}}}`}
	s.answer = func(method string, params rawjson.Object) string {
		switch method {
		case "tools/list":
			return `{"tools":[{"name":"work","execution":{"taskSupport":"required"}}]}`
		case "tools/call":
			if began.Store(new(time.Now())); era == newEra && bytes.Contains(params.Get("_meta"), []byte("/tasks")) {
				return `{"resultType":"task",` + task + `"status":"working"}`
			} else if era == oldEra && params.Get("task") != nil {
				return `{"task":{` + task + `"status":"working"}}`
			}
		case "tasks/get":
			if time.Since(*began.Load()) < work {
				return `{` + task + `"status":"working","statusMessage":"half way"}`
			} else if strings.HasPrefix(end, `{"code"`) {
				return end
			}
			return `{` + task + end + `}`
		case "tasks/result":
			status := rawjson.Split([]byte("{" + end + "}"))
			if status.Get("error") != nil {
				return string(status.Get("error"))
			}
			return string(status.Object("result").Set("_meta", []byte(`{"io.modelcontextprotocol/related-task":{"taskId":"theirs"}}`)).JSON())
		case "tasks/cancel":
			return `{}`
		}
		return ""
	}
	return s
}

var completed = `"status":"completed","result":` + mcpkittest.Text("done")

func TestTheHubFollowsATaskForAClientThatKnowsNone(t *testing.T) {
	for _, c := range []struct {
		end, text string
		outcome   mcpkit.Outcome
	}{
		{completed, "done", mcpkit.OutcomeOK},
		{`"status":"failed","error":{"code":-32000,"message":"out of paper"}`, "out of paper", mcpkit.OutcomeError},
		{`"status":"cancelled"`, "the server cancelled the task", mcpkit.OutcomeError},
		{`{"code":-32602,"message":"no such task"}`, "may have run", mcpkit.OutcomeUnknown},
	} {
		for _, era := range eras {
			bubble(t, c.text+" "+era, func(t *testing.T) {
				server := taskServer(era, 5*time.Second, c.end)
				hub := newHub(t, nil, server.overPipe())
				equal(t, "outcome", mcpkit.OutcomeOf(hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__work"})), c.outcome)
				equal(t, "polls, two seconds apart", len(server.requests("tasks/get")), 3)
				for _, era := range eras {
					client := connectRaw(t, hub.View, era)
					contains(t, client.do("tools/list", ""), `"taskSupport":"optional"`)
					contains(t, client.do("tools/call", `"name":"s__work"`, `"progressToken":"p"`), `"progressToken":"p","progress":1,"message":"half way"`)
					answer := client.read()
					contains(t, answer, c.text)
					omits(t, answer, "theirs")
				}
				equal(t, "calls", len(server.requests("tools/call")), 3)
			})
		}
	}
}

func TestATaskThatNobodyWaitsForIsCancelled(t *testing.T) {
	for _, era := range eras {
		bubble(t, era, func(t *testing.T) {
			server := taskServer(era, time.Hour, completed)
			_, err := newHub(t, nil, server.overPipe()).CallTool(t.Context(), &mcp.CallToolParams{Name: "s__work"})
			equal(t, fmt.Sprint("unknown by timeout: ", err), errors.Is(err, mcpkit.ErrOutcomeUnknown) && errors.Is(err, context.DeadlineExceeded), true)
			synctest.Wait()
			contains(t, server.requests("tasks/cancel"), `"taskId":"theirs"`)
		})
	}
}

func TestPollingOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, server := time.Now(), taskServer(newEra, 5*time.Second, completed)
		hub := newHub(t, nil, server.overHTTP(func(w http.ResponseWriter, r *http.Request) bool {
			down := time.Since(start) > time.Second && time.Since(start) < 9*time.Second
			if down || peek(r, "tasks/get") && r.Header.Get("Mcp-Name") != "theirs" {
				w.WriteHeader(http.StatusBadGateway)
				return true
			}
			return false
		}))
		equal(t, "call", call(t, hub, "s__work"), "done")
		equal(t, "calls", len(server.requests("tools/call")), 1)
	})
}

// A taskClient knows the tasks of its era.
type taskClient struct {
	*rawClient
	id string
}

func (c *taskClient) do(method, members string) string {
	if c.era == oldEra {
		return c.rawClient.do(method, members)
	}
	c.write(declaring(knowsTasks, method, members))
	return c.read()
}

func (c *taskClient) ask(method string) string { return c.do(method, `"taskId":"`+c.id+`"`) }

func (c *taskClient) begin(members string) string {
	answer := c.do("tools/call", `"name":"s__work",`+members)
	result := rawjson.Split([]byte(answer)).Object("result")
	c.id = cmp.Or(result.String("taskId"), result.Object("task").String("taskId"))
	return answer
}

func (c *taskClient) result() string {
	return c.ask(map[string]string{oldEra: "tasks/result", newEra: "tasks/get"}[c.era])
}

func TestAClientThatKnowsTasksGetsOne(t *testing.T) {
	forEras(t, func(t *testing.T, era string, q *quirks) {
		server := taskServer(map[bool]string{false: oldEra, true: newEra}[q.NewEra], time.Hour, completed) // longer than a call may take
		hub := newHub(t, nil, server.overPipe())
		var seen atomic.Value
		hub.Use(func(next mcpkit.CallFunc) mcpkit.CallFunc {
			return func(ctx context.Context, c *mcpkit.Call) (*mcpkit.Result, error) {
				result, err := next(ctx, c)
				if err == nil {
					seen.Store(result.Text())
				}
				return result, err
			}
		})
		c := &taskClient{rawClient: connectRaw(t, hub.View, era)}
		contains(t, c.begin(`"task":{}`), `"status":"working"`)
		time.Sleep(time.Minute)
		contains(t, c.ask("tasks/get"), `"status":"working"`, "half way", ":2000")
		equal(t, "what middleware has seen so far", seen.Load(), nil)

		stranger := &taskClient{connectRaw(t, hub.Select("s"), era), c.id}
		contains(t, stranger.ask("tasks/get"), "unknown task")
		time.Sleep(time.Hour)
		later := &taskClient{connectRaw(t, hub.View, era), c.id}
		contains(t, later.result(), `"text":"done"`)
		equal(t, "what middleware saw", seen.Load(), any("done"))
		time.Sleep(24 * time.Hour)
		contains(t, c.ask("tasks/get"), "unknown task")

		c.begin(`"task":{}`)
		omits(t, c.ask("tasks/cancel"), "error")
		contains(t, c.ask("tasks/get"), `"status":"cancelled"`)
		synctest.Wait()
		equal(t, "cancellations", len(server.requests("tasks/cancel")), 1)
		contains(t, c.do("tools/call", `"name":"nothing","task":{}`), `"error"`, "unknown tool")
	})
}

// answeringClient is an older one that has declared elicitation.
func answeringClient(t *testing.T, v *mcpkit.View) *rawClient {
	c := connectRaw(t, v, newEra) // which sends no greeting
	c.era = oldEra
	c.write(strings.Replace(initialize, `"capabilities":{}`, `"capabilities":{"elicitation":{}}`, 1))
	c.read()
	return c
}

func TestATasksQuestionsReachItsClient(t *testing.T) {
	asking := func() *scripted {
		s := taskServer(newEra, 0, `"status":"input_required","inputRequests":{"who":{"method":"elicitation/create","params":{"message":"Who?"}}}`)
		base := s.answer
		s.answer = func(method string, params rawjson.Object) string {
			if method == "tasks/update" {
				return "{}"
			} else if updates := s.requests("tasks/update"); method == "tasks/get" && len(updates) > 0 {
				return `{"status":"completed","result":` + mcpkittest.Text(fmt.Sprint(updates)) + `}`
			}
			return base(method, params)
		}
		return s
	}
	for _, era := range eras {
		bubble(t, "that knows no tasks "+era, func(t *testing.T) {
			client := connect(t, newHub(t, nil, asking().overPipe()).Transport(), era, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					time.Sleep(time.Minute) // many polls
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			})
			equal(t, "answers", strings.Count(call(t, client, "s__work"), `"who":{"action":"decline"}`), 1)
		})
	}
	bubble(t, "that polls", func(t *testing.T) {
		c := &taskClient{rawClient: connectRaw(t, newHub(t, nil, asking().overPipe()).View, newEra)}
		c.begin(`"arguments":{}`)
		time.Sleep(time.Minute)
		contains(t, c.ask("tasks/get"), `"status":"input_required"`, `"input-1":{"method":"elicitation/create","params":{"message":"Who?"}}`)
		c.do("tasks/update", `"taskId":"`+c.id+`","inputResponses":{"input-1":{"action":"decline"}}`)
		time.Sleep(time.Minute)
		contains(t, c.result(), `"status":"completed"`, "decline")
	})
	bubble(t, "that is older, and waits for the result", func(t *testing.T) {
		c := &taskClient{rawClient: answeringClient(t, newHub(t, nil, asking().overPipe()).View)}
		c.begin(`"task":{}`)
		question := c.result()
		contains(t, question, "Who?", c.id)
		c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"action":"decline"}}`, rawjson.Split([]byte(question)).Get("id")))
		contains(t, c.read(), "decline", c.id)
	})
	bubble(t, "that cannot answer", func(t *testing.T) {
		server := asking()
		contains(t, call(t, newHub(t, nil, server.overPipe()), "s__work"), "outcome unknown", "does not support elicitation")
		synctest.Wait()
		equal(t, "cancellations", len(server.requests("tasks/cancel")), 1)
	})
}

func TestKeptResultsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mcpkittest.NewServer(t, nil, tool{Name: "work", Reply: strings.Repeat("x", 1<<20)})
		c := &taskClient{rawClient: connectRaw(t, newHub(t, &mcpkit.Options{MemoryBudget: 16 << 20}, server.Config("s")).View, oldEra)}
		var ids []string
		for range 6 {
			c.begin(`"task":{}`)
			ids = append(ids, c.id)
		}
		var kept []bool
		for _, c.id = range ids {
			kept = append(kept, strings.Contains(c.ask("tasks/get"), "completed"))
		}
		equal(t, "kept", fmt.Sprint(kept), "[false false false true true true]")
	})
}
