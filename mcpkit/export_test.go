package mcpkit

// WithoutLane sends every request down the SDK's path. Call it before serving.
func (h *Hub) WithoutLane() { h.noLane = true }
