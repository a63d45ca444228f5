package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	inputRequired = string(rpc.InputRequired)
	maxRounds     = 10 // of input for one call
	// maxQuestions is how many of a server's own requests are put to clients at once. More are declined.
	maxQuestions = maxInFlight
	// maxOwed ends a session whose server asks faster than it takes even refusals.
	maxOwed = 2 * maxQuestions
)

// An openQuestion is a request of the server's own that is owed a response.
type openQuestion struct {
	id     string
	cancel context.CancelFunc
	call   int64 // the exchange that the transport tied it to, or 0
	client any   // whom it was put to, or nil
}

// question answers a request from the server, in the background.
func (s *session) question(m wire.Message, tied *exchange) {
	claim := s.server.cfg.Budget.ForRequest()
	if err := claim.Grow(s.ctx, (1+sdkCopies)*len(m.Params), 0); err != nil {
		s.decline(m.ID, err)
		return
	}
	q, from := new(openQuestion), s.ctx
	var client *rpc.Peer
	var err error
	s.mu.Lock()
	if len(s.questions) >= maxQuestions {
		err = fmt.Errorf("overloaded: %d requests of this server are in flight", maxQuestions)
	} else if m.Method != protocol.Ping && m.Method != protocol.ListRoots {
		awaiting, ofTask := s.awaitingTaskLocked(m.Params)
		tied = cmp.Or(tied, awaiting)
		// Spread over the calls, since a parked one carries its questions one by one.
		x := s.callerLocked(tied, func(x, other *exchange) bool {
			return cmp.Or(cmp.Compare(other.questions, x.questions), cmp.Compare(x.id, other.id)) > 0
		})
		if x != nil && (tied != nil || !ofTask) { // a task's client may have nothing in flight, while another has
			x.questions++
			client, from, q.client = x.req.Peer, x.ctx, x.req.Peer.ID
		}
		if tied != nil {
			q.call = tied.id
		}
	}
	started := s.respondLocked(from, m.ID, q, func(ctx context.Context) (json.RawMessage, error) {
		defer claim.Release()
		if err != nil {
			return nil, err
		}
		return s.ask(ctx, client, m.Method, m.Params)
	})
	s.mu.Unlock()
	if !started {
		claim.Release()
	}
}

// decline answers a request from the server with an error.
func (s *session) decline(id json.RawMessage, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.respondLocked(s.ctx, id, new(openQuestion), func(context.Context) (json.RawMessage, error) { return nil, err })
}

func (s *session) respondLocked(from context.Context, id json.RawMessage, q *openQuestion, answer func(context.Context) (json.RawMessage, error)) (started bool) {
	if len(s.questions) >= maxOwed {
		s.tasks.Go(func() { s.lose(fmt.Errorf("the server has sent %d requests without taking their answers", maxOwed)) })
		return false
	}
	var ctx context.Context
	ctx, q.cancel = context.WithCancel(task.WithValues(s.ctx, from))
	q.id, s.questions[q] = string(id), true
	return s.tasks.Go(func() {
		result, err := answer(ctx)
		q.cancel()
		_ = s.send(from, wire.Response([]byte(q.id), result, err)) // if it fails, so does the call that waits for it
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.questions, q)
	})
}

func (s *session) cancelQuestion(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for q := range s.questions {
		if q.id == string(id) {
			q.cancel()
		}
	}
}

// withdrawQuestions cancels those that no call can be waiting for. One that is
// not tied to a call may belong to any of its client's. The caller holds s.mu.
func (s *session) withdrawQuestions() {
	if len(s.questions) == 0 {
		return
	}
	calling := map[any]bool{}
	for _, x := range s.pending {
		if x.waits() {
			calling[x.req.Peer.ID] = true
		}
	}
	for q := range s.questions {
		if x := s.pending[q.call]; q.client != nil && (!calling[q.client] || q.call != 0 && (x == nil || x.finished())) {
			q.cancel()
		}
	}
}

// ask gets the answer to a server's question, from the hub or from client.
func (s *session) ask(ctx context.Context, client *rpc.Peer, method string, params json.RawMessage) (json.RawMessage, error) {
	capability := capabilityFor(method)
	switch {
	case method == protocol.Ping:
		return json.RawMessage("{}"), nil
	case capability == "" || !s.mayClaim(capability):
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "%s is not supported", method)
	case method == protocol.ListRoots && s.server.cfg.Roots != nil:
		return s.server.cfg.Roots, nil
	case client == nil && method == protocol.ListRoots:
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "%s is not supported", method)
	case client == nil:
		return nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "refused %s: the hub cannot tell which client it is for", method)
	case client.Ask == nil || client.Capabilities.Get(capability) == nil:
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "the calling client does not support %s", capability)
	}
	if err := checkMode(client, method, params); err != nil {
		return nil, err
	}
	if bytes.Contains(params, []byte(protocol.MetaRelatedTask)) {
		params = withoutRelatedTask(rawjson.Split(params)).JSON()
	}
	return client.Ask(ctx, method, params)
}

// nextRound answers an input_required result, and returns the request that continues it.
func (s *session) nextRound(ctx context.Context, req *rpc.Request, result rawjson.Object, round int) (*rpc.Request, error) {
	if round == maxRounds {
		return nil, fmt.Errorf("the server still asks for input after %d rounds", maxRounds)
	}
	var responses rawjson.Object
	for _, input := range result.Object("inputRequests") {
		question := rawjson.Split(input.Value)
		response, err := s.ask(ctx, req.Peer, question.String("method"), question.Get("params"))
		if err != nil {
			return nil, errors.New("the server asked for input: " + err.Error()) // not wrapped: its code is not the call's
		}
		responses = append(responses, rawjson.Member{Key: input.Key, Value: response})
	}
	if responses == nil && result.Get("requestState") == nil {
		return nil, errors.New("the server is busy")
	}
	next := *req
	next.Params = req.Params.Set("inputResponses", responses.OrNil()).Set("requestState", result.Get("requestState"))
	return &next, nil
}
