package downstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	maxRequest = 16 << 20
	// roomWait is how long a request on a connection of its own waits for room in the budget.
	roomWait = 5 * time.Second
)

// A Handler answers an HTTP request from the view that its URL selects.
type Handler func(http.ResponseWriter, *http.Request, View)

// Serve calls h with a writer whose every write has a deadline.
func (h Handler) Serve(w http.ResponseWriter, r *http.Request, v View) {
	h(patientWriter{w}, r, v)
	// For the end of the answer, which net/http writes later. It then clears the deadline.
	patientWriter{w}.allow(time.Now().Add(IOTimeout))
}

// Usable refuses the request if its view cannot be served.
func Usable(w http.ResponseWriter, v View) bool {
	err := v.Check()
	if errors.Is(err, rpc.ErrClosed) {
		Fail(w, http.StatusServiceUnavailable, rpc.NotSent, err.Error())
	} else if err != nil {
		Fail(w, http.StatusBadRequest, rpc.Refused, err.Error())
	}
	return err == nil
}

// Fail answers with an HTTP error, and says in a header what became of the request.
func Fail(w http.ResponseWriter, status int, outcome rpc.Outcome, detail string) {
	w.Header().Set(protocol.HeaderOutcome, string(outcome))
	httpguard.Error(w, status, detail)
}

// ReadBody reads the body of a request, for which claim grows, in the time that
// the guard allows. Its error has an outcome, and wraps a [wire.SkippedError] if
// there was no room.
func ReadBody(w http.ResponseWriter, r *http.Request, claim *budget.Claim) ([]byte, error) {
	body, err := wire.ReadAll(r.Context(), r.Body, r.ContentLength, wire.Limits{Size: maxRequest, Claim: claim, Wait: roomWait})
	if _, skipped := errors.AsType[*wire.SkippedError](err); err != nil && !skipped {
		w.Header().Set("Connection", "close")
		return nil, rpc.Fail(rpc.Refused, fmt.Errorf("reading the request: %w", err))
	}
	if err != nil {
		return nil, rpc.NoRoom(err)
	}
	return body, nil
}

// FailBody answers with the error of [ReadBody].
func FailBody(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	if _, tooLarge := errors.AsType[wire.TooLargeError](err); tooLarge || errors.Is(err, budget.ErrTooLarge) {
		status = http.StatusRequestEntityTooLarge
	} else if errors.Is(err, rpc.ErrNotSent) {
		status = http.StatusServiceUnavailable
	}
	Fail(w, status, rpc.OfAnswer(nil, err), err.Error())
}

// A post is the body of an MCP client's POST.
type post struct {
	wire.Message // empty for a batch
	body         []byte
	claim        *budget.Claim
}

// readPost reads a POST's body, or answers it. If it is ok, the caller releases its claim.
func (e *Endpoint) readPost(w http.ResponseWriter, r *http.Request, v View) (p post, ok bool) {
	p.claim = e.cfg.Budget.ForRequest()
	var err error
	if p.body, err = ReadBody(w, r, p.claim); err != nil {
		p.claim.Release()
		skipped, ok := errors.AsType[*wire.SkippedError](err)
		if ok {
			err = Refuse(r.Context(), v, skipped.Method, nil, err)
		}
		if ok && skipped.IsRequest() && errors.Is(err, rpc.ErrNotSent) {
			refuse(w, skipped.ID, err)
		} else {
			FailBody(w, err)
		}
		return p, false
	}
	if rawjson.Kind(p.body) == '[' {
		if err = rawjson.Check(p.body); err == nil && rawjson.HasMore(p.body, maxClientRequests) {
			err = fmt.Errorf("a batch may have %d messages", maxClientRequests)
		}
	} else {
		p.Message, err = wire.Decode(p.body, 0)
	}
	if err != nil {
		p.claim.Release()
		writeMessage(w, http.StatusBadRequest, malformed(p.body, err))
	}
	return p, err == nil
}

// refuse answers a request that was not admitted. One that found no room gets
// status 200, since some clients end their session on any other.
func refuse(w http.ResponseWriter, id json.RawMessage, err error) {
	status := http.StatusBadRequest
	if errors.Is(err, rpc.ErrNotSent) && id != nil {
		status = http.StatusOK
	} else if errors.Is(err, rpc.ErrNotSent) {
		status = http.StatusServiceUnavailable
	}
	writeMessage(w, status, wire.Response(id, nil, rpc.ProtocolError(err)))
}

func malformed(data []byte, err error) wire.Message {
	if rawjson.Check(data) != nil {
		return wire.Response(nil, nil, protocol.Errorf(jsonrpc.CodeParseError, "%v", err))
	}
	var id json.RawMessage
	if !rawjson.HasMore(data, wire.MaxMembers) {
		id = rawjson.Split(data).Get("id")
	}
	if kind := rawjson.Kind(id); kind != '"' && (kind < '0' || kind > '9') {
		id = nil
	}
	return wire.Response(id, nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "%v", err))
}

// Origin tells apart the anonymous HTTP clients that have no session, as far as that can be done.
func Origin(r *http.Request) any {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // a socket or pipe has none
	return [3]string{host, r.Header.Get("X-Forwarded-For"), r.UserAgent()}
}
