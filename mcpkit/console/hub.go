package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

func (c *console) serveState(w http.ResponseWriter, r *http.Request) {
	// With a context that has ended, Events yields the recent alerts alone.
	ended, cancel := context.WithCancel(r.Context())
	cancel()
	writeJSON(w, struct {
		Title    string                `json:"title"`
		HasModel bool                  `json:"has_model"`
		Welcome  string                `json:"welcome,omitempty"`
		Parts    []string              `json:"parts,omitempty"`
		Servers  []mcpkit.ServerStatus `json:"servers"`
		Alerts   []mcpkit.Event        `json:"alerts,omitempty"`
	}{c.opts.Title, c.opts.Agent.Model != nil, c.opts.Welcome, c.parts, c.view.Status(), slices.Collect(c.view.Events(ended))})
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

// A callRequest is a call from a tool's form. Server and Definition are what the form was made from.
type callRequest struct {
	Name       string          `json:"name"`
	Arguments  json.RawMessage `json:"arguments"`
	Server     string          `json:"server"`
	Definition json.RawMessage `json:"definition"`
}

// serveCall differs from the hub's /call in that a failed call keeps its whole result.
func (c *console) serveCall(w http.ResponseWriter, r *http.Request) {
	var req callRequest
	if !readJSON(w, r, &req) {
		return
	}
	start := time.Now()
	res, err := c.call(r.Context(), &req)
	outcome := mcpkit.OutcomeOf(res, err)
	answer := struct {
		Status    string              `json:"status"` // as in [mcpkit.CallStatus]
		Outcome   mcpkit.Outcome      `json:"outcome"`
		LatencyMS float64             `json:"latency_ms"`
		Result    *mcp.CallToolResult `json:"result,omitempty"`
		Error     string              `json:"error,omitempty"`
	}{Status: rpc.Status(outcome), Outcome: outcome, LatencyMS: float64(time.Since(start).Microseconds()) / 1000, Result: res}
	if err != nil {
		answer.Error = withoutOperations(err)
	}
	writeJSON(w, answer)
}

// call runs the tool that the page shows, and no other.
func (c *console) call(ctx context.Context, req *callRequest) (*mcp.CallToolResult, error) {
	params := &mcp.CallToolParams{Name: req.Name, Arguments: req.Arguments}
	if req.Server != "" {
		now, err := c.view.Bind(ctx, params)
		if err != nil {
			return nil, err
		}
		if now.Server != req.Server || rawjson.Kind(req.Definition) != '{' || schema.Digest(now.Tool.JSON) != schema.Digest(req.Definition) {
			return nil, rpc.Fail(rpc.Refused, fmt.Errorf("%w since it was opened: open it again", mcpkit.ErrToolChanged))
		}
	}
	return c.view.CallTool(rpc.WithRawContent(ctx, true), params)
}
