package homeassistant

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// A logEntry is a change of state or an event, with what Home Assistant knows of its cause.
type logEntry struct {
	When     time.Time
	EntityID string `json:"entity_id"`
	State    *string
	Message  string // of an event, such as an automation's start

	ByEntity  string `json:"context_entity_id"`
	ByState   string `json:"context_state"`
	ByMessage string `json:"context_message"`
	ByDomain  string `json:"context_domain"`
	ByService string `json:"context_service"`
	ByUser    string `json:"context_user_id"`
}

// A logbook explains changes as far as a view allows.
type logbook struct {
	view    *view
	entries []logEntry
	scripts func() map[string]scriptService
}

// A change is one line of history.
type change struct {
	Time  string `json:"time"`
	ID    string `json:"id,omitempty"`
	Name  string `json:"name,omitempty"`
	State string `json:"state,omitempty"`
	Event string `json:"event,omitempty"`
	Cause string `json:"cause,omitempty"`

	at time.Time
	by *record // the automation or script behind it, if that is visible
}

func (c change) String() string {
	line := c.Time + " "
	if c.ID != "" {
		line += c.ID + " (" + c.Name + ") "
	}
	return strings.TrimSuffix(line+c.State+c.Event+"; "+c.Cause, "; ")
}

// logbook reads the entries of some entities, or of all. The logbook is usable after an error too.
func (h *Home) logbook(ctx context.Context, v *view, ids []string, w window) (*logbook, error) {
	query := url.Values{"end_time": {w.end.UTC().Format(time.RFC3339Nano)}}
	if ids != nil {
		query.Set("entity", strings.Join(ids, ","))
	}
	book := &logbook{view: v, scripts: sync.OnceValue(func() (services map[string]scriptService) {
		if !v.registry.known {
			services, _ = h.client.scriptServices(ctx) // without them a script goes unnamed
		}
		return services
	})}
	err := h.client.get(ctx, "logbook/"+w.start.UTC().Format(time.RFC3339Nano)+"?"+query.Encode(), &book.entries)
	return book, err
}

// changes gives an entity's states their causes, and adds its events. The
// states come from history, as the logbook leaves some out.
func (b *logbook) changes(r *record, samples []Sample) (changes []change) {
	byTime := map[int64]logEntry{}
	for _, e := range b.entries {
		switch {
		case e.EntityID != r.id:
		case e.State == nil:
			changes = append(changes, b.change(e))
		default:
			byTime[e.When.UnixMicro()] = e
		}
	}
	for _, s := range samples {
		c := change{at: s.Time, Time: stampIn(s.Time, b.view.zone), State: b.view.stateText(s.State)}
		if e, ok := byTime[s.Time.UnixMicro()]; ok {
			c = b.change(e)
		}
		changes = append(changes, c)
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	return changes
}

func (b *logbook) change(e logEntry) change {
	c := change{at: e.When, Time: stampIn(e.When, b.view.zone)}
	c.Cause, c.by = b.cause(e)
	if e.State != nil {
		c.State, c.Cause = b.view.stateText(*e.State), cmp.Or(c.Cause, "no cause is recorded, as when the device itself reports it")
	} else {
		c.Event = b.message(e.Message)
	}
	return c
}

const hiddenCause = "something outside the home's policy"

// message keeps no part of a trigger's description if it names a hidden entity.
func (b *logbook) message(text string) string {
	if b.view.conceal(text) != text {
		return "triggered by " + hiddenCause
	}
	return show(text)
}

func (b *logbook) cause(e logEntry) (text string, by *record) {
	v, service := b.view, e.ByDomain+"."+e.ByService
	named := func(r *record) string { return fmt.Sprintf("%s (%s)", r.id, show(r.name)) }
	switch {
	case e.ByEntity != "":
		if by = v.record(e.ByEntity); !v.sees(by) {
			return "by something that is gone or outside the home's policy", nil
		}
		switch text = "by " + named(by); {
		case e.ByState != "" && !by.secret():
			return text + " becoming " + v.stateText(e.ByState), by
		case strings.HasPrefix(e.ByMessage, "triggered"): // any user only touched its trigger
			return text + ", " + b.message(e.ByMessage), by
		}
	case e.ByService != "" && isScript(service):
		scripts := v.visible(func(r *record) bool { return r.domain() == "script" && serviceOf(r, b.scripts()) == e.ByService })
		if len(scripts) != 1 {
			return "by something that is gone or outside the home's policy", nil
		}
		by = scripts[0]
		text = "by " + named(by)
	case e.ByService != "" && b.mayHaveCalledHidden(e):
		text = "by a call"
	case e.ByService != "":
		text = "by a call of " + show(service)
	case e.ByDomain != "": // its message may name any entity
		text = "through " + show(e.ByDomain)
	}
	if e.ByUser != "" {
		text = strings.TrimSpace(text + " from " + b.userName(e.ByUser))
	}
	return text, by
}

// mayHaveCalledHidden reports whether the call behind a change may have been
// for a hidden entity, which the changed one follows as a group or a template does.
func (b *logbook) mayHaveCalledHidden(e logEntry) bool {
	v, r := b.view, b.view.recordOrBlank(e.EntityID)
	if r.domain() == e.ByDomain {
		return slices.ContainsFunc(v.reach(r), func(m *record) bool { return !v.sees(m) })
	}
	return v.census.hiding[e.ByDomain]
}

func (b *logbook) userName(id string) string {
	name := "a user"
	if people := b.view.visible(func(r *record) bool { return r.text("user_id") == id && r.domain() == "person" }); people != nil {
		name = show(people[0].name)
	}
	if own := b.view.registry.user; own != nil && own.ID == id {
		return name + " (the one whose token these tools use)"
	}
	return name
}
