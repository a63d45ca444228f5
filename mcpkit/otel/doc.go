// Package otel makes OpenTelemetry spans of a hub's requests and a model's turns, by
// the conventions for MCP and generative AI. It uses only the API: the exporter is yours.
//
//	otel.Trace(hub, provider)
//	a := agent.Agent{Model: otel.Model(model, provider), Tools: hub}
//
// Spans hold names, outcomes and counts of tokens, and never arguments, results or prompts.
package otel
