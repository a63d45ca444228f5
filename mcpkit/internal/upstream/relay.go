package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	inputRequired = "input_required"
	maxRounds     = 10 // of input for one call
	maxAsks       = 64 // a server's own requests in flight
)

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// route passes on a request or notification from the server. It runs on the
// connection's reader, and never blocks.
func (s *session) route(m wire.Message, tied *exchange) {
	params := rawjson.Split(m.Params)
	if m.IsRequest() {
		if m.Method == protocol.Ping || m.Method == protocol.ListRoots {
			s.answer(s.ctx, m, nil)
		} else if x := s.caller(tied); x == nil || !x.push(m) {
			s.answer(s.ctx, m, nil)
		}
		return
	}
	switch m.Method {
	case protocol.Progress:
		if x := s.find(params.Get("progressToken")); x != nil && x.req.Client != nil {
			if token := x.req.Params.Object("_meta").Get("progressToken"); token != nil {
				x.push(wire.Message{Method: m.Method, Params: params.Set("progressToken", token).JSON()})
			}
		}
	case protocol.Log:
		if x := s.caller(tied); x != nil && x.req.Client.wantsLog(params.String("level")) {
			x.push(m)
		}
	case protocol.Cancelled:
		s.mu.Lock()
		defer s.mu.Unlock()
		if cancel := s.asks[string(params.Get("requestId"))]; cancel != nil {
			cancel()
		}
	case protocol.ToolsChanged:
		s.server.settled.Store(params.Object("_meta").Bool(protocol.MetaSettled))
		s.announced.Add(1)
		s.markStale(Tools)
	case protocol.PromptsChanged:
		s.markStale(Prompts)
	case protocol.ResourcesChanged:
		s.markStale(Resources, Templates)
	case protocol.Acknowledged:
		if params.Object("notifications").Get("resourceSubscriptions") == nil {
			s.startListening()
		}
	case protocol.ResourceUpdated:
		s.server.cfg.OnResourceUpdated(params.String("uri"))
	default:
		if x := s.caller(tied); x != nil {
			x.push(wire.Message{Method: m.Method, Params: params.Set("_meta", params.Object("_meta").Without(mcp.MetaKeySubscriptionID).OrNil()).JSON()})
		}
	}
}

// caller returns the call that a message from the server belongs to. One that
// the transport does not tie to a call is never guessed at: it has a caller only
// while every call in flight is from the same client.
func (s *session) caller(tied *exchange) *exchange {
	if tied != nil {
		if tied.req.Client == nil {
			return nil
		}
		return tied
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var first, newest *exchange
	for _, x := range s.pending {
		if x.req.Client == nil {
			continue
		}
		if first == nil {
			first = x
		} else if x.req.Client.ID != first.req.Client.ID {
			return nil
		}
		if !x.finished() && (newest == nil || x.id > newest.id) {
			newest = x
		}
	}
	return newest
}

func (c *Client) wantsLog(level string) bool {
	if c.LogLevel == "" {
		return !c.New // only the new era makes silence the default
	}
	return slices.Index(logLevels, level) >= slices.Index(logLevels, c.LogLevel)
}

// lowerLogLevel makes an older server, which has one level for all clients, send at least level.
func (s *session) lowerLogLevel(ctx context.Context, level string) {
	if !slices.Contains(logLevels, level) || protocol.IsNew(s.version) || s.capabilities.Get("logging") == nil {
		return
	}
	s.mu.Lock()
	lower := s.logLevel == "" || slices.Index(logLevels, level) < slices.Index(logLevels, s.logLevel)
	if lower {
		s.logLevel = level
	}
	s.mu.Unlock()
	if lower {
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		_, _ = s.call(ctx, protocol.SetLevel, rawjson.Object{{Key: "level", Value: rawjson.Quote(level)}}) // the call matters more than its log
	}
}

// answer responds to a request from the server, in the background.
func (s *session) answer(ctx context.Context, m wire.Message, client *Client) {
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
func (s *session) ask(ctx context.Context, client *Client, method string, params json.RawMessage) (json.RawMessage, error) {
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
func (s *session) nextRound(ctx context.Context, req *Request, result rawjson.Object, round int) (*Request, error) {
	if round == maxRounds {
		return nil, fmt.Errorf("the server still asks for input after %d rounds", maxRounds)
	}
	var responses rawjson.Object
	for _, input := range result.Object("inputRequests") {
		question := rawjson.Split(input.Value)
		response, err := s.ask(ctx, req.Client, question.String("method"), question.Get("params"))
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
