package console

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func (c *console) serveState(w http.ResponseWriter, r *http.Request) {
	// The feed replays the latest events, from which calls soon push an alert.
	// With a context that has ended, Events yields the recent alerts alone.
	ended, cancel := context.WithCancel(r.Context())
	cancel()
	writeJSON(w, struct {
		Title    string                `json:"title"`
		HasModel bool                  `json:"has_model"`
		Servers  []mcpkit.ServerStatus `json:"servers"`
		Alerts   []mcpkit.Event        `json:"alerts,omitempty"`
	}{c.opts.Title, c.opts.Agent.Model != nil, c.view.Status(), slices.Collect(c.view.Events(ended))})
}

func (c *console) serveTools(w http.ResponseWriter, r *http.Request) {
	tools, err := c.view.Tools(r.Context())
	if err != nil {
		httpguard.Error(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	type entry struct {
		Server     string          `json:"server"`
		Definition json.RawMessage `json:"definition"`
	}
	entries := make([]entry, len(tools))
	for i, t := range tools {
		entries[i] = entry{t.Source, t.JSON}
	}
	writeJSON(w, entries)
}

// serveCall differs from the hub's /call in that a failed call keeps its whole result.
func (c *console) serveCall(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if !readJSON(w, r, &req) {
		return
	}
	start := time.Now()
	res, err := c.view.CallTool(r.Context(), &mcp.CallToolParams{Name: req.Name, Arguments: req.Arguments})
	answer := struct {
		Status    string              `json:"status"` // as in [mcpkit.CallStatus]
		LatencyMS float64             `json:"latency_ms"`
		Result    *mcp.CallToolResult `json:"result,omitempty"`
		Error     string              `json:"error,omitempty"`
	}{Status: "ok", LatencyMS: float64(time.Since(start).Microseconds()) / 1000, Result: res}
	switch {
	case errors.Is(err, mcpkit.ErrOutcomeUnknown):
		answer.Status, answer.Error = "unknown", err.Error()
	case err != nil:
		answer.Status, answer.Error = "error", err.Error()
	case res.IsError:
		answer.Status = "error"
	}
	writeJSON(w, answer)
}
