// Package webmcp makes the tools that web pages register available to any MCP
// client.
//
// A page declares tools with document.modelContext.registerTool. The browser
// extension that [WriteExtension] writes out reports them to a [Bridge] over a
// WebSocket, and runs the calls that come back. [Bridge.AddTools] serves them on
// an MCP server. Package webmcptest stands in for the browser in tests.
//
// # Consent
//
// The bridge admits only a browser extension that has its token, which
// [LoadToken] can make and keep. The extension offers a site's tools only once
// that exact origin is allowed, in its popup or in [Options.AllowedOrigins].
//
// # Names and notifications
//
// A tool is named for its site and itself: see [ToolName]. The tabs of a site
// share its tools, and a call goes to the most recently used tab that has the
// tool. A tool that is dropped stays listed for [LingerTime], so that clients
// hear nothing of a reload or a re-render.
package webmcp
