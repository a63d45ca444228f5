package downstream

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// The fast path answers tools/call and tools/list from raw bytes, ahead of the
// SDK, which scans each message several times. It takes only requests that are
// plainly valid. All others go to the SDK, which words the refusal.

var sdkVersions = mcp.SupportedProtocolVersions()

// isFast reports whether the fast path may take a request.
func (c *client) isFast(m wire.Message, params rawjson.Object) bool {
	if c.endpoint.NoFastPath || !m.Strict || m.Method != protocol.CallTool && m.Method != protocol.ListTools {
		return false
	}
	if _, err := strconv.ParseInt(string(m.ID), 10, 64); err != nil && rawjson.Kind(m.ID) != '"' || string(m.ID) == "-0" {
		return false
	}
	known := 0
	for _, member := range []struct {
		key  string
		kind byte
	}{{"name", '"'}, {"arguments", '{'}, {"_meta", '{'}} {
		if rawjson.Kind(params.Get(member.key)) == member.kind {
			known++
		}
	}
	if known != len(params) || params == nil && m.Params != nil || m.Method == protocol.CallTool && params.Get("name") == nil {
		return false
	}
	meta := params.Object("_meta")
	if meta.Get(mcp.MetaKeyProtocolVersion) == nil {
		// Asking a client needs the SDK's table of outgoing requests.
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.initialized && !c.canBeAsked
	}
	info := meta.Get(mcp.MetaKeyClientInfo)
	return meta.String(mcp.MetaKeyProtocolVersion) == protocol.New &&
		decodes(meta.Get(mcp.MetaKeyClientCapabilities), new(mcp.ClientCapabilities)) &&
		(info == nil || decodes(info, new(mcp.Implementation)))
}

func decodes(data json.RawMessage, into any) bool {
	return string(data) == "{}" || rawjson.Kind(data) == '{' && fastjson.Unmarshal(data, into) == nil
}

// fastHeaders reports whether the headers of a request that the fast path may take agree with it.
func fastHeaders(h http.Header, method string, params rawjson.Object, hasSession bool) bool {
	only := func(name, want string) bool { return len(h[name]) == 1 && h[name][0] == want }
	accept := strings.ReplaceAll(h.Get("Accept"), " ", "")
	if !only("Content-Type", "application/json") || h["Last-Event-Id"] != nil ||
		accept != "application/json,text/event-stream" && accept != "text/event-stream,application/json" {
		return false
	}
	if params.Object("_meta").Get(mcp.MetaKeyProtocolVersion) == nil {
		version := h.Get(protocol.HeaderVersion)
		return hasSession && (h[protocol.HeaderVersion] == nil || only(protocol.HeaderVersion, version) && !protocol.IsNew(version) && slices.Contains(sdkVersions, version))
	}
	return !hasSession && only(protocol.HeaderVersion, protocol.New) && only(protocol.HeaderMethod, method) &&
		(method != protocol.CallTool || only(protocol.HeaderName, wire.EncodeHeader(params.String("name"))))
}

// serveFast answers a ticket, and hands write its notifications on the way.
func (c *client) serveFast(t *ticket, id json.RawMessage, write func(wire.Message)) (wire.Message, *jsonrpc.Error) {
	params, ok := t.take()
	if !ok {
		return wire.Response(id, nil, errInvalid), nil
	}
	defer t.done()
	result, failed := c.serve(t, params, &rpc.Peer{Notify: func(_ context.Context, method string, params json.RawMessage) {
		write(wire.Message{Method: method, Params: params})
	}})
	if failed != nil {
		return wire.Response(id, nil, failed), failed
	}
	return wire.Message{ID: id, Members: result}, nil
}

// serveFastHTTP answers with plain JSON, or with an event stream once there is more to say.
func (c *client) serveFastHTTP(w http.ResponseWriter, t *ticket, id json.RawMessage, isNew bool) {
	stream := NewEventStream(w)
	reply, failed := c.serveFast(t, id, stream.message)
	if t.reply(); stream.StopKeepAlive() {
		stream.message(reply)
	} else {
		writeMessage(w, statusOf(failed, isNew), reply)
	}
}

// statusOf gives an error the HTTP status that the SDK would.
func statusOf(e *jsonrpc.Error, isNew bool) int {
	switch {
	case e == nil:
	case e.Code == mcp.CodeUnsupportedProtocolVersion, isNew && (e.Code == jsonrpc.CodeInvalidParams || e.Code == mcp.CodeMissingRequiredClientCapabilities):
		return http.StatusBadRequest
	case isNew && e.Code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	}
	return http.StatusOK
}
