// Package registry compares MCP tool lists, and keeps one table of tools from
// many sources that announces real changes only.
//
// # Comparing
//
// [Equal] and [Diff] see what a client would see. Tool order, key order, white
// space, 1 against 1.0 and the Go type that holds a schema are no change.
//
// # The table
//
// Each server, tab or device is a [Source] of a [Registry], and sets its whole
// list as often as it likes. Changes wait until the sources have been quiet for
// [SettleTime], or for [MaxSettleTime] at most. Then they are published and
// announced in one step, so readers never see a list that was not announced,
// and a list that changes and changes back is no event.
//
// Definitions are kept as raw JSON. One that a client would reject is repaired,
// or left out with a warning.
//
// [Registry.AddTools] serves the table on an [mcp.Server] of your own.
//
// # Names
//
// A tool is exposed as prefix__name, within [A-Za-z0-9_-]{1,64}, with a short
// hash where it had to be cut or cleaned. When two sources offer one exposed
// name, it goes to the one that was added first, provided that the name is in
// that source's first list. After that it stays with its holder until the
// holder drops it.
package registry
