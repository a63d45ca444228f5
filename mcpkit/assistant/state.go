package assistant

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// Bounds of the turns that are kept for people to read. What the model is sent has its own.
const (
	maxPast      = 1000
	maxPastBytes = 4 << 20
)

// The statuses of a [Turn].
const (
	statusRunning = "running"
	statusWaiting = "waiting"
	statusDelayed = "delayed"
	statusDone    = "done"
	statusFailed  = "failed"
)

// A State is an assistant at one moment. What it points to must not be modified.
type State struct {
	// Turns are the latest that have ended, in that order, and then those that have not.
	Turns []Turn `json:"turns"`
	// Inbox has what waits for a turn.
	Inbox    []Cause   `json:"inbox"`
	Triggers []Trigger `json:"triggers"`

	TokensToday     int `json:"tokens_today"`
	MaxTokensPerDay int `json:"max_tokens_per_day"`
	// Delay says why no turn is taken, while a limit or an outage holds them back.
	Delay string `json:"delay,omitempty"`
}

// A Turn is one run of the assistant, from what woke it to its answer. It may take
// several requests to the model.
type Turn struct {
	ID     int64     `json:"id"`
	Start  time.Time `json:"start"`
	Causes []Cause   `json:"causes"`
	Calls  []Call    `json:"calls,omitempty"`
	// Text is what the assistant said. It is empty if it chose to say nothing.
	Text string `json:"text,omitempty"`
	// Status is "running", "waiting" for an approval, "delayed", "done", or "failed" with an Error.
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	Tokens int    `json:"tokens"`
}

// A Call is a use of a tool in a [Turn]. Long arguments and results are shortened.
type Call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	// Outcome is empty until the call has ended.
	Outcome mcpkit.Outcome `json:"outcome,omitempty"`
	Result  string         `json:"result,omitempty"`
}

// A Message is something that the assistant says. If the program dies just then,
// it is said again after the restart, with the same Turn.
type Message struct {
	Turn int64     `json:"turn"`
	Time time.Time `json:"time"` // of the turn's start
	// Cause is the [Cause.Kind] that began the turn.
	Cause string `json:"cause"`
	Text  string `json:"text"`
}

func messageOf(t Turn) Message { return Message{t.ID, t.Start, t.Causes[0].Kind, t.Text} }

type pastTurn struct {
	Turn
	key  string
	size int
}

// State returns the conversation, the triggers and the day's use.
func (a *Assistant) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := State{
		Turns: make([]Turn, 0, len(a.past)+len(a.open)), Inbox: []Cause{}, Triggers: []Trigger{},
		TokensToday: a.ledger.tokensOn(a.now()), MaxTokensPerDay: a.opts.MaxTokensPerDay, Delay: a.delay,
	}
	for _, t := range a.past {
		s.Turns = append(s.Turns, t.Turn)
	}
	for _, t := range a.open {
		s.Turns = append(s.Turns, a.describe(t))
	}
	for _, c := range a.inbox {
		s.Inbox = append(s.Inbox, c.Cause)
	}
	for _, t := range a.triggers {
		spec := t.Spec
		spec.Match = maps.Clone(spec.Match)
		s.Triggers = append(s.Triggers, spec)
	}
	return s
}

func (a *Assistant) describe(t *turn) Turn {
	d := Turn{ID: t.ID, Start: t.Start, Causes: slices.Clone(t.Causes), Status: statusDelayed, Tokens: t.Tokens}
	if t.isSuspended() {
		d.Status = statusWaiting
	} else if t == a.current {
		d.Status = statusRunning
	}
	if text := strings.TrimSpace(t.Transcript.Text()); !isSilence(text) {
		d.Text = strings.TrimSpace(strings.TrimSuffix(text, silence))
	}
	places := map[string]int{}
	for _, m := range t.Transcript.Messages {
		for _, c := range m.Calls {
			places[c.ID], d.Calls = len(d.Calls), append(d.Calls, Call{Name: c.Name, Arguments: bounded(c.Args)})
		}
		if i, ok := places[m.CallID]; ok && m.Role == agent.RoleTool {
			d.Calls[i].Outcome, d.Calls[i].Result = m.Outcome, shorten(m.Text, maxEventField/2)
		}
	}
	return d
}

// archive stores the latest of the past turns, and lets go of the oldest.
func (a *Assistant) archive() {
	latest := &a.past[len(a.past)-1]
	encoded, _ := json.Marshal(latest.Turn) // its parts have been stored
	latest.key, latest.size = numbered(pastKind, a.serial()), len(encoded)
	a.journal.put(latest.key, json.RawMessage(encoded))
	size, keep := 0, len(a.past)
	for keep > 0 && len(a.past)-keep < maxPast && size <= maxPastBytes {
		keep--
		size += a.past[keep].size
	}
	for _, old := range a.past[:keep] {
		a.journal.put(old.key, nil)
	}
	a.past = slices.Delete(a.past, 0, keep)
}

func (a *Assistant) say(m Message) {
	a.hub.Publish(name, EventMessage, m)
	if a.opts.OnMessage != nil {
		a.opts.OnMessage(m)
	}
}

func (a *Assistant) changed() { a.hub.PublishPrivate(EventState, nil) }
