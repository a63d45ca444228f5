// Package mcpkit puts one MCP hub in front of any number of MCP servers.
//
// A [Hub] connects to servers over stdio, streamable HTTP and SSE, or mounts
// toolsets in its own process. It restarts what fails, passes JSON through as
// it was sent, and announces real changes only.
//
//	hub := mcpkit.NewHub(nil)
//	defer hub.Close()
//	hub.Mount("home", home) // anything with AddTools(*mcp.Server)
//	hub.Load(cfg)           // from ReadConfig
//
// # Views
//
// A [View] is a part of the hub: all of it, or what [View.Select] and
// [View.Match] leave. It lists and calls tools from Go, and serves them to MCP
// clients of both protocol eras through [View.Handler], [View.ServeStream] and
// [View.Transport]. A tool outside a view cannot be called through it.
//
// # Calls
//
// Every call, by any route, passes the [Middleware] given to [Hub.Use]. A call
// that may have run is never sent again: its error wraps [ErrOutcomeUnknown].
//
// # Programs
//
// A [Host] runs a hub as a program does: on HTTP behind a [Guard], on stdio, or
// on both.
package mcpkit
