package downstream

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// streamable serves both protocol eras on one URL, which takes two SDK handlers.
type streamable struct {
	stateful, stateless http.Handler
	sessions            *sessionTable
	endpoint            *Endpoint
}

// Streamable returns a handler of streamable HTTP, with sessions of its own.
func (e *Endpoint) Streamable() Handler {
	server := func(*http.Request) *mcp.Server { return e.sdk }
	// The guard has checked the host, and ReadBody the size.
	opts := mcp.StreamableHTTPOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: -1}
	s := &streamable{endpoint: e, sessions: e.newSessionTable(), stateful: mcp.NewStreamableHTTPHandler(server, &opts)}
	opts.Stateless, opts.PropagateRequestCancellation = true, true
	s.stateless = mcp.NewStreamableHTTPHandler(server, &opts)
	return s.serve
}

func (s *streamable) serve(w http.ResponseWriter, r *http.Request, v View) {
	var m wire.Message
	var body []byte
	if r.Method == http.MethodPost {
		var ok bool
		if body, m, ok = readMessage(w, r); !ok {
			return
		}
	}
	id := r.Header.Get(protocol.HeaderSession)
	isNew := protocol.IsNew(r.Header.Get(protocol.HeaderVersion)) ||
		id == "" && protocol.IsNew(rawjson.Split(m.Params).Object("_meta").String(mcp.MetaKeyProtocolVersion))
	var c *client
	sdk := s.stateful
	switch {
	case id != "" && !isNew:
		var leave func()
		if c, leave = s.sessions.enter(id, v); c == nil {
			httpguard.Error(w, http.StatusNotFound, "session not found")
			return
		}
		defer leave()
	case !Usable(w, v):
		return
	case isNew:
		if err := checkParamHeaders(v, r.Header, m); err != nil {
			writeMessage(w, http.StatusBadRequest, wire.Response(m.ID, nil, err))
			return
		}
		c, sdk = s.endpoint.newClient(r.Context(), v), s.stateless
		defer c.end()
	default:
		c = s.endpoint.newClient(context.WithoutCancel(r.Context()), v)
		if !s.sessions.hasRoom(w) {
			c.end()
			return
		}
		// The client may use its session as soon as it has the header, so the
		// session is entered before the SDK writes that.
		opened := false
		c.onInitialize = func(id string) { opened = true; s.sessions.add(id, c)() }
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if !opened {
				c.end()
			}
		}()
	}

	if params, ok := c.fastParams(m); ok && fastHeaders(r.Header, m.Method, params, !isNew) {
		c.serveFastHTTP(w, m, params, !isNew)
		return
	}
	if m.Method == protocol.Cancelled {
		c.cancel(m.Params)
	}
	if r.Method == http.MethodDelete && id != "" && !isNew {
		c.end()
		w.WriteHeader(http.StatusNoContent)
		return
	}
	r = r.Clone(context.WithValue(r.Context(), clientKey{}, c))
	r.Header.Set(paramsHeader, string(m.Params))
	r.Body = io.NopCloser(bytes.NewReader(body))
	sdk.ServeHTTP(w, r)
}

// readMessage reads a POST's body. A batch is returned with an empty message.
func readMessage(w http.ResponseWriter, r *http.Request) (body []byte, m wire.Message, ok bool) {
	if body, ok = ReadBody(w, r); !ok {
		return nil, m, false
	}
	var err error
	if rawjson.Kind(body) == '[' {
		err = rawjson.Check(body)
	} else {
		m, err = wire.Decode(body)
	}
	if err != nil {
		writeMessage(w, http.StatusBadRequest, malformed(body, err))
	}
	return body, m, err == nil
}

func malformed(data []byte, err error) wire.Message {
	if rawjson.Check(data) != nil {
		return wire.Response(nil, nil, protocol.Errorf(jsonrpc.CodeParseError, "%v", err))
	}
	id := rawjson.Split(data).Get("id")
	if kind := rawjson.Kind(id); kind != '"' && (kind < '0' || kind > '9') {
		id = nil
	}
	return wire.Response(id, nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "%v", err))
}

// checkParamHeaders holds a call's Mcp-Param headers to its arguments, since
// proxies in front may have routed by them. The SDK does not know the hub's tools.
func checkParamHeaders(v View, h http.Header, m wire.Message) error {
	if m.Method != protocol.CallTool {
		return nil
	}
	params := rawjson.Split(m.Params)
	for name, want := range wire.ParamHeaders(v.Definition(params.String("name")), params.Get("arguments")) {
		if !slices.EqualFunc(h[name], want, func(a, b string) bool { return wire.DecodeHeader(a) == wire.DecodeHeader(b) }) {
			return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: fmt.Sprintf("header mismatch: %s does not match the arguments", name)}
		}
	}
	return nil
}
