package downstream

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

var taskMethods = []string{protocol.GetTask, protocol.CancelTask, protocol.TaskResult, protocol.UpdateTask}

func isTaskMethod(method string) bool { return slices.Contains(taskMethods, method) }

// serveTask answers a request about a task.
func (c *client) serveTask(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	isNew := req.Peer.New
	switch {
	case isNew && req.Method == protocol.TaskResult, !isNew && req.Method == protocol.UpdateTask:
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "%s is not part of this protocol version", req.Method)
	case isNew && !req.Peer.Declares(protocol.ExtensionTasks):
		return nil, &jsonrpc.Error{
			Code: mcp.CodeMissingRequiredClientCapabilities, Message: req.Method + " needs the tasks extension",
			Data: json.RawMessage(`{"requiredCapabilities":{"extensions":{"` + protocol.ExtensionTasks + `":{}}}}`),
		}
	}
	t := c.endpoint.hosted.find(req.Params.String("taskId"), taskOwner{c.view.Key(), rpc.UserOf(ctx)})
	if t == nil {
		return nil, protocol.InvalidParams("unknown task: it has expired, or the hub has restarted")
	}
	switch req.Method {
	case protocol.CancelTask:
		return t.stop(isNew)
	case protocol.TaskResult:
		return t.awaitResult(ctx, req.Peer)
	case protocol.UpdateTask:
		t.update(req.Params.Object("inputResponses"))
		return nil, nil
	}
	return t.describe(isNew), nil
}

func (t *hostedTask) describe(isNew bool) rawjson.Object {
	t.mu.Lock()
	defer t.mu.Unlock()
	status := t.status(isNew)
	if !isNew {
		return status
	}
	switch t.fetched.Store(t.ended); status.String("status") {
	case protocol.TaskCompleted:
		return status.Set("result", t.result.JSON())
	case protocol.TaskFailed:
		return status.Set("error", wire.Response(nil, nil, t.err).Error)
	case protocol.TaskAsking:
		var open rawjson.Object
		for _, q := range t.questions {
			open = open.Set(q.key, rawjson.Object{{Key: "method", Value: rawjson.Quote(q.method)}}.Set("params", q.params).JSON())
		}
		return status.Set("inputRequests", open.JSON())
	}
	return status
}

func (t *hostedTask) update(answers rawjson.Object) {
	t.mu.Lock()
	open := slices.Clone(t.questions)
	t.mu.Unlock()
	for _, q := range open {
		if answer := answers.Get(q.key); answer != nil {
			t.answer(q, answer, nil)
		}
	}
}

func (t *hostedTask) stop(isNew bool) (status rawjson.Object, err error) {
	t.change(func() {
		over := t.ended || t.cancelled
		t.cancelled = t.cancelled || !over
		switch {
		case isNew: // an empty acknowledgement
		case over:
			err = protocol.InvalidParams("the task has ended already")
		default:
			status = t.status(false)
		}
	})
	t.cancel(errTaskCancelled)
	return status, err
}

// awaitResult answers an older client, and puts the task's questions to it meanwhile.
func (t *hostedTask) awaitResult(ctx context.Context, client *rpc.Peer) (rawjson.Object, error) {
	related := func(o rawjson.Object) rawjson.Object {
		return o.Set("_meta", o.Object("_meta").Set(protocol.MetaRelatedTask, rawjson.Object{{Key: "taskId", Value: rawjson.Quote(t.id)}}.JSON()).JSON())
	}
	for {
		var q *taskQuestion
		err := t.until(ctx, func() bool {
			if i := slices.IndexFunc(t.questions, func(q *taskQuestion) bool { return !q.taken }); i >= 0 && !t.ended {
				q, t.questions[i].taken = t.questions[i], true
			}
			return q != nil || t.ended
		})
		if err != nil {
			return nil, err
		}
		if q == nil {
			break
		}
		asking, withdraw := context.WithCancel(ctx)
		go func() { _ = t.until(asking, func() bool { return q.answered }); withdraw() }()
		answer, err := client.Ask(asking, q.method, related(rawjson.Split(q.params)).JSON())
		if withdraw(); ctx.Err() != nil { // the next request for the result asks again
			t.change(func() { q.taken = false })
			return nil, context.Cause(ctx)
		}
		t.answer(q, answer, err)
	}
	if t.fetched.Store(true); t.err != nil {
		return nil, t.err
	}
	return related(t.result), nil
}
