package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/tokens"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/toolsearch"
)

// Which tools the model is told of: all of them while they fit, and otherwise a search and what that has found.

const (
	minTools     = 4  // that a provider is taken to accept
	maxFound     = 32 // that are offered at once
	foundAtOnce  = 8
	maxToolLines = 2 << 10 // bytes of the search's description
)

// A builtIn is a tool that the agent runs itself. It only reads the conversation, so it needs no approval.
type builtIn struct {
	tool *mcp.Tool
	run  func(args rawjson.Object) Message
}

// add offers a tool of the agent's own, under a name that no other has, and returns that.
func (o *offer) add(name, description, input string, run func(rawjson.Object) Message) string {
	for slices.ContainsFunc(o.tools, func(t *mcp.Tool) bool { return t.Name == name }) {
		name += "_"
	}
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(input), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	o.builtIns, o.shown = append(o.builtIns, builtIn{tool, run}), append(o.shown, tool)
	return name
}

func bytesOf(tools ...*mcp.Tool) (n int) {
	for _, t := range tools {
		input, isRaw := t.InputSchema.(json.RawMessage)
		if !isRaw {
			input, _ = json.Marshal(t.InputSchema) // what does not encode is not sent
		}
		n += len(t.Name) + len(t.Description) + len(input) + 50
	}
	return n
}

// choose decides what the model is told of, and points the notes of shortened results to the tool that reads them.
func (r *run) choose(o *offer, w window) {
	o.shown, o.builtIns = nil, nil
	if len(w.shortened) > 0 {
		reader := o.add("read_result", "Read on in an earlier result that was cut or shortened.",
			`{"type":"object","properties":{"result":{"type":"integer"},"offset":{"type":"integer","description":"In bytes."}},"required":["result"]}`, r.readResult)
		for _, s := range w.shortened {
			w.messages[s.index].Text += fmt.Sprintf("\n[For more, call %s with {\"result\":%d,\"offset\":%d}.]", reader, s.result, s.offset)
		}
	}
	room := cmp.Or(r.MaxToolBytes, math.MaxInt)
	if r.tokens > 0 {
		room = min(room, tokens.Bytes(r.room(toolsAt)))
	}
	if len(o.tools)+len(o.shown) <= r.tools && (room == math.MaxInt || bytesOf(o.tools...) <= room) || len(o.tools) <= 1 {
		o.shown = sorted(append(o.shown, o.tools...))
		return
	}
	all := o.tools
	o.add("search_tools", describeSearch(all), `{"type":"object","properties":{"query":{"type":"string","description":"What you want to do. Put each step on a line of its own."}},"required":["query"]}`,
		func(args rawjson.Object) Message { return search(all, args.String("query")) })
	own := len(o.shown)
	for _, name := range r.wanted() {
		tool := o.lookUp(name)
		if tool == nil || slices.Contains(o.shown, tool) {
			continue
		}
		if room -= bytesOf(tool); len(o.shown) >= min(r.tools, own+maxFound) || room < 0 && len(o.shown) > own {
			break
		}
		o.shown = append(o.shown, tool)
	}
	o.shown = sorted(o.shown)
}

// wanted returns the names of the tools that were found or called, the latest first.
// Those that the system prompt relies on give way only to one search's worth, from the present request.
func (r *run) wanted() (names []string) {
	ahead := foundAtOnce
	for _, m := range slices.Backward(r.t.Messages) {
		if isRequest(m) {
			ahead = min(ahead, len(names))
		}
		for _, name := range append(slices.Clip(m.Found), m.Name) {
			if name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if tools, ok := r.Tools.(rpc.Essentials); ok {
		names = slices.Insert(names, min(ahead, len(names)), tools.EssentialTools()...)
	}
	return names
}

func describeSearch(tools []*mcp.Tool) string {
	var groups []string // servers, and the tools that have no prefix
	for _, t := range tools {
		group, _, _ := strings.Cut(t.Name, "__")
		groups = append(groups, group)
	}
	return "Find more tools by keywords. Those that it finds are added to yours. Search before you say that something cannot be done. There are tools of: " +
		cut(strings.Join(slices.Compact(groups), ", "), maxToolLines)
}

func search(tools []*mcp.Tool, query string) Message {
	index := toolsearch.New(tools, func(t *mcp.Tool) toolsearch.Doc {
		definition, _ := json.Marshal(t) // without it, the tool is found by its name
		server, name, _ := strings.Cut(t.Name, "__")
		return toolsearch.Doc{Name: cmp.Or(name, server), Server: server, Definition: definition}
	})
	m := Message{Outcome: rpc.OK}
	for _, t := range index.Search(query, foundAtOnce, func(*mcp.Tool) bool { return true }) {
		m.Found = append(m.Found, t.Name)
	}
	if m.Text = "Found, best first: " + strings.Join(m.Found, ", "); m.Found == nil {
		m.Text = "No tool matches. Try other keywords."
	}
	return m
}
