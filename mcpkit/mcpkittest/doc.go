// Package mcpkittest has a scripted model and a scripted MCP server, for
// testing agents and hubs with no network. Both work under testing/synctest.
//
//	lamp := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "turn_on", Reply: "The lamp is on."})
//	model := mcpkittest.NewModel(t,
//		mcpkittest.Calls("turn_on", `{"brightness":180}`),
//		mcpkittest.Says("Done.").After("The lamp is on."),
//	)
//
// A [Model] fails the test if a turn is unexpected or left unused. A [Server]
// speaks raw JSON-RPC, so it can also misbehave as real ones do: see
// [ServerOptions], [Server.Crash] and [Server.Stop].
package mcpkittest
