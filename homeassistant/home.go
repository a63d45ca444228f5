package homeassistant

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// HomeOptions configure a [Home].
type HomeOptions struct {
	// Lights gives lights tools of their own: "lamp1" mapped to
	// "light.living_room" adds turn_on_lamp1 and turn_off_lamp1. The other tools
	// accept those names as targets.
	Lights map[string]string
	Policy Policy
	// Simulated makes every description and result say that no device is real.
	Simulated bool
}

// A Home is the MCP toolset for one Home Assistant. It is safe for concurrent use.
type Home struct {
	client   *Client
	opts     HomeOptions
	exposure atomic.Pointer[exposure]
	census   atomic.Pointer[census]
	owned    []io.Closer // what Open made
}

// lightName leaves room for "turn_off_" in a tool's name of 64 characters.
var lightName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,55}$`)

// NewHome returns the toolset for client, which stays the caller's to close. It
// makes no request.
func NewHome(client *Client, opts *HomeOptions) (*Home, error) {
	if client == nil {
		return nil, named("NewHome", errors.New("the client is nil"))
	}
	h := &Home{client: client}
	if opts != nil {
		h.opts = *opts
	}
	if err := h.checkOptions(); err != nil {
		return nil, named("NewHome", err)
	}
	return h, nil
}

func (h *Home) checkOptions() (err error) {
	h.opts.Lights = maps.Clone(h.opts.Lights)
	for _, name := range slices.Sorted(maps.Keys(h.opts.Lights)) {
		if !lightName.MatchString(name) {
			return fmt.Errorf("lights: the name %q must be 1 to 55 ASCII letters, digits, _ or -", name)
		}
		if id := h.opts.Lights[name]; !dotted.MatchString(id) || !strings.HasPrefix(id, "light.") && !strings.HasPrefix(id, "switch.") {
			return fmt.Errorf("lights: %s: %q is not the entity id of a light or a switch, such as light.living_room", name, id)
		}
	}
	h.opts.Policy, err = h.opts.Policy.checked()
	return err
}

// Client returns the home's client. The policy does not apply to it.
func (h *Home) Client() *Client { return h.client }

// String says what the home is connected to, for a start-up message.
func (h *Home) String() string {
	if h.opts.Simulated {
		return "a simulated home (set HA_URL and HA_TOKEN for a real one)"
	}
	return "Home Assistant at " + h.client.base.String()
}

// Close closes what [Open] made. For a home from [NewHome] it does nothing.
func (h *Home) Close() (err error) {
	for _, c := range h.owned {
		err = errors.Join(err, c.Close())
	}
	return err
}
