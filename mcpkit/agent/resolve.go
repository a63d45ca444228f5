package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// maxPages stops a server whose cursors never end.
const maxPages = 1000

// An offer is the tools of one turn.
type offer struct {
	tools        []*mcp.Tool
	mode         string // of the hub that lists them; empty if they come from elsewhere
	instructions string // of their servers
}

func (a *Agent) listTools(ctx context.Context) (o offer, _ error) {
	seen := map[string]bool{}
	for cursor := ""; a.Tools != nil && !seen[cursor] && len(seen) < maxPages; {
		seen[cursor] = true
		page, err := a.Tools.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor, Meta: mcp.Meta{rpc.MetaMode: true}})
		if err != nil {
			return o, fmt.Errorf("listing the tools: %w", err)
		}
		o.mode, _ = page.Meta[rpc.MetaMode].(string)
		o.instructions, _ = page.Meta[rpc.MetaInstructions].(string)
		o.tools, cursor = append(o.tools, page.Tools...), page.NextCursor
	}
	if session, ok := a.Tools.(*mcp.ClientSession); ok && o.mode == "" && session.InitializeResult() != nil {
		o.instructions = session.InitializeResult().Instructions
	}
	o.tools = slices.DeleteFunc(sorted(o.tools), isForPageOnly)
	return o, nil
}

// isForPageOnly reports whether a tool is one that an MCP App keeps from the model.
func isForPageOnly(t *mcp.Tool) bool {
	ui, _ := json.Marshal(t.Meta["ui"]) // what does not encode says nothing
	return !protocol.IsFor(protocol.ForModel, rawjson.Split(ui))
}

// sorted returns one tool for each name, in the order that keeps a provider's prompt cache warm.
func sorted(tools []*mcp.Tool) []*mcp.Tool {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t *mcp.Tool) bool { return t == nil })
	slices.SortStableFunc(tools, func(a, b *mcp.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b *mcp.Tool) bool { return a.Name == b.Name })
}

// find also takes a name without its server's prefix, if only one tool has it.
func (o offer) find(name string) (*mcp.Tool, error) {
	var names []string
	var matches []*mcp.Tool
	for _, t := range o.tools {
		if t.Name == name {
			return t, nil
		}
		if _, bare, ok := strings.Cut(t.Name, "__"); ok && bare == name {
			matches = append(matches, t)
		}
		names = append(names, t.Name)
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return nil, fmt.Errorf("unknown tool %.128q; %s", name, toolname.Suggest(name, names))
}

// A target is what a model's call would really run.
type target struct {
	tool   *mcp.Tool
	args   json.RawMessage
	params *mcp.CallToolParams // which run it
}

// resolve finds a call's target. From a hub it gets the tool as it is now, also
// the one inside a search view's call_tool, and a call that can run nothing else.
func (a *Agent) resolve(ctx context.Context, o offer, call Call) (*target, error) {
	tool, err := o.find(call.Name)
	if err != nil {
		return nil, err
	}
	if rawjson.Kind(call.Args) != '{' {
		return nil, fmt.Errorf("the arguments are not one whole JSON object: %.500s", cmp.Or(rawjson.String(call.Args), string(call.Args)))
	}
	t := &target{tool, call.Args, &mcp.CallToolParams{Name: tool.Name, Arguments: call.Args}}
	switch {
	case o.mode == rpc.ModePlain:
		if err = a.bind(ctx, t, tool.Name); isUnknownTool(err) {
			// It is gone, or it belongs to something that stands between the agent and the hub.
			if o, err = a.listTools(ctx); err == nil {
				t.tool, err = named(o.tools, tool.Name)
			}
		}
	case o.mode == rpc.ModeSearch && tool.Name == rpc.CallTool:
		var name string
		if name, t.args, err = rpc.Unwrap(call.Args); err == nil {
			err = a.bind(ctx, t, name)
		}
	}
	return t, err
}

// bind asks the hub what a name means now, and ties t to that.
func (a *Agent) bind(ctx context.Context, t *target, name string) error {
	now, err := a.Tools.ListTools(ctx, &mcp.ListToolsParams{Cursor: rpc.DescribeCursor + name})
	if err != nil {
		return err
	}
	if binding, ok := now.Meta[rpc.MetaBinding].(string); ok {
		name, _, _ = strings.Cut(binding, ".")
		t.params.Meta = mcp.Meta{rpc.MetaBinding: binding}
	}
	t.tool, err = named(now.Tools, name)
	return err
}

func named(tools []*mcp.Tool, name string) (*mcp.Tool, error) {
	if i := slices.IndexFunc(tools, func(t *mcp.Tool) bool { return t != nil && t.Name == name }); i >= 0 {
		return tools[i], nil
	}
	return nil, fmt.Errorf("the tool %.128q is no longer listed", name)
}

func isUnknownTool(err error) bool {
	e, coded := errors.AsType[*jsonrpc.Error](err)
	return errors.Is(err, rpc.ErrUnknownTool) || coded && e.Code == jsonrpc.CodeInvalidParams
}

func isReadOnly(t *mcp.Tool) bool { return t.Annotations != nil && t.Annotations.ReadOnlyHint }
