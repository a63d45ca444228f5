package upstream

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

const maxTail = 4 << 10

// A tail keeps the last lines written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	torn bool // the rest of a line whose start was dropped is still to come
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if len(t.text) > maxTail || t.torn {
		// Whole lines only: half of a secret would not be recognised.
		_, rest, found := bytes.Cut(t.text[max(0, len(t.text)-maxTail):], []byte("\n"))
		t.text, t.torn = bytes.Clone(rest), !found
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(t.text), "?")), "\n")
	return strings.Join(slices.Compact(lines), "\n") // each restart tends to say the same
}
