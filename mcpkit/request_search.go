package mcpkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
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

var searchTool = searchTools[1]

// search answers search_tools. What the model got wrong comes back as a tool error, which it can read and correct.
func (p *passage) search(ctx context.Context) (rawjson.Object, error) {
	p.Tool = searchTool
	if err := p.allow(ctx); err != nil {
		return nil, err
	}
	v, args := p.view, rawjson.Split(p.Arguments)
	query := args.String("query")
	if strings.TrimSpace(query) == "" {
		return rpc.ErrorResult(errors.New("query must say what you are looking for")), nil
	}
	limit := float64(defaultSearchLimit)
	if text := strings.Trim(string(args.Get("limit")), `"`); text != "" && text != "null" {
		var err error
		if limit, err = strconv.ParseFloat(text, 64); err != nil || !(limit >= 1) {
			return rpc.ErrorResult(fmt.Errorf("limit must be a number from 1 to %d", maxSearchLimit)), nil
		}
	}
	snap, err := v.current(ctx)
	if err != nil {
		return nil, err
	}
	var defs []json.RawMessage
	forModel := func(t *registry.Tool) bool { return v.shows(t) && isFor(protocol.ForModel, t) }
	for _, t := range snap.index().Search(query, int(min(limit, maxSearchLimit)), forModel) {
		defs = append(defs, t.JSON)
	}
	found := fmt.Appendf(nil, `{"tools":%s}`, rawjson.Array(defs))
	return p.own(ctx, rawjson.Object{{Key: "content", Value: rpc.TextContent(string(found))}, {Key: "structuredContent", Value: found}})
}
