package homeassistant

// Health says in a few words how the home is reached, or why it is not. It makes no request.
func (h *Home) Health() (summary string, fault error) {
	switch s := h.client.Status(); {
	case h.opts.Simulated:
		return "simulated", nil
	case s.Live:
		return "connected to " + s.URL, nil
	case !s.Stale:
		return "using " + s.URL + " without a WebSocket", nil
	case s.Err == nil:
		return "connecting to " + s.URL, nil
	default:
		return "", s.Err
	}
}
