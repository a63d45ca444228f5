package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// keepAlive is the longest silence of a stream. Proxies cut one after about a minute.
const keepAlive = 20 * time.Second

// A stream sends a run's updates to its page, one line of JSON each.
type stream struct {
	fail func(error) // ends the run, since nobody is watching it

	mu   sync.Mutex
	w    http.ResponseWriter // nil once closed
	idle *time.Timer
}

func newStream(w http.ResponseWriter, fail func(error)) *stream {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
	s := &stream{fail: fail, w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = time.AfterFunc(keepAlive, func() { s.send(update{}) })
	return s
}

func (s *stream) send(u update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w == nil {
		return
	}
	s.idle.Reset(keepAlive)
	rc := http.NewResponseController(s.w)
	_ = rc.SetWriteDeadline(time.Now().Add(ioTimeout)) // as in readJSON
	err := json.NewEncoder(s.w).Encode(u)
	if err == nil {
		err = rc.Flush()
	}
	if err != nil {
		s.fail(fmt.Errorf("streaming to the page: %w", err))
	}
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle.Stop()
	s.w = nil
}
