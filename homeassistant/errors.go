package homeassistant

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

// The kinds of [Error], for [errors.Is]. One error may be of several kinds: a
// call that timed out is ErrUnreachable, ErrOutcomeUnknown and
// [context.DeadlineExceeded].
var (
	// ErrAuth means that the token was refused or the address is banned. The
	// client then sends nothing until [Client.SetToken] or [Client.Retry].
	ErrAuth = errors.New("authentication failed")
	// ErrUnreachable means that no answer came from Home Assistant.
	ErrUnreachable = errors.New("unreachable")
	// ErrOutcomeUnknown means that a call may or may not have had its effect.
	ErrOutcomeUnknown = protocol.ErrOutcomeUnknown
	// ErrRejected means that a request was refused, or failed in Home Assistant.
	ErrRejected = errors.New("rejected")
	// ErrNotFound means that there is no such entity, or no such service. REST
	// does not tell a missing service from bad data.
	ErrNotFound = errors.New("not found")
	// ErrUnavailable means that Home Assistant cannot reach the entity's device.
	ErrUnavailable = errors.New("unavailable")
	// ErrNoWebSocket means that the request cannot be made over REST.
	ErrNoWebSocket = errors.New("no WebSocket")
	// ErrClosed means that the client has been closed.
	ErrClosed = errors.New("client closed")
)

// An Error is what the methods of [Client] and [Light] fail with.
type Error struct {
	Op      string // the method, such as "Call"
	Status  int    // HTTP status, if there was one
	Code    string // WebSocket error code, if there was one
	Message string // the cause and any remedy, fit for a person or a model

	kinds []error
}

func (e *Error) Error() string { return "homeassistant." + e.Op + ": " + e.Message }

// Unwrap returns the error's kinds and causes.
func (e *Error) Unwrap() []error { return e.kinds }

func errorf(kind error, format string, args ...any) *Error {
	return &Error{Op: "Client", Message: fmt.Sprintf(format, args...), kinds: []error{kind}}
}

// also returns a copy of e that is of further kinds.
func (e *Error) also(kinds ...error) *Error {
	c := *e
	c.kinds = slices.Concat(e.kinds, kinds)
	return &c
}

func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return errorf(err, "%v", err)
}

// named attributes err, which may be nil, to an exported method.
func named(op string, err error) error {
	if err == nil {
		return nil
	}
	e := asError(err).also()
	e.Op = op
	return e
}

// plain is err's text for a model.
func plain(err error) string { return asError(err).Message }

// errSent marks a request that may have reached Home Assistant, unanswered.
var errSent = errors.New("sent")

// errForbidden marks a refusal of a good token, for want of a privilege.
var errForbidden = errors.New("forbidden")

func notFound(id string) error {
	return errorf(ErrNotFound, "entity %s not found in Home Assistant", id)
}
