// Package webmcptest stands in for a browser with the WebMCP extension. It speaks
// the bridge's real protocol, and its pages' tools are Go functions.
//
// It asks nobody's consent: every tab's tools are offered.
package webmcptest
