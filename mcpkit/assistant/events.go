package assistant

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

// The types of the hub's events that come from the assistant.
const (
	EventMessage = "assistant_message" // its data is a [Message]
	// EventState has no data, and says that [Assistant.State] has changed.
	EventState = "assistant_state"
)

// Bytes of an event's data that are kept, after it has been matched whole.
const (
	maxEventField = 1 << 10
	maxEventData  = 4 << 10
)

const eventScreen = "screen_notification"

// ownTraces are the types of the events that every turn makes.
var ownTraces = []string{EventMessage, EventState, mcpkit.EventCall, access.EventApproval}

// usualEvents are those of this module's parts, with their fields.
var usualEvents = map[string][]string{
	"home_changed":    {"entity_id", "name", "from", "to", "time"},
	eventScreen:       {"rule", "message", "match", "app", "title", "display", "regions", "id", "time"},
	"game_exited":     {"code", "status", "killed", "output"},
	mcpkit.EventAlert: {"source", "message"},
}

// doubtAbout returns why a trigger looks misspelt. Any type may be a program's own, so that is no proof.
func doubtAbout(t Trigger) error {
	for usual, fields := range usualEvents {
		if usual != t.Event && t.Event != "" && toolname.Distance(strings.ToLower(t.Event), usual) <= 3 {
			return fmt.Errorf("the event is called %s, not %s", usual, t.Event)
		}
		for _, name := range slices.Sorted(maps.Keys(t.Match)) {
			if outer, _, _ := strings.Cut(name, "."); usual == t.Event && !slices.Contains(fields, outer) {
				return fmt.Errorf("%s has no field %.40q, but %s", usual, name, strings.Join(fields, ", "))
			}
		}
	}
	return nil
}

// Notify tells the assistant of an event, whose data must encode as JSON. One that
// no trigger matches costs no turn, and is not kept. One that does is stored before
// Notify returns, unless it only takes the place of an older one in a flood.
func (a *Assistant) Notify(eventType string, data any) error {
	if err := a.notify(eventType, data); err != nil {
		return fmt.Errorf("assistant.Notify: %w", err)
	}
	return nil
}

func (a *Assistant) notify(eventType string, data any) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.life.Err() != nil {
		return errClosed
	}
	var encoded []byte
	var read eventData
	grew := false
	for _, t := range a.triggers {
		if t.Spec.Event != eventType || eventType == "" {
			continue
		}
		if encoded == nil {
			var err error
			if encoded, err = json.Marshal(data); err != nil {
				return err
			}
			read.fields = rawjson.Split(encoded)
		}
		if !t.matches(&read) {
			continue
		}
		c := Cause{Kind: byEvent, Time: a.now(), Trigger: t.Spec.ID, Event: eventType, Data: bounded(encoded)}
		if !t.isCooling(c.Time) && (t.Spec.Once || a.mayWake(c)) {
			grew = a.fire(t, c) || grew
		}
	}
	if !grew {
		return nil
	}
	return a.journal.flush()
}

func (a *Assistant) hear(e mcpkit.Event) {
	if alert, ok := e.Data.(mcpkit.AlertEvent); ok && alert.Source == name || slices.Contains(ownTraces, e.Type) {
		return
	}
	a.notifyOrLog(e.Type, e.Data)
}

// notifyOrLog is for a source with nobody to tell. An event that could not be stored still gets its turn.
func (a *Assistant) notifyOrLog(eventType string, data any) {
	if err := a.notify(eventType, data); err != nil && a.life.Err() == nil {
		a.opts.Logger.Error("the assistant could not store an event", "type", eventType, "error", err)
	}
}

// Feed returns a loop for [mcpkit.Site.Go] that passes each value of source to
// [Assistant.Notify] as an event of that type. A home's Changes method is such a
// source.
func Feed[T any](a *Assistant, eventType string, source func(context.Context) iter.Seq[T]) func(context.Context) error {
	return func(ctx context.Context) error {
		for data := range source(ctx) {
			a.notifyOrLog(eventType, data)
		}
		return nil
	}
}

// bounded shortens the long fields of data, so that the others are not lost with them.
func bounded(data json.RawMessage) json.RawMessage {
	if len(data) <= maxEventField {
		return data
	}
	asText := func(value json.RawMessage, limit int) json.RawMessage {
		text := string(value)
		if rawjson.Kind(value) == '"' {
			text = rawjson.String(value)
		}
		quoted, _ := json.Marshal(shorten(text, limit)) // a string always encodes
		return quoted
	}
	fields := rawjson.Split(data)
	for i, f := range fields {
		if len(f.Value) > maxEventField {
			fields[i].Value = asText(f.Value, maxEventField)
		}
	}
	if fields != nil {
		data = fields.JSON()
	}
	if len(data) > maxEventData {
		return asText(data, maxEventData)
	}
	return data
}

// shorten keeps the start and the end of a long text.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" […] "+text[len(text)-limit/2:], "")
}
