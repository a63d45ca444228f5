package downstream

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// maxRequest is the size of the largest request that a client may send.
const maxRequest = 16 << 20

// A Handler answers an HTTP request from the view that its URL selects.
type Handler func(http.ResponseWriter, *http.Request, View)

// Serve calls h with a writer whose every write has a deadline.
func (h Handler) Serve(w http.ResponseWriter, r *http.Request, v View) {
	h(patientWriter{w}, r, v)
	// For the end of the answer, which net/http writes later. It then clears the deadline.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(IOTimeout))
}

// Usable refuses the request if its view cannot be served.
func Usable(w http.ResponseWriter, v View) bool {
	err := v.Check()
	if errors.Is(err, rpc.ErrClosed) {
		httpguard.Error(w, http.StatusServiceUnavailable, err.Error())
	} else if err != nil {
		httpguard.Error(w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}

// ReadBody reads the body of a request, or refuses it.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	var body bytes.Buffer
	var err error = &http.MaxBytesError{Limit: maxRequest}
	if r.ContentLength <= maxRequest {
		rc := http.NewResponseController(w)
		_ = rc.SetReadDeadline(time.Now().Add(IOTimeout)) // a request without deadlines is not on a network
		body.Grow(int(min(max(r.ContentLength, 0), 1<<20)) + bytes.MinRead)
		if _, err = body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequest)); err == nil {
			_ = rc.SetReadDeadline(time.Time{})
			return body.Bytes(), true
		}
	}
	w.Header().Set("Connection", "close")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		httpguard.Error(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d MiB", maxRequest>>20))
	} else {
		httpguard.Error(w, http.StatusBadRequest, "reading the request: "+err.Error())
	}
	return nil, false
}
