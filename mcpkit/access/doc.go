// Package access decides who may do what at a hub, and keeps a record of it.
//
//	gate := access.New(hub, nil)
//	defer gate.Close()
//	err := gate.Set(access.Policy{Ask: []access.Rule{{Tool: "files__write*"}}, Audit: "audit.jsonl"})
//
// Each part of a [Policy] works alone: clients with a token and a view each, rules
// that deny a call or hold it for a person, pinned definitions, and an audit trail.
// A gate holds for every way into its hub. [Install] sets one up for a
// [mcpkit.Host], from the config file's "access" section.
//
// The operator is whoever holds the guard's own token, and any caller without
// an identity, as on standard input or in Go.
package access
