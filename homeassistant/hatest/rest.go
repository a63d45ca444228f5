package hatest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"net/http"
	"strings"
)

const maxBody = 16 << 20

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request, *user) (int, any){
		"GET /api/{$}":                          func(*http.Request, *user) (int, any) { return message(http.StatusOK, "API running.") },
		"GET /api/states":                       s.getStates,
		"GET /api/states/{id}":                  s.getState,
		"POST /api/services/{domain}/{service}": s.postService,
		"GET /api/history/period":               s.getHistory,
		"GET /api/history/period/{start}":       s.getHistory,
		"GET /api/logbook/{start}":              s.getLogbook,
		"GET /api/config":                       func(*http.Request, *user) (int, any) { return http.StatusOK, s.config() },
		"GET /api/services":                     s.getServices,
		"GET /api/camera_proxy/{id}":            s.getPicture,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			status, body := http.StatusUnauthorized, any(nil)
			if by := s.login(token); by != nil {
				status, body = handle(r, by)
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

// login returns a token's user, or nil.
func (s *Server) login(token string) *user {
	defer s.lock()()
	switch token {
	case s.token:
		return administrator
	case s.UserToken:
		return ordinaryUser
	}
	s.failedLogins++
	return nil
}

// reply writes body as JSON, or the bare status text if it is nil.
func reply(w http.ResponseWriter, status int, body any) {
	data, kind := fmt.Appendf(nil, "%d: %s", status, http.StatusText(status)), "text/plain; charset=utf-8"
	if p, ok := body.(picture); ok {
		data, kind = p, "image/jpg"
	} else if body != nil {
		data, kind = encode(body), "application/json"
	}
	w.Header().Set("Content-Type", kind)
	w.WriteHeader(status)
	_, _ = w.Write(data) // the client may have left
}

func message(status int, text string) (int, any) { return status, object{"message": text} }

func (s *Server) getStates(*http.Request, *user) (int, any) {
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

func (s *Server) getState(r *http.Request, _ *user) (int, any) {
	defer s.lock()()
	if e := s.entities[strings.ToLower(r.PathValue("id"))]; e != nil {
		return http.StatusOK, e.full()
	}
	return message(http.StatusNotFound, "Entity not found.")
}

func (s *Server) postService(r *http.Request, by *user) (int, any) {
	var data object
	if body, err := io.ReadAll(io.LimitReader(r.Body, maxBody)); err != nil || len(body) > 0 && json.Unmarshal(body, &data) != nil {
		return message(http.StatusBadRequest, "Data should be valid JSON.")
	}
	wantResponse := r.URL.Query().Has("return_response")
	changed, response, err := s.call(r.PathValue("domain")+"."+r.PathValue("service"), data, wantResponse, by)
	switch {
	case err == nil && wantResponse:
		return http.StatusOK, object{"changed_states": changed, "service_response": response}
	case err == nil:
		return http.StatusOK, changed
	case err == errUnauthorized:
		defer s.lock()()
		s.failedLogins++
		return http.StatusUnauthorized, nil
	case err.Code == codeValidation:
		return message(http.StatusBadRequest, strings.TrimPrefix(err.Message, validationPrefix))
	case err.Code == codeFailed:
		return message(http.StatusInternalServerError, err.Message)
	}
	return http.StatusBadRequest, nil
}

func (s *Server) getServices(*http.Request, *user) (int, any) {
	defer s.lock()()
	all := []object{}
	for domain, services := range s.descriptions() {
		all = append(all, object{"domain": domain, "services": services})
	}
	return http.StatusOK, all
}

// A picture is a body that is sent as it is.
type picture []byte

// getPicture serves a plain grey frame, under the type that the demo's cameras claim.
func (s *Server) getPicture(r *http.Request, _ *user) (int, any) {
	switch e := s.Entity(r.PathValue("id")); {
	case e.domain() != "camera":
		return http.StatusNotFound, nil
	case e.State == "idle" && e.supports(1), e.State == "unavailable":
		return http.StatusServiceUnavailable, nil
	}
	frame := image.NewGray(image.Rect(0, 0, 320, 180))
	for i := range frame.Pix {
		frame.Pix[i] = 128
	}
	var b bytes.Buffer
	_ = jpeg.Encode(&b, frame, nil) // into memory
	return http.StatusOK, picture(b.Bytes())
}
