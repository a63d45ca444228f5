package mcpkit

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// The types of the hub's own events, each with the type of its data.
const (
	EventCall         = "tool_call"     // [CallEvent]
	EventToolsChanged = "tools_changed" // [ToolsEvent]
	EventServer       = "server_status" // [ServerStatus]
	EventAlert        = "system_alert"  // [AlertEvent]
	// EventRecovered has an [AlertEvent] too, and says that the faults of its source have passed.
	EventRecovered = "system_recovered"
)

// An Event is something that happened in the hub, or that [Hub.Publish] was told of.
type Event struct {
	ID   int64     `json:"id"`
	Type string    `json:"type"`
	Time time.Time `json:"time"`
	Data any       `json:"data"`

	server   string         // if set, only views of this server get it
	tool     *registry.Tool // likewise; the log keeps only its server and toolName
	toolName string
	offer    *offer       // of a server that is no longer in the hub
	private  bool         // if it has no server, only the whole hub gets it
	details  *callDetails // of a call, if there are any
	size     int          // roughly, in bytes
}

// A ToolsEvent names the tools of one announced change.
type ToolsEvent struct {
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Changed []string `json:"changed,omitempty"`
}

// An AlertEvent reports a fault that needs a person.
type AlertEvent struct {
	Source  string `json:"source"`
	Message string `json:"message"`
}

// Publish adds an event of the caller's own to the stream. It concerns the
// named server, or everyone if server is empty. data must encode as JSON.
func (h *Hub) Publish(server, eventType string, data any) {
	h.events.add(Event{Type: eventType, Data: data, server: server})
}

// PublishPrivate is [Hub.Publish] for an event that is meant for the operator. Readers
// of the hub's own Events get it, and those of a narrower view do not.
func (h *Hub) PublishPrivate(eventType string, data any) {
	h.events.add(Event{Type: eventType, Data: data, private: true})
}

// Alert logs a fault of the named server, and publishes it as an [EventAlert].
func (h *Hub) Alert(server string, err error) { h.alert(Event{server: server}, server, err) }

// alert publishes a fault for the views that e is addressed to.
func (h *Hub) alert(e Event, source string, err error) {
	h.log.Error(EventAlert, "source", source, "error", err)
	e.Type, e.Data = EventAlert, AlertEvent{source, err.Error()}
	h.events.add(e)
}

// recovered ends the alerts of a source.
func (h *Hub) recovered(e Event, source, message string) {
	h.log.Info(EventRecovered, "source", source, "message", message)
	e.Type, e.Data = EventRecovered, AlertEvent{source, message}
	h.events.add(e)
}

// Events yields the view's events from the time of the call, until ctx ends or
// the hub closes. It starts with each source's latest alert of the last ten
// minutes, since many are raised at start-up, before anyone listens. A reader
// that falls 1024 events or 4 MiB behind misses the oldest, except the last 256
// of those that are alerts or come from [Hub.Publish].
func (v *View) Events(ctx context.Context) iter.Seq[Event] {
	alerts, id := v.hub.events.recentAlerts()
	return v.eventsAfter(ctx, id, alerts...)
}

func (v *View) eventsAfter(ctx context.Context, id int64, first ...Event) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for _, e := range first {
			if v.narrow(&e) && !yield(e) {
				return
			}
		}
		ctx, cancel := task.Either(ctx, v.hub.ctx)
		defer cancel()
		log, id := &v.hub.events, id
		for ctx.Err() == nil && log.added.Await(ctx, func() bool { return log.lastID() > id }) == nil {
			e := log.after(id)
			if id = e.ID; v.narrow(&e) && !yield(e) {
				return
			}
		}
	}
}

// narrow cuts an event down to what the view may see, and reports whether anything is left.
func (v *View) narrow(e *Event) bool {
	if c, ok := e.Data.(changeSummary); ok {
		seen := func(tools []toolRef) []string {
			names := []string{}
			for _, t := range tools {
				if v.showsName(t.server, t.name) {
					names = append(names, t.name)
				}
			}
			return names
		}
		t := ToolsEvent{seen(c.added), seen(c.removed), seen(c.changed)}
		e.Data = t
		return len(slices.Concat(t.Added, t.Removed, t.Changed)) > 0
	}
	switch {
	case e.toolName != "":
		return v.showsName(e.server, e.toolName)
	case e.server == "":
		return !e.private || v.isWhole()
	}
	o := cmp.Or(e.offer, v.hub.offerOf(e.server))
	if !v.owns(e.server, o) {
		return false
	}
	if st, ok := e.Data.(ServerStatus); ok {
		e.Data = v.narrowStatus(st, o)
	}
	return true
}

// toolsChanged tells the clients whose view a published change touches.
func (h *Hub) toolsChanged(c registry.Change) {
	h.log.Info("tools changed", "added", len(c.Added), "removed", len(c.Removed), "changed", len(c.Changed))
	tools := slices.Concat(c.Added, c.Removed, c.Changed)
	h.events.add(Event{Type: EventToolsChanged, Data: c})
	expectedAt := map[string]int64{}
	for _, t := range c.Added {
		if s := h.servers.Load().byName[t.Source]; s != nil && s.expected.Swap(false) {
			expectedAt[t.Source] = s.addedAt
		}
	}
	h.announce(downstream.Notice{Method: protocol.ToolsChanged}, func(v *View, joinedAt int64) bool {
		return !v.search && slices.ContainsFunc(tools, func(t *registry.Tool) bool {
			at, expected := expectedAt[t.Source]
			return v.shows(t) && (!expected || joinedAt < at)
		})
	})
}

func names(tools []*registry.Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}
