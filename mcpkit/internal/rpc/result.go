package rpc

import (
	"encoding/json"
	"fmt"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// TextContent returns the content of a result that holds one text.
func TextContent(text string) json.RawMessage {
	return fmt.Appendf(nil, `[{"type":"text","text":%s}]`, rawjson.Quote(text))
}

// ErrorResult returns err as a tool's result, which is where a model reads it.
func ErrorResult(err error) rawjson.Object {
	return rawjson.Object{{Key: "content", Value: TextContent(err.Error())}, {Key: "isError", Value: json.RawMessage("true")}}
}
