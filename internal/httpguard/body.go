package httpguard

import (
	"io"
	"net/http"
	"time"
)

// bodyTimeout is how long a client has to send a request's body.
const bodyTimeout = 30 * time.Second

// limitBody stands in for a server's ReadTimeout. Even a body that no handler
// reads needs one, since net/http waits for it before it answers.
func limitBody(w http.ResponseWriter, r *http.Request) {
	server, _ := r.Context().Value(http.ServerContextKey).(*http.Server)
	if r.ContentLength == 0 || server == nil || server.ReadTimeout > 0 {
		return
	}
	rc := http.NewResponseController(w)
	_ = rc.SetReadDeadline(time.Now().Add(bodyTimeout)) // a request without deadlines is not on a network
	r.Body = timedBody{r.Body, rc}
}

// A timedBody lifts the deadline at its end, which would otherwise cut a long
// answer short if a handler further out had buffered the body.
type timedBody struct {
	io.ReadCloser
	rc *http.ResponseController
}

func (b timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.rc.SetReadDeadline(time.Time{}) // as above
	}
	return n, err
}
