package mcpkit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const maxDetail = 1 << 20 // of a failed result's text

// serveCall is POST /call, for callers that do not speak MCP.
func serveCall(w http.ResponseWriter, r *http.Request, v *View) {
	req := &rpc.Request{Method: protocol.CallTool, Peer: rpc.DirectPeer(downstream.Origin(r)), Claim: v.hub.budget.ForRequest()}
	defer req.Claim.Release()
	body, err := downstream.ReadBody(w, r, req.Claim)
	if err == nil && !downstream.Usable(w, servedView{v}) {
		_ = downstream.Refuse(r.Context(), servedView{v}, req.Method, nil, v.check())
		return
	}
	if err == nil {
		v, req.Params, err = v.readCall(r.Context(), body)
	}
	if err != nil {
		downstream.FailBody(w, downstream.Refuse(r.Context(), servedView{v}, req.Method, nil, err))
		return
	}
	result, err := v.serve(r.Context(), req)
	outcome := rpc.OfAnswer(result, err)
	switch res := (Result{result}); {
	case err != nil:
		downstream.Fail(w, callStatusCode(outcome, err), outcome, err.Error())
	case res.IsError():
		text := cmp.Or(res.Text(), "the tool failed")
		downstream.Fail(w, callStatusCode(outcome, nil), outcome, text[:min(len(text), maxDetail)])
	default:
		w.Header().Set(protocol.HeaderOutcome, string(outcome))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		downstream.WriteJSON(w, http.StatusOK, wire.EncodeObject(`{"status":"ok","result":`, result, "}\n"))
	}
}

// readCall turns the route's body into the params of a tools/call, and the view to make it in.
func (v *View) readCall(ctx context.Context, body []byte) (*View, rawjson.Object, error) {
	var req struct {
		Service string          `json:"service_name"`
		Tool    string          `json:"tool_name"`
		Message string          `json:"message"`
		Params  json.RawMessage `json:"params"`
	}
	err := cmp.Or(rawjson.Check(body), jsonopt.Unmarshal(body, &req))
	if err == nil && req.Tool == "" {
		err = errors.New("tool_name is missing")
	} else if err == nil && req.Params != nil && rawjson.Kind(req.Params) != '{' {
		err = errors.New("params is not an object")
	}
	if err != nil {
		return v, nil, rpc.Fail(rpc.Refused, err)
	}
	if req.Service != "" {
		v = v.Select(req.Service)
	}
	args, _ := rpc.Arguments(req.Params) // checked above
	if req.Message != "" && rawjson.Split(args).Get("message") == nil && !v.search {
		// If the name does not resolve, the call says so.
		if tool, err := v.resolve(ctx, req.Tool, true); err == nil && rawjson.Split(tool.JSON).Object("inputSchema").Object("properties").Get("message") != nil {
			args = rawjson.Split(args).Set("message", rawjson.Quote(req.Message)).JSON()
		}
	}
	return v, rawjson.Object{{Key: "name", Value: rawjson.Quote(req.Tool)}, {Key: "arguments", Value: args}}, nil
}

// callStatusCode returns the HTTP status of a call that failed, with err or else in its result.
func callStatusCode(outcome Outcome, err error) int {
	answer, coded := errors.AsType[*jsonrpc.Error](err)
	switch {
	case outcome == OutcomeUnknown:
		return http.StatusBadGateway
	case errors.Is(err, rpc.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, rpc.ErrTooOften):
		return http.StatusTooManyRequests
	case outcome == OutcomeNotSent:
		return http.StatusServiceUnavailable
	case errors.Is(err, ErrUnknownServer) || errors.Is(err, ErrUnknownTool):
		return http.StatusNotFound
	case coded && answer.Code == jsonrpc.CodeInvalidParams:
		return http.StatusBadRequest
	case coded || upstream.IsHTTPError(err):
		return http.StatusBadGateway
	}
	return http.StatusInternalServerError
}
