package upstream

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

// Every failure of [Supervisor.Do] that is not the server's own answer wraps one of these.
var (
	ErrNotSent        = errors.New("not sent")
	ErrOutcomeUnknown = protocol.ErrOutcomeUnknown
)

// errSessionLost marks a request that did not run because its session was over.
// It is the only kind that is sent again.
var errSessionLost = fmt.Errorf("%w: the connection was lost", ErrNotSent)

var errClosed = errors.New("the server was stopped")

// A failure is a cause that knows its category, but leaves it out of its text.
type failure struct{ category, cause error }

func (f failure) Error() string   { return f.cause.Error() }
func (f failure) Unwrap() []error { return []error{f.category, f.cause} }

// explain puts a failure's category into its text, for the caller of a tool.
func explain(err error) error {
	f, ok := errors.AsType[failure](err)
	switch {
	case !ok:
		return err
	case errors.Is(f.category, ErrNotSent):
		return fmt.Errorf("%w: %w", ErrNotSent, f.cause)
	}
	return fmt.Errorf("%w, the request may have run: %w", ErrOutcomeUnknown, f.cause)
}

type httpError struct {
	status int
	body   string
}

func (e *httpError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	if e.body == "" || e.body == http.StatusText(e.status) {
		return text
	}
	return text + ": " + e.body
}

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
