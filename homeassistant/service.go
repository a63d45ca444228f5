package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Call calls a service, such as "light.turn_on". data holds its fields and its
// target, such as entity_id.
//
// A nil error means only that Home Assistant accepted the call, which it does
// for a missing or unavailable entity too; [Client.Control] checks the effect.
// A call that gets no answer is sent again only if it sets an absolute state.
// If it stays unanswered, the error is [ErrOutcomeUnknown].
func (c *Client) Call(ctx context.Context, service string, data map[string]any) error {
	_, err := c.call(ctx, service, data, false)
	return named("Call", err)
}

// CallForResponse is [Client.Call] for a service that returns data, such as
// "weather.get_forecasts". Home Assistant refuses the wrong one of the two.
func (c *Client) CallForResponse(ctx context.Context, service string, data map[string]any) (json.RawMessage, error) {
	response, err := c.call(ctx, service, data, true)
	return response, named("CallForResponse", err)
}

func (c *Client) call(ctx context.Context, service string, data object, wantResponse bool) (json.RawMessage, error) {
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
	err = c.retry(ctx, repeatable(service, data), func() error {
		n, err := c.link(ctx)
		switch {
		case err != nil:
		case n != nil:
			command := object{"type": "call_service", "domain": domain, "service": name, "service_data": json.RawMessage(body), "return_response": wantResponse}
			err = n.do(ctx, command, &result)
			c.failed(ctx, err)
		case wantResponse:
			err = c.rest(ctx, http.MethodPost, "services/"+domain+"/"+name+"?return_response", body, &result)
		default:
			err = c.rest(ctx, http.MethodPost, "services/"+domain+"/"+name, body, new(any))
		}
		return err
	})
	if errors.Is(err, errSent) {
		e := asError(err).also(ErrOutcomeUnknown)
		e.Message += "; outcome unknown: the call may still take effect, so check before repeating it"
		return nil, e
	}
	return append(result.Socket, result.REST...), err
}

// absolute lists the services that do the same when run twice. Opening and
// closing a cover are left out, as many garage doors reverse on a second pulse.
var absolute = map[string][]string{
	"light":          {"turn_on", "turn_off"},
	"switch":         {"turn_on", "turn_off"},
	"input_boolean":  {"turn_on", "turn_off"},
	"fan":            {"turn_on", "turn_off", "set_percentage", "set_preset_mode", "set_direction", "oscillate"},
	"cover":          {"set_cover_position", "set_cover_tilt_position"},
	"climate":        {"turn_on", "turn_off", "set_temperature", "set_hvac_mode", "set_fan_mode", "set_preset_mode", "set_swing_mode", "set_humidity"},
	"media_player":   {"volume_set", "select_source"},
	"lock":           {"lock"},
	"vacuum":         {"set_fan_speed"},
	"number":         {"set_value"},
	"input_number":   {"set_value"},
	"text":           {"set_value"},
	"input_text":     {"set_value"},
	"select":         {"select_option"},
	"input_select":   {"select_option"},
	"input_datetime": {"set_datetime"},
	"weather":        {"get_forecasts"},
	"calendar":       {"get_events"},
	"todo":           {"get_items"},
}

func repeatable(service string, data object) bool {
	for field := range data {
		if strings.Contains(field, "step") || field == "flash" {
			return false
		}
	}
	domain, name, _ := strings.Cut(service, ".")
	return slices.Contains(absolute[domain], name)
}
