package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const previewGrace = 250 * time.Millisecond

// skipped deals with a message that was too large to keep, and reports whether err was that.
func (s *session) skipped(err error, tied *exchange) bool {
	e, ok := errors.AsType[*wire.SkippedError](err)
	if ok {
		s.unreadable(e.Outline, tied, e.Cause)
	}
	return ok
}

// broken deals with an object that is not valid JSON. It may be a message, or a
// part of a log line, which may even be a preview of an answer that is still to come.
func (s *session) broken(piece []byte, startsLine bool, tied *exchange) {
	o, cause := wire.OutlineOf(piece), rawjson.Check(piece)
	// Where the version comes last, it may be cut off.
	isMessage := bytes.Contains(piece, []byte(`"jsonrpc"`)) || bytes.HasPrefix(piece, []byte(`{"result"`))
	switch {
	case startsLine && isMessage:
		s.unreadable(o, tied, cause)
	case o.IsAnswer && s.find(o.ID) != nil:
		s.tasks.Go(func() {
			if sleep(s.ctx, previewGrace) && s.find(o.ID) != nil {
				s.unreadable(o, nil, cause)
			}
		})
	}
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
