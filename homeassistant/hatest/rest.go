package hatest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const maxBody = 16 << 20

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) (int, any){
		"GET /api/{$}":                          func(*http.Request) (int, any) { return message(http.StatusOK, "API running.") },
		"GET /api/states":                       s.getStates,
		"GET /api/states/{id}":                  s.getState,
		"POST /api/services/{domain}/{service}": s.postService,
		"GET /api/history/period":               s.getHistory,
		"GET /api/history/period/{start}":       s.getHistory,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			status, body := http.StatusUnauthorized, any(nil)
			if s.login(token) {
				status, body = handle(r)
			}
			reply(w, status, body)
		})
	}
	mux.HandleFunc("GET /api/websocket", s.serveSocket)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests++
		stopped, banned := s.stopped, s.banned
		if !stopped {
			s.wg.Add(1)
			defer s.wg.Done()
		}
		s.mu.Unlock()
		switch {
		case stopped:
			w.WriteHeader(http.StatusServiceUnavailable)
		case banned:
			reply(w, http.StatusForbidden, nil)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) login(token string) bool {
	defer s.lock()()
	if token != s.token {
		s.failedLogins++
	}
	return token == s.token
}

// reply writes body as JSON, or the bare status text if it is nil.
func reply(w http.ResponseWriter, status int, body any) {
	data, kind := fmt.Appendf(nil, "%d: %s", status, http.StatusText(status)), "text/plain; charset=utf-8"
	if body != nil {
		data, kind = encode(body), "application/json"
	}
	w.Header().Set("Content-Type", kind)
	w.WriteHeader(status)
	_, _ = w.Write(data) // the client may have left
}

func message(status int, text string) (int, any) { return status, object{"message": text} }

func (s *Server) getStates(*http.Request) (int, any) {
	defer s.lock()()
	return http.StatusOK, s.states()
}

func (s *Server) states() []object {
	states := []object{}
	for _, e := range s.entities {
		states = append(states, e.full())
	}
	return states
}

func (s *Server) getState(r *http.Request) (int, any) {
	defer s.lock()()
	if e := s.entities[strings.ToLower(r.PathValue("id"))]; e != nil {
		return http.StatusOK, e.full()
	}
	return message(http.StatusNotFound, "Entity not found.")
}

func (s *Server) postService(r *http.Request) (int, any) {
	var data object
	if body, err := io.ReadAll(io.LimitReader(r.Body, maxBody)); err != nil || len(body) > 0 && json.Unmarshal(body, &data) != nil {
		return message(http.StatusBadRequest, "Data should be valid JSON.")
	}
	wantResponse := r.URL.Query().Has("return_response")
	changed, response, err := s.call(r.PathValue("domain")+"."+r.PathValue("service"), data, wantResponse)
	switch {
	case err == nil && wantResponse:
		return http.StatusOK, object{"changed_states": changed, "service_response": response}
	case err == nil:
		return http.StatusOK, changed
	case err.Code == codeValidation:
		return message(http.StatusBadRequest, strings.TrimPrefix(err.Message, validationPrefix))
	case err.Code == codeFailed:
		return message(http.StatusInternalServerError, err.Message)
	}
	return http.StatusBadRequest, nil
}

// getHistory always answers in the form of minimal_response with no_attributes.
func (s *Server) getHistory(r *http.Request) (int, any) {
	const day = 24 * time.Hour
	var err error
	query, start := r.URL.Query(), time.Now().Add(-day)
	if text := r.PathValue("start"); text != "" {
		if start, err = time.Parse(time.RFC3339, text); err != nil {
			return message(http.StatusBadRequest, "Invalid datetime")
		}
	}
	if query.Get("filter_entity_id") == "" {
		return message(http.StatusBadRequest, "filter_entity_id is missing")
	}
	end := start.Add(day) // not now
	if text := query.Get("end_time"); text != "" {
		if end, err = time.Parse(time.RFC3339, text); err != nil {
			return message(http.StatusBadRequest, "Invalid end_time")
		}
	}
	defer s.lock()()
	all := [][]object{}
	for id := range strings.SplitSeq(query.Get("filter_entity_id"), ",") {
		e := s.entities[id]
		if e == nil || start.After(time.Now()) {
			continue
		}
		var rows []object
		for _, h := range e.history {
			if !h.at.After(start) { // the state in force at the start is dated then
				rows, h.at = rows[:0], start
			}
			if !h.at.After(end) {
				rows = append(rows, object{"state": h.state, "last_changed": stamp(h.at)})
			}
		}
		if len(rows) > 0 {
			rows[0]["entity_id"], rows[0]["attributes"], rows[0]["last_updated"] = id, object{}, rows[0]["last_changed"]
			all = append(all, rows)
		}
	}
	return http.StatusOK, all
}
