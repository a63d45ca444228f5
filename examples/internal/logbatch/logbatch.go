// Package logbatch keeps a program's log from holding it up: it saves a system
// call for each line, and never waits for whoever reads the log.
package logbatch

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	maxDelay  = 50 * time.Millisecond
	batchSize = 16 << 10 // is written without delay
	maxHeld   = 1 << 20  // behind the write in progress
	closeWait = 500 * time.Millisecond
)

// A Writer passes a line on at once, unless it follows another closely: those
// wait for 50 ms at most. While 1 MiB is waiting it drops lines, and later says
// how many. It is safe for concurrent use.
type Writer struct {
	out   io.Writer
	hurry chan struct{}

	mu                         sync.Mutex
	held                       []byte
	droppedLines, droppedBytes int
	drained                    chan struct{} // nil unless drain is running
	closed                     bool
}

// New returns a Writer to w.
func New(w io.Writer) *Writer { return &Writer{out: w, hurry: make(chan struct{}, 1)} }

func (w *Writer) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.droppedBytes > 0 || len(w.held)+len(line) > maxHeld { // one gap, where the note will be
		w.droppedLines += bytes.Count(line, []byte("\n"))
		w.droppedBytes += len(line)
	} else {
		w.held = append(w.held, line...)
	}
	if w.drained == nil {
		w.drained = make(chan struct{})
		go w.drain()
	} else if len(w.held) > batchSize {
		w.wake()
	}
	return len(line), nil
}

// Close writes the lines that are held. It gives up after half a second.
func (w *Writer) Close() {
	w.mu.Lock()
	drained := w.drained
	w.closed = true
	w.mu.Unlock()
	if drained == nil {
		return
	}
	w.wake()
	select {
	case <-drained:
	case <-time.After(closeWait):
	}
}

func (w *Writer) wake() {
	select {
	case w.hurry <- struct{}{}:
	default:
	}
}

func (w *Writer) drain() {
	var batch []byte
	for {
		var closed bool
		if batch, closed = w.take(batch[:0]); len(batch) == 0 {
			return
		}
		_, _ = w.out.Write(batch) // a log has nowhere to report that it failed
		if !closed {
			select {
			case <-time.After(maxDelay):
			case <-w.hurry:
			}
		}
	}
}

// take swaps what is held for an empty buffer. If that is nothing, drain must end.
func (w *Writer) take(empty []byte) (batch []byte, closed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if batch, w.held = w.held, empty; w.droppedBytes > 0 {
		batch = fmt.Appendf(batch, "time=%s level=WARN msg=\"the log was not read in time\" dropped_lines=%d dropped_bytes=%d\n",
			time.Now().Format("2006-01-02T15:04:05.000Z07:00"), w.droppedLines, w.droppedBytes)
		w.droppedLines, w.droppedBytes = 0, 0
	}
	if len(batch) == 0 {
		close(w.drained)
		w.drained = nil
	}
	return batch, w.closed
}
