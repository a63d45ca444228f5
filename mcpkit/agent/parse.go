package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/callparse"
)

// ParseCalls returns the tool calls that a model wrote in text, in order:
//
//	{"action":"call_tool","tool":"NAME","args":{…}}
//	<tool_call>{"name":"NAME","arguments":{…}}</tool_call>
//
// They may be fenced or bare, alone or in an array. "args", "arguments" and
// "parameters" mean the same, and may hold a string of JSON. JSON that does not
// parse is tried again without trailing commas and typographic quotes. It also
// reads the native syntaxes of the open model families. It knows no schemas, so
// there a value that is valid JSON is taken as such, and any other as a string.
//
// Prose, other JSON, arguments, and drafts inside reasoning give no call. If a
// call is broken or cut off, or the only one is a draft, it returns no calls and
// an error that the model can act on. It takes linear time.
func ParseCalls(text string) ([]Call, error) {
	calls, err := callparse.Text(text, nil)
	if err != nil {
		return nil, fmt.Errorf("agent.ParseCalls: %w", err)
	}
	return asCalls(calls), nil
}

func asCalls(written []callparse.Call) (calls []Call) {
	for _, c := range written {
		calls = append(calls, Call{Name: c.Name, Args: c.Args})
	}
	return calls
}

// readWrittenCalls gives a reply the calls that are in its text. Its error is for the model.
func (r *run) readWrittenCalls(reply *Message, o offer) (err error) {
	if len(reply.Calls) > 0 || len(o.tools) == 0 {
		return nil
	}
	if text := []byte(reply.Text); o.wantsJSON && rawjson.Check(text) == nil && rawjson.Split(text).String("action") != "call_tool" {
		return nil // it is what was asked for, even if it names a tool
	}
	var calls []callparse.Call
	switch {
	case o.mayNotCall:
		if calls, _, err := callparse.Leaked(reply.Text, newNames(o)); calls != nil || err != nil {
			return errors.New("no tool may be called now")
		}
	case r.TextCalls:
		calls, err = callparse.Text(reply.Text, newNames(o))
	default: // the calls leave the text, or the model would see each twice
		calls, reply.Text, err = callparse.Leaked(reply.Text, newNames(o))
	}
	reply.Calls = asCalls(calls)
	return err
}

// names are an offer's tools by every name that they may be called by.
type names map[string]*mcp.Tool

func newNames(o offer) *names {
	n := names{}
	for _, t := range slices.Concat(o.tools, o.shown) {
		for _, alias := range aliases(t) {
			n[alias] = cmp.Or(n[alias], t)
		}
		n[t.Name] = t
	}
	return &n
}

func (n *names) Has(name string) bool { return (*n)[name] != nil }

func (n *names) Schema(name string) map[string]any {
	if !n.Has(name) {
		return nil
	}
	return schema.Object((*n)[name].InputSchema)
}
