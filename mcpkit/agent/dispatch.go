package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
)

const (
	maxCalls      = 32 // in one turn
	maxImages     = 4  // in one result
	maxImageBytes = 4 << 20
)

// Dispatch runs calls and returns one tool message for each, in their order. It
// needs no model. A call that fails, is refused, or names a tool that is not
// listed gives a message with IsError set.
//
// Calls run one after another, or together if all their tools are read-only.
func (a *Agent) Dispatch(ctx context.Context, calls ...Call) ([]Message, error) {
	tools, err := a.listTools(ctx)
	if err != nil {
		return nil, fmt.Errorf("agent.Dispatch: %w", err)
	}
	return a.dispatch(ctx, tools, storable(calls)), nil
}

func (a *Agent) dispatch(ctx context.Context, tools []*mcp.Tool, calls []Call) []Message {
	together := !slices.ContainsFunc(calls, func(c Call) bool {
		tool, _ := find(tools, c.Name)
		return tool != nil && (tool.Annotations == nil || !tool.Annotations.ReadOnlyHint)
	})
	results := make([]Message, len(calls))
	ended, running := make(chan int, len(calls)), 0
	report := func() {
		for ; running > 0; running-- {
			result := results[<-ended]
			a.emit(Event{Result: &result})
		}
	}
	for i, call := range calls {
		a.emit(Event{Call: &call})
		tool, err := a.admit(ctx, tools, call, i)
		running++
		go func() {
			m := Message{Text: fmt.Sprint("Not run: ", err), IsError: true}
			if err == nil {
				m = a.call(ctx, tool, call.Args)
			}
			m.Role, m.CallID, m.Name, m.Text = RoleTool, call.ID, call.Name, cut(m.Text, cmp.Or(a.MaxResultBytes, DefaultMaxResultBytes))
			results[i] = m
			ended <- i
		}()
		if !together {
			report()
		}
	}
	report()
	return results
}

// admit returns the tool for the nth call of a turn, or why it is not to be run.
func (a *Agent) admit(ctx context.Context, tools []*mcp.Tool, call Call, n int) (*mcp.Tool, error) {
	tool, err := find(tools, call.Name)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		return nil, err
	case n >= maxCalls:
		return nil, fmt.Errorf("at most %d calls are run in one turn", maxCalls)
	case rawjson.Kind(call.Args) != '{':
		return nil, fmt.Errorf("the arguments are not one whole JSON object: %.500s", cmp.Or(rawjson.String(call.Args), string(call.Args)))
	case a.Approve != nil:
		call.Name = tool.Name
		if err := a.Approve(ctx, call, tool); err != nil && ctx.Err() == nil {
			return nil, fmt.Errorf("the call was not approved: %w", err)
		}
	}
	if ctx.Err() != nil {
		return nil, errors.New("the run was stopped")
	}
	return tool, nil
}

// find also takes a name without its server's prefix, if only one tool has it.
func find(tools []*mcp.Tool, name string) (*mcp.Tool, error) {
	var names []string
	var matches []*mcp.Tool
	for _, t := range tools {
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

func (a *Agent) call(ctx context.Context, tool *mcp.Tool, args json.RawMessage) (m Message) {
	defer func() {
		if p := recover(); p != nil {
			m = Message{Text: fmt.Sprint("The call panicked, outcome unknown: ", p), IsError: true}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.CallTimeout, DefaultCallTimeout))
	defer cancel()
	res, err := a.Tools.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: args})
	if err != nil && ctx.Err() != nil {
		return Message{Text: fmt.Sprintf("The call was cut short (%v), outcome unknown: it may have run.", context.Cause(ctx)), IsError: true}
	}
	if err != nil {
		return Message{Text: err.Error(), IsError: true}
	}
	return readable(res)
}

// readable turns a result into what a chat model can take, and names what it leaves out.
func readable(res *mcp.CallToolResult) Message {
	m := Message{IsError: res.IsError}
	var texts []string
	for _, content := range res.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			if len(m.Images) < maxImages && len(c.Data) <= maxImageBytes {
				m.Images = append(m.Images, Image{c.MIMEType, c.Data})
			} else {
				texts = append(texts, fmt.Sprintf("[an image of %d bytes was left out]", len(c.Data)))
			}
		case *mcp.ResourceLink:
			texts = append(texts, fmt.Sprintf("[%s](%s)", c.Name, c.URI))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil {
				texts = append(texts, cmp.Or(r.Text, fmt.Sprintf("[%d bytes of %s were left out]", len(r.Blob), r.URI)))
			}
		default:
			texts = append(texts, "[audio or other content was left out]")
		}
	}
	if data, err := json.Marshal(res.StructuredContent); len(texts) == 0 && res.StructuredContent != nil && err == nil {
		texts = append(texts, string(data))
	}
	m.Text = strings.Join(texts, "\n")
	return m
}

// cut keeps the start and the end of a long text, within limit bytes.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	note := fmt.Sprintf("\n[cut from %d bytes]\n", len(text))
	room := max(limit-len(note), 0)
	return strings.ToValidUTF8(text[:room-room/4], "") + note + strings.ToValidUTF8(text[len(text)-room/4:], "")
}
