package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// How long a message waits for room in the budget.
const (
	sharedWait = 2 * time.Second // where others are behind it
	ownWait    = 10 * time.Second
)

// newReader reads a stream that all requests share, or that of the one that it is tied to.
func (s *session) newReader(ctx context.Context, r io.Reader, tied *exchange) *wire.Reader {
	limits := wire.Limits{Size: wire.MaxMessage, Claim: s.server.cfg.Budget.ForResult(), Wait: ownWait}
	if tied == nil {
		limits.Wait = sharedWait
	}
	if s.kind == HTTP { // a stream for each request
		return wire.NewReader(ctx, r, 4<<10, limits)
	}
	return wire.NewReader(ctx, r, 64<<10, limits)
}

// repair mends text that would break a client.
func (s *session) repair(data []byte) []byte {
	data, repaired := wire.RepairText(data)
	if repaired && rawjson.Kind(data) == '{' {
		s.server.notes.add("repaired text that is not valid UTF-8: have the server write UTF-8")
	}
	return data
}

// receiveData takes a line or an event, which claim covers, and reports whether
// all of it was meant for the hub. tied is the request on whose stream it came, if any.
func (s *session) receiveData(data []byte, tied *exchange, claim *budget.Claim) bool {
	data = s.repair(data)
	m, err := wire.Decode(data)
	if err == nil {
		s.receive(m, tied, claim)
		return true
	}
	if isBareList(data) {
		if x := s.listing(); x != nil {
			x.answer(data, nil, claim)
			return true
		}
	}
	if rawjson.Kind(data) == '[' && rawjson.Check(data) == nil { // a batch
		received := false
		for _, item := range rawjson.Items(data) {
			if m, err := wire.Decode(item); err == nil {
				s.receive(m, tied, claim)
				received = true
			}
		}
		return received
	}
	responses, broken := wire.Salvage(data)
	for _, m := range responses {
		s.receive(m, tied, claim)
	}
	for _, piece := range broken {
		s.unreadable(wire.OutlineOf(piece), tied, rawjson.Check(piece))
	}
	return len(responses) > 0 && len(broken) == 0
}

// isBareList recognises [tool, …] and {"tools":[…]}, which some servers send with no envelope.
func isBareList(data []byte) bool {
	if rawjson.Check(data) != nil {
		return false
	}
	if o := rawjson.Split(data); o != nil {
		return len(o.Without("nextCursor")) == 1 && rawjson.Kind(o.Get("tools")) == '['
	}
	items := rawjson.Items(data)
	return len(items) > 0 && rawjson.Split(items[0]).String("name") != ""
}

// listing returns the tools/list request in flight, of which there is at most one.
func (s *session) listing() *exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, x := range s.pending {
		if x.req.Method == protocol.ListTools && !x.finished() {
			return x
		}
	}
	return nil
}

func (s *session) receive(m wire.Message, tied *exchange, claim *budget.Claim) {
	switch {
	case m.Method != "":
		s.route(m, tied)
	case m.ID != nil:
		if x := s.find(m.ID); x != nil && (tied == nil || x == tied) {
			x.answer(m.Result, m.Err(), claim)
		}
	case tied != nil: // an error about a request that the server could not read
		tied.answer(m.Result, m.Err(), claim)
	case m.Strict && m.Error != nil && s.lastWasRequest.Load(): // some servers answer notifications so
		s.loseAnswer(fmt.Errorf("the server sent an error that names no request: %.200s", m.Error))
	}
}

// skipped deals with a message that was too large to keep, and reports whether err was that.
func (s *session) skipped(err error, tied *exchange) bool {
	e, ok := errors.AsType[*wire.SkippedError](err)
	if ok {
		s.unreadable(e.Outline, tied, e.Cause)
	}
	return ok
}

// unreadable sees to it that nobody waits for a message that could not be read.
func (s *session) unreadable(o wire.Outline, tied *exchange, cause error) {
	err := fmt.Errorf("the server's answer could not be read: %w", cause)
	switch x := cmp.Or(tied, s.find(o.ID)); {
	case o.IsRequest():
		s.decline(o.ID, protocol.Errorf(jsonrpc.CodeParseError, "%v", cause))
		return
	case !o.IsAnswer:
		return
	case x != nil:
		x.finish(failure{rpc.Unknown, err})
	case o.ID == nil:
		s.loseAnswer(err)
	}
	if !errors.Is(cause, budget.ErrExhausted) { // which is not the server's fault
		s.server.notes.add("an answer could not be read: " + cause.Error())
	}
}

// loseAnswer is for an answer that names no request. It belongs to one of those
// in flight, which is known once the others have had theirs.
func (s *session) loseAnswer(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, x := range s.pending {
		x.suspect = x.suspect || x.waits()
	}
	s.lostAnswers, s.lostCause = s.lostAnswers+1, cause
	s.failSuspects()
}

// failSuspects fails the requests that can expect no answer. The caller holds s.mu.
func (s *session) failSuspects() {
	var suspects []*exchange
	for _, x := range s.pending {
		if x.suspect && x.waits() {
			suspects = append(suspects, x)
		}
	}
	if len(suspects) <= s.lostAnswers {
		for _, x := range suspects {
			x.finish(failure{rpc.Unknown, s.lostCause})
		}
		s.lostAnswers = 0
	}
}
