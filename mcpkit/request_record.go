package mcpkit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	maxLogged = 4 << 10
	// longestSecret is how much more than that is redacted, so that the cut leaves no half of one.
	longestSecret = 16 << 10
)

// A CallEvent reports a call that has ended.
type CallEvent struct {
	Name      string  `json:"name"`
	Server    string  `json:"server"`
	Status    string  `json:"status"` // see [CallStatus]
	LatencyMS float64 `json:"latency_ms"`
	Outcome   Outcome `json:"outcome"`
}

// record tells the observers how a request ended. A call also gets an event and a log line.
func (p *passage) record(ctx context.Context, outcome Outcome, result rawjson.Object, err error) {
	for _, o := range p.observers {
		p.report(ctx, o, outcome, err)
	}
	h := p.view.hub
	switch {
	case p.Method != protocol.CallTool:
	case p.Server != "":
		e := CallEvent{p.Name, p.Server, rpc.Status(outcome), float64(time.Since(p.Start).Microseconds()) / 1000, outcome}
		details := p.details(ctx, result, err)
		h.events.add(Event{Type: EventCall, Data: e, tool: p.Tool, details: details})
		if h.log.Enabled(ctx, slog.LevelInfo) {
			h.logCall(ctx, e, details)
		}
	case err != nil:
		h.log.Warn("tool call refused", "name", fmt.Sprintf("%.128s", p.Name), "error", fmt.Sprintf("%.200s", err))
	}
}

// callDetails are what the log and the operator's console learn of a call beyond its event. Secrets are removed.
type callDetails struct {
	Caller    string `json:"caller,omitempty"`
	Error     string `json:"error,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
}

// details returns nil for the usual call: the operator's, which was answered, with no payloads to keep.
func (p *passage) details(ctx context.Context, result rawjson.Object, err error) *callDetails {
	h, caller := p.view.hub, p.envelope.User
	if caller == "" && rpc.IsAssistant(ctx) {
		caller = rpc.Assistant
	}
	if caller == "" && err == nil && !h.opts.LogPayloads {
		return nil
	}
	excerpt := func(parts ...[]byte) string {
		start, _ := io.ReadAll(io.LimitReader(wire.Encoding(parts).Reader(), maxLogged+longestSecret)) // from memory
		text := h.Redact(p.Server, string(start))
		return strings.Clone(text[:min(len(text), maxLogged)])
	}
	d := &callDetails{Caller: caller}
	if err != nil {
		d.Error = excerpt([]byte(err.Error()))
	}
	if h.opts.LogPayloads {
		arguments := p.logged
		if arguments == nil {
			arguments = p.Arguments
		}
		if d.Arguments = cmp.Or(excerpt(arguments), "{}"); err == nil {
			d.Result = excerpt(wire.EncodeObject("", result, "")...)
		}
	}
	return d
}

func (h *Hub) logCall(ctx context.Context, e CallEvent, d *callDetails) {
	attrs := append(make([]slog.Attr, 0, 5), slog.String("name", e.Name), slog.String("server", e.Server), slog.String("status", e.Status), slog.Float64("latency_ms", e.LatencyMS))
	if rpc.DidNotRun(e.Outcome) {
		attrs = append(attrs, slog.String("outcome", string(e.Outcome)))
	}
	if d != nil {
		for _, detail := range [][2]string{{"caller", d.Caller}, {"error", d.Error}, {"arguments", d.Arguments}, {"result", d.Result}} {
			if detail[1] != "" {
				attrs = append(attrs, slog.String(detail[0], detail[1]))
			}
		}
	}
	// Not LogAttrs, which walks the stack for a source that is always this one.
	line := slog.NewRecord(time.Now(), slog.LevelInfo, "tool call", 0)
	line.AddAttrs(attrs...)
	_ = h.log.Handler().Handle(ctx, line) // as a Logger does
}
