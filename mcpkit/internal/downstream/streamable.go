package downstream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// sdkCopies is how many copies of a message the SDK makes as it reads it.
const sdkCopies = 3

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
	var p post
	if r.Method == http.MethodPost {
		var ok bool
		if p, ok = s.endpoint.readPost(w, r, v); !ok {
			return
		}
		defer p.claim.Release()
	}
	params, id := rawjson.Split(p.Params), r.Header.Get(protocol.HeaderSession)
	isNew := protocol.IsNew(r.Header.Get(protocol.HeaderVersion)) ||
		id == "" && protocol.IsNew(params.Object("_meta").String(mcp.MetaKeyProtocolVersion))
	var c *client
	var leave func()
	var err error
	sdk := s.stateful
	switch {
	case id != "" && !isNew:
		if c, leave, err = s.sessions.enter(r.Context(), id, v); err != nil {
			denySession(w, r, v, p, err)
		}
	case !Usable(w, v):
		_ = p.refuse(r.Context(), v, v.Check())
	case isNew:
		c, sdk = s.endpoint.newClient(r.Context(), v), s.stateless
		c.origin, leave = Origin(r), c.end
	case s.sessions.hasRoom(w):
		c, leave = s.open(r, v)
	}
	if c == nil {
		return
	}
	defer leave()

	var tickets []*ticket
	var forSDK []byte
	defer func() {
		for _, t := range tickets {
			t.settleFor(cmp.Or(err, errInvalid))
		}
	}()
	switch {
	case r.Method == http.MethodDelete && id != "" && !isNew:
		c.end()
		w.WriteHeader(http.StatusNoContent)
		return
	case rawjson.Kind(p.body) == '[':
		tickets, forSDK, err = c.admitBatch(r.Context(), p)
	case p.IsRequest():
		var t *ticket
		if t, err = c.admit(r.Context(), p.Message, params, p.claim, true); err != nil {
			break
		}
		if tickets = append(tickets, t); isNew {
			err = checkParamHeaders(v, r.Header, p.Method, params)
		}
		if err == nil && c.isFast(p.Message, params) && fastHeaders(r.Header, p.Method, params, !isNew) {
			c.serveFastHTTP(w, t, p.ID, isNew)
			return
		}
		if t.alias != nil {
			forSDK = rawjson.Split(abridged(p.Message, p.body)).Set("id", t.alias).JSON()
		}
	case p.Method == protocol.Cancelled:
		if t := c.cancelled(p.Params); id != "" && !isNew && (t == nil || t.alias != nil) { // the SDK might take it for another request
			w.WriteHeader(http.StatusAccepted)
			return
		}
	}
	if forSDK == nil {
		forSDK = abridged(p.Message, p.body)
	}
	if err == nil && len(forSDK) > smallURIs {
		if err = p.claim.Grow(r.Context(), sdkCopies*len(forSDK), roomWait); err != nil {
			err = rpc.NoRoom(err)
		}
	}
	if err != nil {
		refuse(w, p.ID, err)
		return
	}
	defer hangUpWith(s.endpoint.cfg.Context, w)()
	r = r.WithContext(withClient(r.Context(), c))
	r.Body = io.NopCloser(bytes.NewReader(forSDK))
	if r.Method == http.MethodGet { // the SDK keeps only the streams of POSTs alive
		stream := sdkStream{NewEventStream(w)}
		defer stream.StopKeepAlive()
		w = stream
	}
	sdk.ServeHTTP(restoringWriter{w, tickets}, r)
}

// open returns the client of a request that may open a session. leave ends it if none was opened.
func (s *streamable) open(r *http.Request, v View) (c *client, leave func()) {
	c = s.endpoint.newClient(context.Background(), v)
	// The client may use its session as soon as it has the header, so the
	// session is entered before the SDK writes that.
	opened, owner := false, rpc.UserOf(r.Context())
	c.onInitialize = func(id string) { opened = true; s.sessions.add(id, owner, c)() }
	return c, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !opened {
			c.end()
		}
	}
}

// checkParamHeaders holds a call's Mcp-Param headers to its arguments, since
// proxies in front may have routed by them. The SDK does not know the hub's tools.
func checkParamHeaders(v View, h http.Header, method string, params rawjson.Object) error {
	if name := h.Get(protocol.HeaderName); isTaskMethod(method) && name != "" && wire.DecodeHeader(name) != params.String("taskId") {
		return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: "header mismatch: " + protocol.HeaderName + " is not the task's id"}
	}
	if method != protocol.CallTool {
		return nil
	}
	for name, want := range wire.ParamHeaders(v.Definition(params.String("name")), params.Get("arguments")) {
		if !slices.EqualFunc(h[name], want, func(a, b string) bool { return wire.DecodeHeader(a) == wire.DecodeHeader(b) }) {
			return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: fmt.Sprintf("header mismatch: %s does not match the arguments", name)}
		}
	}
	return nil
}
