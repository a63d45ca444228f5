package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
)

// Call calls a service, such as "light.turn_on". data holds its fields and its
// target, such as entity_id.
//
// A nil error means only that Home Assistant accepted the call, which it does
// for a missing or unavailable entity too; [Client.Control] checks the effect.
// A call that gets no answer is sent again only if it sets an absolute state.
// If it stays unanswered, the error is [ErrOutcomeUnknown].
func (c *Client) Call(ctx context.Context, service string, data map[string]any) error {
	_, err := c.call(ctx, service, data, false, true)
	return named("Call", err)
}

// CallForResponse is [Client.Call] for a service that returns data, such as
// "weather.get_forecasts". Home Assistant refuses the wrong one of the two.
func (c *Client) CallForResponse(ctx context.Context, service string, data map[string]any) (json.RawMessage, error) {
	response, err := c.call(ctx, service, data, true, true)
	return response, named("CallForResponse", err)
}

const mayHaveRun = "; outcome unknown: the call may still take effect, so check before repeating it"

// call sends a call once, unless mayRepeat and its service both allow more.
func (c *Client) call(ctx context.Context, service string, data object, wantResponse, mayRepeat bool) (json.RawMessage, error) {
	if !dotted.MatchString(service) {
		return nil, errorf(ErrRejected, "%q is not a service name such as light.turn_on", clip(service, maxValue))
	}
	if data == nil {
		data = object{}
	}
	body, err := json.Marshal(data)
	if err != nil {
		return nil, errorf(ErrRejected, "the data is not JSON: %v", err)
	}
	domain, name, _ := strings.Cut(service, ".")
	var result struct {
		Socket json.RawMessage `json:"response"`
		REST   json.RawMessage `json:"service_response"`
	}
	err = c.retry(ctx, mayRepeat && repeatable(service, data), func() error {
		n, err := c.link(ctx)
		switch {
		case err != nil:
		case n != nil:
			command := object{"type": "call_service", "domain": domain, "service": name, "service_data": json.RawMessage(body), "return_response": wantResponse}
			err = n.do(ctx, command, &result)
			c.failed(ctx, err)
		case wantResponse:
			err = c.post(ctx, service, "?return_response", body, &result)
		default:
			err = c.post(ctx, service, "", body, new(any))
		}
		return err
	})
	if errors.Is(err, errSent) {
		e := asError(err).also(ErrOutcomeUnknown)
		e.Message += mayHaveRun
		return nil, e
	}
	return append(result.Socket, result.REST...), err
}

var errNeedsAdmin = errorf(ErrRejected, "it needs an administrator's token, and this one is not")

// post calls a service over REST. A refusal for want of a privilege counts as a
// failed login, so it is remembered for as long as the token is in use.
func (c *Client) post(ctx context.Context, service, query string, body []byte, out any) error {
	c.mu.Lock()
	forbidden, known := c.forbidden, c.forbidden[service]
	c.mu.Unlock()
	if known != nil {
		return known
	}
	err := c.rest(ctx, http.MethodPost, "services/"+strings.Replace(service, ".", "/", 1)+query, body, out)
	if errors.Is(err, errForbidden) {
		c.mu.Lock()
		defer c.mu.Unlock()
		forbidden[service] = err
	}
	return err
}

// ask calls a service that only reads, for one entity, and decodes that entity's response.
func (c *Client) ask(ctx context.Context, r *record, service string, data object, out any) error {
	data["entity_id"] = r.id
	raw, err := c.call(ctx, r.domain()+"."+service, data, true, true)
	if err != nil { // it changes nothing, so its outcome is of no concern
		e := asError(err)
		return errorf(ErrRejected, "%s", strings.TrimSuffix(e.Message, mayHaveRun))
	}
	var byEntity map[string]json.RawMessage
	if json.Unmarshal(raw, &byEntity) != nil || json.Unmarshal(byEntity[r.id], out) != nil {
		return errorf(ErrRejected, "Home Assistant's answer to %s is malformed", service)
	}
	return nil
}

type patienceKey struct{}

// withPatience lets a request take d in place of Options.Timeout. Giving up
// then is the caller's choice, and no failure of the link.
func withPatience(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, patienceKey{}, true), d)
}

// attempt bounds one attempt at a request.
func (c *Client) attempt(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Value(patienceKey{}) != nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, c.opts.Timeout)
}
