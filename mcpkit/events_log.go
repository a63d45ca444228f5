package mcpkit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/registry"
)

const (
	maxEvents        = 1024
	maxEventBytes    = 4 << 20 // of all but the latest, which is always kept
	maxEventText     = 4 << 10 // an alert, an error or a warning
	maxEventWarnings = 64
	maxAlerts        = 256
	maxNotices       = 256
	maxNoticeBytes   = 1 << 20
	alertReplay      = 10 * time.Minute
	stringSize       = 16 // what a string takes beside its text
)

// An eventLog keeps the latest events. Each reader has its own position in it,
// so a slow one costs the others nothing.
type eventLog struct {
	added task.Signal

	mu            sync.Mutex
	dropped, last int64 // the ring has the ids after dropped, up to last
	ring          [maxEvents]Event
	bytes         int
	// alerts has the latest of each source, oldest first. Calls would soon push them out of the ring.
	alerts []Event
	// notices are those that have left the ring, oldest first.
	notices     []Event
	noticeBytes int
}

// isNotice reports whether a person would want to find e later.
func isNotice(e *Event) bool {
	switch e.Data.(type) {
	case CallEvent, changeSummary, ServerStatus:
		return false
	case AlertEvent:
		return true
	}
	return !e.private
}

func (l *eventLog) keepNotice(e Event) {
	l.notices, l.noticeBytes = append(l.notices, e), l.noticeBytes+e.size
	for len(l.notices) > maxNotices || l.noticeBytes > maxNoticeBytes {
		l.noticeBytes -= l.notices[0].size
		l.notices[0], l.notices = Event{}, l.notices[1:] // moving the rest up would cost more than the event
	}
}

// hasAlert reports whether a server has raised one after the event with the given id.
func (l *eventLog) hasAlert(server string, id int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.alerts, func(e Event) bool { return e.server == server && e.ID > id })
}

func isOld(e Event) bool { return time.Since(e.Time) > alertReplay }

// recentAlerts returns what a new reader starts with, and the id to go on from.
func (l *eventLog) recentAlerts() ([]Event, int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.alerts), isOld), l.last
}

func (l *eventLog) add(e Event) {
	e.summarize()
	l.mu.Lock()
	for l.dropped < l.last && (l.last-l.dropped == maxEvents || l.bytes+e.size > maxEventBytes) {
		l.dropped++
		oldest := &l.ring[l.dropped%maxEvents]
		if l.bytes -= oldest.size; isNotice(oldest) {
			l.keepNotice(*oldest)
		}
		*oldest = Event{}
	}
	l.last++
	e.ID, e.Time = l.last, time.Now()
	l.ring[l.last%maxEvents] = e
	l.bytes += e.size
	if alert, ok := e.Data.(AlertEvent); ok && e.Type == EventRecovered {
		l.alerts = slices.DeleteFunc(l.alerts, func(old Event) bool { return old.Data.(AlertEvent).Source == alert.Source })
	} else if ok {
		l.alerts = append(slices.DeleteFunc(l.alerts, func(old Event) bool {
			return isOld(old) || old.server == e.server && old.Data.(AlertEvent).Source == alert.Source
		}), e)
		l.alerts = slices.Delete(l.alerts, 0, max(len(l.alerts)-maxAlerts, 0))
	}
	l.mu.Unlock()
	l.added.Send()
}

func (l *eventLog) lastID() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

// after returns the oldest event that is later than id.
func (l *eventLog) after(id int64) Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.notices); n > 0 && l.notices[n-1].ID > id {
		return l.notices[slices.IndexFunc(l.notices, func(e Event) bool { return e.ID > id })]
	}
	return l.ring[(max(id, l.dropped)+1)%maxEvents]
}

// A toolRef is as much of a tool as a view needs to tell whether it shows it.
type toolRef struct{ server, name string }

// A changeSummary is a [registry.Change] without the definitions.
type changeSummary struct{ added, removed, changed []toolRef }

// summarize lets go of what readers do not need, and weighs the rest. For a
// call it allocates nothing.
func (e *Event) summarize() {
	if e.tool != nil {
		e.server, e.toolName, e.tool = e.tool.Source, e.tool.Name, nil
	}
	e.size += len(e.Type) + len(e.server)
	if e.offer != nil {
		for _, name := range e.offer.tools {
			e.size += stringSize + len(name)
		}
	}
	switch data := e.Data.(type) {
	case CallEvent:
		if e.size += len(data.Name); e.details != nil {
			e.size += len(e.details.Caller) + len(e.details.Error) + len(e.details.Arguments) + len(e.details.Result)
		}
		return
	case registry.Change:
		refs := func(tools []*registry.Tool) []toolRef {
			refs := make([]toolRef, len(tools))
			for i, t := range tools {
				refs[i] = toolRef{t.Source, t.Name}
				e.size += 2*stringSize + len(t.Name)
			}
			return refs
		}
		e.Data = changeSummary{refs(data.Added), refs(data.Removed), refs(data.Changed)}
		return
	case AlertEvent:
		e.Data = AlertEvent{shorten(data.Source), shorten(data.Message)}
	case ServerStatus:
		all := data.Warnings
		data.LastError, data.Warnings = shorten(data.LastError), nil
		for _, w := range all[:min(len(all), maxEventWarnings)] {
			data.Warnings = append(data.Warnings, shorten(w))
		}
		if more := len(all) - maxEventWarnings; more > 0 {
			data.Warnings = append(data.Warnings, fmt.Sprintf("and %d more", more))
		}
		e.Data = data
	}
	encoded, _ := json.Marshal(e.Data) // /events reports what cannot be encoded
	e.size += len(encoded)
}

// shorten cuts a long text, and keeps no reference to it.
func shorten(text string) string {
	if len(text) <= maxEventText {
		return text
	}
	return strings.ToValidUTF8(text[:maxEventText], "") + "…"
}
