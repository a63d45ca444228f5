package homeassistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	usualAgenda = 7 * day
	maxAgenda   = 366 * day
)

func init() {
	when := func(name, like string) param { return param{name: name, kind: kindText, like: like} }
	define("calendar", domain{kinds: "agenda events schedule 日历 日程", states: onOff, prose: true, queries: []string{"get_events"}, read: readCalendar, actions: []action{
		{name: "create_event", feature: 1, prepare: prepareEvent, params: []param{
			freeText("summary"), when("start_date_time", "YYYY-MM-DD HH:MM"), when("end_date_time", ""), when("start_date", "YYYY-MM-DD"), when("end_date", "exclusive"),
			freeText("description").optional(0), freeText("location").optional(0),
		}},
	}})
}

type calendarEvent struct{ Start, End, Summary, Description, Location string }

func (c *Client) events(ctx context.Context, calendar *record, w window) ([]calendarEvent, error) {
	var answer struct{ Events []calendarEvent }
	err := c.ask(ctx, calendar, "get_events", object{"start_date_time": w.start.Format(time.RFC3339), "end_date_time": w.end.Format(time.RFC3339)}, &answer)
	return answer.Events, err
}

func readCalendar(ctx context.Context, r *reading) error {
	w, err := r.window(usualAgenda)
	if err != nil {
		return err
	}
	if w.end.Sub(w.start) > maxAgenda {
		return errors.New("ask for at most 366 days of events at a time")
	}
	events, err := r.client.events(ctx, r.record, w)
	if err != nil {
		return err
	}
	r.begin("events", w.String())
	slices.SortStableFunc(events, func(a, b calendarEvent) int {
		return cmp.Compare(localTime(a.Start, r.view.zone), localTime(b.Start, r.view.zone))
	})
	for _, e := range events {
		event := object{"summary": e.Summary, "start": e.Start, "end": e.End, "location": e.Location, "description": e.Description}
		if end, err := time.Parse(time.DateOnly, e.End); err == nil { // the day after the last
			event["all_day"], event["end"], event["last_day"] = true, nil, end.AddDate(0, 0, -1).Format(time.DateOnly)
		}
		r.add(event, "summary", "start", "end", "all_day", "last_day", "location", "description")
	}
	return nil
}

// checkDate checks a field of the plan, if it is there.
func checkDate(p *plan, field string) error {
	text, given := p.data[field].(string)
	if _, err := time.Parse(time.DateOnly, text); given && err != nil {
		return fmt.Errorf("%s must be like 2026-01-31, not %s", field, show(text))
	}
	return nil
}

// checkMoment is checkDate for a date with a time, which it gives its offset.
func checkMoment(p *plan, field string, zone *time.Location) error {
	if text, given := p.data[field].(string); given {
		t, ok := parseMoment(text, zone)
		if !ok {
			return fmt.Errorf("%s must be like 2026-01-31 18:00, not %s", field, show(text))
		}
		p.data[field] = stampIn(t, zone)
	}
	return nil
}

// prepareEvent gives an event without an end an hour, or its day.
func prepareEvent(ctx context.Context, c *Client, p *plan) error {
	zone := c.currentZone(ctx)
	err := cmp.Or(p.oneOf("start_date", "start_date_time"), p.oneOf("start_date", "end_date_time"), p.oneOf("start_date_time", "end_date"),
		checkDate(p, "start_date"), checkDate(p, "end_date"), checkMoment(p, "start_date_time", zone), checkMoment(p, "end_date_time", zone))
	if err != nil {
		return err
	}
	start, end, layout := "start_date_time", "end_date_time", time.RFC3339
	if p.data["start_date"] != nil {
		start, end, layout = "start_date", "end_date", time.DateOnly
	} else if p.data[start] == nil {
		return fmt.Errorf("give start_date_time, or start_date for whole days: %s", p.describe(p.before))
	}
	var w window
	w.start, _ = time.ParseInLocation(layout, p.data[start].(string), zone) // checked above
	w.end, err = time.ParseInLocation(layout, show(p.data[end]), zone)
	switch {
	case layout == time.DateOnly && (err != nil || w.end.Equal(w.start)):
		w.end = midnight(w.start, 1)
	case err != nil:
		w.end = w.start.Add(time.Hour)
	case !w.end.After(w.start):
		return fmt.Errorf("%s must be after %s", end, start)
	}
	until := "its last day, " + midnight(w.end, -1).Format(layout)
	if p.data[end] = w.end.Format(layout); layout == time.RFC3339 {
		// Home Assistant wants one offset for both, even if the clocks change in between.
		until, p.data[end] = stampIn(w.end, zone), stampIn(w.end, time.FixedZone(w.start.Zone()))
	}
	p.notes = append(p.notes, fmt.Sprintf("event %q from %s to %s", show(p.data["summary"]), p.data[start], until))

	same := func(e calendarEvent) bool {
		return strings.TrimSpace(e.Summary) == strings.TrimSpace(p.data["summary"].(string)) && localTime(e.Start, zone) == p.data[start]
	}
	before, err := c.events(ctx, p.before, w)
	p.verify = func(ctx context.Context) (bool, error) {
		now, err := c.events(ctx, p.before, w)
		return count(now, same) > count(before, same), err
	}
	return err
}
