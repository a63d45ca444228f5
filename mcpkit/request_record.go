package mcpkit

import (
	"context"
	"fmt"
	"io"
	"log/slog"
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
		h.events.add(Event{Type: EventCall, Data: e, tool: p.Tool})
		if h.log.Enabled(ctx, slog.LevelInfo) {
			p.logCall(ctx, e, result, err)
		}
	case err != nil:
		h.log.Warn("tool call refused", "name", fmt.Sprintf("%.128s", p.Name), "error", fmt.Sprintf("%.200s", err))
	}
}

func (p *passage) logCall(ctx context.Context, e CallEvent, result rawjson.Object, err error) {
	h := p.view.hub
	attrs := append(make([]slog.Attr, 0, 5), slog.String("name", e.Name), slog.String("server", e.Server), slog.String("status", e.Status), slog.Float64("latency_ms", e.LatencyMS))
	if rpc.DidNotRun(e.Outcome) {
		attrs = append(attrs, slog.String("outcome", string(e.Outcome)))
	}
	if p.envelope.User != "" {
		attrs = append(attrs, slog.String("caller", p.envelope.User))
	}
	add := func(key string, parts ...[]byte) {
		start, _ := io.ReadAll(io.LimitReader(wire.Encoding(parts).Reader(), maxLogged+longestSecret)) // from memory
		text := h.Redact(e.Server, string(start))
		attrs = append(attrs, slog.String(key, text[:min(len(text), maxLogged)]))
	}
	if err != nil {
		add("error", []byte(err.Error()))
	}
	if h.opts.LogPayloads {
		arguments := p.logged
		if arguments == nil {
			arguments = p.Arguments
		}
		if add("arguments", arguments); err == nil {
			add("result", wire.EncodeObject("", result, "")...)
		}
	}
	// Not LogAttrs, which walks the stack for a source that is always this one.
	line := slog.NewRecord(time.Now(), slog.LevelInfo, "tool call", 0)
	line.AddAttrs(attrs...)
	_ = h.log.Handler().Handle(ctx, line) // as a Logger does
}
