package mcpkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

// maxRequest is the size of the largest request that a client may send.
const maxRequest = 16 << 20

type handler struct {
	view        *View
	sseSessions *sessionTable
}

// Handler serves the view on /mcp, /sse, /call, /status, /events and /healthz.
// A URL's ?servers=a,b and ?mode=search narrow it further.
//
// Unless it is behind a [Guard], it admits only programs on this machine and
// its own pages.
func (v *View) Handler() http.Handler {
	newTable := func() *sessionTable {
		return &sessionTable{timeout: v.hub.opts.SessionTimeout, byID: map[string]*session{}}
	}
	h := &handler{view: v, sseSessions: newTable()}
	mux := http.NewServeMux()
	mux.Handle("/mcp", h.route(newStreamable(v.hub, newTable()).serve))
	mux.Handle("GET /sse", h.route(h.openSSE))
	mux.Handle("POST /sse", h.route(h.postSSE))
	mux.Handle("POST /call", h.route(serveCall))
	mux.Handle("GET /status", h.route(serveStatus))
	mux.Handle("GET /events", h.route(serveEvents))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		httpguard.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	return httpguard.Default(mux)
}

// route gives a route the view that its URL selects.
func (h *handler) route(serve func(http.ResponseWriter, *http.Request, *View)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := h.view
		if r.URL.RawQuery != "" {
			// Not URL.Query, which drops what it cannot parse: that would widen the view.
			query, err := url.ParseQuery(r.URL.RawQuery)
			if mode := query.Get("mode"); err == nil && mode == "search" {
				v = v.Search()
			} else if err == nil && mode != "" {
				err = fmt.Errorf(`unknown mode %q: the only mode is "search"`, mode)
			}
			if err != nil {
				httpguard.Error(w, http.StatusBadRequest, err.Error())
				return
			}
			if query.Has("servers") {
				var servers []string
				for name := range strings.SplitSeq(strings.Join(query["servers"], ","), ",") {
					if name = strings.TrimSpace(name); name != "" {
						servers = append(servers, name)
					}
				}
				v = v.Select(servers...)
			}
		}
		serve(patientWriter{w}, r, v)
		// For the end of the answer, which net/http writes later. It then clears the deadline.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(ioTimeout))
	})
}

// usable refuses the request if its view cannot be served.
func usable(w http.ResponseWriter, v *View) bool {
	err := v.check()
	if errors.Is(err, errHubClosed) {
		httpguard.Error(w, http.StatusServiceUnavailable, err.Error())
	} else if err != nil {
		httpguard.Error(w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	var body bytes.Buffer
	var err error = &http.MaxBytesError{Limit: maxRequest}
	if r.ContentLength <= maxRequest {
		rc := http.NewResponseController(w)
		_ = rc.SetReadDeadline(time.Now().Add(ioTimeout)) // a request without deadlines is not on a network
		body.Grow(int(min(max(r.ContentLength, 0), 1<<20)) + bytes.MinRead)
		if _, err = body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequest)); err == nil {
			_ = rc.SetReadDeadline(time.Time{})
			return body.Bytes(), true
		}
	}
	w.Header().Set("Connection", "close")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		httpguard.Error(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d MiB", maxRequest>>20))
	} else {
		httpguard.Error(w, http.StatusBadRequest, "reading the request: "+err.Error())
	}
	return nil, false
}

func serveStatus(w http.ResponseWriter, _ *http.Request, v *View) {
	if usable(w, v) {
		httpguard.JSON(w, http.StatusOK, map[string]any{"servers": v.Status()})
	}
}

// serveEvents streams events. With Last-Event-ID it starts after that one, so 0 replays what is kept.
func serveEvents(w http.ResponseWriter, r *http.Request, v *View) {
	if !usable(w, v) {
		return
	}
	events := v.Events(r.Context())
	// An id from the future is one of an earlier process.
	if id, err := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64); err == nil && id >= 0 && id <= v.hub.events.lastID() {
		events = v.eventsAfter(r.Context(), id)
	}
	stream := newEventStream(w)
	defer stream.stopKeepAlive()
	stream.write([]byte(": connected\n\n"))
	for e := range events {
		data, err := json.Marshal(e)
		if err != nil {
			v.hub.log.Warn("event cannot be encoded", "type", e.Type, "error", err)
			continue
		}
		stream.write(fmt.Appendf(nil, "id: %d\nevent: %s\ndata: %s\n\n", e.ID, strings.Join(strings.Fields(e.Type), "_"), data))
	}
}
