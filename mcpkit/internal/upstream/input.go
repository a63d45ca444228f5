package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	inputRequired = "input_required"
	maxRounds     = 10 // of input for one call
	maxAsks       = 64 // a server's own requests in flight
)

// answer responds to a request from the server, in the background.
func (s *session) answer(ctx context.Context, m wire.Message, client *rpc.Peer) {
	select {
	case s.answering <- struct{}{}:
	default:
		return // a flood: even refusals would pile up
	}
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.asks[string(m.ID)] = cancel
	s.mu.Unlock()
	s.tasks.Go(func() {
		defer func() { <-s.answering }()
		defer context.AfterFunc(s.ctx, cancel)()
		result, err := s.ask(ctx, client, m.Method, m.Params)
		cancel()
		s.mu.Lock()
		delete(s.asks, string(m.ID))
		s.mu.Unlock()
		_ = s.send(wire.Response(m.ID, result, err)) // if it fails, so does the call that waits for it
	})
}

// ask gets the answer to a server's question, from the hub or from client.
func (s *session) ask(ctx context.Context, client *rpc.Peer, method string, params json.RawMessage) (json.RawMessage, error) {
	capability := map[string]string{protocol.Elicit: "elicitation", protocol.Sample: "sampling", protocol.ListRoots: "roots"}[method]
	switch {
	case method == protocol.Ping:
		return json.RawMessage("{}"), nil
	case method == protocol.ListRoots && s.server.cfg.Roots != nil:
		return s.server.cfg.Roots, nil
	case capability == "" || client == nil && method == protocol.ListRoots:
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "%s is not supported", method)
	case client == nil:
		return nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "refused %s: the hub cannot tell which client it is for", method)
	case client.Ask == nil || client.Capabilities.Get(capability) == nil:
		return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "the calling client does not support %s", capability)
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
