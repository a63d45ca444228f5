package mcpkit

import (
	"cmp"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// An Outcome is how a request ended: one of the strings below. It is the same for
// every way into the hub, and is passed on from a mounted toolset and from a hub
// behind this one.
type Outcome = rpc.Outcome

// The outcomes. Only [OutcomeNotSent] and [OutcomeRefused] promise that nothing ran.
const (
	// OutcomeOK means that the answer reports success.
	OutcomeOK Outcome = "ok"
	// OutcomeInputRequired means that the client is to continue the request with more input.
	OutcomeInputRequired Outcome = "input_required"
	// OutcomeError means that the server, or middleware in its place, answered with a failure.
	OutcomeError Outcome = "error"
	// OutcomeUnknown means that it may or may not have had its effect. Do not repeat it blindly.
	OutcomeUnknown Outcome = "unknown"
	// OutcomeNotSent means that it did not run, and can be made again.
	OutcomeNotSent Outcome = "not_sent"
	// OutcomeRefused means that it did not run, and would be turned away again.
	OutcomeRefused Outcome = "refused"
)

// Errors that a call's error may wrap. A server's own refusal is a *jsonrpc.Error.
var (
	// ErrUnknownServer means that a view selects a server that is not there.
	ErrUnknownServer = rpc.ErrUnknownServer
	// ErrUnknownTool means that the name is not that of exactly one tool in the view.
	ErrUnknownTool = rpc.ErrUnknownTool
	// ErrToolChanged means that the tool or its server is no longer the one that
	// [View.Bind] or middleware was shown. The call did not run.
	ErrToolChanged = rpc.ErrToolChanged
	// ErrNeedsSignIn means that the server wants a person to sign in, and did not
	// take the call. A [ServerConfig.OAuth] handler that wraps it is not asked again
	// until someone calls the server.
	ErrNeedsSignIn = rpc.ErrNeedsSignIn
	// ErrNotSent means that the call did not run, and can be made again.
	ErrNotSent = rpc.ErrNotSent
	// ErrOutcomeUnknown means that the call may have run. It equals the errors
	// of that name in packages homeassistant and gametcp. A mounted handler may
	// wrap it too.
	ErrOutcomeUnknown = rpc.ErrOutcomeUnknown
)

// OutcomeOf returns the outcome of a call from the results of [View.CallTool], or of
// the SDK's CallTool in a session with a hub. A toolset reports an unknown outcome in
// a failed result, so look here and not at the error alone.
func OutcomeOf(res *mcp.CallToolResult, err error) Outcome { return rpc.OfResult(res, err) }

// CallStatus sums up for middleware how a call ended: "ok", "error", "unknown"
// if it may or may not have run, or "input_required" if the client is to
// continue it. An [Observer] gets the finer [Outcome].
func CallStatus(res *Result, err error) string {
	if res == nil {
		res = new(Result)
		err = cmp.Or(err, errNoResult)
	}
	return rpc.Status(rpc.Decide("", res.members, err))
}

var errNoResult = errors.New("middleware returned no result")
