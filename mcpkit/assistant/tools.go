package assistant

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// ListTools returns the hub's tools with the assistant's own, which no client of the hub gets.
func (r *attempt) ListTools(ctx context.Context, params *mcp.ListToolsParams) (*mcp.ListToolsResult, error) {
	if asked, one := strings.CutPrefix(params.Cursor, rpc.DescribeCursor); one && ownTool(asked) != nil {
		return &mcp.ListToolsResult{Tools: []*mcp.Tool{ownTool(asked).definition(r.opts.On)}}, nil
	}
	page, err := r.view.ListTools(ctx, params)
	if err != nil {
		return nil, err
	}
	page.Tools = slices.DeleteFunc(slices.Clone(page.Tools), func(t *mcp.Tool) bool { return ownTool(t.Name) != nil })
	if params.Cursor == "" {
		for _, own := range ownTools {
			page.Tools = append(page.Tools, own.definition(r.opts.On))
		}
	}
	return page, nil
}

// EssentialTools are offered even if the rest must be searched for.
func (*attempt) EssentialTools() (names []string) {
	for _, own := range ownTools {
		names = append(names, own.name)
	}
	return names
}

// CallTool runs a call that approve has admitted.
func (r *attempt) CallTool(ctx context.Context, params *mcp.CallToolParams) (res *mcp.CallToolResult, err error) {
	args, _ := params.Arguments.(json.RawMessage)
	stored, _ := r.admitted.LoadAndDelete(callKey(params.Name, args))
	admitted, _ := stored.(admission)
	if own := ownTool(params.Name); own != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		defer r.changed()
		return resultOf(own.run(r, args)), nil
	}
	if admitted.approved {
		ctx = rpc.WithApproval(ctx, params.Name)
	}
	if admitted.acts {
		end := r.act()
		defer func() { end(string(args) + " " + textOf(res)) }()
	}
	return r.view.CallTool(ctx, params)
}

func resultOf(text string, err error) *mcp.CallToolResult {
	if err != nil {
		text = err.Error()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}
}

func textOf(res *mcp.CallToolResult) string {
	encoded, _ := json.Marshal(res)                       // it was decoded from JSON
	return strings.ReplaceAll(string(encoded), `\n`, " ") // or the n would join the next word
}

// A tool is one of the assistant's own. It runs with the lock held.
type tool struct {
	name, description, properties string
	required                      []string
	run                           func(*attempt, json.RawMessage) (string, error)
}

const (
	watchTool = "watch"
	listTool  = "list_triggers"
	noteField = `"note":{"type":"string","description":"What to do then. It may be all that you are told."}`
)

var ownTools = []tool{
	{
		"schedule", "Wake yourself at a time, or by a cron line. Give one of after, at and cron. Times are in the user's zone.",
		`"after":{"type":"string","description":"Such as 10m or 1h30m."},"at":{"type":"string","description":"2030-01-31T19:00, or 19:00 for the next time it is that."},` +
			`"cron":{"type":"string","description":"To repeat: minute hour day month weekday, such as 0 7 * * 1-5."},` + noteField,
		[]string{"note"}, (*attempt).schedule,
	},
	{
		watchTool, "Wake yourself when an event comes. The events and their fields: ",
		`"event":{"type":"string"},"match":{"type":"object","additionalProperties":{"type":"string"},"description":"A glob for each field that has to fit."},` +
			`"repeat":{"type":"boolean","description":"Each time, and not only once."},` + noteField,
		[]string{"event", "note"}, (*attempt).watch,
	},
	{listTool, "List what is set to wake you.", "", []string{}, (*attempt).listTriggers},
	{"cancel_trigger", "Cancel something that schedule or watch has set.", `"id":{"type":"string"}`, []string{"id"}, (*attempt).cancelTrigger},
}

func ownTool(name string) *tool {
	if i := slices.IndexFunc(ownTools, func(t tool) bool { return t.name == name }); i >= 0 {
		return &ownTools[i]
	}
	return nil
}

// definition says that each is idempotent, so that the model may repeat a call that a crash has cut short.
func (t *tool) definition(standing []Trigger) *mcp.Tool {
	required, _ := json.Marshal(t.required) // texts always encode
	d := &mcp.Tool{
		Name: t.name, Description: t.description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.name == listTool, IdempotentHint: true},
		InputSchema: json.RawMessage(fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s}`, t.properties, required)),
	}
	if t.name == watchTool {
		d.Description += describeEvents(standing)
	}
	return d
}

func describeEvents(standing []Trigger) string {
	var events []string
	for _, usual := range slices.Sorted(maps.Keys(usualEvents)) {
		events = append(events, usual+"{"+strings.Join(usualEvents[usual], ",")+"}")
	}
	for _, t := range standing {
		if t.Event != "" && usualEvents[t.Event] == nil && !slices.Contains(events, t.Event) {
			events = append(events, t.Event)
		}
	}
	return strings.Join(events, ", ") + "."
}
