package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// Do sends req, at most once, and returns its result without the marks of the
// server's era. An error is the server's own *jsonrpc.Error, or has an outcome.
func (s *Supervisor) Do(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	s.credentials.allowRenewal()
	result, resumed, err := s.parked.resume(ctx, req)
	if !resumed {
		if result, err = s.attempt(ctx, req, true); errors.Is(err, errSessionLost) {
			result, err = s.attempt(ctx, req, false)
		}
	}
	return result, s.explain(err)
}

func (s *Supervisor) attempt(ctx context.Context, req *rpc.Request, first bool) (rawjson.Object, error) {
	sess, err := s.session(ctx)
	if err == nil && first {
		err = sess.preflight(ctx, req)
	}
	if err == nil {
		err = sess.confirm(ctx, req)
	}
	if err == nil {
		err = sess.claimCopies(ctx, req)
	}
	switch {
	case err != nil:
		return nil, err
	case !protocol.IsNew(sess.version) && req.Params.String("requestState") != "": // the server would start over
		return nil, failure{rpc.Unknown, errNotParked}
	case sess.mustPark(req):
		return s.parked.start(ctx, sess, req)
	}
	return sess.do(ctx, req)
}

// do runs a request to its end: where the server asks for input that the client
// cannot be left to supply, it collects the input and goes on.
func (s *session) do(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	untimed := ctx
	ctx, cancel := context.WithTimeoutCause(ctx, s.server.cfg.Timeout, s.server.errTimeout)
	defer cancel()
	s.lowerLogLevel(ctx, req.Peer.LogLevel)
	for round := 0; ; round++ {
		data, err := s.roundTrip(ctx, req)
		result := rawjson.Split(data)
		if f := s.taskIn(req, result); f != nil {
			result, err = f.follow(ctx, untimed)
		}
		if round > 0 && (req.HasBegun() || !s.isHub()) && rpc.DidNotRun(outcomeOf(result, err)) { // its first rounds ran
			return nil, failure{rpc.Unknown, fmt.Errorf("it could not be continued: %v", cmp.Or[any](err, "the server refused"))}
		}
		if err != nil && !s.isHub() {
			err = rpc.UnmarkError(err)
		} else if !s.isHub() && s.kind != InProcess { // where [Bridge] knows better
			result = rpc.Unmark(result)
		}
		if err != nil {
			return nil, err
		}
		if result == nil {
			return nil, failure{rpc.Unknown, fmt.Errorf("the answer has no result object: %.100s", data)}
		}
		if meta := result.Object("_meta"); meta.Get(mcp.MetaKeyServerInfo) != nil {
			result = result.Set("_meta", meta.Without(mcp.MetaKeyServerInfo).OrNil())
		}
		switch result.String("resultType") {
		case "complete":
			return result.Without("resultType"), nil
		case inputRequired:
			if req.Peer.New && req.Peer.Ask == nil {
				if err := checkModes(req.Peer, result); err != nil {
					return nil, failure{rpc.Unknown, err}
				}
				return result, nil
			}
			if req, err = s.nextRound(ctx, req, result, round); err != nil {
				return nil, failure{rpc.Unknown, err}
			}
		case "task":
			return nil, failure{rpc.Unknown, errors.New("the answer is a task that cannot be followed")}
		default:
			return result, nil
		}
	}
}

// isHub reports whether the server's word that a request did not run is about
// all of that request. Any other may be passing on the answer to a part of its work.
func (s *session) isHub() bool {
	return s.capabilities.Object("experimental").Get(protocol.MetaOutcome) != nil
}

// encode writes a request in the server's era.
func (s *session) encode(x *exchange) wire.Message {
	req := x.req
	id := strconv.AppendInt(nil, x.id, 10)
	params := req.Params.Without("task")
	if task := s.taskRequest(req); task != nil {
		params = params.Set("task", task)
	}
	meta := params.Object("_meta").Without(rpc.MetaBinding, mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientInfo, mcp.MetaKeyClientCapabilities, mcp.MetaKeyLogLevel)
	if meta.Get("progressToken") != nil {
		meta = meta.Set("progressToken", id) // two clients may have chosen the same one
	}
	version := s.versionFor(req.Method)
	if protocol.IsNew(version) {
		client := cmp.Or(req.Peer, &rpc.Peer{Capabilities: ownCapabilities})
		meta = append(slices.Clip(meta),
			rawjson.Member{Key: mcp.MetaKeyProtocolVersion, Value: rawjson.Quote(version)},
			rawjson.Member{Key: mcp.MetaKeyClientInfo, Value: s.server.cfg.Info},
			rawjson.Member{Key: mcp.MetaKeyClientCapabilities, Value: s.offer(client.Capabilities)})
		if client.LogLevel != "" {
			meta = meta.Set(mcp.MetaKeyLogLevel, rawjson.Quote(client.LogLevel))
		}
	} else {
		params = params.Without("inputResponses", "requestState")
	}
	if s.kind == HTTP {
		x.header = requestHeader(version, req)
	}
	return wire.Message{ID: id, Method: req.Method, Members: params.Set("_meta", meta.OrNil())}
}

func (s *session) versionFor(method string) string {
	switch method {
	case protocol.Discover:
		return protocol.New
	case protocol.Initialize:
		return ""
	}
	return s.version
}

func requestHeader(version string, req *rpc.Request) http.Header {
	h := http.Header{}
	if version != "" {
		h.Set(protocol.HeaderVersion, version)
	}
	if !protocol.IsNew(version) {
		return h
	}
	h.Set(protocol.HeaderMethod, req.Method)
	if name := cmp.Or(req.Target(), req.Params.String("taskId")); name != "" {
		h.Set(protocol.HeaderName, wire.EncodeHeader(name))
	}
	maps.Copy(h, wire.ParamHeaders(req.Tool, req.Params.Get("arguments")))
	return h
}
