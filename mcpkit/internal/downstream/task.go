package downstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// A client that knows tasks is given one of the hub's own, which stands for the
// whole call. The call goes through the pipeline as any other, so middleware and
// observers see its real result, and the eras of client and server need not agree.

const (
	maxTaskTTL      = 24 * time.Hour
	defaultTaskPoll = time.Second
	// refusalWait is how long a request for a task waits for the call to be refused outright.
	refusalWait = 50 * time.Millisecond
)

var errTaskCancelled = fmt.Errorf("the client cancelled the task: %w", context.Canceled)

// A hostedTask is a call that may outlive its request. It is the [rpc.Task] of that call.
type hostedTask struct {
	endpoint *Endpoint
	id       string
	owner    taskOwner
	created  time.Time
	ttl      time.Duration
	life     context.Context // ends when the task is forgotten
	forget   context.CancelFunc
	cancel   context.CancelCauseFunc // of the call
	news     task.Signal
	fetched  atomic.Bool // the client has seen its end

	mu           sync.Mutex
	given, ended bool
	cancelled    bool
	updated      time.Time
	message      string
	pollInterval time.Duration
	questions    []*taskQuestion
	asked        int
	result       rawjson.Object
	err          *jsonrpc.Error
}

// A taskOwner is who may see a task, given its id.
type taskOwner struct{ view, user string }

type taskQuestion struct {
	key, method string
	params      json.RawMessage
	taken       bool // a request for the result is putting it to an older client
	answered    bool
	answer      json.RawMessage
	err         error
}

// takesTask reports whether a call's client asks for a task, or would accept one.
func takesTask(req *rpc.Request) bool {
	if req.Peer.New {
		return req.Peer.Declares(protocol.ExtensionTasks)
	}
	return req.Params.Object("task") != nil
}

// callAsTask answers a call with a task, if its client asks for one or its server makes one.
func (c *client) callAsTask(ctx context.Context, req *rpc.Request) (rawjson.Object, *jsonrpc.Error) {
	e := c.endpoint
	t := &hostedTask{endpoint: e, id: rand.Text(), owner: taskOwner{c.view.Key(), rpc.UserOf(ctx)}, created: time.Now(), ttl: maxTaskTTL}
	if ms, err := strconv.ParseFloat(string(req.Params.Object("task").Get("ttl")), 64); err == nil && ms >= 1 && !req.Peer.New {
		t.ttl = time.Duration(min(ms, float64(maxTaskTTL.Milliseconds()))) * time.Millisecond
	}
	t.updated = t.created
	t.life, t.forget = context.WithTimeoutCause(e.cfg.Context, t.ttl, fmt.Errorf("the task's time to live is over: %w", context.DeadlineExceeded))
	var running context.Context
	running, t.cancel = context.WithCancelCause(task.WithValues(t.life, ctx))

	call, peer := *req, *req.Peer
	call.Peer, call.Claim, peer.Task, peer.Gone = &peer, e.cfg.Budget.ForRequest(), t, nil
	call.Claim.Take(req.Claim)
	var attached sync.RWMutex // the request's stream ends with this function
	detached := false
	defer func() { attached.Lock(); defer attached.Unlock(); detached = true }()
	peer.Notify = func(ctx context.Context, method string, params json.RawMessage) {
		attached.RLock()
		defer attached.RUnlock()
		if !detached {
			req.Peer.Notify(ctx, method, params)
		}
	}
	if !peer.New {
		if peer.Ask = t.Ask; !t.give() {
			call.Refusal = rpc.Fail(rpc.NotSent, fmt.Errorf("overloaded: %d tasks are running", maxTasks))
		}
	}
	run := func() {
		result, err := c.view.Serve(running, &call)
		result, failed := e.finish(&call, result, err)
		t.end(result, failed, func(given bool) {
			if !given {
				req.Claim.Take(call.Claim)
			}
			call.Claim.Release() // the table bounds what tasks keep
		})
	}
	if !e.cfg.Tasks.Go(run) {
		run() // which says that the hub is closed
	}
	return t.await(ctx, req)
}

