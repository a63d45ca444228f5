package mcpkit

import (
	"context"
	"log/slog"
	"time"
)

const maxLoggedPayload = 4 << 10

// A CallEvent reports a call that has ended.
type CallEvent struct {
	Name      string  `json:"name"`
	Server    string  `json:"server"`
	Status    string  `json:"status"` // see [CallStatus]
	LatencyMS float64 `json:"latency_ms"`
}

func (h *Hub) record(ctx context.Context, c *Call, res *Result, err error, took time.Duration) {
	e := CallEvent{c.tool.Name, c.tool.Source, CallStatus(res, err), float64(took.Microseconds()) / 1000}
	h.events.add(Event{Type: EventCall, Data: e, tool: c.tool})
	if !h.log.Enabled(ctx, slog.LevelInfo) {
		return
	}
	attrs := append(make([]slog.Attr, 0, 7), slog.String("name", e.Name), slog.String("server", e.Server), slog.String("status", e.Status), slog.Float64("latency_ms", e.LatencyMS))
	add := func(key, text string) {
		if s := h.servers.Load().byName[e.Server]; s != nil && s.up != nil {
			text = s.up.Redact(text)
		}
		attrs = append(attrs, slog.String(key, text[:min(len(text), maxLoggedPayload)]))
	}
	if err != nil {
		add("error", err.Error())
	}
	if h.opts.LogPayloads {
		if add("arguments", string(c.Arguments)); err == nil {
			add("result", string(res.JSON()))
		}
	}
	h.log.LogAttrs(ctx, slog.LevelInfo, "tool call", attrs...)
}
