// Package logbatch saves a busy program a system call for each line of its log.
package logbatch

import (
	"io"
	"sync"
	"time"
)

const (
	maxDelay = 50 * time.Millisecond
	maxHeld  = 16 << 10
)

// A Writer passes a line on at once, unless it follows another closely: those
// wait for 50 ms at most. It is safe for concurrent use.
type Writer struct {
	out io.Writer

	mu    sync.Mutex
	held  []byte
	timer *time.Timer // runs while lines are held
}

// New returns a Writer to w.
func New(w io.Writer) *Writer { return &Writer{out: w} }

func (w *Writer) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		w.timer = time.AfterFunc(maxDelay, w.Flush)
		return w.out.Write(line)
	}
	if w.held = append(w.held, line...); len(w.held) > maxHeld {
		w.write()
	}
	return len(line), nil
}

// Flush writes the lines that are held.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.timer = nil
	w.write()
}

func (w *Writer) write() {
	if len(w.held) > 0 {
		_, _ = w.out.Write(w.held) // a log has nowhere to report that it failed
	}
	w.held = w.held[:0]
}
