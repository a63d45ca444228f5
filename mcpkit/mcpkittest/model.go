package mcpkittest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// T is the part of [testing.TB] that the fakes use.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Cleanup(func())
}

// A Turn is one scripted reply of a [Model].
type Turn struct {
	// Want, if set, must be in the messages since the model's last turn.
	Want  string
	Reply agent.Message
	Err   error // returned in place of the reply
}

// Says is a turn that replies with text.
func Says(text string) Turn { return Turn{Reply: agent.Message{Text: text}} }

// Calls is a turn that calls a tool natively. args is JSON.
func Calls(tool, args string) Turn { return Turn{}.And(tool, args) }

// And adds another call to the turn.
func (t Turn) And(tool, args string) Turn {
	t.Reply.Calls = append(slices.Clip(t.Reply.Calls), agent.Call{Name: tool, Args: []byte(args)})
	return t
}

// After sets [Turn.Want].
func (t Turn) After(want string) Turn {
	t.Want = want
	return t
}

// String describes the turn in failure messages.
func (t Turn) String() string {
	var parts []string
	if t.Want != "" {
		parts = append(parts, fmt.Sprintf("after %q", t.Want))
	}
	if t.Reply.Text != "" {
		parts = append(parts, fmt.Sprintf("says %q", t.Reply.Text))
	}
	for _, c := range t.Reply.Calls {
		parts = append(parts, fmt.Sprintf("calls %s%s", c.Name, c.Args))
	}
	if t.Err != nil {
		parts = append(parts, fmt.Sprintf("fails with %q", t.Err))
	}
	return strings.Join(parts, ", ")
}

// A Model is an [agent.Model] that follows a script, or rules. It is safe for concurrent use.
type Model struct {
	script []Turn
	byRule T // if set, the script's turns are rules, and this hears of a request that none matches

	mu       sync.Mutex
	requests []agent.Request
	played   []string
}

// NewModel returns a model that plays the turns in order. When the test ends, it
// fails it with a diff unless exactly those turns took place.
func NewModel(t T, script ...Turn) *Model {
	t.Helper()
	m := &Model{script: script}
	t.Cleanup(func() {
		t.Helper()
		var want []string
		for _, turn := range script {
			want = append(want, turn.String())
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if diff := cmp.Diff(want, m.played); diff != "" {
			t.Errorf("the model's turns differ from its script (-script +actual):\n%s", diff)
		}
	})
	return m
}

// NewRuleModel returns a model that answers each request with the first of the
// rules whose [Turn.Want] is in it, any number of times. One with no Want matches
// all. A request that no rule matches fails the test.
func NewRuleModel(t T, rules ...Turn) *Model { return &Model{script: rules, byRule: t} }

// Chat plays the next turn. An unexpected one is an error.
func (m *Model) Chat(_ context.Context, req *agent.Request) (agent.Message, error) {
	turn := m.next(req)
	if turn.Err != nil {
		return agent.Message{}, turn.Err
	}
	if req.OnText != nil {
		for word := range strings.SplitAfterSeq(turn.Reply.Text, " ") {
			req.OnText(word)
		}
	}
	turn.Reply.Role = agent.RoleAssistant
	return turn.Reply, nil
}

func (m *Model) next(req *agent.Request) Turn {
	var news []string
	for _, message := range req.Messages {
		if news = append(news, message.Text); message.Role == agent.RoleAssistant {
			news = nil
		}
	}
	told := strings.Join(news, "\n")
	m.mu.Lock()
	defer m.mu.Unlock()
	n := len(m.requests)
	m.requests = append(m.requests, agent.Request{Messages: slices.Clone(req.Messages), Tools: slices.Clone(req.Tools), ToolChoice: req.ToolChoice, Schema: req.Schema})
	if m.byRule != nil {
		if i := slices.IndexFunc(m.script, func(rule Turn) bool { return strings.Contains(told, rule.Want) }); i >= 0 {
			return m.script[i]
		}
		m.byRule.Errorf("mcpkittest.Model: no rule matches %q", told)
		return Turn{Err: fmt.Errorf("mcpkittest.Model: no rule matches %q", told)}
	}
	if n < len(m.script) && strings.Contains(told, m.script[n].Want) {
		m.played = append(m.played, m.script[n].String())
		return m.script[n]
	}
	m.played = append(m.played, fmt.Sprintf("unexpected turn after %q", told))
	return Turn{Err: errors.New("mcpkittest.Model: " + m.played[n])}
}

// Requests returns what the model has been sent.
func (m *Model) Requests() []agent.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
