package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// TextContent returns the content of a result that holds one text.
func TextContent(text string) json.RawMessage {
	return fmt.Appendf(nil, `[{"type":"text","text":%s}]`, rawjson.Quote(text))
}

// ErrorResult returns err as a tool's result, which is where a model reads it.
func ErrorResult(err error) rawjson.Object {
	result := rawjson.Object{{Key: "content", Value: TextContent(err.Error())}, {Key: "isError", Value: json.RawMessage("true")}}
	return result.Set("_meta", mark(nil, stated(nil, err)))
}

// ProtocolError returns err as a JSON-RPC error. A server's own stays as it is.
func ProtocolError(err error) *jsonrpc.Error {
	e, ok := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ok:
	case errors.Is(err, ErrUnknownTool) || errors.Is(err, ErrUnknownServer):
		e = protocol.InvalidParams("%v", err)
	default:
		e = protocol.Errorf(jsonrpc.CodeInternalError, "%v", err)
	}
	outcome := stated(nil, err)
	data, _ := rawjson.Parse(e.Data) // data of another kind has no room for a mark
	if marked(string(outcome)) == stated(nil, e) || data == nil && len(e.Data) > 0 {
		return e
	}
	return &jsonrpc.Error{Code: e.Code, Message: e.Message, Data: mark(data, outcome)}
}

type rawKey struct{}

// WithRawContent sets whether a view's CallTool leaves a result's structured
// content as a [json.RawMessage]. Decoded, it can take 40 times its size.
func WithRawContent(ctx context.Context, raw bool) context.Context {
	return context.WithValue(ctx, rawKey{}, raw)
}

// WantsRawContent reads what [WithRawContent] has set.
func WantsRawContent(ctx context.Context) bool { return ctx.Value(rawKey{}) == true }

type askerKey struct{}

// An Asker answers a server's request for elicitation.
type Asker func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)

// WithAsker sets who answers the questions of the call that a view's CallTool makes, if anyone.
func WithAsker(ctx context.Context, ask Asker) context.Context {
	return context.WithValue(ctx, askerKey{}, ask)
}

// AskerOf reads what [WithAsker] has set.
func AskerOf(ctx context.Context) Asker {
	ask, _ := ctx.Value(askerKey{}).(Asker)
	return ask
}
