package rpc

import (
	"encoding/json"
	"errors"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A call is bound to a tool over plain MCP, so that an agent can do it through
// a view or through a session:
//
//  1. It lists the tools with MetaMode in _meta. A hub answers with its mode under that key,
//     and its servers' present instructions under MetaInstructions.
//  2. It lists again with the cursor DescribeCursor + name, and gets that one
//     tool as it is now, with a value under MetaBinding that starts with its name and a dot.
//  3. It passes that value in the call's _meta.
const (
	MetaMode         = "go-mcpkit/mode"
	MetaInstructions = "go-mcpkit/instructions"
	MetaBinding      = "go-mcpkit/binding"
	DescribeCursor   = "go-mcpkit/describe/"
)

// The modes of a view.
const (
	ModePlain  = "plain"
	ModeSearch = "search"
)

// The two tools of a view in search mode.
const (
	SearchTool = "search_tools"
	CallTool   = "call_tool"
)

// ErrNotAnObject is the error of [Unwrap].
var ErrNotAnObject = errors.New("arguments must be an object")

// Unwrap returns the call that the arguments of [CallTool] stand for.
func Unwrap(args json.RawMessage) (name string, inner json.RawMessage, _ error) {
	outer := rawjson.Split(args)
	inner = outer.Get("arguments")
	if text := []byte(rawjson.String(inner)); rawjson.Check(text) == nil { // models often send JSON as a string
		inner = text
	}
	inner, ok := Arguments(inner)
	if !ok {
		return "", nil, ErrNotAnObject
	}
	return outer.String("name"), inner, nil
}

// Arguments returns a call's arguments as an object, and whether they can be one.
func Arguments(args json.RawMessage) (_ json.RawMessage, ok bool) {
	if kind := rawjson.Kind(args); kind != 0 && kind != 'n' {
		return args, kind == '{'
	}
	return json.RawMessage("{}"), true
}
