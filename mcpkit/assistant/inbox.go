package assistant

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	maxMessageBytes = 32 << 10
	maxMessages     = 256 // that wait
	maxFirings      = 20  // of one trigger's events that wait
	maxMergedBytes  = 12 << 10
)

// The kinds of a [Cause].
const (
	byPerson = "message"
	byEvent  = "event"
	byClock  = "clock"
)

// A Cause is a reason for a turn.
type Cause struct {
	// Kind is "message", "event" or "clock".
	Kind string    `json:"kind"`
	Time time.Time `json:"time"` // when it came, or was due
	// Text is the person's message, or the trigger's prompt.
	Text    string          `json:"text"`
	Trigger string          `json:"trigger,omitempty"` // its id
	Event   string          `json:"event,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	// Omitted counts the older firings of the trigger that this one stands for.
	Omitted int `json:"omitted,omitempty"`
	// Late means that it waited over a minute, or came due while the program was down.
	Late bool `json:"late,omitempty"`
}

// A cause waits in the inbox.
type cause struct {
	Cause
	Serial int64 `json:"serial"`
	Depth  int   `json:"depth,omitempty"` // its trigger's
}

func (c *cause) key() string { return numbered(causeKind, c.Serial) }

func isMessage(c *cause) bool { return c.Kind == byPerson }

var (
	errBadMessage = fmt.Errorf("a message needs from 1 to %d bytes of text", maxMessageBytes)
	errInboxFull  = fmt.Errorf("%d messages wait for their turns already", maxMessages)
)

// Tell gives the assistant a person's message, which gets a turn of its own ahead
// of any event. It is stored before Tell returns; the answer comes as a [Message].
func (a *Assistant) Tell(text string) error {
	if err := a.tell(text); err != nil {
		return fmt.Errorf("assistant.Tell: %w", err)
	}
	return nil
}

func (a *Assistant) tell(text string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case strings.TrimSpace(text) == "" || len(text) > maxMessageBytes:
		return errBadMessage
	case a.life.Err() != nil:
		return errClosed
	case len(a.waiting(isMessage)) >= maxMessages:
		return errInboxFull
	}
	message := a.enqueue(Cause{Kind: byPerson, Time: a.now(), Text: text}, 0)
	if err := a.journal.flush(); err != nil {
		a.dropCauses(func(c *cause) bool { return c == message }) // the person will send it again
		return err
	}
	a.guard.forgive()
	a.outage.hurry()
	a.changed()
	return nil
}

func (a *Assistant) enqueue(c Cause, depth int) *cause {
	waiting := &cause{c, a.serial(), depth}
	a.inbox = append(a.inbox, waiting)
	a.journal.put(waiting.key(), waiting)
	a.nudge()
	return waiting
}

// fire puts a trigger's firing into the inbox, and reports whether that has grown.
func (a *Assistant) fire(t *trigger, c Cause) (grew bool) {
	c.Trigger, c.Text, t.Fired = t.Spec.ID, t.Spec.Prompt, c.Time
	if a.journal.put(t.key(), t); t.Spec.Once {
		a.removeTrigger(t)
	}
	earlier := a.waiting(func(other *cause) bool { return other.Trigger == c.Trigger })
	if len(earlier) < maxFirings && (c.Kind == byEvent || earlier == nil) {
		a.enqueue(c, t.Depth)
		return true
	}
	// The firings move up in their records, so a flood adds no key to the journal.
	omitted := earlier[0].Omitted + 1
	for i, record := range earlier {
		if record.Cause = c; i+1 < len(earlier) {
			record.Cause = earlier[i+1].Cause
		}
		a.journal.put(record.key(), record)
	}
	earlier[0].Omitted += omitted
	return false
}

func (a *Assistant) waiting(keep func(*cause) bool) (found []*cause) {
	for _, c := range a.inbox {
		if keep(c) {
			found = append(found, c)
		}
	}
	return found
}

// dropCauses reports whether there were any.
func (a *Assistant) dropCauses(drop func(*cause) bool) bool {
	before := len(a.inbox)
	a.inbox = slices.DeleteFunc(a.inbox, func(c *cause) bool {
		if !drop(c) {
			return false
		}
		a.journal.put(c.key(), nil)
		return true
	})
	return len(a.inbox) < before
}

// merged returns the oldest firings, as many as one turn takes.
func (a *Assistant) merged() (taken []*cause) {
	const overhead = 100 // bytes of the words around each
	size, prompted := 0, map[string]bool{}
	for _, c := range a.waiting(func(c *cause) bool { return !isMessage(c) }) {
		if size += overhead + len(c.Data); !prompted[c.Trigger] {
			size, prompted[c.Trigger] = size+len(c.Text), true
		}
		if size > maxMergedBytes && taken != nil {
			break
		}
		taken = append(taken, c)
	}
	return taken
}
