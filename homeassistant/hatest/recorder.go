package hatest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A cause is what the logbook knows of why something happened.
type cause struct {
	user            *user
	service         string // that was called, or else
	entity, message string // the routine that ran
}

// A logged is an event of the logbook.
type logged struct {
	id, message string
	at          time.Time
	cause
}

func (c cause) addTo(row object) object {
	if c.user != nil {
		row["context_user_id"] = c.user.id
	}
	switch domain, name := split(c.service); {
	case c.entity != "":
		domain, _ = split(c.entity)
		row["context_domain"], row["context_entity_id"], row["context_message"] = domain, c.entity, c.message
	case c.service != "":
		row["context_domain"], row["context_service"], row["context_event_type"] = domain, name, "call_service"
	}
	return row
}

// AddHistory records that an entity was in a state from a time in the past. It
// feeds history and statistics, and panics if there is no such entity.
func (s *Server) AddHistory(id, state string, at time.Time) {
	defer s.lock()()
	next := *s.mustHave(id)
	next.history = append(slices.Clone(next.history), sample{state: state, at: at.UTC().Truncate(time.Microsecond)})
	slices.SortStableFunc(next.history, func(a, b sample) int { return a.at.Compare(b.at) })
	s.entities[id] = &next
}

// period reads the times of a request for history or the logbook.
func period(r *http.Request) (start, end time.Time, fault string) {
	const day = 24 * time.Hour
	var err error
	start = time.Now().Add(-day)
	if text := r.PathValue("start"); text != "" {
		if start, err = time.Parse(time.RFC3339, text); err != nil {
			return start, end, "Invalid datetime"
		}
	}
	end = start.Add(day) // not now
	if text := r.URL.Query().Get("end_time"); text != "" {
		if end, err = time.Parse(time.RFC3339, text); err != nil {
			return start, end, "Invalid end_time"
		}
	}
	return start, end, ""
}

// during returns the samples of a period. The one in force at its start is dated then.
func (e *entity) during(start, end time.Time) (samples []sample) {
	for _, h := range e.history {
		if !h.at.After(start) {
			samples, h.at = samples[:0], start
		}
		if !h.at.After(end) {
			samples = append(samples, h)
		}
	}
	return samples
}

// getHistory always answers in the form of minimal_response with no_attributes.
func (s *Server) getHistory(r *http.Request, _ *user) (int, any) {
	start, end, fault := period(r)
	wanted := r.URL.Query().Get("filter_entity_id")
	if fault == "" && wanted == "" {
		fault = "filter_entity_id is missing"
	}
	if fault != "" {
		return message(http.StatusBadRequest, fault)
	}
	defer s.lock()()
	all := [][]object{}
	for id := range strings.SplitSeq(wanted, ",") {
		e := s.entities[id]
		if e == nil || start.After(time.Now()) {
			continue
		}
		var rows []object
		for _, h := range e.during(start, end) {
			rows = append(rows, object{"state": h.state, "last_changed": stamp(h.at)})
		}
		if len(rows) > 0 {
			rows[0]["entity_id"], rows[0]["attributes"], rows[0]["last_updated"] = id, object{}, rows[0]["last_changed"]
			all = append(all, rows)
		}
	}
	return http.StatusOK, all
}

// getLogbook leaves out an entity's first state, and what changes all the time.
func (s *Server) getLogbook(r *http.Request, _ *user) (int, any) {
	start, end, fault := period(r)
	if fault != "" {
		return message(http.StatusBadRequest, fault)
	}
	defer s.lock()()
	rows, only := []object{}, r.URL.Query().Get("entity")
	add := func(id string, at time.Time, by cause, row object) {
		if e := s.entities[id]; e != nil && at.After(start) && !at.After(end) && (only == "" || slices.Contains(ids(only), id)) {
			row["entity_id"], row["name"], row["when"] = id, e.name(), stamp(at)
			rows = append(rows, by.addTo(row))
		}
	}
	for _, event := range s.events {
		add(event.id, event.at, event.cause, object{"message": event.message})
	}
	for id, e := range s.entities {
		if e.domain() == "counter" || e.domain() == "sensor" && (e.Attributes["unit_of_measurement"] != nil || e.Attributes["state_class"] != nil) {
			continue
		}
		for _, h := range e.history[1:] {
			add(id, h.at, h.cause, object{"state": h.state})
		}
	}
	slices.SortStableFunc(rows, func(a, b object) int { return strings.Compare(a["when"].(string), b["when"].(string)) })
	return http.StatusOK, rows
}

// statistic works from the states, and so is never behind as the real one is.
func (s *Server) statistic(id string, start, end time.Time) object {
	e := s.entities[id]
	if e == nil || e.Attributes["state_class"] == nil {
		return object{}
	}
	var values []float64
	var sum, seconds float64
	for _, h := range slices.Backward(e.during(start, end)) {
		if n, err := strconv.ParseFloat(h.state, 64); err == nil {
			held := end.Sub(h.at).Seconds()
			values, sum, seconds = append(values, n), sum+n*held, seconds+held
		}
		end = h.at
	}
	switch {
	case seconds == 0:
		return object{}
	case e.Attributes["state_class"] == "measurement":
		return object{"min": slices.Min(values), "max": slices.Max(values), "mean": sum / seconds, "change": nil}
	}
	return object{"min": nil, "max": nil, "mean": nil, "change": values[0] - values[len(values)-1]}
}

func (s *Server) statisticsMetadata(ids []string) []object {
	all := []object{}
	for _, id := range ids {
		if e := s.entities[id]; e != nil && e.Attributes["state_class"] != nil {
			all = append(all, object{"statistic_id": id, "name": nil, "display_unit_of_measurement": e.Attributes["unit_of_measurement"]})
		}
	}
	return all
}
