package assistant_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	fields   = map[string]string
	triggers = []assistant.Trigger
)

var says, calls = mcpkittest.Says, mcpkittest.Calls

// A rig is a hub with the server "s", and an assistant that can be restarted.
type rig struct {
	*assistant.Assistant
	t      *testing.T
	hub    *mcpkit.Hub
	gate   *access.Gate
	server *mcpkittest.Server
	store  *memoryStore
	model  agent.Model
	opts   assistant.Options

	mu           sync.Mutex
	said, alerts []string
}

// newRig is for a bubble, where it is Saturday 2000-01-01 00:00 UTC. It lets one second pass.
func newRig(t *testing.T, model agent.Model, opts assistant.Options, tools ...mcpkittest.Tool) *rig {
	t.Helper()
	r := &rig{t: t, hub: mcpkit.NewHub(nil), model: model, opts: opts, store: &memoryStore{values: map[string][]byte{}}}
	r.gate = access.New(r.hub, nil)
	r.server = mcpkittest.NewServer(t, nil, append(tools,
		mcpkittest.Tool{Name: "switch", Reply: "Switched."},
		mcpkittest.Tool{Name: "read", Reply: "It is 20 degrees.", Definition: `{"name":"read","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`},
	)...)
	check(t, r.hub.Add(r.server.Config("s")))
	events := r.hub.Events(context.Background())
	go func() {
		for e := range events {
			if alert, ok := e.Data.(mcpkit.AlertEvent); ok {
				r.note(&r.alerts, alert.Message)
			}
		}
	}()
	if r.opts.Gate = r.gate; opts.File == "" {
		r.opts.Store = r.store
	}
	if opts.TimeZone == "" {
		r.opts.TimeZone = "UTC"
	}
	r.opts.OnMessage = func(m assistant.Message) { r.note(&r.said, m.Text) }
	t.Cleanup(func() { check(t, errors.Join(r.Close(), r.gate.Close(), r.hub.Close())) })
	r.start()
	return r
}

func (r *rig) start() {
	r.t.Helper()
	a, err := assistant.New(r.hub, r.model, &r.opts)
	check(r.t, err)
	r.Assistant = a
	go func() {
		if err := a.Run(context.Background()); err != nil {
			r.t.Error(err)
		}
	}()
	pass(time.Second)
}

// crash keeps of the assistant only what its store holds at this moment.
func (r *rig) crash(downFor time.Duration) {
	r.t.Helper()
	r.store = r.store.clone()
	check(r.t, r.Close())
	time.Sleep(downFor)
	if r.opts.File == "" {
		r.opts.Store = r.store
	}
	r.start()
}

func (r *rig) note(list *[]string, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, text)
}

func (r *rig) tell(text string) {
	r.t.Helper()
	check(r.t, r.Tell(text))
	synctest.Wait()
}

func (r *rig) notify(eventType string, data any) {
	r.t.Helper()
	check(r.t, r.Notify(eventType, data))
	synctest.Wait()
}

func (r *rig) wantSaid(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	same(r.t, "said", r.said, want...)
}

func (r *rig) wantCalls(want ...string) {
	r.t.Helper()
	same(r.t, "calls", r.server.Calls(), want...)
}

// wantAlerts takes a part of each.
func (r *rig) wantAlerts(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.EqualFunc(r.alerts, want, strings.Contains) {
		r.t.Errorf("alerts: got %q, want %q", r.alerts, want)
	}
}

func (r *rig) question() access.Approval {
	r.t.Helper()
	queue := r.gate.Approvals()
	if len(queue) != 1 {
		r.t.Fatalf("the queue has %+v", queue)
	}
	return queue[0]
}

func (r *rig) decide(approve bool) {
	r.t.Helper()
	check(r.t, r.gate.Decide(r.question().ID, approve))
	synctest.Wait()
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t testing.TB, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// has takes parts, and those that must be absent after a "!".
func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q (absent: %t) in:\n%s", part, absent, text)
		}
	}
}

func last(req *agent.Request) agent.Message { return req.Messages[len(req.Messages)-1] }

// prompts returns the last message of each request.
func prompts(m *mcpkittest.Model) (texts []string) {
	for _, req := range m.Requests() {
		texts = append(texts, last(&req).Text)
	}
	return texts
}

// slow takes a second over each answer.
func slow(m agent.Model) agent.Model {
	return agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		select {
		case <-time.After(time.Second):
			return m.Chat(ctx, req)
		case <-ctx.Done():
			return agent.Message{}, ctx.Err()
		}
	})
}

type memoryStore struct {
	mu     sync.Mutex
	values map[string][]byte
	saves  int
	err    error
	onSave func(values map[string][]byte)
}

func (s *memoryStore) clone() *memoryStore {
	values, _ := s.Load()
	return &memoryStore{values: values}
}

func (s *memoryStore) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

func (s *memoryStore) Load() (map[string][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.values), nil
}

func (s *memoryStore) Save(changes map[string][]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	maps.Copy(s.values, changes)
	maps.DeleteFunc(s.values, func(_ string, value []byte) bool { return value == nil })
	if s.saves++; s.onSave != nil {
		s.onSave(maps.Clone(s.values))
	}
	return nil
}
