package mcpkit

// WithoutFastPath sends every request down the SDK's path. Call it before serving.
func (h *Hub) WithoutFastPath() { h.endpoint.NoFastPath = true }

// Held returns how many bytes of the budget are claimed.
func (h *Hub) Held() int64 { return h.budget.Used() }
