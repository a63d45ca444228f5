package homeassistant

import "context"

// A Light is a shorthand for [Client.Control] on one light.
type Light struct {
	client *Client
	id     string
}

// Light returns the light with an entity id such as "light.kitchen". It makes no request.
func (c *Client) Light(id string) *Light { return &Light{c, id} }

// TurnOn turns the light on at the brightness that it chooses.
func (l *Light) TurnOn(ctx context.Context) (Result, error) {
	return l.client.Control(ctx, l.id, "turn_on", nil)
}

// SetBrightness turns the light on at a brightness up to 255. Zero turns it off.
func (l *Light) SetBrightness(ctx context.Context, brightness int) (Result, error) {
	return l.client.Control(ctx, l.id, "turn_on", object{"brightness": brightness})
}

// TurnOff turns the light off.
func (l *Light) TurnOff(ctx context.Context) (Result, error) {
	return l.client.Control(ctx, l.id, "turn_off", nil)
}
