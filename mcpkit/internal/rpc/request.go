// Package rpc is the envelope in which a request travels from any way in to any
// server, and the one place that decides its outcome.
//
// A request's context travels beside it. That has the values of the HTTP
// request or the Go call that brought it, and so its caller.
package rpc

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
)

// A Request is what a client asks of a server, in the form of either era.
type Request struct {
	Method string
	Params rawjson.Object
	Peer   *Peer // nil for the hub's own requests
	// Claim covers the request's bytes, and takes on its result's. Whoever writes the answer releases it.
	Claim *budget.Claim
	// Refusal is set if a transport has turned the request away. The hub only records it.
	Refusal error

	// Set by the hub.
	User      string          // the caller's id, if it has one
	Arguments json.RawMessage // as the client wrote them, whatever middleware puts in Params
	Tool      json.RawMessage // the definition of the tool that is called
	Server    int64           // tells the one that a call goes to from any that takes its place
	// Confirm, if set, checks a call against the server's tools once they are
	// current. It is asked on a new connection, and always if the call has Waited.
	Confirm func() error
	Waited  bool

	// AllRounds is set with an answer whose outcome covers the earlier rounds of input too.
	AllRounds bool
}

// A Peer is the client at the far end of a request.
type Peer struct {
	// ID is comparable, and the same for all requests of one session or connection.
	ID any
	// Origin is comparable too. It is the best guess at which requests of an
	// anonymous client belong together, and is used for fairness alone.
	Origin any
	// Direct marks a caller that is not an MCP client, and may use bare names.
	Direct       bool
	New          bool
	Capabilities rawjson.Object
	LogLevel     string
	// Notify sends the client a notification that belongs to the request.
	Notify func(ctx context.Context, method string, params json.RawMessage)
	// Ask sends the client a request. It is nil if the client cannot take one.
	Ask func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	// Task is set if the client takes a task in place of a result.
	Task Task
	// Gone, if set, is closed when the answer can no longer reach the client, although it has cancelled nothing.
	Gone <-chan struct{}
}

// A Task is a call that its client follows by polling.
type Task interface {
	// Report passes on the status of the server's own task, and reports whether the
	// client has been given this one. From then on only Ask reaches the client.
	Report(message string, pollInterval time.Duration) bool
	Ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
}

// Declares reports whether the client has declared an extension.
func (p *Peer) Declares(extension string) bool {
	return p.Capabilities.Object("extensions").Get(extension) != nil
}

// DirectPeer returns the peer of one request from Go or a plain HTTP route.
func DirectPeer(origin any) *Peer {
	p := &Peer{Origin: origin, Direct: true, Notify: func(context.Context, string, json.RawMessage) {}}
	p.ID = p
	return p
}

// UserOf returns the id of the caller that ctx carries, or "".
func UserOf(ctx context.Context) string {
	if caller := auth.TokenInfoFromContext(ctx); caller != nil {
		return caller.UserID
	}
	return ""
}

// Continues reports whether the request answers an input_required result.
func (r *Request) Continues() bool {
	return r.Params.String("requestState") != "" || r.Params.Object("inputResponses") != nil
}

// ApprovalState starts the requestState with which a hub asks whether a call may begin.
const ApprovalState = "go-mcpkit/approval/"

// HasBegun reports whether the request continues one that a server has started on.
func (r *Request) HasBegun() bool {
	return r.Continues() && !strings.HasPrefix(r.Params.String("requestState"), ApprovalState)
}

// Account returns whose share of a server the request counts against.
func (r *Request) Account() any {
	if r.User != "" {
		return r.User
	}
	return r.Peer.Origin
}

// Target names the tool, prompt or resource of a request that may ask for input.
func (r *Request) Target() string {
	switch r.Method {
	case protocol.CallTool, protocol.GetPrompt:
		return r.Params.String("name")
	case protocol.ReadResource:
		return r.Params.String("uri")
	}
	return ""
}
