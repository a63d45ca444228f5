// Package metrics exports a hub's calls, and its toolsets' troubles, to Prometheus.
//
//	mcp_tool_calls_total{name,status}   calls, by exposed name and [mcpkit.CallStatus]
//	mcp_tool_latency_ms{name}           a histogram of their duration
//	mcp_server_up{server}               1 while a server is ready
//	ha_api_failures_total               see [Metrics.HomeFailure]
//	vision_checks_skipped_total{reason} see [Metrics.VisionSkip]
//
// A [Metrics] serves them itself, or joins a registry of your own as a
// [prometheus.Collector].
package metrics
