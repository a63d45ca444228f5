package mcpkit

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// A Result is a tool's result as its server wrote it. It is decoded only on demand.
type Result struct {
	members rawjson.Object
}

// NewResult makes a result for middleware to return. v is anything that encodes
// as one, such as an [*mcp.CallToolResult] or a [json.RawMessage].
func NewResult(v any) (*Result, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.NewResult: %w", err)
	}
	members, err := rawjson.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.NewResult: %w", err)
	}
	if rawjson.Kind(members.Get("content")) != '[' {
		members = members.Set("content", json.RawMessage("[]"))
	}
	return &Result{members}, nil
}

// JSON returns the result's encoding.
func (r *Result) JSON() json.RawMessage { return r.members.JSON() }

// IsError reports whether the tool says that it failed.
func (r *Result) IsError() bool { return r.members.Bool("isError") }

// Text returns the result's text content, joined by line breaks.
func (r *Result) Text() string {
	var texts []string
	for _, item := range rawjson.Items(r.members.Get("content")) {
		if c := rawjson.Split(item); c.String("type") == "text" {
			texts = append(texts, c.String("text"))
		}
	}
	return strings.Join(texts, "\n")
}

// Decode returns the result in the SDK's form. Content of a type that the SDK
// does not know becomes text that holds its JSON.
func (r *Result) Decode() (*mcp.CallToolResult, error) {
	res := new(mcp.CallToolResult)
	if res.UnmarshalJSON(r.JSON()) == nil {
		return res, nil
	}
	items := rawjson.Items(r.members.Get("content"))
	for i, item := range items {
		if res.UnmarshalJSON(fmt.Appendf(nil, `{"content":[%s]}`, item)) != nil {
			items[i] = rawjson.Items(rpc.TextContent(string(item)))[0]
		}
	}
	if items == nil && r.members.Get("content") != nil {
		items = rawjson.Items(rpc.TextContent(string(r.members.Get("content"))))
	}
	if err := res.UnmarshalJSON(r.members.Set("content", rawjson.Array(items)).JSON()); err != nil {
		return nil, rpc.Fail(rpc.Error, fmt.Errorf("mcpkit.Decode: the call ran, but its result cannot be read: %w", err))
	}
	return res, nil
}
