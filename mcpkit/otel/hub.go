package otel

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const scope = "github.com/gomcpkit/go-mcpkit/mcpkit/otel"

// MCP fixes the format, whatever propagator the program has.
var w3c propagation.TraceContext

// Trace makes a span for each of a hub's requests. Its parent is the trace context
// in the request's _meta, or else the span in the Go context, or else the one in
// the HTTP header. The server gets the new span as its parent, in _meta.
func Trace(hub *mcpkit.Hub, provider trace.TracerProvider) {
	t := &hubTracer{hub, provider.Tracer(scope)}
	hub.Observe(mcpkit.Observer{Begin: t.begin, After: t.end})
}

type hubTracer struct {
	hub    *mcpkit.Hub
	tracer trace.Tracer
}

// begin keeps its span under t as well, since a later observer may start another.
func (t *hubTracer) begin(ctx context.Context, req *mcpkit.Request) context.Context {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = w3c.Extract(ctx, propagation.HeaderCarrier(rpc.TraceHeaderOf(ctx)))
	}
	ambient, meta := trace.SpanContextFromContext(ctx), rawjson.Split(req.Meta)
	ctx = w3c.Extract(ctx, propagation.MapCarrier{"traceparent": meta.String("traceparent"), "tracestate": meta.String("tracestate")})
	options := []trace.SpanStartOption{
		trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(req.Start),
		trace.WithAttributes(attribute.String("mcp.method.name", req.Method), attribute.String("mcpkit.request.id", req.ID)),
	}
	if ambient.IsValid() && !ambient.Equal(trace.SpanContextFromContext(ctx)) {
		options = append(options, trace.WithLinks(trace.Link{SpanContext: ambient}))
	}
	ctx, span := t.tracer.Start(ctx, req.Method, options...)
	onward := propagation.MapCarrier{}
	if w3c.Inject(ctx, onward); len(onward) > 0 {
		meta = meta.Without(w3c.Fields()...)
		for key, value := range onward {
			meta = meta.Set(key, rawjson.Quote(value))
		}
		req.Meta = meta.JSON()
	}
	return context.WithValue(ctx, t, span)
}

func (t *hubTracer) end(ctx context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, err error) {
	span, ok := ctx.Value(t).(trace.Span)
	if !ok {
		return
	}
	defer span.End()
	set := func(key, value string) {
		if value != "" {
			span.SetAttributes(attribute.String(key, value))
		}
	}
	set("mcpkit.outcome", string(outcome))
	if set("mcpkit.server", req.Server); req.Caller != nil {
		set("enduser.id", req.Caller.UserID)
	}
	name := fmt.Sprintf("%.1024s", req.Name)
	switch req.Method {
	case protocol.CallTool:
		set("gen_ai.operation.name", "execute_tool")
		set("gen_ai.tool.name", name)
	case protocol.GetPrompt:
		set("gen_ai.prompt.name", name)
	case protocol.ReadResource, protocol.Subscribe:
		set("mcp.resource.uri", redact.New(redact.URL(req.Name)...).String(name))
	}
	if req.Tool != nil || req.Method == protocol.GetPrompt && req.Server != "" { // an unknown name is the caller's own text
		span.SetName(req.Method + " " + name)
	}
	if outcome == mcpkit.OutcomeOK || outcome == mcpkit.OutcomeInputRequired {
		return
	}
	kind, message := string(outcome), ""
	if coded, ok := errors.AsType[*jsonrpc.Error](err); ok {
		kind = strconv.FormatInt(coded.Code, 10)
		set("rpc.response.status_code", kind)
	} else if err == nil && outcome == mcpkit.OutcomeError {
		kind = "tool_error"
	}
	if err != nil {
		message = fmt.Sprintf("%.1024s", t.hub.Redact(req.Server, err.Error()))
	}
	set("error.type", kind)
	span.SetStatus(codes.Error, message)
}
