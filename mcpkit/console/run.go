package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// maxRuns is how many chats one console runs at once.
const maxRuns = 8

var (
	errStopped  = errors.New("the user stopped the run")
	errDeclined = errors.New("the user declined it")
)

// A run is one prompt being answered. Only the page that started it learns its id.
type run struct {
	id     string
	cancel context.CancelCauseFunc
	allow  func(leave) // is set before the page learns the id
	trusts atomic.Bool // read-only tools

	mu     sync.Mutex
	asked  int
	open   *question       // an agent asks one at a time
	saying strings.Builder // the reply that is arriving
}

func (r *run) hear(e agent.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.saying.WriteString(e.Text); e.Text == "" {
		r.saying.Reset()
	}
}

// keepUnfinished adds a reply that was stopped to the transcript, so that the model can be told to go on.
func (r *run) keepUnfinished(t *agent.Transcript) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := r.saying.String(); strings.TrimSpace(text) != "" && t.Messages[len(t.Messages)-1].Role != agent.RoleAssistant {
		t.Messages = append(t.Messages, agent.Message{Role: agent.RoleAssistant, Text: text, Truncated: true})
	}
}

// A question asks the user to approve a call. It has a number of its own because
// models repeat their calls' ids, and a late answer must not approve a later call.
type question struct {
	Number int        `json:"number"`
	Call   agent.Call `json:"call"`

	verdict chan error
}

func (r *run) ask(call agent.Call) *question {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.asked++
	r.open = &question{r.asked, call, make(chan error, 1)}
	return r.open
}

// await returns nil if the user approves in time.
func (r *run) await(ctx context.Context, q *question, timeout time.Duration) error {
	select {
	case err := <-q.verdict:
		return err
	case <-ctx.Done():
		r.settle(q.Number, context.Cause(ctx))
	case <-time.After(timeout):
		r.settle(q.Number, fmt.Errorf("the user did not answer in %v", timeout))
	}
	return <-q.verdict
}

// answer reports whether the question was still open.
func (r *run) answer(number int, approved bool) bool {
	if approved {
		return r.settle(number, nil)
	}
	return r.settle(number, errDeclined)
}

func (r *run) settle(number int, verdict error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil || r.open.Number != number {
		return false
	}
	r.open.verdict <- verdict
	r.open = nil
	return true
}

// A runTable holds the runs in progress. Its zero value is empty.
type runTable struct {
	mu   sync.Mutex
	byID map[string]*run
}

// add returns nil if the table is full.
func (t *runTable) add(cancel context.CancelCauseFunc) *run {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byID) >= maxRuns {
		return nil
	}
	if t.byID == nil {
		t.byID = map[string]*run{}
	}
	r := &run{id: rand.Text(), cancel: cancel}
	t.byID[r.id] = r
	return r
}

func (t *runTable) find(id string) *run {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

func (t *runTable) remove(r *run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, r.id)
}
