package vision

// reading is a Screen's state for text.
type reading struct {
	calls shared[uint64, []TextLine] // by the frame's hash
}
