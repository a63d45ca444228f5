package upstream

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// errSessionLost marks a request that had no effect because its session was over:
// one that was never written, or a harmless one. It is the only kind that is tried again.
var errSessionLost = errors.New("the session was lost")

var errClosed = errors.New("the server was stopped")

// A failure is a cause with what the transport knows of its effect. Its text is
// the cause's alone, as the status shows it, until [Supervisor.explain] words it for a client.
type failure struct {
	outcome rpc.Outcome
	cause   error
}

func (f failure) Error() string { return f.cause.Error() }
func (f failure) Unwrap() error { return f.cause }

// sessionLost returns a failure that matches [errSessionLost].
func sessionLost(cause error) error { return failure{rpc.NotSent, lostError{cause}} }

type lostError struct{ error }

func (e lostError) Unwrap() []error { return []error{errSessionLost, e.error} }

func outcomeOf(result rawjson.Object, err error) rpc.Outcome {
	if f, ok := errors.AsType[failure](err); ok {
		return f.outcome
	}
	return rpc.OfAnswer(result, err)
}

// explain returns an error for a client: with its outcome, and with no secret.
func (s *Supervisor) explain(err error) error {
	if f, ok := errors.AsType[failure](err); ok {
		if !rpc.DidNotRun(f.outcome) && errors.Is(f.cause, rpc.ErrNeedsSignIn) {
			f.cause = errors.New(f.cause.Error()) // a caller would repeat it after the sign-in
		}
		err = rpc.Fail(f.outcome, f.cause)
		return redacted{fmt.Sprintf("server %q: %s", s.cfg.Name, s.Redact(err.Error())), err}
	}
	e, ok := err.(*jsonrpc.Error) //nolint:errorlint // only the server's own is bare
	if !ok {
		return err
	}
	safe := &jsonrpc.Error{Code: e.Code, Message: s.redactors.Load().keys.String(e.Message)}
	if data := []byte(s.redactors.Load().keys.String(string(e.Data))); rawjson.Check(data) == nil {
		safe.Data = data
	}
	return safe
}

type httpError struct {
	status  int
	body    string       // its start, redacted
	reply   wire.Message // if the body is one
	outcome rpc.Outcome  // if the server is a hub
}

func (e *httpError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	if e.body == "" || e.body == http.StatusText(e.status) {
		return text
	}
	return text + ": " + e.body
}

// answerIn returns the server's own error, whichever HTTP status it came with, or nil.
func answerIn(err error) *jsonrpc.Error {
	if e, ok := errors.AsType[*httpError](err); ok {
		err = e.reply.Err()
	}
	answer, _ := errors.AsType[*jsonrpc.Error](err)
	return answer
}

// IsHTTPError reports whether err is a server's answer with an HTTP error status.
func IsHTTPError(err error) bool { return httpStatus(err) != 0 }

func httpStatus(err error) int {
	if e, ok := errors.AsType[*httpError](err); ok {
		return e.status
	}
	return 0
}

// A redacted error has a safe text, and still matches its cause.
type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string { return e.text }
func (e redacted) Unwrap() error { return e.cause }
