package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// How long a message waits for room in the budget.
const (
	sharedWait = 2 * time.Second // where others are behind it
	ownWait    = 10 * time.Second
)

const (
	// crowdedFrom is the size from which a message is checked for too many members.
	crowdedFrom = 2 << 20
	// maxItems bounds a list or a batch.
	maxItems = 100_000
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
	m, err := wire.Decode(data, crowdedFrom)
	if err == nil {
		return s.receive(m, tied, claim)
	}
	if errors.Is(err, wire.ErrCrowded) {
		s.unreadable(wire.OutlineOf(data), tied, err)
		return true
	}
	if rawjson.Check(data) == nil && rawjson.HasMore(data, maxItems) {
		return false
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
			if m, err := wire.Decode(item, crowdedFrom); err == nil {
				received = s.receive(m, tied, claim) || received
			}
		}
		return received
	}
	responses, broken := wire.Salvage(data)
	for _, m := range responses {
		s.receive(m, tied, claim)
	}
	for _, piece := range broken {
		s.broken(piece, bytes.HasPrefix(data, piece), tied)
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

// receive takes one message, and reports whether it was one after all.
func (s *session) receive(m wire.Message, tied *exchange, claim *budget.Claim) bool {
	switch {
	case m.Method != "":
		s.route(m, tied)
	case m.ID != nil:
		x := s.find(m.ID)
		if x == nil || tied != nil && x != tied {
			break
		}
		if !m.Strict && tied == nil && x.req.Method == protocol.CallTool && m.Error == nil && isLogRecord(m) {
			return false
		}
		x.answer(m.Result, m.Err(), claim)
	case tied != nil: // an error about a request that the server could not read
		tied.answer(m.Result, m.Err(), claim)
	case (m.Strict || m.NullID) && s.lastWasRequest.Load(): // some servers answer notifications so
		s.loseAnswer(fmt.Errorf("the server sent an answer that names no request: %.200s", string(m.Error)))
	}
	return true
}

// isLogRecord tells a log line that has an id and a result from a sloppy answer to a call.
func isLogRecord(m wire.Message) bool {
	result := rawjson.Split(m.Result)
	return result != nil && !slices.ContainsFunc(result, func(m rawjson.Member) bool {
		return m.Key == "content" || m.Key == "structuredContent" || m.Key == "resultType"
	})
}
