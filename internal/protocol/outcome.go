package protocol

import (
	"errors"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrOutcomeUnknown is the one value behind each package's error of that name.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// MCP has one word for all of a call's failures. This key, in a failed result's
// _meta or in an error's data, and this header on an HTTP response, say more.
// A hub declares the key as an experimental capability.
const (
	MetaOutcome   = "go-mcpkit/outcome"
	HeaderOutcome = "Mcpkit-Outcome"
)

// What they can say.
const (
	OutcomeUnknown = "unknown"
	OutcomeNotSent = "not_sent"
	OutcomeRefused = "refused"
)

// A firsthand mark was made in this process, and not decoded from another call's result.
type firsthand string

// IsHearsay reports whether a result has a mark that [Mark] did not make.
func IsHearsay(res *mcp.CallToolResult) bool {
	_, decoded := res.Meta[MetaOutcome].(string)
	return decoded
}

// Mark notes the outcome of a failed call on its result.
func Mark(res *mcp.CallToolResult, outcome string) {
	meta := mcp.Meta{}
	maps.Copy(meta, res.Meta)
	meta[MetaOutcome] = firsthand(outcome)
	res.Meta = meta
}

// ErrorResult returns err as a tool's result, marked if err wraps [ErrOutcomeUnknown].
func ErrorResult(err error) *mcp.CallToolResult {
	res := new(mcp.CallToolResult)
	if res.SetError(err); errors.Is(err, ErrOutcomeUnknown) {
		Mark(res, OutcomeUnknown)
	}
	return res
}
