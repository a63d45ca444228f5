package hatest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"
)

// itemServices are those of lists, calendars and forecasts.
func itemServices() map[string]service {
	details := fields{"due_date": text, "due_datetime": text, "description": text}
	times := fields{"start_date_time": text, "end_date_time": text}
	return map[string]service{
		"todo.get_items": {optional: fields{"status": strs}, respond: func(e *Entity, data object) (any, *failure) {
			return object{"items": pick(e.Items, func(item object) bool {
				return data["status"] == nil || slices.Contains(ids(data["status"]), item["status"].(string))
			})}, nil
		}},
		"todo.add_item": {features: 1, required: fields{"item": text}, optional: details, apply: onItems(func(e *Entity, data object) *failure {
			e.Items = append(e.Items, object{"summary": strings.TrimSpace(data["item"].(string)), "uid": rand.Text(), "status": "needs_action"})
			return editItem(e, e.Items[len(e.Items)-1], data)
		})},
		"todo.update_item": {features: 4, required: fields{"item": text}, optional: details.and(fields{"rename": text, "status": text}), apply: onItems(func(e *Entity, data object) *failure {
			i, err := findItem(e, data["item"])
			if err != nil {
				return err
			}
			return editItem(e, e.Items[i], data)
		})},
		"todo.remove_item": {features: 2, required: fields{"item": strs}, apply: onItems(removeItems)},
		"todo.remove_completed_items": {features: 2, apply: onItems(func(e *Entity, _ object) *failure {
			e.Items = pick(e.Items, isOpen)
			return nil
		})},

		"calendar.get_events": {optional: times.and(fields{"duration": is[object]}), respond: getEvents},
		"calendar.create_event": {features: 1, required: fields{"summary": text}, apply: createEvent,
			optional: times.and(fields{"start_date": text, "end_date": text, "description": text, "location": text})},

		"weather.get_forecasts": {required: fields{"type": text}, respond: getForecast},
	}
}

func pick(items []object, keep func(object) bool) []object {
	return slices.DeleteFunc(append([]object{}, items...), func(item object) bool { return !keep(item) })
}

func isOpen(item object) bool { return item["status"] != "completed" }

// onItems makes the state the number of open items.
func onItems(change effect) effect {
	return func(e *Entity, data object) *failure {
		err := change(e, data)
		e.State = fmt.Sprint(len(pick(e.Items, isOpen)))
		return err
	}
}

func findItem(e *Entity, name any) (int, *failure) {
	if i := slices.IndexFunc(e.Items, func(item object) bool { return item["uid"] == name || item["summary"] == name }); i >= 0 {
		return i, nil
	}
	return 0, invalid("Unable to find to-do list item: %v", name)
}

func removeItems(e *Entity, data object) *failure {
	names, isList := data["item"].([]any)
	if !isList {
		names = []any{data["item"]}
	}
	for _, name := range names {
		i, err := findItem(e, name)
		if err != nil {
			return err
		}
		e.Items = slices.Delete(e.Items, i, i+1)
	}
	return nil
}

func editItem(e *Entity, item, data object) *failure {
	for field, to := range map[string]struct {
		name    string
		feature int
	}{"rename": {"summary", 0}, "status": {"status", 0}, "due_date": {"due", 16}, "due_datetime": {"due", 32}, "description": {"description", 64}} {
		if value, ok := data[field]; ok && !e.supports(to.feature) {
			return invalid("Entity does not support setting field: %s", field)
		} else if ok {
			item[to.name] = value
		}
	}
	return nil
}

// zoneField carries the home's zone to a service, among its data.
const zoneField = " zone"

// moment reads a time, or a date in the zone that data carries.
func moment(v any, data object) time.Time {
	zone, _ := data[zoneField].(*time.Location)
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, fmt.Sprint(v), cmp.Or(zone, time.UTC)); err == nil {
			return t
		}
	}
	return time.Time{}
}

func getEvents(e *Entity, data object) (any, *failure) {
	start, end := moment(data["start_date_time"], data), moment(data["end_date_time"], data)
	if start.IsZero() {
		start = time.Now()
	}
	if d, ok := duration(data["duration"]); ok {
		end = start.Add(d)
	}
	if end.IsZero() {
		return nil, malformed("must contain at least one of end_date_time, duration.")
	}
	return object{"events": pick(e.Items, func(event object) bool {
		return moment(event["start"], data).Before(end) && moment(event["end"], data).After(start)
	})}, nil
}

func createEvent(e *Entity, data object) *failure {
	event := object{"start": cmp.Or(data["start_date_time"], data["start_date"]), "end": cmp.Or(data["end_date_time"], data["end_date"])}
	start, end := moment(event["start"], data), moment(event["end"], data)
	if start.IsZero() || !end.After(start) {
		return malformed("Expected a start, and an end after it")
	}
	if _, err := time.Parse(time.RFC3339, fmt.Sprint(event["start"])); err == nil && start.Format("-0700") != end.Format("-0700") {
		return malformed("Expected all values to have the same timezone")
	}
	for _, field := range []string{"summary", "description", "location"} {
		if value, ok := data[field]; ok {
			event[field] = value
		}
	}
	e.Items = append(e.Items, event)
	return nil
}

// getForecast predicts that the weather stays as it is.
func getForecast(e *Entity, data object) (any, *failure) {
	kind, known := map[any]struct{ feature, hours int }{"daily": {1, 24}, "hourly": {2, 1}, "twice_daily": {4, 12}}[data["type"]]
	if !known {
		return nil, malformed("invalid value at 'type'")
	}
	if e.Attributes["supported_features"] != nil && !e.supports(kind.feature) {
		return nil, &failure{codeFailed, fmt.Sprintf("Weather entity '%s' does not support '%v' forecast", e.ID, data["type"])}
	}
	var forecast []object
	for i := range 7 {
		forecast = append(forecast, object{"datetime": stamp(time.Now().Add(time.Duration(i*kind.hours) * time.Hour)), "condition": e.State, "temperature": e.Attributes["temperature"]})
	}
	return object{"forecast": forecast}, nil
}
