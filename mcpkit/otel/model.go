package otel

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// Model returns model with a span for each of its turns. The provider's and the model's name
// are read from the reply, so the span of a turn that failed has neither.
func Model(model agent.Model, provider trace.TracerProvider) agent.Model {
	tracer := provider.Tracer(scope)
	return agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		ctx, span := tracer.Start(ctx, "chat", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attribute.String("gen_ai.operation.name", "chat")))
		defer span.End()
		reply, err := model.Chat(ctx, req)
		if err != nil {
			kind := "_OTHER"
			if refusal, ok := errors.AsType[*agent.ModelError](err); ok {
				kind = strconv.Itoa(refusal.Status)
			}
			span.SetAttributes(attribute.String("error.type", kind))
			span.SetStatus(codes.Error, err.Error())
			return reply, err
		}
		if maker, name, ok := strings.Cut(reply.Model, "/"); ok {
			span.SetName("chat " + name)
			span.SetAttributes(attribute.String("gen_ai.provider.name", maker), attribute.String("gen_ai.request.model", name))
		}
		if u := reply.Usage; u != (agent.Usage{}) {
			span.SetAttributes(
				attribute.Int("gen_ai.usage.input_tokens", u.Input), attribute.Int("gen_ai.usage.cache_read.input_tokens", u.Cached),
				attribute.Int("gen_ai.usage.output_tokens", u.Output), attribute.Int("gen_ai.usage.reasoning.output_tokens", u.Reasoning),
			)
		}
		return reply, nil
	})
}
