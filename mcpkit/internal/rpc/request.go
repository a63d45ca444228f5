// Package rpc is the envelope in which a request travels from any way in to any server.
package rpc

import (
	"context"
	"encoding/json"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A Request is what a client asks of a server, in the form of either era.
type Request struct {
	Method string
	Params rawjson.Object
	Tool   json.RawMessage // the definition of the tool that is called, if any
	Peer   *Peer           // nil for the hub's own requests
}

// A Peer is the client at the far end of a request.
type Peer struct {
	ID           any // comparable; the same for all requests of one client
	New          bool
	Capabilities rawjson.Object
	LogLevel     string
	// Notify sends the client a notification that belongs to the request.
	Notify func(ctx context.Context, method string, params json.RawMessage)
	// Ask sends the client a request. It is nil if the client cannot take one.
	Ask func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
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
