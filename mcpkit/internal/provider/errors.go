package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// maxRetryAfter is the longest wait that is sat out. A longer one is left to the caller.
const maxRetryAfter = 2 * time.Minute

// Broken marks a connection that failed or ended early, or a reply that did, which is worth another try.
type Broken struct{ Err error }

func (b Broken) Error() string { return b.Err.Error() }
func (b Broken) Unwrap() error { return b.Err }

// The statuses that the codes of errors inside a stream stand for.
var statusOfCode = map[string]int{
	"server_error": 500, "api_error": 500, "internal_error": 500, "internal_server_error": 500, "unavailable": 503, "overloaded_error": 529,
	"service_unavailable_error": 503, "server_is_overloaded": 503,
	"rate_limit_error": 429, "rate_limit_exceeded": 429, "invalid_request_error": 400,
}

// Refusal reads a provider's error, from a response's body or from an event of its stream.
func (e *Endpoint) Refusal(resp *http.Response, body []byte) *agent.ModelError {
	body = []byte(e.redactor.String(string(body)))
	refusal := &agent.ModelError{Status: resp.StatusCode, Message: fmt.Sprintf("%.500s", strings.Join(strings.Fields(string(body)), " "))}
	if rawjson.Check(body) == nil {
		if items := rawjson.Items(body); len(items) > 0 { // Gemini wraps it in an array
			body = items[0]
		}
		readDetails(refusal, rawjson.Split(body))
	}
	after := resp.Header.Get("Retry-After")
	if ms, err := strconv.ParseFloat(resp.Header.Get("Retry-After-Ms"), 64); err == nil {
		after = fmt.Sprint(ms / 1000)
	}
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds > 0 {
		refusal.RetryAfter = time.Duration(min(seconds, 1e6) * float64(time.Second))
	} else if at, err := http.ParseTime(after); err == nil {
		refusal.RetryAfter = max(time.Until(at), 0)
	}
	return refusal
}

func readDetails(e *agent.ModelError, body rawjson.Object) {
	detail := body.Object("error")
	if detail == nil {
		detail = body
	}
	e.Message = cmp.Or(detail.String("message"), body.String("error"), body.String("message"), body.String("detail"), e.Message)
	if raw := detail.Object("metadata").Get("raw"); raw != nil { // OpenRouter's is about the provider behind it
		e.Message += ": " + cmp.Or(rawjson.String(raw), string(raw))
	}
	e.Message, e.Param = fmt.Sprintf("%.2000s", e.Message), detail.String("param")
	e.Code = cmp.Or(detail.String("code"), detail.String("type"), detail.String("status"))
	if e.Status == http.StatusOK {
		e.Status = cmp.Or(statusOfCode[strings.ToLower(e.Code)], statusOfCode[detail.String("type")], e.Status)
		for _, key := range []string{"status_code", "status", "code"} {
			if code, _ := strconv.Atoi(strings.Trim(string(detail.Get(key)), `"`)); code >= http.StatusBadRequest && code <= 599 { // most are words
				e.Status = code
			}
		}
	}
}

// unfit matches what servers answer with status 500 although no retry can help.
var unfit = regexp.MustCompile(`(?i)image input is not supported|(does not|doesn't) support (image|vision|multimodal)|missing data required for image`)

func retryDelay(ctx context.Context, err error, attempt int) (wait time.Duration, retry bool) {
	wait = 500 * time.Millisecond << min(attempt, 5)
	wait += rand.N(wait / 2)
	if _, retry = errors.AsType[Broken](err); !retry {
		if e, ok := errors.AsType[*agent.ModelError](err); ok && !errors.Is(e, agent.ErrContextFull) && !unfit.MatchString(e.Message) {
			wait = cmp.Or(e.RetryAfter, wait)
			retry = e.Status >= 500 || e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests && e.Code != "insufficient_quota"
		}
	}
	deadline, limited := ctx.Deadline()
	return wait, retry && wait <= maxRetryAfter && (!limited || wait < time.Until(deadline))
}
