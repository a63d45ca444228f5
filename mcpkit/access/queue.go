package access

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Bounds of the queue. Each kind has its own, and one caller or server gets a quarter, so that none can crowd out the rest.
const (
	maxWaiting      = 256
	maxWaitingBytes = 64 << 20
	share           = 4
)

// The kinds of an [Approval].
const (
	KindCall       = "call"
	KindDefinition = "definition"
)

// EventApproval is the type of the hub's event for each change of an approval's
// Status. Its data is the [Approval], without Arguments and Diff. Only the whole hub
// gets it, and no client.
const EventApproval = "approval"

// The statuses of an approval.
const (
	waiting   = "waiting"
	approved  = "approved"
	declined  = "declined"
	expired   = "expired"
	abandoned = "abandoned"
)

// ErrNotWaiting means that an approval has been decided, has ended, or never was.
var ErrNotWaiting = errors.New("no approval with that id is waiting")

// An Approval is a call or a changed definition that waits for the operator.
type Approval struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Name is the tool's exposed name, or empty for a server's instructions.
	Name   string `json:"name"`
	Server string `json:"server"`
	// Caller is the client's name, "operator" or "assistant". A definition has none.
	Caller    string          `json:"caller"`
	Arguments json.RawMessage `json:"arguments"`
	// Diff says how a definition has changed, in a line for each part that went ("- ")
	// or came ("+ "). Characters that do not show are escaped.
	Diff string `json:"diff,omitempty"`
	// Status is "waiting", and in an event also "approved", "declined", "expired" or "abandoned".
	Status  string    `json:"status"`
	Expires time.Time `json:"expires,omitzero"` // a definition never does
}

// A ticket is an approval with what is behind it.
type ticket struct {
	Approval
	request string       // the id of the call
	accept  func() error // of a definition: stores it
	expiry  *time.Timer
	ended   chan struct{}
	verdict string // its last status, once it has ended
}

func (t *ticket) size() int { return len(t.Arguments) + len(t.Diff) }

type queue struct {
	onChange func(t *ticket, status string) // called with mu held, which keeps a ticket's steps in order

	mu      sync.Mutex
	tickets []*ticket
	closed  bool
}

// add enters a ticket that expires after timeout, unless that is zero.
func (q *queue) add(t *ticket, timeout time.Duration) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	count, bytes, own, ownBytes := 1, t.size(), 1, t.size()
	for _, other := range q.tickets {
		if other.Kind != t.Kind {
			continue
		}
		if count, bytes = count+1, bytes+other.size(); other.Caller == t.Caller && (t.Kind == KindCall || other.Server == t.Server) {
			own, ownBytes = own+1, ownBytes+other.size()
		}
	}
	if q.closed {
		return errClosed
	} else if count > maxWaiting || bytes > maxWaitingBytes || own > maxWaiting/share || ownBytes > maxWaitingBytes/share {
		return errors.New("too much is waiting for approval")
	}
	t.ID, t.Status, t.ended = cmp.Or(t.ID, rand.Text()), waiting, make(chan struct{})
	if timeout > 0 {
		t.Expires, t.expiry = time.Now().Add(timeout), time.AfterFunc(timeout, func() { q.end(t, expired) })
	}
	q.tickets = append(q.tickets, t)
	q.onChange(t, waiting)
	return nil
}

// end gives a ticket its verdict, and reports whether it had none.
func (q *queue) end(t *ticket, verdict string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.tickets, t)
	if i < 0 {
		return false
	}
	if q.tickets, t.verdict = slices.Delete(q.tickets, i, i+1), verdict; t.expiry != nil {
		t.expiry.Stop()
	}
	q.onChange(t, verdict)
	close(t.ended)
	return true
}

func (q *queue) all() []*ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.tickets)
}

func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	for _, t := range q.all() {
		q.end(t, abandoned)
	}
}

// Approvals returns what waits for the operator, oldest first. The arguments must not be modified.
func (g *Gate) Approvals() []Approval {
	approvals := []Approval{}
	for _, t := range g.queue.all() {
		approvals = append(approvals, t.Approval)
	}
	return approvals
}

// Decide approves or declines the [Approval] with that ID. An approved call is sent,
// and an approved definition is shown. Only the first decision counts: a later one
// fails with [ErrNotWaiting].
func (g *Gate) Decide(id string, approve bool) error {
	verdict, tickets := declined, g.queue.all()
	if approve {
		verdict = approved
	}
	i := slices.IndexFunc(tickets, func(t *ticket) bool { return t.ID == id })
	if i < 0 || !g.queue.end(tickets[i], verdict) {
		return fmt.Errorf("access.Decide: %w", ErrNotWaiting)
	}
	if tickets[i].Kind != KindDefinition {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.vetAgain() // which also fills the place in the queue
	if !approve {
		return nil
	}
	if err := tickets[i].accept(); err != nil {
		return fmt.Errorf("access.Decide: the definition stays held back: %w", err)
	}
	return nil
}

// announce puts a step of an approval on record, and tells the operator.
func (g *Gate) announce(t *ticket, status string) {
	if p := g.policy.Load(); p.audits {
		// A failure has been reported, and stops the call when that is to be sent.
		_ = g.write(p, entry{id: t.request, approval: t.ID, caller: t.Caller, method: "approval/" + t.Kind, name: t.Name, server: t.Server}, status, t.Arguments)
	}
	if status == waiting {
		g.log.Warn("a "+t.Kind+" waits at /approvals", "id", t.ID, "name", t.Name, "server", t.Server)
	}
	step := t.Approval
	step.Status, step.Arguments, step.Diff = status, nil, ""
	g.hub.PublishPrivate(EventApproval, step)
}
