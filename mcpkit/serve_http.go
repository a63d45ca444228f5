package mcpkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// Handler serves the view on /mcp, /sse, /call, /status, /events and /healthz.
// A URL's ?servers=a,b and ?mode=search narrow it further.
//
// Unless it is behind a [Guard], it admits only programs on this machine and
// its own pages.
func (v *View) Handler() http.Handler {
	openSSE, postSSE := v.hub.endpoint.SSE()
	mux := http.NewServeMux()
	mux.Handle("/mcp", v.route(v.hub.endpoint.Streamable()))
	mux.Handle("GET /sse", v.route(openSSE))
	mux.Handle("POST /sse", v.route(postSSE))
	mux.Handle("POST /call", v.route(own(serveCall)))
	mux.Handle("GET /status", v.route(own(serveStatus)))
	mux.Handle("GET /events", v.route(own(serveEvents)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		httpguard.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	return httpguard.Default(mux)
}

// route gives a route the view that its URL selects.
func (v *View) route(h downstream.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := v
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
		h.Serve(w, rpc.WithTraceHeader(r), servedView{v})
	})
}

// own adapts a route that is the hub's own, and not MCP.
func own(serve func(http.ResponseWriter, *http.Request, *View)) downstream.Handler {
	return func(w http.ResponseWriter, r *http.Request, v downstream.View) { serve(w, r, v.(servedView).View) }
}

func serveStatus(w http.ResponseWriter, _ *http.Request, v *View) {
	if downstream.Usable(w, servedView{v}) {
		httpguard.JSON(w, http.StatusOK, map[string]any{"servers": v.Status()})
	}
}

// serveEvents streams events. With Last-Event-ID it starts after that one, so 0 replays what is kept.
func serveEvents(w http.ResponseWriter, r *http.Request, v *View) {
	if !downstream.Usable(w, servedView{v}) {
		return
	}
	events := v.Events(r.Context())
	// An id from the future is one of an earlier process.
	if id, err := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64); err == nil && id >= 0 && id <= v.hub.events.lastID() {
		events = v.eventsAfter(r.Context(), id)
	}
	stream := downstream.NewEventStream(w)
	defer stream.StopKeepAlive()
	stream.Send([]byte(": connected\n\n"))
	detailed := v.isWhole() && rpc.WantsDetails(r.Context())
	for e := range events {
		shown := struct {
			Event
			Details *callDetails `json:"details,omitempty"`
		}{Event: e}
		if detailed && e.Type == EventCall {
			shown.Details = cmp.Or(e.details, &callDetails{})
		}
		data, err := json.Marshal(shown)
		if err != nil {
			v.hub.log.Warn("event cannot be encoded", "type", e.Type, "error", err)
			continue
		}
		stream.Send(fmt.Appendf(nil, "id: %d\nevent: %s\ndata: %s\n\n", e.ID, strings.Join(strings.Fields(e.Type), "_"), data))
	}
}
