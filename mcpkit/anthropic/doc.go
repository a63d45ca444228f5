// Package anthropic is a client for Claude, on Anthropic's own SDK.
//
// A [Client] is an [agent.Model], and an analyzer for package vision.
//
//	model, err := anthropic.FromEnv(nil) // MCPKIT_MODEL=anthropic/NAME, ANTHROPIC_API_KEY
//	a := agent.Agent{Model: model, Tools: hub}
//
// It streams, marks the request for prompt caching, sends images inside the
// results that they belong to, and carries thinking blocks from turn to turn.
package anthropic