// await answers the request that began the task.
func (t *hostedTask) await(ctx context.Context, req *rpc.Request) (rawjson.Object, *jsonrpc.Error) {
	if !req.Peer.New {
		grace, cancel := context.WithTimeout(ctx, refusalWait)
		defer cancel()
		_ = t.until(grace, func() bool { return t.ended })
	}
	if err := cmp.Or(t.until(ctx, func() bool { return t.given || t.ended }), context.Cause(ctx)); err != nil {
		t.cancel(err)
		_ = t.until(context.Background(), func() bool { return t.ended })
	}
	t.mu.Lock()
	given, result, err := t.given && ctx.Err() == nil && (req.Peer.New || t.err == nil), t.result, t.err
	status := t.status(req.Peer.New).Set("status", rawjson.Quote(protocol.TaskWorking)) // as every task begins
	t.mu.Unlock()
	switch {
	case !given:
		t.forget()
		return result, err
	case req.Peer.New:
		return t.endpoint.finish(req, status.Set("resultType", rawjson.Quote("task")), nil)
	}
	return rawjson.Object{{Key: "task", Value: status.JSON()}}, nil
}

// until waits for a condition, which it checks with t.mu held.
func (t *hostedTask) until(ctx context.Context, holds func() bool) error {
	return t.news.Await(ctx, func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return holds()
	})
}

// change edits the task with t.mu held.
func (t *hostedTask) change(edit func()) {
	t.mu.Lock()
	edit()
	t.updated = time.Now()
	t.mu.Unlock()
	t.news.Send()
}

// give enters the task in the table, if it is not yet, and reports whether it is there.
func (t *hostedTask) give() bool {
	t.mu.Lock()
	given, ended := t.given, t.ended
	t.mu.Unlock()
	if !given && !ended && t.endpoint.hosted.add(t) {
		t.change(func() { t.given = true })
		return true
	}
	return given
}

func (t *hostedTask) end(result rawjson.Object, err *jsonrpc.Error, settle func(given bool)) {
	t.cancel(nil)
	// Room is made first, so that the bound holds by the time a client sees the end.
	t.endpoint.hosted.keep(t, result.Size(), t.endpoint.cfg.Budget.Total()/keptShare)
	t.change(func() {
		settle(t.given)
		t.ended, t.result, t.err = true, result, err
	})
}

func (t *hostedTask) Report(message string, pollInterval time.Duration) bool {
	t.mu.Lock()
	same := t.message == message && t.pollInterval == pollInterval
	t.mu.Unlock()
	if !same {
		t.change(func() { t.message, t.pollInterval = message, pollInterval })
	}
	return t.give()
}

func (t *hostedTask) Ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	q := &taskQuestion{method: method, params: params}
	t.change(func() {
		t.asked++
		q.key, t.questions = "input-"+strconv.Itoa(t.asked), append(t.questions, q)
	})
	defer t.answer(q, nil, nil)
	if err := t.until(ctx, func() bool { return q.answered }); err != nil {
		return nil, err
	}
	return q.answer, q.err
}

// answer closes a question, unless it is closed.
func (t *hostedTask) answer(q *taskQuestion, answer json.RawMessage, err error) {
	t.change(func() {
		if i := slices.Index(t.questions, q); i >= 0 {
			q.answered, q.answer, q.err, t.questions = true, answer, err, slices.Delete(t.questions, i, i+1)
		}
	})
}

// status describes the task, without its questions or its end. The caller holds t.mu.
func (t *hostedTask) status(isNew bool) rawjson.Object {
	state, message := protocol.TaskWorking, t.message
	switch {
	case t.cancelled:
		state, message = protocol.TaskCancelled, "cancelled by the client; the call may have had effects"
	case t.err != nil:
		state, message = protocol.TaskFailed, t.err.Message
	case t.ended && !isNew && t.result.Bool("isError"):
		state, message = protocol.TaskFailed, "the tool reported an error"
	case t.ended:
		state, message = protocol.TaskCompleted, ""
	case len(t.questions) > 0:
		state = protocol.TaskAsking
	}
	ttl, poll := "ttl", "pollInterval"
	if isNew {
		ttl, poll = "ttlMs", "pollIntervalMs"
	}
	const stamp = "2006-01-02T15:04:05.000Z"
	status := rawjson.Object{
		{Key: "taskId", Value: rawjson.Quote(t.id)},
		{Key: "status", Value: rawjson.Quote(state)},
		{Key: "createdAt", Value: rawjson.Quote(t.created.UTC().Format(stamp))},
		{Key: "lastUpdatedAt", Value: rawjson.Quote(t.updated.UTC().Format(stamp))},
		{Key: ttl, Value: strconv.AppendInt(nil, t.ttl.Milliseconds(), 10)},
		{Key: poll, Value: strconv.AppendInt(nil, cmp.Or(t.pollInterval, defaultTaskPoll).Milliseconds(), 10)},
	}
	if message != "" {
		status = status.Set("statusMessage", rawjson.Quote(message))
	}
	return status
}
