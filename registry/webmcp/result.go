package webmcp

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// readResult turns what a page returned into a result. Anything that is not in
// MCP's own form becomes text.
func readResult(value json.RawMessage) *mcp.CallToolResult {
	text := string(value)
	switch rawjson.Kind(value) {
	case 0:
		text = "The tool returned no value."
	case '"': // native WebMCP hands over objects as strings of JSON
		text = rawjson.String(value)
	}
	var res mcp.CallToolResult
	if isMCP([]byte(text)) && json.Unmarshal([]byte(text), &res) == nil {
		return &mcp.CallToolResult{Content: res.Content, StructuredContent: res.StructuredContent, IsError: res.IsError}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// isMCP is strict, so that data which happens to have a "content" loses nothing.
func isMCP(data []byte) bool {
	res, err := rawjson.Parse(data)
	if err != nil || rawjson.Kind(res.Get("content")) != '[' || len(res.Without("content", "structuredContent", "isError", "_meta")) > 0 {
		return false
	}
	needs := map[string]string{"text": "text", "image": "data", "audio": "data", "resource": "resource", "resource_link": "uri"}
	return !slices.ContainsFunc(rawjson.Items(res.Get("content")), func(item json.RawMessage) bool {
		block := rawjson.Split(item)
		field, known := needs[block.String("type")]
		kind := rawjson.Kind(block.Get(field))
		return !known || kind == 0 || kind == 'n'
	})
}

// readError reads a string, or an object with a message.
func readError(value json.RawMessage) string {
	if rawjson.Kind(value) == '"' {
		return cmp.Or(rawjson.String(value), "the tool failed")
	}
	return cmp.Or(rawjson.Split(value).String("message"), string(value), "the tool failed")
}
