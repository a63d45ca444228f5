package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// A server may answer a call with a task: a handle by which to ask for its result
// later. The hub follows every task to its end, so that the rest of the pipeline
// sees a call like any other. An older server makes one when it is asked to, and
// has the result fetched. A newer one decides itself, and puts it into the status.

const (
	defaultTaskPoll = time.Second
	maxPollFailures = 6 // in a row
)

// makesTasks reports whether the server can answer a call with a task, and may.
func (s *session) makesTasks() bool {
	if protocol.IsNew(s.version) {
		return s.mayClaim(tasks) && s.capabilities.Object("extensions").Get(protocol.ExtensionTasks) != nil
	}
	return s.mayClaim(tasks) && s.capabilities.Object(tasks).Object("requests").Object("tools").Get("call") != nil
}

// taskRequest returns the member by which a call asks an older server for a task, or nil.
func (s *session) taskRequest(req *rpc.Request) json.RawMessage {
	if req.Method != protocol.CallTool || protocol.IsNew(s.version) || !s.makesTasks() {
		return nil
	}
	support := rawjson.Split(req.Tool).Object("execution").String("taskSupport")
	if support != "required" && (support != "optional" || req.Peer.Task == nil) {
		return nil
	}
	return req.Params.Object("task").JSON() // with the client's ttl, if it has named one
}

// A follower takes one task to its end. It outlives a session, as the task may.
type follower struct {
	server *Supervisor
	call   *rpc.Request
	peer   rpc.Peer // the call's, as it can be reached now
	isNew  bool
	id     json.RawMessage
	status rawjson.Object // the latest

	reports int
	message string
	asked   map[string]bool // the keys of the questions so far
}

// taskIn returns a follower if the answer to req is a task, and otherwise nil.
func (s *session) taskIn(req *rpc.Request, result rawjson.Object) *follower {
	isNew, status := protocol.IsNew(s.version), result
	switch {
	case isNew && result.String("resultType") == "task":
	case s.taskRequest(req) != nil:
		status = result.Object("task")
	default:
		return nil
	}
	if status.String("taskId") == "" {
		return nil
	}
	return &follower{server: s.server, call: req, peer: *req.Peer, isNew: isNew, id: status.Get("taskId"), status: status, asked: map[string]bool{}}
}

// follow returns what the call would have. If the client polls for it, it need
// not end by the call's timeout, which untimed is without.
func (f *follower) follow(ctx, untimed context.Context) (rawjson.Object, error) {
	if f.peer.Task != nil && f.peer.Task.Report(f.status.String("statusMessage"), f.interval()) {
		ctx, f.peer.Ask = untimed, f.peer.Task.Ask
	}
	ctx, fail := context.WithCancelCause(ctx)
	var asking task.Group
	defer asking.Wait()
	defer fail(nil)
	result, err := f.poll(ctx, &asking, fail)
	if _, gaveUp := errors.AsType[lostTask](err); gaveUp {
		f.cancel(ctx)
		return nil, failure{rpc.Unknown, err}
	}
	return result, err
}

// A lostTask is why a task was not followed to its end. It does not unwrap: the outcome of a poll is not the call's.
type lostTask struct{ cause error }

func (e lostTask) Error() string { return "its task was not followed to the end: " + e.cause.Error() }

// Is lets a caller recognise its own cancellation.
func (e lostTask) Is(target error) bool {
	return (target == context.Canceled || target == context.DeadlineExceeded) && errors.Is(e.cause, target)
}

func (f *follower) poll(ctx context.Context, asking *task.Group, fail func(error)) (rawjson.Object, error) {
	for polled := false; ; polled = true {
		f.report(ctx)
		wait := f.interval()
		switch state := f.status.String("status"); {
		case state == protocol.TaskCancelled:
			return nil, failure{rpc.Error, fmt.Errorf("the server cancelled the task: %.200s", cmp.Or(f.message, "it gave no reason"))}
		case state == protocol.TaskWorking:
		case !f.isNew: // the request for the result also brings the server's questions
			return f.fetchResult(ctx)
		case !polled: // the first status has no details
			wait = 0
		case state == protocol.TaskCompleted:
			return f.status.Object("result"), nil
		case state == protocol.TaskFailed:
			if err := (wire.Message{Error: f.status.Get("error")}).Err(); err != nil {
				return nil, err
			}
			return nil, failure{rpc.Error, fmt.Errorf("the task failed: %.200s", f.message)}
		case state == protocol.TaskAsking:
			f.relayQuestions(ctx, asking, fail)
		}
		if !sleep(ctx, wait) {
			return nil, lostTask{context.Cause(ctx)}
		}
		var err error
		if f.status, err = f.insist(ctx, protocol.GetTask); err != nil {
			return nil, lostTask{err}
		}
	}
}

func (f *follower) interval() time.Duration {
	asked := cmp.Or(milliseconds(f.status.Get("pollIntervalMs")), milliseconds(f.status.Get("pollInterval")), defaultTaskPoll)
	return max(asked, minBackoff)
}

