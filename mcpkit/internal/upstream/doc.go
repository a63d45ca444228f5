// Package upstream keeps one MCP server connected, and carries raw requests to it.
//
// It speaks the protocol itself because the SDK's client decodes every result,
// dies on a stray line of output, and cannot say whether a request was sent.
//
// A [Supervisor] runs a series of sessions. A session matches responses to
// requests over a transport: lines (a child process or a pipe), streamable HTTP,
// or legacy SSE.
package upstream
