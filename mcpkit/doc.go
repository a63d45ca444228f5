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
// # Requests
//
// Every request, by any way in, passes each [Observer], and a call also the
// [Middleware] given to [Hub.Use]. It ends in one [Outcome], which [OutcomeOf]
// reads. A call that may have run is never sent again. [View.Bind] ties a call to
// the server and definition that a person approves.
//
// # Programs
//
// A [Host] runs a hub as a program does: on HTTP behind a [Guard], on stdio, or
// on both.
package mcpkit
