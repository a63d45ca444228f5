package mcpkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

const defaultSearchLimit, maxSearchLimit = 10, 50

var searchTools = []*registry.Tool{
	{Name: "call_tool", Original: "call_tool", JSON: json.RawMessage(`{"name":"call_tool",` +
		`"description":"Call a tool that search_tools found.",` +
		`"inputSchema":{"type":"object","properties":{"name":{"type":"string"},` +
		`"arguments":{"type":"object","description":"As the tool's inputSchema describes."}},"required":["name"]}}`)},
	{Name: "search_tools", Original: "search_tools", JSON: json.RawMessage(`{"name":"search_tools",` +
		`"description":"Find tools by keywords. Returns their definitions, best first. Run one with call_tool.",` +
		`"inputSchema":{"type":"object","properties":{"query":{"type":"string","description":"What you want to do. Put each step on a line of its own."},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50,"default":10}},"required":["query"]},` +
		`"outputSchema":{"type":"object","properties":{"tools":{"type":"array","items":{"type":"object"}}},"required":["tools"]},` +
		`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`)},
}

// callSearchTool runs one of the two tools of a search view. What the model got
// wrong comes back as a tool error, which it can read and correct.
func (v *View) callSearchTool(ctx context.Context, name string, params, args rawjson.Object, client *rpc.Peer) (*Result, error) {
	switch name {
	case "search_tools":
		return v.searchFor(ctx, args)
	case "call_tool":
		inner := args.Get("arguments")
		if text := []byte(rawjson.String(inner)); rawjson.Check(text) == nil { // models often send JSON as a string
			inner = text
		}
		if kind := rawjson.Kind(inner); kind != 0 && kind != 'n' && kind != '{' {
			return errorResult(errors.New("arguments must be an object")), nil
		}
		plain := v.scope
		plain.search = false
		behind := newView(v.hub, plain)
		behind.checked.Store(v.check() == nil)
		res, err := behind.call(ctx, params.Set("name", args.Get("name")).Set("arguments", inner), client)
		if errors.Is(err, ErrUnknownTool) {
			return errorResult(err), nil
		}
		return res, err
	}
	return nil, fmt.Errorf("%w %.128q; available: call_tool, search_tools", ErrUnknownTool, name)
}

func (v *View) searchFor(ctx context.Context, args rawjson.Object) (*Result, error) {
	query := args.String("query")
	if strings.TrimSpace(query) == "" {
		return errorResult(errors.New("query must say what you are looking for")), nil
	}
	limit := float64(defaultSearchLimit)
	if text := strings.Trim(string(args.Get("limit")), `"`); text != "" && text != "null" {
		var err error
		if limit, err = strconv.ParseFloat(text, 64); err != nil || !(limit >= 1) {
			return errorResult(fmt.Errorf("limit must be a number from 1 to %d", maxSearchLimit)), nil
		}
	}
	snap, err := v.current(ctx)
	if err != nil {
		return nil, err
	}
	var defs []json.RawMessage
	for _, t := range snap.index().Search(query, int(min(limit, maxSearchLimit)), v.shows) {
		defs = append(defs, t.JSON)
	}
	found := fmt.Appendf(nil, `{"tools":%s}`, rawjson.Array(defs))
	return &Result{rawjson.Object{{Key: "content", Value: rpc.TextContent(string(found))}, {Key: "structuredContent", Value: found}}}, nil
}