// report passes on the task's status, as progress if the client knows nothing of tasks.
func (f *follower) report(ctx context.Context) {
	message := f.status.String("statusMessage")
	changed := message != f.message && message != ""
	if f.message = message; f.peer.Task != nil && f.peer.Task.Report(message, f.interval()) {
		return
	}
	if token := f.call.Params.Object("_meta").Get("progressToken"); token != nil && changed {
		f.reports++
		f.peer.Notify(ctx, protocol.Progress, fmt.Appendf(nil, `{"progressToken":%s,"progress":%d,"message":%s}`, token, f.reports, rawjson.Quote(message)))
	}
}

// fetchResult waits for the result at an older server.
func (f *follower) fetchResult(ctx context.Context) (rawjson.Object, error) {
	result, err := f.insist(ctx, protocol.TaskResult)
	_, answered := err.(*jsonrpc.Error) //nolint:errorlint // only the server's own is bare
	if err == nil || answered && f.status.String("status") == protocol.TaskFailed {
		return withoutRelatedTask(result), err
	}
	if answered { // it is the call's error only if the task has failed, and is not just forgotten
		if status, _ := f.request(ctx, protocol.GetTask, nil, nil); status.String("status") == protocol.TaskFailed {
			return nil, err
		}
	}
	return nil, lostTask{err}
}

// relayQuestions puts a newer server's open questions to the client, each once and all at a time.
func (f *follower) relayQuestions(ctx context.Context, asking *task.Group, fail func(error)) {
	for _, input := range f.status.Object("inputRequests") {
		if f.asked[input.Key] {
			continue
		}
		if f.asked[input.Key] = true; len(f.asked) > maxQuestions {
			fail(fmt.Errorf("the server has asked more than %d questions", maxQuestions))
			return
		}
		asking.Go(func() {
			question := rawjson.Split(input.Value)
			sess, err := f.server.session(ctx)
			var answer json.RawMessage
			if err == nil {
				answer, err = sess.ask(ctx, &f.peer, question.String("method"), question.Get("params"))
			}
			if err == nil {
				_, err = f.request(ctx, protocol.UpdateTask, rawjson.Object{{Key: input.Key, Value: answer}}.JSON(), nil)
			}
			if err != nil {
				fail(fmt.Errorf("the server asked for input: %w", err))
			}
		})
	}
}

// insist makes a request that has no effect until the server answers it.
func (f *follower) insist(ctx context.Context, method string) (rawjson.Object, error) {
	for failures := 1; ; failures++ {
		claim := f.server.cfg.Budget.ForResult()
		result, err := f.request(ctx, method, nil, claim)
		if method == protocol.TaskResult || result.Get("result") != nil {
			f.call.Claim.Take(claim)
		}
		claim.Release()
		if _, failed := errors.AsType[failure](err); !failed || failures == maxPollFailures {
			return result, err
		}
		if !sleep(ctx, resumeDelay<<failures) {
			return nil, failure{rpc.Unknown, context.Cause(ctx)}
		}
	}
}

func (f *follower) request(ctx context.Context, method string, inputResponses json.RawMessage, claim *budget.Claim) (rawjson.Object, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if method != protocol.TaskResult { // which alone may wait
		ctx, cancel = context.WithTimeoutCause(ctx, listTimeout, fmt.Errorf("no answer in %v", listTimeout))
		defer cancel()
	}
	sess, err := f.server.session(ctx)
	if err != nil {
		return nil, err
	}
	params := rawjson.Object{{Key: "taskId", Value: f.id}}.Set("inputResponses", inputResponses)
	data, err := sess.roundTrip(ctx, &rpc.Request{Method: method, Params: params, Peer: &f.peer, User: f.call.User, Claim: claim})
	return rawjson.Split(data), err
}

// cancel asks the server to stop a task that nobody waits for any more.
func (f *follower) cancel(from context.Context) {
	f.server.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(task.WithValues(f.server.ctx, from), sendTimeout)
		defer cancel()
		_, _ = f.request(ctx, protocol.CancelTask, nil, nil) // cancellation is best effort
	})
}

// awaitingTaskLocked reports whether a server's message is of a task, with the request for that one's result if there is any.
func (s *session) awaitingTaskLocked(params json.RawMessage) (_ *exchange, ofTask bool) {
	id := rawjson.Split(params).Object("_meta").Object(protocol.MetaRelatedTask).String("taskId")
	if id == "" {
		return nil, false
	}
	for _, x := range s.pending {
		if x.req.Method == protocol.TaskResult && x.req.Params.String("taskId") == id && !x.finished() {
			return x, true
		}
	}
	return nil, true
}

// withoutRelatedTask takes the server's id for a task from a message, since no client knows that.
func withoutRelatedTask(o rawjson.Object) rawjson.Object {
	if meta := o.Object("_meta"); meta.Get(protocol.MetaRelatedTask) != nil {
		return o.Set("_meta", meta.Without(protocol.MetaRelatedTask).OrNil())
	}
	return o
}
