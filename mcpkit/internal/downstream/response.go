package downstream

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// IOTimeout is how long a client has to take one write, or to send its request.
const IOTimeout = 30 * time.Second

const (
	keepAlive = 30 * time.Second
	lastWrite = 500 * time.Millisecond
)

// A patientWriter gives each write a deadline, so that a client that has
// stopped reading holds nothing for long, while a stream may last for ever.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w patientWriter) Write(p []byte) (int, error) {
	w.allow(time.Now().Add(IOTimeout))
	return w.ResponseWriter.Write(p)
}

// Flush ends each event of a stream, which then has no deadline until the next.
func (w patientWriter) Flush() {
	w.allow(time.Now().Add(IOTimeout))
	_ = http.NewResponseController(w.ResponseWriter).Flush() // the next write fails too
	w.allow(time.Time{})
}

func (w patientWriter) allow(until time.Time) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(until) // a writer without deadlines is not on a network
}

// hangUpWith cuts a write short soon after ctx ends, until stop is called. The
// SDK does not close a session while it writes to a client, who may never read.
func hangUpWith(ctx context.Context, w http.ResponseWriter) (stop func()) {
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(done)
		patientWriter{w}.allow(time.Now().Add(lastWrite))
	})
	return func() {
		if !cancel() {
			<-done
		}
	}
}

func writeMessage(w http.ResponseWriter, status int, m wire.Message) {
	WriteJSON(w, status, m.Encode("", ""))
}

// WriteJSON answers with JSON that is encoded already.
func WriteJSON(w http.ResponseWriter, status int, body wire.Encoding) {
	w.Header()["Content-Type"] = []string{"application/json"}
	w.Header()["Content-Length"] = []string{strconv.Itoa(body.Size())}
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the client has left
}

// An EventStream is a response of server-sent events. It starts with its first
// event, or with the first comment that keeps proxies from closing it.
type EventStream struct {
	w     http.ResponseWriter
	timer *time.Timer

	mu               sync.Mutex
	started, stopped bool
}

// NewEventStream returns a stream that has not started.
func NewEventStream(w http.ResponseWriter) *EventStream {
	s := &EventStream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(keepAlive, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.stopped {
			s.writeLocked([]byte(":\n\n"))
			s.timer.Reset(keepAlive)
		}
	})
	return s
}

func (s *EventStream) message(m wire.Message) { s.Send(m.Encode("event: message\ndata: ", "\n\n")...) }

// Send writes and flushes the parts of an event.
func (s *EventStream) Send(event ...[]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writeLocked(event...)
}

func (s *EventStream) writeLocked(event ...[]byte) {
	if !s.started {
		s.started = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-cache, no-transform")
		s.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	}
	// A failed write ends the request's context.
	_, _ = wire.Encoding(event).WriteTo(s.w)
	_ = http.NewResponseController(s.w).Flush()
}

// StopKeepAlive must be called before the handler returns. It reports whether the stream has started.
func (s *EventStream) StopKeepAlive() (started bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.timer.Stop()
	return s.started
}

// An sdkStream is a response that the SDK writes, with comments between its events once it is a stream.
type sdkStream struct{ *EventStream }

func (s sdkStream) Header() http.Header { return s.w.Header() }

func (s sdkStream) WriteHeader(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started, s.stopped = true, status != http.StatusOK; !s.stopped {
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	s.w.WriteHeader(status)
}

func (s sdkStream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	return s.w.Write(p)
}

func (s sdkStream) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = http.NewResponseController(s.w).Flush() // the next write fails too
}
