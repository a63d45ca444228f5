package sendonce

import (
	"cmp"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"
)

const (
	maxRepeats = 10
	pause      = 5 * time.Millisecond // grows with each repeat
)

// unprocessed matches net/http's errors for a request without GetBody that cannot have run: the server
// said so (RFC 9113, section 8.7), or the connection closed before it was written. They have
// no type. Should their wording change, such a request fails, but is never repeated wrongly.
var unprocessed = regexp.MustCompile(`^(net/http: cannot rewind body after connection loss$|http2: Transport: cannot retry err \[` +
	`(http2: Transport received Server's graceful shutdown GOAWAY\]|stream error: stream ID \d+; REFUSED_STREAM\b))`)

// A Transport serves one server, and repeats a watched request that it turns away over HTTP/2.
// That is routine: nginx closes a connection after 1,000 requests, whatever is on its way.
type Transport struct {
	base  http.RoundTripper // nil follows the default, which a program may replace at any time
	http2 atomic.Bool       // the last response came that way
}

// Wrap returns a [Transport] around net/http's own, and any other as it is: its errors prove nothing. Nil is the default.
func Wrap(rt http.RoundTripper) http.RoundTripper {
	if _, own := rt.(*http.Transport); own || rt == nil {
		return &Transport{base: rt}
	}
	return rt
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	base := cmp.Or(t.base, http.DefaultTransport)
	_, own := base.(*http.Transport)
	g, watched := req.Context().Value(guardKey{}).(*Guard)
	if !own || !watched || req.GetBody == nil || !t.http2.Load() { // HTTP/1 needs GetBody to replace a dead connection
		return t.send(base, req)
	}
	body := req.Body
	for repeats := 0; ; repeats++ {
		once := *req
		once.Body, once.GetBody = body, nil // so that net/http says why it would repeat, and does not
		resp, err := t.send(base, &once)
		if err == nil || repeats == maxRepeats || !unprocessed.MatchString(err.Error()) {
			return resp, err
		}
		g.unanswered.Store(false)
		if body, err = req.GetBody(); err != nil {
			return nil, err
		}
		time.Sleep(time.Duration(repeats) * pause)
	}
}

func (t *Transport) send(base http.RoundTripper, req *http.Request) (*http.Response, error) {
	resp, err := base.RoundTrip(req)
	if err == nil {
		t.http2.Store(resp.ProtoMajor == 2)
	}
	return resp, err
}

// CloseIdleConnections is for [http.Client.CloseIdleConnections].
func (t *Transport) CloseIdleConnections() { (&http.Client{Transport: t.base}).CloseIdleConnections() }
