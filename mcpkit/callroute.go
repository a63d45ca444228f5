package mcpkit

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
)

// serveCall is POST /call, for callers that do not speak MCP.
func serveCall(w http.ResponseWriter, r *http.Request, v *View) {
	body, ok := downstream.ReadBody(w, r)
	if !ok || !downstream.Usable(w, servedView{v}) {
		return
	}
	var req struct {
		Service string          `json:"service_name"`
		Tool    string          `json:"tool_name"`
		Message string          `json:"message"`
		Params  json.RawMessage `json:"params"`
	}
	err := cmp.Or(rawjson.Check(body), jsonopt.Unmarshal(body, &req))
	args := rawjson.Split(req.Params)
	if err == nil && req.Tool == "" {
		err = errors.New("tool_name is missing")
	} else if err == nil && req.Params != nil && args == nil {
		err = errors.New("params is not an object")
	}
	if err != nil {
		httpguard.Error(w, http.StatusBadRequest, err.Error())
		return
	}
	if req.Service != "" {
		v = v.Select(req.Service)
	}
	if req.Message != "" && args.Get("message") == nil && !v.search {
		// If the name does not resolve, the call below says so.
		if tool, err := v.resolve(r.Context(), req.Tool, true); err == nil && rawjson.Split(tool.JSON).Object("inputSchema").Object("properties").Get("message") != nil {
			args = args.Set("message", rawjson.Quote(req.Message))
		}
	}
	res, err := v.call(r.Context(), rawjson.Object{{Key: "name", Value: rawjson.Quote(req.Tool)}, {Key: "arguments", Value: args.JSON()}}, nil)
	switch {
	case err != nil:
		httpguard.Error(w, callErrorStatus(err), err.Error())
	case res.IsError():
		httpguard.Error(w, http.StatusInternalServerError, cmp.Or(res.Text(), "the tool failed"))
	default:
		httpguard.JSON(w, http.StatusOK, struct {
			Status string          `json:"status"`
			Result json.RawMessage `json:"result"`
		}{"ok", res.JSON()})
	}
}

func callErrorStatus(err error) int {
	answer, isRPC := errors.AsType[*jsonrpc.Error](err)
	switch {
	case errors.Is(err, ErrUnknownServer) || errors.Is(err, ErrUnknownTool):
		return http.StatusNotFound
	case errors.Is(err, ErrNotSent):
		return http.StatusServiceUnavailable
	case isRPC && answer.Code == jsonrpc.CodeInvalidParams:
		return http.StatusBadRequest
	case isRPC || errors.Is(err, ErrOutcomeUnknown):
		return http.StatusBadGateway
	}
	return http.StatusInternalServerError
}
