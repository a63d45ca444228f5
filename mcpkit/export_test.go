package mcpkit

// WithoutFastPath sends every request down the SDK's path. Call it before serving.
func (h *Hub) WithoutFastPath() { h.endpoint.NoFastPath = true }
