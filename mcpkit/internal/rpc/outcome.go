package rpc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// An Outcome is how a request ended. Package mcpkit documents the values.
type Outcome string

// The outcomes.
const (
	OK            Outcome = "ok"
	InputRequired Outcome = "input_required"
	Error         Outcome = "error"
	Unknown       Outcome = protocol.OutcomeUnknown
	NotSent       Outcome = protocol.OutcomeNotSent
	Refused       Outcome = protocol.OutcomeRefused
)

// DidNotRun reports whether o promises that the request had no effect.
func DidNotRun(o Outcome) bool { return o == NotSent || o == Refused }

// Status is the coarser word of a call's log line, event and metric.
func Status(o Outcome) string {
	if DidNotRun(o) {
		return string(Error)
	}
	return string(o)
}

// Decide returns the outcome of a request. sent is what came of sending it, as
// [Worst] sums that up, and is empty if it never was. For a request that continues
// an earlier round, it starts as [InputRequired]. result and err are the
// answer, which middleware may have replaced.
func Decide(sent Outcome, result rawjson.Object, err error) Outcome {
	said := stated(result, err)
	switch {
	case said == OK || said == InputRequired:
		return said
	case said == Unknown || sent == Unknown:
		return Unknown
	case sent == InputRequired && !errors.Is(err, ErrForeignState):
		return Unknown // it has begun, and will not be continued
	case sent == InputRequired:
		return Refused
	case sent != "" && !DidNotRun(sent):
		return Error // whatever the answer says, it has run
	}
	return cmp.Or(said, sent, Refused)
}

// Worst sums up two attempts at one request by the one that promises least.
func Worst(a, b Outcome) Outcome {
	if a == Unknown || a != "" && DidNotRun(b) {
		return a
	}
	return b
}

// OfAnswer returns the outcome of one attempt, as its sender sees it.
func OfAnswer(result rawjson.Object, err error) Outcome {
	if said := stated(result, err); said != "" {
		return said
	}
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code != protocol.CodeClosing && e.Code != protocol.CodeRejected {
		return Error
	}
	return Unknown // there was no answer, and nothing proves that it did not run
}

// OfResult is [OfAnswer] for the SDK's form of a call's result.
func OfResult(res *mcp.CallToolResult, err error) Outcome {
	switch {
	case err != nil:
		return OfAnswer(nil, err)
	case res == nil:
		return Unknown
	case res.IsError:
		return cmp.Or(marked(fmt.Sprint(res.Meta[protocol.MetaOutcome])), Error)
	case len(res.InputRequests) > 0 || res.RequestState != "":
		return InputRequired
	}
	return OK
}

// stated returns what an answer says of itself. Most errors say nothing.
func stated(result rawjson.Object, err error) Outcome {
	if err == nil {
		switch {
		case result.Bool("isError"):
			return cmp.Or(marked(result.Object("_meta").String(protocol.MetaOutcome)), Error)
		case result.String("resultType") == string(InputRequired):
			return InputRequired
		}
		return OK
	}
	if errors.Is(err, ErrOutcomeUnknown) {
		return Unknown
	}
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Outcome
	}
	if errors.Is(err, ErrNotSent) {
		return NotSent
	}
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		data, _ := rawjson.Parse(e.Data) // most have no data
		return marked(data.String(protocol.MetaOutcome))
	}
	return ""
}

// marked reads the mark that a toolset or another hub has put on a failure.
func marked(mark string) Outcome {
	if o := Outcome(mark); o == Unknown || DidNotRun(o) {
		return o
	}
	return ""
}

// Conclude decides a request's outcome, and returns its answer so that it says the same.
func Conclude(sent Outcome, result rawjson.Object, err error) (Outcome, rawjson.Object, error) {
	outcome, said := Decide(sent, result, err), stated(result, err)
	switch {
	case err == nil && outcome == said:
		return outcome, result, nil
	case err == nil:
		return outcome, result.Set("_meta", mark(result.Object("_meta"), outcome)), nil
	case outcome == Unknown && said != Unknown:
		return outcome, nil, Fail(Unknown, err)
	case outcome == Error && DidNotRun(said):
		err = fmt.Errorf("the request has run once; after that: %w", err)
	}
	return outcome, nil, &Failure{outcome, err}
}

// mark notes an outcome in a result's _meta or an error's data, for the next hub or an agent.
func mark(o rawjson.Object, outcome Outcome) json.RawMessage {
	var value json.RawMessage
	if marked(string(outcome)) != "" {
		value = rawjson.Quote(string(outcome))
	}
	return o.Set(protocol.MetaOutcome, value).OrNil()
}

// Unmark takes from a result its claim that the request did not run.
func Unmark(result rawjson.Object) rawjson.Object {
	if !DidNotRun(stated(result, nil)) {
		return result
	}
	return result.Set("_meta", mark(result.Object("_meta"), Error))
}

// UnmarkError is [Unmark] for a server's own error. Any other is returned as it is.
func UnmarkError(err error) error {
	e, ok := err.(*jsonrpc.Error) //nolint:errorlint // only the server's own is bare
	if !ok || !DidNotRun(stated(nil, e)) {
		return err
	}
	return &jsonrpc.Error{Code: e.Code, Message: e.Message, Data: mark(rawjson.Split(e.Data), Error)}
}
