package rpc

import (
	"errors"
	"fmt"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
)

// Errors that a request's error may wrap.
var (
	ErrClosed         = errors.New("the hub is closed")
	ErrUnknownServer  = errors.New("unknown server")
	ErrUnknownTool    = errors.New("unknown tool")
	ErrToolChanged    = errors.New("the tool has changed")
	ErrNeedsSignIn    = errors.New("it needs a sign-in")
	ErrNotSent        = errors.New("not sent")
	ErrOutcomeUnknown = protocol.ErrOutcomeUnknown
)

// ErrNoOAuth is an OAuth handler's word that a server's challenge is not one of OAuth.
var ErrNoOAuth = errors.New("the server publishes no OAuth metadata")

// ErrForeignState refuses a request that would continue another's call, which goes on waiting.
var ErrForeignState = Fail(Refused, protocol.InvalidParams("requestState is not that of a waiting call with this caller and these arguments"))

// A Failure is an error whose outcome is settled. It matches [ErrNotSent] and
// [ErrOutcomeUnknown] by that outcome alone, whatever Err wraps.
type Failure struct {
	Outcome Outcome
	Err     error
}

func (f *Failure) Error() string { return f.Err.Error() }

// Is stands in for Unwrap, which could not hide anything.
func (f *Failure) Is(target error) bool {
	switch target {
	case ErrNotSent:
		return f.Outcome == NotSent
	case ErrOutcomeUnknown:
		return f.Outcome == Unknown
	}
	return errors.Is(f.Err, target)
}

// As looks inside Err.
func (f *Failure) As(target any) bool { return errors.As(f.Err, target) }

// Fail gives err an outcome, and says it in words where the model or a person must know.
func Fail(outcome Outcome, err error) error {
	switch outcome {
	case NotSent:
		err = fmt.Errorf("%w: %w", ErrNotSent, err)
	case Unknown:
		err = fmt.Errorf("%w, the request may have run: %w", ErrOutcomeUnknown, err)
	}
	return &Failure{outcome, err}
}

// NoRoom gives its outcome to a request whose claim could not grow.
func NoRoom(err error) error {
	if errors.Is(err, budget.ErrExhausted) {
		return Fail(NotSent, err)
	}
	return Fail(Refused, err)
}
