package vision

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

const (
	routePrefix = "/proactive_vision/"
	maxBody     = 1 << 20
)

// An object is a JSON answer.
type object = map[string]any

// A route answers a request's body. An error is the caller's fault, unless it
// is a statusError.
type route func(s *Scheduler, r *http.Request, body []byte) (any, error)

type statusError struct {
	error
	status int
}

// Handler serves these routes under /proactive_vision/, to programs on this
// machine unless an outer guard admits more:
//
//	POST reset_timer    {"reason": "..."}
//	GET  status
//	GET  notifications
//	GET  config
//	POST config         the fields of SchedulerOptions to change (or PUT, PATCH)
//	POST enable         {"enabled": true or false}: resume or pause
//	POST check          check now
//	POST activity       {"active": true or false}
//
// A nil Scheduler means that watching is off, and no route can turn it on:
// status has zero counts, and the rest answer 200 with "success": false.
func Handler(s *Scheduler) http.Handler {
	mux := http.NewServeMux()
	handle := func(name string, f route, methods ...string) {
		for _, method := range methods {
			mux.HandleFunc(method+" "+routePrefix+name, func(w http.ResponseWriter, r *http.Request) { f.serve(s, w, r) })
		}
	}
	handle("reset_timer", resetRoute, http.MethodPost)
	handle("notifications", notificationsRoute, http.MethodGet)
	handle("config", getConfigRoute, http.MethodGet)
	handle("config", setConfigRoute, http.MethodPost, http.MethodPut, http.MethodPatch)
	handle("enable", enableRoute, http.MethodPost)
	handle("check", checkRoute, http.MethodPost)
	handle("activity", activityRoute, http.MethodPost)
	mux.HandleFunc("GET "+routePrefix+"status", func(w http.ResponseWriter, _ *http.Request) {
		status := Status{Analyzer: "none", Skips: map[string]int{}}
		if s != nil {
			status = s.Status()
		}
		httpguard.JSON(w, http.StatusOK, struct {
			Enabled bool `json:"enabled"`
			Status
		}{s != nil && status.Suspended != SkipPaused, status})
	})
	return httpguard.Default(mux)
}

func (f route) serve(s *Scheduler, w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, reason string) {
		httpguard.JSON(w, status, object{"success": false, "error": reason})
	}
	if s == nil {
		refuse(http.StatusOK, "watching is off: the program was started without a scheduler")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		refuse(http.StatusBadRequest, fmt.Sprintf("cannot read a body of at most %d bytes: %v", maxBody, err))
		return
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	answer, err := f(s, r, body)
	switch se, ok := errors.AsType[statusError](err); {
	case ok:
		refuse(se.status, err.Error())
	case errors.Is(err, errNotSaved):
		refuse(http.StatusInternalServerError, err.Error())
	case err != nil:
		refuse(http.StatusBadRequest, err.Error())
	default:
		httpguard.JSON(w, http.StatusOK, answer)
	}
}

type resetRequest struct {
	Reason string `json:"reason"`
}

func resetRoute(s *Scheduler, _ *http.Request, body []byte) (any, error) {
	var in resetRequest
	if err := jsonopt.Unmarshal(body, &in); err != nil {
		return nil, err
	}
	reason := cmp.Or(excerpt(in.Reason), ReasonExternal)
	s.ResetCheckTimer(reason)
	return object{"success": true, "message": "the check timer was reset", "reason": reason}, nil
}

func notificationsRoute(s *Scheduler, _ *http.Request, _ []byte) (any, error) {
	return object{"success": true, "notifications": s.Notifications()}, nil
}

// getConfigRoute answers with the bare config, so that it can be edited and sent back.
func getConfigRoute(s *Scheduler, _ *http.Request, _ []byte) (any, error) { return s.Options(), nil }

func setConfigRoute(s *Scheduler, _ *http.Request, body []byte) (any, error) {
	err := s.update(func(o *SchedulerOptions) error { return o.UnmarshalJSON(body) })
	return object{"success": true, "config": s.Options()}, err
}

func enableRoute(s *Scheduler, _ *http.Request, body []byte) (any, error) {
	in := struct {
		Enabled bool `json:"enabled"`
	}{true}
	if err := jsonopt.Unmarshal(body, &in); err != nil {
		return nil, err
	}
	return object{"success": true, "enabled": in.Enabled}, s.setPaused(!in.Enabled)
}

func checkRoute(s *Scheduler, r *http.Request, _ []byte) (any, error) {
	res, err := s.check(r.Context(), false)
	if err != nil {
		return nil, statusError{err, http.StatusBadGateway}
	}
	return struct {
		Success bool `json:"success"`
		CheckResult
	}{true, res}, nil
}

func activityRoute(s *Scheduler, _ *http.Request, body []byte) (any, error) {
	in := struct {
		Active bool `json:"active"`
	}{true}
	if err := jsonopt.Unmarshal(body, &in); err != nil {
		return nil, err
	}
	s.ReportActivity(in.Active)
	return object{"success": true, "active": in.Active}, nil
}
