package upstream

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// route passes on a request or notification from the server. It runs on the
// connection's reader, and never blocks.
func (s *session) route(m wire.Message, tied *exchange) {
	if m.IsRequest() {
		s.question(m, tied)
		return
	}
	params, budget := rawjson.Split(m.Params), s.server.cfg.Budget
	switch m.Method {
	case protocol.Progress:
		if x := s.find(params.Get("progressToken")); x != nil && x.req.Peer != nil {
			if token := x.req.Params.Object("_meta").Get("progressToken"); token != nil {
				x.push(budget, wire.Message{Method: m.Method, Params: params.Set("progressToken", token).JSON()})
			}
		}
	case protocol.Log:
		if x := s.caller(tied); x != nil && wantsLog(x.req.Peer, params.String("level")) {
			x.push(budget, m)
		}
	case protocol.Cancelled:
		s.cancelQuestion(params.Get("requestId"))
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
			x.push(budget, wire.Message{Method: m.Method, Params: params.Set("_meta", params.Object("_meta").Without(mcp.MetaKeySubscriptionID).OrNil()).JSON()})
		}
	}
}

// caller returns the call that a message from the server belongs to. One that
// the transport does not tie to a call is never guessed at: it has a caller only
// while every call in flight is from the same client.
func (s *session) caller(tied *exchange) *exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.callerLocked(tied, func(x, other *exchange) bool { return x.id > other.id })
}

// callerLocked chooses among that client's calls the one that is better than all others.
func (s *session) callerLocked(tied *exchange, better func(x, other *exchange) bool) *exchange {
	if tied != nil {
		if tied.req.Peer == nil {
			return nil
		}
		return tied
	}
	var first, best *exchange
	for _, x := range s.pending {
		if x.req.Peer == nil {
			continue
		}
		if first == nil {
			first = x
		} else if x.req.Peer.ID != first.req.Peer.ID {
			return nil
		}
		if !x.finished() && (best == nil || better(x, best)) {
			best = x
		}
	}
	return best
}

func wantsLog(c *rpc.Peer, level string) bool {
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
