package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// maxRetryAfter is the longest wait that is sat out. A longer one is left to the caller.
const maxRetryAfter = 2 * time.Minute

// An Error is a provider's refusal.
type Error struct {
	Status     int    // HTTP status; 200 if the error came inside a reply
	Code       string // the provider's, if it gave one
	Message    string // in the provider's words
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	text := fmt.Sprintf("the provider answered HTTP %d: %s", e.Status, cmp.Or(e.Message, http.StatusText(e.Status)))
	if e.RetryAfter > 0 {
		text += fmt.Sprintf(" (retry after %v)", e.RetryAfter.Round(time.Second))
	}
	return text
}

// broken is a connection that failed or ended early.
type broken struct{ error }

func (b broken) Unwrap() error { return b.error }

func newError(resp *http.Response, body []byte, redactor redact.Redactor) *Error {
	body = []byte(redactor.String(string(body)))
	e := &Error{Status: resp.StatusCode, Message: fmt.Sprintf("%.500s", strings.Join(strings.Fields(string(body)), " "))}
	if rawjson.Check(body) == nil {
		if items := rawjson.Items(body); len(items) > 0 { // Gemini wraps it in an array
			body = items[0]
		}
		o := rawjson.Split(body)
		detail := o.Object("error")
		e.Message = fmt.Sprintf("%.2000s", cmp.Or(detail.String("message"), o.String("error"), o.String("message"), o.String("detail"), e.Message))
		e.Code = cmp.Or(detail.String("code"), detail.String("type"), detail.String("status"))
	}
	after := resp.Header.Get("Retry-After")
	if ms, err := strconv.ParseFloat(resp.Header.Get("Retry-After-Ms"), 64); err == nil {
		after = fmt.Sprint(ms / 1000)
	}
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds > 0 {
		e.RetryAfter = time.Duration(min(seconds, 1e6) * float64(time.Second))
	} else if at, err := http.ParseTime(after); err == nil {
		e.RetryAfter = max(time.Until(at), 0)
	}
	return e
}

func retryDelay(ctx context.Context, err error, attempt int) (wait time.Duration, retry bool) {
	wait = 500 * time.Millisecond << min(attempt, 5)
	wait += rand.N(wait / 2)
	if e, ok := errors.AsType[*Error](err); ok {
		wait = cmp.Or(e.RetryAfter, wait)
		retry = e.Status >= 500 || e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests && e.Code != "insufficient_quota"
	} else {
		_, retry = errors.AsType[broken](err)
	}
	deadline, limited := ctx.Deadline()
	return wait, retry && wait <= maxRetryAfter && (!limited || wait < time.Until(deadline))
}
