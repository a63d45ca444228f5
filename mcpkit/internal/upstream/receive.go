package upstream

import (
	"bytes"
	"errors"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// receiveData takes a line or an event, and reports whether it was meant for the hub.
func (s *session) receiveData(data []byte, tied *exchange) bool {
	if m, err := wire.Decode(data); err == nil {
		s.receive(m, tied)
		return true
	}
	if isBareList(data) {
		if x := s.listing(); x != nil {
			x.finish(data, nil)
			return true
		}
	}
	if rawjson.Kind(data) == '[' && rawjson.Check(data) == nil { // a batch
		received := false
		for _, item := range rawjson.Items(data) {
			if m, err := wire.Decode(item); err == nil {
				s.receive(m, tied)
				received = true
			}
		}
		return received
	}
	// Output with no line break of its own may come before a response. Anything
	// else after a prefix is more likely the server logging what it has read.
	if i := bytes.Index(data, []byte(`{"`)); i > 0 {
		if m, err := wire.Decode(data[i:]); err == nil && m.Strict && m.Method == "" {
			s.receive(m, tied)
			return true
		}
	}
	return false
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

// receive takes one message. tied is the request on whose stream it came, if any.
func (s *session) receive(m wire.Message, tied *exchange) {
	if m.Method != "" {
		s.route(m, tied)
		return
	}
	x := s.find(m.ID)
	if m.ID == nil {
		x = tied // an error about a request that the server could not read
	}
	if x != nil && (tied == nil || x == tied) {
		x.finish(m.Result, m.Err())
	}
}

// skipped fails the call whose response was too large, and reports whether err was that.
func (s *session) skipped(err error) bool {
	large, ok := errors.AsType[*wire.TooLargeError](err)
	if ok && !large.IsRequest {
		if x := s.find(large.ID); x != nil {
			x.fail(ErrOutcomeUnknown, err)
		}
	}
	return ok
}
