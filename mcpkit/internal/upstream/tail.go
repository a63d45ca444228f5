package upstream

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// Bounds on a server's output, in bytes.
const (
	maxTailKept = 16 << 10
	maxTail     = 4 << 10 // shown
	maxTailLine = 2 << 10 // a longer line loses its middle
)

// A tail keeps the end of what is written to it, and shows it without secrets.
type tail struct {
	redactor redact.Redactor

	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if keep := maxTailKept + t.redactor.Reach(); len(t.text) > 2*keep {
		t.text = bytes.Clone(t.text[len(t.text)-keep:])
	}
	return len(p), nil
}

// restart ends a process's output. Half a secret is recognised only at the end,
// so it is hidden before the next process writes.
func (t *tail) restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = []byte(t.redacted() + "\n")
}

func (t *tail) redacted() string {
	return strings.TrimSpace(t.redactor.Excerpt(string(t.text), max(0, len(t.text)-maxTailKept), len(t.text)))
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := slices.Compact(strings.Split(t.redacted(), "\n")) // each restart tends to say the same
	for i, line := range lines {
		if len(line) > maxTailLine {
			lines[i] = line[:maxTailLine/2] + "…" + line[len(line)-maxTailLine/2:]
		}
	}
	text := strings.Join(lines, "\n")
	if len(text) > maxTail {
		_, text, _ = strings.Cut(text[len(text)-maxTail:], "\n")
	}
	return strings.ToValidUTF8(text, "?")
}
