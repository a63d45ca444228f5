package agent

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// Ways in which a run ends without a whole answer. Its transcript can be continued.
var (
	ErrMaxSteps  = errors.New("the model used all its steps without answering")
	ErrMaxTokens = errors.New("the run has used its budget of tokens")
	ErrTruncated = errors.New("the answer was cut off at the model's token limit")
	// ErrSuspended is for [Agent.Approve] to return when the decision comes later.
	// The run ends with it, and asks again when it is continued with no prompt.
	ErrSuspended = errors.New("the run waits for an approval")
	// ErrContextFull is a model's word that a request is too long. The agent
	// then shortens it, and ends with this error only if that does not help.
	ErrContextFull = errors.New("the model's context is full")
)

// A ModelError is a provider's refusal. It matches [ErrContextFull] if that is what it says.
type ModelError struct {
	Status     int    // HTTP status; 200 if the error came inside a reply, and named none
	Code       string // the provider's, if it gave one
	Message    string // in the provider's words
	Param      string // the field of the request that it blames, if any
	RetryAfter time.Duration
}

func (e *ModelError) Error() string {
	text := fmt.Sprintf("the provider answered HTTP %d: %s", e.Status, cmp.Or(e.Message, http.StatusText(e.Status)))
	if e.Status == http.StatusOK {
		text = "the provider's reply is an error: " + e.Message
	}
	if e.RetryAfter > 0 {
		text += fmt.Sprintf(" (retry after %v)", e.RetryAfter.Round(time.Second))
	}
	return text
}

// Providers have no common code for these, only their words.
var (
	saysFull = regexp.MustCompile(`(?i)context.(length|size|window|limit)|(prompt|input|request|message)s? (is |was |are )?too.(long|large)|` +
		`exceeds? the (maximum|max|allowed).{0,20}(tokens|length)|maximum (prompt|model) length|too many (input )?tokens|token limit|reduce the length`)
	saysTooManyTools = regexp.MustCompile(`(?i)'tools'.{0,40}(too long|maximum)|too many (tools|functions)|(maximum|at most|more than|up to) .{0,24}(tools|function)|tools.{0,40}(maximum (of|length|number)|at most)`)
	saysNoImages     = regexp.MustCompile(`(?i)image|multimodal|vision`)
)

// Is reports whether the refusal is about the request's length, if target is [ErrContextFull].
func (e *ModelError) Is(target error) bool {
	return target == ErrContextFull && e.Status != http.StatusTooManyRequests &&
		(e.Status == http.StatusRequestEntityTooLarge || saysFull.MatchString(e.Code+" "+e.Message))
}

func refusesTools(err error) bool {
	e, ok := errors.AsType[*ModelError](err)
	return ok && e.Status < http.StatusInternalServerError && saysTooManyTools.MatchString(e.Message)
}

// mayRefuseImages also takes any malformed request for that, as servers word it in too many ways.
func mayRefuseImages(err error) bool {
	e, ok := errors.AsType[*ModelError](err)
	return ok && (e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity || e.Status != http.StatusTooManyRequests && saysNoImages.MatchString(e.Message))
}
